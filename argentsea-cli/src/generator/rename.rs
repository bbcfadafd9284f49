//! `was` on a state, which renames its table. Older versions' routines keep their names.

use std::collections::BTreeMap;

use argentsea_schema::__private::generated::{FormerName, Model, Recorded};

use super::description::Description;
use super::flags::{Flag, Loss};
use super::layout;
use super::locate::Locator;
use super::rules;
use super::sql::{Sql, folded};

type Records = BTreeMap<(String, String), Recorded>;

/// The name under which the scripts know the struct's table, or else its own.
pub fn recorded_name(one: &Description, records: &Records) -> Result<(String, String), String> {
    let tables = || (records.values().map(|it| &it.model)).filter(|it| !it.tables.is_empty());
    let own = tables().find(|it| (&it.schema, &it.name) == (&one.schema, &one.table));
    let [schema, name] = &one.was[..] else {
        return Ok(one.key());
    };
    let is_it = |its_schema: &str, its_name: &str| {
        (folded(its_schema), folded(its_name)) == (folded(schema), folded(name))
    };
    let exact = tables().find(|it| (&it.schema, &it.name) == (schema, name));
    let source = exact.or_else(|| tables().find(|it| is_it(&it.schema, &it.name)));
    let is_spent = |own: &Model| own.former.iter().any(|it| is_it(&it.schema, &it.name));
    match (source, own) {
        (Some(source), None) => Ok((source.schema.clone(), source.name.clone())),
        (Some(source), Some(own)) if source != own && !is_spent(own) => Err(format!(
            "`was` cannot rename `{schema}.{name}` to `{}.{}`, which exists; \
             remove `was`, or free the name in a script before",
            own.schema, own.name
        )),
        (None, None) if tables().next().is_some() => Err(format!(
            "`was` names `{schema}.{name}`, which is no generated {} table; \
             correct it, or remove it to start an empty table",
            one.scope.keyword()
        )),
        _ => Ok(one.key()),
    }
}

/// Refuses a new table whose etags would be stored under the name that a renamed one has kept.
pub fn check_state_name(
    one: &Description,
    others: &[&Description],
    records: &Records,
) -> Result<(), String> {
    let is_renamed = |it: &Description| {
        !it.was.is_empty()
            || records
                .get(&it.key())
                .is_some_and(|it| !it.model.former.is_empty())
    };
    let shares_name = |it: &&&Description| {
        it.state_name == one.state_name && it.key() != one.key() && is_renamed(it)
    };
    match others.iter().find(shares_name) {
        Some(other) => Err(format!(
            "`{}` stores its etags under the name {:?} too; give this state another `name`",
            other.path(),
            one.state_name
        )),
        None => Ok(()),
    }
}

/// The model with its tables under their new names, if the struct's table is not the model's.
pub fn renamed(old: &Model, one: &Description) -> Result<Option<Model>, String> {
    if old.tables.is_empty() || (&old.schema, &old.name) == (&one.schema, &one.table) {
        return Ok(None);
    }
    // A name that was shortened is found by laying the struct out under both names.
    let mut unrenamed = one.clone();
    unrenamed.table.clone_from(&old.name);
    let names = |one: &Description| {
        let tables = layout::tables(one)?.into_iter();
        let names = tables.flat_map(|table| [table.item.name].into_iter().chain(table.was));
        Ok::<_, String>(Vec::from_iter(names))
    };
    let (before, after) = (names(&unrenamed)?, names(one)?);
    let rename = |name: &mut String| {
        if let Some(position) = before.iter().position(|it| it == name) {
            name.clone_from(&after[position]);
        } else if let Some(rest) = name.strip_prefix(&old.name) {
            *name = Sql::new(one.dialect).fitted(&format!("{}{rest}", one.table), "");
        }
    };
    let mut model = old.clone();
    for table in &mut model.tables {
        rename(&mut table.item.name);
        table.item.former.iter_mut().for_each(rename);
    }
    rules::rename_indexes(Sql::new(one.dialect), &mut model);
    model.former.push(FormerName {
        schema: std::mem::replace(&mut model.schema, one.schema.clone()),
        name: std::mem::replace(&mut model.name, one.table.clone()),
        step: old.step,
        version: old.last_version,
    });
    Ok(Some(model))
}

/// Where a table has lost its struct and a struct has no table yet, advises `was` before `--drop`.
pub fn suggest(
    losses: &mut [Loss],
    gone: Option<&Recorded>,
    newcomers: &[&Description],
    locator: &Locator,
) {
    let loss = losses.iter_mut().find(|loss| loss.flag == Flag::Drop);
    let (Some(loss), Some(Recorded { model, .. })) = (loss, gone) else {
        return;
    };
    let columns = Vec::from_iter(model.tables.iter().flat_map(|table| &table.columns));
    let likeness = |one: &&&Description| {
        let fields = one.fields.iter();
        fields
            .filter(|field| columns.iter().any(|it| it.item.name == field.name))
            .count()
    };
    let Some(one) = newcomers.iter().rev().max_by_key(likeness) else {
        return;
    };
    let mut attributes = format!("was = {:?}", format!("{}.{}", model.schema, model.name));
    if one.state_name != model.state_name {
        attributes += &format!(", name = {:?}", model.state_name);
    }
    let otherwise = loss.instead.take().unwrap_or_default();
    loss.instead = Some(format!(
        "if the table of `{}` is this one renamed, give the struct `{attributes}`; or {otherwise}",
        one.ident
    ));
    loss.at = locator.place_of(one, "");
}

pub fn caution(sql: Sql, old: &Model, new: &Model) -> Option<String> {
    let has_moved = !old.tables.is_empty() && old.schema != new.schema;
    (has_moved && sql.server.moving_drops_grants).then(|| {
        format!(
            "{}.{}: SQL Server drops a table's permissions when it moves; grant your own again in a later script",
            new.schema, new.name
        )
    })
}
