//! From the last model's rules and the struct's attributes to the next model's.

use argentsea_catalog::Dialect;
use argentsea_schema::__private::generated::{Finder, Id, Model, Part, Rule, RuleKind, Table};

use super::fields::Fields;
use super::term::{Form, Term};
use super::wanted::{Wanted, wanted};
use crate::generator::description::Description;
use crate::generator::flags::{Flag, GivenFlags};
use crate::generator::layout::WantedTable;
use crate::generator::sql::Sql;

/// Gives `new` its rules and plain indexes, and returns the finders that its struct needs.
pub fn next(
    (old, new): (&Model, &mut Model),
    description: &Description,
    (tables, parts): (&[WantedTable], &[Part]),
    flags: &mut GivenFlags,
) -> Result<Vec<Finder>, String> {
    let sql = Sql::new(description.dialect);
    let mut wanted = wanted(sql, &Fields::new(new, tables, parts), description)?;
    let lookups = wanted.rules.iter();
    let lookups = lookups.filter_map(|rule| lookup(new, &wanted.rules, rule));
    wanted.rules.extend(Vec::from_iter(lookups));

    let mut rules = wanted.rules.clone();
    for rule in &mut rules {
        let same = old.rules.iter().find(|before| is_same(before, rule));
        rule.name = same.map(|same| same.name.clone()).unwrap_or_default();
    }
    for gone in &old.rules {
        let is_wanted = wanted.rules.iter().any(|rule| is_same(gone, rule));
        if !is_wanted && stays(new, &wanted, gone, flags) {
            rules.push(gone.clone());
        }
    }
    // In an order that moving an attribute does not change.
    rules.sort_by_cached_key(|it| {
        (
            it.table,
            it.kind,
            it.columns.clone(),
            format!("{:?}", it.condition),
        )
    });
    rules.dedup_by(|one, other| is_same(one, other));
    for position in 0..rules.len() {
        if let Some(table) = new.table(rules[position].table)
            && rules[position].name.is_empty()
        {
            rules[position].name = name(sql, table, &rules[position], &rules);
        }
    }
    rules.sort_by(|one, other| (one.kind, &one.name).cmp(&(other.kind, &other.name)));
    new.rules = rules;

    for position in 0..new.tables.len() {
        if !new.tables[position].item.kept {
            let indexes = plain_indexes(sql, (old, new), &new.tables[position], &wanted, flags);
            new.tables[position].indexes = indexes;
        }
    }
    new.without_finder = wanted.without_finder;
    new.without_finder.sort();
    let mut finders = wanted.finders;
    finders.sort_by(|one, other| one.name.cmp(&other.name));
    // Release 0.1 took an index twice, so a name may come twice.
    finders.dedup_by(|one, other| one.name == other.name);
    Ok(finders)
}

/// Gives the indexes of renamed tables the names that new ones would have. Constraints keep theirs.
pub fn rename_indexes(sql: Sql, model: &mut Model) {
    let is_index = |rule: &Rule| matches!(rule.kind, RuleKind::Index | RuleKind::Lookup);
    for position in 0..model.rules.len() {
        let rule = &model.rules[position];
        if let Some(table) = model.table(rule.table).filter(|_| is_index(rule)) {
            let others = [&model.rules[..position], &model.rules[position + 1..]].concat();
            model.rules[position].name = name(sql, table, rule, &others);
        }
    }
}

fn is_same(one: &Rule, other: &Rule) -> bool {
    let target = |rule: &Rule| rule.target.as_ref().map(|it| it.state_name.clone());
    (one.table, one.kind, one.ignore_case) == (other.table, other.kind, other.ignore_case)
        && (&one.columns, &one.condition) == (&other.columns, &other.condition)
        && target(one) == target(other)
}

/// The index by which a delete finds what refers to its row, unless another index serves.
fn lookup(model: &Model, rules: &[Rule], reference: &Rule) -> Option<Rule> {
    let table = model.table(reference.table)?;
    let columns = &reference.columns;
    let key = Vec::from_iter(table.primary_key().map(|column| column.item.id));
    let has_text =
        (columns.iter().filter_map(|id| table.column(*id))).any(|it| it.domain.is_text());
    let serves = |rule: &Rule| {
        matches!(rule.kind, RuleKind::Index | RuleKind::Unique)
            && rule.condition.is_none()
            && rule.columns.starts_with(columns)
    };
    let is_served = key.starts_with(columns) || (!has_text && rules.iter().any(serves));
    (reference.kind == RuleKind::Reference && !is_served).then(|| Rule {
        table: reference.table,
        kind: RuleKind::Lookup,
        columns: columns.clone(),
        is_implied: true,
        ..Rule::default()
    })
}

