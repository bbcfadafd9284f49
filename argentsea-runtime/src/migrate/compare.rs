//! Finds the differences between two snapshots.

use std::collections::BTreeSet;

use super::difference::Difference;
use super::ignored::Ignored;
use super::objects::{self, Definition, Name, Object, Part, Snapshot};
use super::session::Session;
use crate::base::error::Error;

/// A difference, with what it is about.
pub(super) struct Finding {
    pub name: Name,
    pub part: Option<Part>,
    pub difference: Difference,
}

impl Finding {
    /// What it is about, such as `table shop.sale: column total`.
    pub fn subject(&self) -> String {
        match &self.part {
            Some(part) => format!("{}: {part}", self.name),
            None => self.name.to_string(),
        }
    }

    /// The name of what the database has and the scripts do not, if it is that.
    pub fn extra(&self) -> Option<&str> {
        let name = match &self.part {
            // A default or a NOT NULL belongs to a column that the scripts have.
            Some(part) if !part.aspect.is_empty() && !part.is_grant() => return None,
            Some(part) if part.kind == "setting" => return None,
            Some(part) => &part.name,
            None if self.name.name.is_empty() => &self.name.schema,
            None => &self.name.name,
        };
        let is_extra = self.difference.expected.is_none() && !name.is_empty();
        is_extra.then_some(name)
    }
}

/// Rewords `expected` wherever `live` means the same, so that the two can be compared as text.
pub(super) async fn reword(
    session: &mut Session,
    expected: &mut Snapshot,
    live: &Snapshot,
) -> Result<(), Error> {
    let (then, now) = (expected.version, live.version);
    let crosses = |version| (then < version) != (now < version);
    for (name, object) in &mut expected.objects {
        let Some(found) = live.objects.get(name) else {
            continue;
        };
        for (part, definition) in &mut object.parts {
            if let Some(found) = found.parts.get(part).filter(|it| *it != definition)
                && objects::same_meaning(session, definition, found, then != now).await?
            {
                definition.clone_from(found);
            }
        }
        // What an upgrade makes of these depends on which version's `pg_dump` it used.
        take_parts(object, found, |part| {
            (crosses(17) && part.is_maintain()) || (crosses(15) && is_servers_grant(name, part))
        });
    }
    expected.version = now;
    Ok(())
}

/// What anyone may do in `public` depends on the version that first made the database.
pub(super) fn is_servers_grant(name: &Name, part: &Part) -> bool {
    (&*name.kind, &*name.schema) == ("schema", "public")
        && part.is_grant()
        && ["PUBLIC", "pg_database_owner"].contains(&&*part.name)
}

/// Makes the chosen parts of `object` those of `source`.
pub(super) fn take_parts(object: &mut Object, source: &Object, is_chosen: impl Fn(&Part) -> bool) {
    object.parts.retain(|part, _| !is_chosen(part));
    let parts = source.parts.iter().filter(|(part, _)| is_chosen(part));
    (object.parts).extend(parts.map(|(part, it)| (part.clone(), it.clone())));
}

pub(super) fn findings(
    expected: &Snapshot,
    live: &Snapshot,
    ignored: &Ignored<'_>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let names = BTreeSet::from_iter(expected.objects.keys().chain(live.objects.keys()));
    for name in names.into_iter().filter(|name| !ignored.has_object(name)) {
        let mut add = |part: Option<&Part>, expected, found| {
            findings.push(Finding {
                name: name.clone(),
                part: part.cloned(),
                difference: Difference {
                    object: name.to_string(),
                    part: part.map(Part::to_string),
                    expected,
                    found,
                },
            });
        };
        match (expected.objects.get(name), live.objects.get(name)) {
            (Some(ours), Some(theirs)) => {
                for part in differing(ours, theirs).filter(|it| !ignored.has_part(name, it)) {
                    let text = |of: &Object| of.parts.get(part).map(Definition::printed);
                    add(Some(part), text(ours), text(theirs));
                }
                if !ignored.has_order_of(name)
                    && let Some([ours, theirs]) = ours.other_order(theirs)
                {
                    add(Some(&Part::order()), Some(ours), Some(theirs));
                }
            }
            (Some(_), None) => add(None, Some(String::new()), None),
            (None, Some(extra)) if !extra.is_optional => add(None, None, Some(String::new())),
            _ => {}
        }
    }
    findings.retain(|it| !it.extra().is_some_and(|name| ignored.may_be_by_hand(name)));
    findings
}

/// Leaves out the aspects of a column or index that only one of the two has.
fn differing<'a>(ours: &'a Object, theirs: &'a Object) -> impl Iterator<Item = &'a Part> {
    let is_implied = |part: &Part| {
        let whole = Part {
            aspect: String::new(),
            ..part.clone()
        };
        *part != whole && ours.parts.contains_key(&whole) != theirs.parts.contains_key(&whole)
    };
    let changed = (ours.parts.iter()).filter(|(part, it)| theirs.parts.get(part) != Some(it));
    let extra = (theirs.parts.iter()).filter(|(part, _)| !ours.parts.contains_key(part));
    let parts = BTreeSet::from_iter(changed.chain(extra).map(|(part, _)| part));
    parts.into_iter().filter(move |part| !is_implied(part))
}
