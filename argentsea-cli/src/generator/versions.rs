//! Which versions of a table's routines are kept or retired after a change.

use argentsea_catalog::Size;
use argentsea_schema::__private::generated::{
    Column, Domain, Finder, Model, Nulls, Part, Role, Table, Version,
};

use super::default_value;
use super::flags::{Flag, GivenFlags};
use super::sql::Sql;
use super::type_change::{self, TypeChange};

/// Makes the version with these parts and finders the current one, and retires what must or may go.
pub fn update(
    sql: Sql,
    model: &mut Model,
    (parts, finders): (Vec<Part>, Vec<Finder>),
    flags: &mut GivenFlags,
) -> Result<(), String> {
    // A renamed table gets routines with its new name.
    let since = model.former.last().map_or(0, |former| former.version);
    // A version can gain finders, since none of its nodes calls them.
    let serves = |version: &&mut Version| {
        let keeps_its_own = version.finders.iter().all(|it| finders.contains(it));
        version.parts == parts && version.number > since && keeps_its_own
    };
    let same = model.versions.iter_mut().filter(serves);
    model.current = match same.max_by_key(|version| version.finders.len()) {
        Some(version) => {
            version.finders = finders;
            version.number
        }
        None => {
            model.last_version = model.last_version.saturating_add(1);
            let number = model.last_version;
            model.versions.push(Version {
                number,
                parts,
                finders,
            });
            number
        }
    };

    let mut versions = std::mem::take(&mut model.versions);
    versions.retain(|version| {
        let name = format!("{}.{}.v{}", model.schema, model.name, version.number);
        let loss = format!(
            "Nodes that call version {} could no longer read or write, nor could a release roll back to it",
            version.number
        );
        let what = match obstacle(sql, model, version) {
            _ if version.number == model.current => return true,
            Some(obstacle) => format!("{loss}. It cannot stay, because {obstacle}."),
            None if flags.has(Flag::Retire, &name) => format!("{loss}."),
            None => return true,
        };
        flags.need(Flag::Retire, name, what, None);
        false
    });
    model.versions = versions;
    fill_kept_columns(sql, model, flags)
}

/// Why an older version's routines cannot work on the model's tables.
fn obstacle(sql: Sql, model: &Model, version: &Version) -> Option<String> {
    let is_json = |id| model.document(id).is_some();
    let mut finders = version.finders.iter();
    if let Some(finder) = finders.find(|it| it.used_columns().into_iter().any(is_json)) {
        return Some(format!(
            "its finder `{}` tests JSON that is now a list",
            finder.name
        ));
    }
    model.parts(version).find_map(|part| {
        let Some(table) = model.table(part.table) else {
            return Some("one of its lists is dropped".to_owned());
        };
        let is_in_key = |column: &Column| part.key.contains(&column.item.id);
        if !(part.key.is_empty() || (table.is_keyed() && table.child_key().all(is_in_key))) {
            return Some(format!(
                "children in `{}` can now share its key",
                table.item.name
            ));
        }
        if let Some(key) = table
            .child_key()
            .find(|key| part.slot(key.item.id).is_none())
        {
            return Some(format!(
                "it lacks `{}`, which tells children apart",
                key.item.name
            ));
        }
        let mut slots = (part.slots.iter()).filter(|slot| model.document(slot.column).is_none());
        let of_slots = slots.find_map(|slot| {
            let Some(column) = table.column(slot.column) else {
                return Some(format!("its `{}` is dropped", slot.name));
            };
            let (old, new, name) = (&slot.domain, &column.domain, &column.item.name);
            match type_change::change(old, new, sql) {
                TypeChange::Holds if old.nulls <= new.nulls => None,
                // A key needs a length, and the server refuses what is longer.
                _ if column.role == Role::ChildKey && gains_only_length(old, new) => None,
                TypeChange::Finer => Some(format!("it would round the values in `{name}`")),
                _ => Some(format!("it writes values that `{name}` no longer holds")),
            }
        });
        of_slots.or_else(|| {
            let mut columns = table.with_role(Role::Value);
            let unfilled =
                columns.find(|column| !column.item.kept && is_unfilled(table, column, part))?;
            Some(format!(
                "it has no value for `{}`, which has no `default`",
                unfilled.item.name
            ))
        })
    })
}