/// A rule's name in flags.
fn shown(model: &Model, table: &Table, word: &str, columns: &[Id]) -> String {
    let columns = columns.iter().filter_map(|id| table.column(*id));
    let columns = Vec::from_iter(columns.map(|column| column.item.name.as_str()));
    format!("{}.{word}.{}", model.show(table), columns.join("."))
}

const SLOWER: &str = "The struct no longer has this index. No data would be lost, but queries that use it would slow down.";

/// Whether a rule that the struct no longer has is left for the older nodes that have its field.
fn stays(new: &Model, wanted: &Wanted, gone: &Rule, flags: &mut GivenFlags) -> bool {
    let Some(table) = new.table(gone.table) else {
        return false;
    };
    let columns = gone.used_columns().into_iter().map(|id| table.column(id));
    let Some(columns) = columns.collect::<Option<Vec<_>>>() else {
        return false;
    };
    // Newer nodes leave a kept column at its default, which a constraint might refuse.
    let is_kept = table.item.kept || columns.iter().any(|column| column.item.kept);
    if is_kept && gone.kind == RuleKind::Index {
        return true;
    }
    let covers = |rule: &Rule| {
        let kind = RuleKind::Index;
        rule.kind == RuleKind::Unique
            && is_same(
                gone,
                &Rule {
                    kind,
                    ..rule.clone()
                },
            )
    };
    let is_plain_now = (wanted.plain.iter()).any(|(_, columns)| *columns == gone.columns);
    let (word, what) = match gone.kind {
        _ if gone.is_implied => return false,
        RuleKind::Index if is_plain_now || wanted.rules.iter().any(covers) => return false,
        RuleKind::Index | RuleKind::Lookup => ("index", SLOWER),
        RuleKind::Unique => (
            "unique",
            "The struct no longer has this `unique` as it was. No data would be lost, but records that it refuses could be stored.",
        ),
        RuleKind::Check => (
            "check",
            "The struct no longer has this `check` as it was. No data would be lost, but records that it refuses could be stored.",
        ),
        RuleKind::Reference => (
            "references",
            "The struct no longer has this reference. No data would be lost, but the field could name a record that does not exist.",
        ),
    };
    let name = shown(new, table, word, &gone.columns);
    flags.need(Flag::Drop, name, what.to_owned(), None);
    false
}

fn plain_indexes(
    sql: Sql,
    (old, new): (&Model, &Model),
    table: &Table,
    wanted: &Wanted,
    flags: &mut GivenFlags,
) -> Vec<Vec<Id>> {
    let own = wanted.plain.iter().filter(|(id, _)| *id == table.item.id);
    let mut indexes = Vec::from_iter(own.map(|(_, columns)| columns.clone()));
    let before = old.table(table.item.id).map_or(&[][..], |it| &it.indexes);
    for index in before {
        let columns = index.iter().map(|id| table.column(*id));
        let Some(columns) = columns.collect::<Option<Vec<_>>>() else {
            continue;
        };
        if indexes.contains(index) {
            continue;
        }
        let name = shown(new, table, "index", index);
        let is_successor = |rule: &Rule| {
            matches!(rule.kind, RuleKind::Index | RuleKind::Unique)
                && (&rule.columns, &rule.condition, rule.ignore_case) == (index, &None, false)
        };
        // Other SQL may rely on its collation or its place for NULLs, which a finder's index lacks.
        let has_own_order = columns.iter().any(|column| {
            let term = Term::new(sql, column, false);
            term.form != Form::Plain || (term.is_nullable() && sql.dialect == Dialect::Postgres)
        });
        let stays = match wanted.rules.iter().any(is_successor) {
            true => !flags.has(Flag::Drop, &name) && has_own_order,
            false if columns.iter().any(|column| column.item.kept) => true,
            false => {
                flags.need(Flag::Drop, name, SLOWER.to_owned(), None);
                false
            }
        };
        indexes.extend(stays.then(|| index.clone()));
    }
    indexes.sort();
    indexes.dedup();
    indexes
}

/// A name that differs from those of the `others`, and of a column's own check and plain index.
fn name(sql: Sql, table: &Table, rule: &Rule, others: &[Rule]) -> String {
    let (suffix, prefix) = match rule.kind {
        RuleKind::Check => ("rule", "CR"),
        RuleKind::Unique => ("key", "UQ"),
        RuleKind::Index => ("finder", "IF"),
        RuleKind::Lookup => ("lookup", "IL"),
        RuleKind::Reference => ("fkey", "FK"),
    };
    let mut numbers = [String::new()]
        .into_iter()
        .chain((2..).map(|it: u32| it.to_string()));
    let free = numbers.find_map(|number| {
        let (suffix, prefix) = (format!("{suffix}{number}"), format!("{prefix}{number}"));
        let name = sql.object(table, &rule.columns, &suffix, &prefix);
        let is_taken = (others.iter()).any(|other| sql.dialect.is_same_name(&other.name, &name));
        (!is_taken).then_some(name)
    });
    free.unwrap_or_default()
}
