//! References between states, which decide the order of their scripts.

use std::collections::BTreeMap;

use argentsea_schema::__private::generated::{Model, Rule};

use crate::generator::description::{Description, Field};
use crate::generator::sql::Sql;

/// A table's schema and name.
type Key = (String, String);

/// The models of one database, as the scripts so far leave them.
pub type Models = BTreeMap<Key, Model>;

/// A table, with its struct unless that is gone.
type Entry<'d> = (Key, Option<&'d Description>);

fn target_of(rule: &Rule) -> Option<Key> {
    let target = rule.target.as_ref()?;
    Some((target.schema.clone(), target.table.clone()))
}

fn described_targets(fields: &[Field], found: &mut Vec<Key>) {
    for field in fields {
        let target = field.references.as_ref().map(|it| &it.target);
        found.extend(target.map(|it| (it.schema.clone(), it.table.clone())));
        described_targets(&field.fields, found);
    }
}

/// Puts each table after those that its struct refers to, except in a circle. A table that has lost
/// its struct comes after those that referred to it.
pub fn in_order<'d>(tables: Vec<Entry<'d>>, models: &Models) -> Vec<Entry<'d>> {
    fn visit<'d>(key: &Key, left: &mut Vec<Entry<'d>>, done: &mut Vec<Entry<'d>>, models: &Models) {
        let Some(position) = left
            .iter()
            .position(|(own, one)| own == key || one.is_some_and(|it| it.key() == *key))
        else {
            return;
        };
        let (entry, mut earlier) = (left.remove(position), Vec::new());
        match entry.1 {
            Some(description) => described_targets(&description.fields, &mut earlier),
            None => earlier.extend(referrers(key, models).map(|(key, _)| key.clone())),
        }
        for other in &earlier {
            visit(other, left, done, models);
        }
        done.push(entry);
    }
    let (mut left, mut done) = (tables, Vec::new());
    while let Some((key, _)) = left.first().cloned() {
        visit(&key, &mut left, &mut done, models);
    }
    done
}

fn referrers<'m>(key: &Key, models: &'m Models) -> impl Iterator<Item = (&'m Key, &'m Rule)> {
    let others = models.iter().filter(move |(other, _)| *other != key);
    let rules = others.flat_map(|(other, model)| model.rules.iter().map(move |it| (other, it)));
    let name = models.get(key).map(|model| &model.state_name);
    rules.filter(move |(_, rule)| {
        rule.target
            .as_ref()
            .is_some_and(|it| Some(&it.state_name) == name)
    })
}

/// Checks `new`'s references. If it `may_wait`, a new one to a table that does not exist yet is left
/// for a later script, and it says so.
pub fn settle(
    sql: Sql,
    (old, new): (&Model, &mut Model),
    models: &Models,
    may_wait: bool,
) -> Result<bool, String> {
    let own = (new.schema.clone(), new.name.clone());
    if new.tables.is_empty() && !old.tables.is_empty() {
        return refuse_referred(&own, models).map(|()| false);
    }
    let mut waiting = Vec::new();
    for (rule, key) in (new.rules.iter()).filter_map(|rule| Some((rule, target_of(rule)?))) {
        let target = if key == own {
            Some(&*new)
        } else {
            models.get(&key)
        };
        let path = rule.fields.concat();
        match target.filter(|target| !target.tables.is_empty()) {
            Some(target) => check_key(sql, new, rule, target)
                .map_err(|problem| format!("`{path}`: {problem}"))?,
            None if may_wait && old.rules.iter().any(|it| it.name == rule.name) => {}
            None if may_wait => waiting.push(rule.name.clone()),
            None => {
                return Err(format!(
                    "`{path}`: no script of this database creates `{}.{}`, which it refers to; \
                     generate that state's scripts first, and list its crate in `uses`",
                    key.0, key.1
                ));
            }
        }
    }
    new.rules.retain(|rule| !waiting.contains(&rule.name));
    Ok(!waiting.is_empty())
}

fn check_key(sql: Sql, model: &Model, rule: &Rule, target: &Model) -> Result<(), String> {
    let table = model.table(rule.table);
    let own = Vec::from_iter(rule.columns.iter().filter_map(|id| table?.column(*id)));
    let keys = Vec::from_iter(target.tables.iter().take(1).flat_map(|root| root.keys()));
    let [own_types, key_types] =
        [&own, &keys].map(|all| Vec::from_iter(all.iter().map(|column| sql.ty(&column.domain))));
    // PostgreSQL compares text of any lengths.
    let is_text = |ty: &str| {
        (ty == "text" || ty.starts_with("varchar")) && !ty.ends_with(']') && !sql.server.needs_sizes
    };
    let is_alike =
        |(one, other): (&String, &String)| one == other || (is_text(one) && is_text(other));
    if own.len() == keys.len() && own_types.iter().zip(&key_types).all(is_alike) {
        return Ok(());
    }
    Err(format!(
        "it is stored as ({}), and the key of `{}.{}` as ({}); give it that key's type and `len`",
        own_types.join(", "),
        target.schema,
        target.name,
        key_types.join(", ")
    ))
}

/// Refuses to drop a table that another still refers to.
fn refuse_referred(key: &Key, models: &Models) -> Result<(), String> {
    match referrers(key, models).next() {
        Some(((schema, table), rule)) => Err(format!(
            "`{schema}.{table}` still refers to it in `{}`; remove that `references`, and generate, first",
            rule.fields.concat()
        )),
        None => Ok(()),
    }
}