fn gains_only_length(old: &Domain, new: &Domain) -> bool {
    let size = new.size;
    old.size == Size::Any
        && matches!(size, Size::Len(_))
        && *new
            == Domain {
                size,
                ..old.clone()
            }
}

/// Whether a write through `part` would leave NULL in a column that needs a value.
fn is_unfilled(table: &Table, column: &Column, part: &Part) -> bool {
    let id = column.item.id;
    let is_required = match column.domain.nulls {
        Nulls::Never => true,
        Nulls::WithGroup => table.can_be_present(id, |other| Some(&part.slot(other)?.domain)),
        Nulls::Any => false,
    };
    is_required
        && column.default.is_none()
        && table.formula(column).is_none()
        && part.slot(id).is_none()
}

/// Newer routines do not write a kept column, so it needs a default or must take NULLs.
fn fill_kept_columns(sql: Sql, model: &mut Model, flags: &GivenFlags) -> Result<(), String> {
    let all =
        Vec::from_iter((model.versions.iter()).flat_map(|version| model.parts(version).cloned()));
    let parts = || all.iter();
    for table in &mut model.tables {
        for position in 0..table.columns.len() {
            let column = &mut table.columns[position];
            let name = format!("{}.{}.{}", model.schema, table.item.name, column.item.name);
            if let Some(value) = flags.value(Flag::Keep, &name).filter(|_| column.item.kept) {
                let default = default_value::literal(sql, &column.domain, value);
                column.default =
                    Some(default.map_err(|problem| format!("`--keep {name}`: {problem}"))?);
            }
            let column = &table.columns[position];
            let mut own_parts = parts().filter(|part| part.table == table.item.id);
            if !column.item.kept || !own_parts.any(|part| is_unfilled(table, column, part)) {
                continue;
            }
            if parts().any(|part| part.slot(column.item.id).is_some()) {
                return Err(format!(
                    "older nodes need a value for the kept column `{}` in the rows that newer ones add; \
                     give one, as in `--keep {name}=VALUE`",
                    column.item.name
                ));
            }
            table.columns[position].domain.nulls = Nulls::Any;
        }
    }
    Ok(())
}

/// What a change lets new nodes store that the previous version's nodes cannot read.
pub fn cautions(sql: Sql, old: &Model, new: &Model) -> Vec<String> {
    let previous = new
        .version(old.current)
        .filter(|_| old.current != new.current);
    let parts = previous.into_iter().flat_map(|version| &version.parts);
    let slots = parts.flat_map(|part| part.slots.iter().map(move |slot| (part.table, slot)));
    let cautions = slots.filter_map(|(table, slot)| {
        let table = new.table(table)?;
        let column = table.column(slot.column)?;
        let (before, now) = (&slot.domain, &column.domain);
        let outcome = if type_change::is_outgrown_by(before, now) && !before.open {
            "cannot load a record with a new variant, as their enum has no `other`"
        } else if before.nulls < now.nulls {
            "cannot load a record where it is NULL"
        } else if !before.open && type_change::change(now, before, sql) != TypeChange::Holds {
            "get an error for a record whose value is beyond the old type"
        } else {
            return None;
        };
        let has_it = |version: &&Version| {
            let mut parts = version.parts.iter();
            version.number != new.current && parts.any(|part| part.slot(slot.column).is_some())
        };
        let numbers = new
            .versions
            .iter()
            .filter(has_it)
            .map(|it| it.number.to_string());
        Some(format!(
            "{}.{}: nodes on version {} {outcome}",
            new.show(table),
            column.item.name,
            Vec::from_iter(numbers).join(" or ")
        ))
    });
    let rekeyed = previous.into_iter().flat_map(|version| &version.parts).filter_map(|part| {
        let table = new.table(part.table)?;
        let is_new_key = table.is_keyed() && table.child_key().count() != part.key.len();
        is_new_key.then(|| {
            format!(
                "{}: the script fails if two stored children of one parent share the new key, and so does a write of nodes on version {}",
                new.show(table),
                old.current
            )
        })
    });
    cautions.chain(rekeyed).collect()
}
