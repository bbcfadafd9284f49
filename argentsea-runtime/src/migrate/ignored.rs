//! What is not compared: what `argentsea.toml` leaves to others, and an order that no code relies on.

use argentsea_catalog::QualifiedName;
use argentsea_catalog::bundle::{Deployment, Package};

use super::objects::{Name, Part};

pub(super) struct Ignored<'a> {
    packages: Vec<&'a Package>,
    by_position: Vec<&'a QualifiedName>,
}

impl<'a> Ignored<'a> {
    pub fn new(deployments: impl IntoIterator<Item = &'a Deployment>) -> Self {
        let deployments = Vec::from_iter(deployments);
        let code = deployments.iter().flat_map(|it| &it.access);
        Self {
            packages: deployments.iter().flat_map(|it| &it.packages).collect(),
            by_position: code.flat_map(|it| &it.by_position).collect(),
        }
    }

    pub fn has_role(&self, role: &str) -> bool {
        let mut roles = self.packages.iter().flat_map(|it| &it.ignored_roles);
        roles.any(|it| fits(it, role))
    }

    /// Whether no code takes the table's columns by position.
    pub fn has_order_of(&self, table: &Name) -> bool {
        let is_it = |it: &&QualifiedName| {
            it.name.eq_ignore_ascii_case(&table.name)
                && (it.schema.as_ref()).is_none_or(|it| it.eq_ignore_ascii_case(&table.schema))
        };
        !table.kind.ends_with("table") || !self.by_position.iter().any(is_it)
    }

    pub fn has_object(&self, name: &Name) -> bool {
        if (name.arguments.strip_prefix(" for ")).is_some_and(|role| self.has_role(role)) {
            return true;
        }
        // The server names a column's sequence `<table>_<column>_seq`.
        let stem = (name.name.strip_suffix("_seq")).filter(|_| name.kind == "sequence");
        let stem = stem.unwrap_or_default();
        let tables = stem.match_indices('_').map(|(end, _)| &stem[..end]);
        { tables.chain([&*name.name]) }.any(|it| self.has(&[&name.schema, it]))
    }

    pub fn has_part(&self, name: &Name, part: &Part) -> bool {
        if part.is_grant() {
            return self.has_role(&part.name);
        }
        if name.is_database() {
            return self.has(&["", &part.name]);
        }
        !part.name.is_empty() && self.has(&[&name.schema, &name.name, &part.name])
    }

    /// Whether a script that is run by hand may have made what has this name.
    pub fn may_be_by_hand(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.packages
            .iter()
            .any(|it| it.check_only_names.contains(&name))
    }

    /// A pattern without a dot is for an object in any schema, or in none.
    fn has(&self, path: &[&str]) -> bool {
        self.packages
            .iter()
            .flat_map(|it| &it.ignored)
            .any(|pattern| {
                let mut steps = Vec::from_iter(pattern.split('.'));
                if steps.len() == 1 {
                    steps.insert(0, "*");
                }
                steps.len() == path.len() && steps.iter().zip(path).all(|(a, b)| fits(a, b))
            })
    }
}

/// `*` stands for any text, and letter case is ignored.
fn fits(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.to_lowercase(), name.to_lowercase());
    let Some((start, pattern)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let rest = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after = |rest: &'_ str, piece| rest.find(piece).map(|at| at + str::len(piece));
    rest.and_then(|rest| {
        (middle.split('*')).try_fold(rest, |rest, it| rest.get(after(rest, it)?..))
    })
    .is_some()
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_star_stands_for_any_text() {
        for (pattern, name) in [("*", ""), ("a*", "Ab"), ("*b*d", "abcd"), ("a*a", "aa")] {
            assert!(fits(pattern, name), "{pattern}");
        }
        for (pattern, name) in [("a", "ab"), ("a*a", "a"), ("*c*b*", "abc"), ("b*", "ab")] {
            assert!(!fits(pattern, name), "{pattern}");
        }
    }
}
