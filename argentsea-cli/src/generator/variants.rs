//! Lays out enums with data, and carries their variants from one model to the next.

use std::ops::Range;

use argentsea_schema::__private::generated::{Domain, Id, Table, Variant, VariantColumns};

use super::description::Field;
use super::sql::folded;

/// A [`VariantColumns`] by positions in its table's wanted columns.
pub struct WantedVariant {
    pub tag: usize,
    pub variant: Variant,
    pub columns: Range<usize>,
}

/// A field's path, given its owner's with the dot. A tag has the path of its enum, and a variant's
/// only unnamed field has that of the variant.
pub fn path(owner: &str, field: &Field) -> String {
    match field.tag || (field.rust_name() == "0" && field.name.is_empty()) {
        true => owner.trim_end_matches('.').to_owned(),
        false => format!("{owner}{}", field.rust_name()),
    }
}

/// Whether a flattened field or a list holds an enum with data.
pub fn is_enum(field: &Field) -> bool {
    field.fields.iter().any(|it| it.tag)
}

/// The `default` of a flattened field, which must name a variant without columns.
pub fn tag_default(field: &Field, path: &str) -> Result<Option<String>, String> {
    let Some(default) = &field.default else {
        return Ok(None);
    };
    let is_it = |variant: &Variant| match variant {
        Variant::Label(label) => label == default.trim_matches('\''),
        Variant::Number(number) => default.trim().parse() == Ok(*number),
    };
    let mut with_data = field.fields.iter().filter_map(|it| it.variant.as_ref());
    if !is_enum(field) {
        Err(format!(
            "`{path}`: a flattened struct has no `default`; give one to each of its fields"
        ))
    } else if with_data.any(is_it) {
        Err(format!(
            "`{path}`: `default` must be a variant without fields; or make the field an `Option`"
        ))
    } else {
        Ok(Some(default.clone()))
    }
}

pub fn with_ids(wanted: &[WantedVariant], ids: &[Id]) -> Vec<VariantColumns> {
    Vec::from_iter(wanted.iter().map(|wanted| VariantColumns {
        tag: ids[wanted.tag],
        variant: wanted.variant.clone(),
        columns: ids[wanted.columns.clone()].to_vec(),
    }))
}

/// Gives each new tag the column that its field had as an enum without data. A tag is named after
/// its enum, and `was` on the enum could not tell its fields apart.
pub fn continue_tags(tags: &[(usize, Vec<String>)], old: &Table, sources: &mut [Option<Id>]) {
    for (position, names) in tags {
        let before = old.columns.iter().find(|column| {
            let is_free = !column.item.kept && !sources.contains(&Some(column.item.id));
            let is_named = |name: &String| folded(name) == folded(&column.item.name);
            is_free && !column.domain.variants.is_empty() && names.iter().any(is_named)
        });
        sources[*position] = sources[*position].or(before.map(|column| column.item.id));
    }
}

/// Leaves each kept column in its variant, for as long as there is a tag.
pub fn keep_leftovers(old: &Table, table: &mut Table) {
    for before in &old.variants {
        let is_kept = |id: &Id| table.column(*id).is_some_and(|column| column.item.kept);
        let columns = Vec::from_iter(before.columns.iter().copied().filter(is_kept));
        if columns.is_empty() || table.column(before.tag).is_none() {
            continue;
        }
        let mut variants = table.variants.iter_mut();
        match variants.find(|it| (it.tag, &it.variant) == (before.tag, &before.variant)) {
            Some(same) => same.columns.extend(columns),
            None => table.variants.push(VariantColumns {
                columns,
                ..before.clone()
            }),
        }
    }
}

/// So that moving a field or a variant changes nothing.
pub fn sort(table: &mut Table) {
    table.variants.iter_mut().for_each(|it| it.columns.sort());
    table.variants.sort();
}

/// Refuses a column that moves into, out of or between variants. Stored rows would break the
/// `CHECK`, and older nodes would erase its values or write them for the wrong variant.
pub fn check_place(old: &Table, table: &Table, id: Id) -> Result<(), String> {
    let around = |table: &Table| {
        let variants = table.variants_around(id);
        let mut tags = Vec::from_iter(variants.map(|it| (it.tag, it.variant.clone())));
        tags.sort();
        tags
    };
    match old.column(id) {
        Some(column) if around(old) != around(table) => Err(moved("column", &column.item.name)),
        _ => Ok(()),
    }
}

/// The same for a list.
pub fn check_list(old: &Table, table: &Table) -> Result<(), String> {
    match old.variant == table.variant {
        true => Ok(()),
        false => Err(moved("table", &old.item.name)),
    }
}

fn moved(noun: &str, name: &str) -> String {
    format!(
        "its {noun} `{name}` would move into or out of a variant; if the enum or the variant was \
         renamed, give it `was = \"...\"`, and otherwise give this field another name"
    )
}

/// What to do in place of narrowing a column whose enum has lost a label and gained another.
pub fn rename_advice(old: &Domain, new: &Domain) -> Option<String> {
    let lacks = |one: &Domain, other: &Domain| {
        let mut labels = (other.variants.iter()).filter(|it| matches!(it, Variant::Label(_)));
        labels.any(|label| !one.variants.contains(label))
    };
    (lacks(old, new) && lacks(new, old)).then(|| {
        "if the variant was renamed, give it `was = \"...\"`, which keeps its label.".into()
    })
}
