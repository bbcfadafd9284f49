//! Checks that no other script has changed a generated table in a way that breaks its routines, and
//! lists the routines that each table's struct must call.

use argentsea_catalog::{Dialect, Generated, Nullability, QualifiedName, Size};

use super::interface::{Interface, VERBS};
use super::model::{Model, Nulls, Table};
use super::numbering;
use super::record::{self, Recorded};
use super::runtime_rules::runtime_rules;
use super::spelling::Spelling;
use crate::diagnostic::{Diagnostic, Result};
use crate::schema::{Relation, Schema};
use crate::script::Script;

pub fn generated_tables(
    dialect: Dialect,
    scripts: &[Script],
    schema: &Schema,
) -> Result<Vec<Generated>> {
    let mut all = Vec::new();
    let records = record::latest_records(scripts)?;
    for Recorded { model, at, .. } in records.values() {
        let current = model.version(model.current);
        let Some(interface) = current.and_then(|version| Interface::new(dialect, model, version))
        else {
            continue;
        };
        for table in &model.tables {
            if let Some(problem) = disagreement(dialect, model, table, schema) {
                return Err(Diagnostic::new(format!(
                    "the routines of {} are at odds with `{}`: {problem}",
                    at.file,
                    model.show(table)
                ))
                .help("change the struct and run `argentsea generate`, instead of changing its table by hand"));
            }
        }
        // A later script may have given the plain routines bodies of its own, which must then run.
        let is_rewritten = |verb: &&str| {
            let name = interface.routine_name(verb).0;
            let mut routines = schema.routines.iter();
            let found =
                routines.find(|routine| is_named(dialect, &routine.name, &model.schema, &name));
            let script =
                found.and_then(|it| scripts.iter().find(|script| script.name == it.at.file));
            script.is_some_and(|script| !record::is_generated(script))
        };
        let checked = interface.checked();
        all.push(Generated {
            table: QualifiedName {
                schema: Some(model.schema.clone()),
                name: model.name.clone(),
            },
            fingerprint: model.fingerprint,
            numbering: model.numbering,
            enums: numbering::hashes(model),
            at: at.clone(),
            rules: runtime_rules(dialect, &interface, records.values().map(|it| &it.model)),
            without_finder: model.without_finder.clone(),
            routines: VERBS.map(|verb| interface.routine_name(verb).1),
            checked: checked.filter(|_| !VERBS.iter().any(is_rewritten)),
            batches: interface.batches(),
            aliases: interface.aliases,
        });
    }
    Ok(all)
}

pub fn is_named(dialect: Dialect, name: &QualifiedName, schema: &str, own: &str) -> bool {
    dialect.is_same_name(&name.name, own)
        && name
            .schema
            .as_ref()
            .is_some_and(|its| dialect.is_same_name(its, schema))
}

fn disagreement(dialect: Dialect, model: &Model, table: &Table, schema: &Schema) -> Option<String> {
    let is_it =
        |relation: &&Relation| is_named(dialect, &relation.name, &model.schema, &table.item.name);
    let Some(relation) = schema.relations.iter().find(is_it) else {
        return Some("the scripts leave no such table".into());
    };
    let mut others = Vec::from_iter(relation.columns.as_ref().ok()?);
    for column in &table.columns {
        let (name, domain) = (&column.item.name, &column.domain);
        let named = others.iter().position(|other| {
            other
                .name
                .as_ref()
                .is_some_and(|its| dialect.is_same_name(its, name))
        });
        let Some(actual) = named.map(|position| others.swap_remove(position)) else {
            return Some(format!("the scripts leave it no column `{name}`"));
        };
        let is_same_size = domain.size == actual.ty.size
            || (domain.size == Size::Any
                && matches!(actual.ty.size, Size::Fraction(6..) | Size::Len(1)));
        if domain
            .base(dialect)
            .is_some_and(|base| base != actual.ty.base || !is_same_size)
            || domain.array != actual.ty.array
        {
            return Some(format!(
                "they need `{name}` to be {}, but it is {}",
                Spelling { dialect }.ty(domain),
                actual.ty.spelling
            ));
        }
        if domain.nulls != Nulls::Never && actual.nullability == Nullability::NotNull {
            return Some(format!("they write NULL to `{name}`, which is NOT NULL"));
        }
    }
    if let Some(etag) = model.etag.as_ref().filter(|_| !table.is_list()) {
        let mut names = others.iter().filter_map(|other| other.name.as_ref());
        if !names.any(|name| dialect.is_same_name(name, etag)) {
            return Some(format!("the scripts leave it no column `{etag}`"));
        }
    }
    let unfilled = others
        .iter()
        .find(|other| other.nullability == Nullability::NotNull && !other.has_default)?;
    Some(format!(
        "they do not write `{}`, which is NOT NULL and has no default",
        unfilled.name.as_ref()?
    ))
}
