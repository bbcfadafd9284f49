//! `fill`, which computes a column for the rows that were written without it: those that are stored
//! when it is added, and those that older versions write afterwards.

use argentsea_schema::__private::generated::{Column, Formula, Id, Model, Nulls, Part, Table};

use super::fields::{Fields, Stored};
use super::formula::formula;
use super::parse::Reader;
use crate::generator::layout::WantedTable;
use crate::generator::sql::Sql;
use crate::generator::type_change::{self, TypeChange};

/// Gives each `fill` of the new model its formula. `parts` has one for each of the `wanted` tables.
pub fn resolve(
    sql: Sql,
    old: &Model,
    new: &mut Model,
    wanted: &[WantedTable],
    parts: &[Part],
) -> Result<(), String> {
    // A column that the struct no longer has goes by its own name.
    let mut former = Vec::new();
    for (wanted, part) in wanted.iter().zip(parts) {
        let lead = if wanted.path.is_empty() {
            String::new()
        } else {
            format!("{}.", wanted.path)
        };
        let tables = old.table(part.table).into_iter();
        let columns = tables.flat_map(|table| table.values().map(move |column| (table, column)));
        let gone = columns.filter(|(_, column)| part.slot(column.item.id).is_none());
        former.extend(
            gone.map(|(table, column)| (format!("{lead}{}", column.item.name), table, column)),
        );
    }
    let fields = Fields::new(new, wanted, parts).with_former(&former);
    let mut formulas = Vec::new();
    for field in fields.within("") {
        let (table, column) = (field.table, field.column);
        // No row of a new table lacks the column, and its sources may be long gone.
        let (Some(fill), Some(before)) = (&column.fill, old.table(table.item.id)) else {
            continue;
        };
        let recorded = before
            .column(column.item.id)
            .and_then(|it| it.fill.as_ref());
        let owner = field.path.rfind('.').map_or("", |at| &field.path[..=at]);
        let is_new = |it: &Column| before.column(it.item.id).is_none();
        let is_in_stored_rows = table.enclosures(column.item.id).is_empty()
            || table.can_be_present(column.item.id, |id| Some(&before.column(id)?.domain));
        let read = || {
            if is_new(column) && !is_in_stored_rows {
                return Err("no field that stays shows which rows have its `Option` or variant; keep one for now".to_owned());
            }
            let reader = Reader {
                sql,
                fields: &fields,
                prefix: owner,
            };
            let table = &with_dropped(before, table);
            let formula = formula(&reader, Stored { table, ..field }, &fill.text)?;
            // Formulas are computed in the order of their columns.
            let is_later = |id: &Id| {
                before.column(*id).is_none()
                    || (*id > column.item.id
                        && table.column(*id).is_some_and(|it| it.fill.is_some()))
            };
            match formula
                .columns()
                .into_iter()
                .find(is_later)
                .and_then(|id| fields.by_id(id))
            {
                Some(source) => Err(format!(
                    "`{}` is not stored before it; name only fields that are",
                    source.path
                )),
                None => Ok(formula),
            }
        };
        let formula = match recorded.filter(|it| it.text == fill.text) {
            Some(recorded) => recorded.formula.clone(),
            // A model that is new here may bring a `fill` from another table's past.
            None if !owner.is_empty()
                && fields.within(owner).iter().all(|it| is_new(it.column))
                && before.columns.iter().all(|it| {
                    table
                        .column(it.item.id)
                        .is_some_and(|now| now.item.kept == it.item.kept)
                })
                && (!is_in_stored_rows
                    || column.default.is_some()
                    || column.domain.nulls == Nulls::Any) =>
            {
                read().ok()
            }
            None => Some(read().map_err(|problem| {
                format!("`{}`: `fill = {:?}`: {problem}", field.path, fill.text)
            })?),
        };
        formulas.push((column.item.id, formula));
    }
    for table in &mut new.tables {
        let Some(before) = old.table(table.item.id) else {
            continue;
        };
        let holds = |now: &Column| {
            let before = before.column(now.item.id);
            before.is_none_or(|it| {
                type_change::change(&it.domain, &now.domain, sql) == TypeChange::Holds
            })
        };
        let converted = Vec::from_iter(
            table
                .columns
                .iter()
                .filter(|it| !holds(it))
                .map(|it| it.item.id),
        );
        for column in &mut table.columns {
            let (id, Some(fill)) = (column.item.id, &mut column.fill) else {
                continue;
            };
            if let Some((_, formula)) = formulas.iter().find(|it| it.0 == id) {
                fill.formula.clone_from(formula);
            }
            // A recorded formula was checked for the types as they were.
            let is_recorded = before
                .column(id)
                .is_some_and(|it| it.fill.as_ref() == Some(fill));
            let is_stale = |it: &mut Formula| {
                it.columns()
                    .iter()
                    .chain([&id])
                    .any(|id| converted.contains(id))
            };
            fill.formula.take_if(|it| is_recorded && is_stale(it));
        }
    }
    Ok(())
}

/// The table as it is while a script fills its new columns, before it drops any.
pub fn with_dropped(old: &Table, new: &Table) -> Table {
    let mut table = new.clone();
    let dropped = old
        .columns
        .iter()
        .filter(|it| new.column(it.item.id).is_none());
    table.columns.extend(dropped.cloned());
    let is_dropped = |ids: &Vec<Id>| ids.iter().any(|id| new.column(*id).is_none());
    table
        .groups
        .extend(old.groups.iter().filter(|it| is_dropped(it)).cloned());
    table.variants.extend(
        old.variants
            .iter()
            .filter(|it| is_dropped(&it.columns))
            .cloned(),
    );
    table
}
