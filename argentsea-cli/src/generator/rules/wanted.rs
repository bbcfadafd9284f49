//! The rules and finders that a struct's attributes ask for. None of the rules has a name yet.

use argentsea_catalog::{Condition, Scope, finder_name};
use argentsea_schema::__private::generated::{Column, Finder, Id, Nulls, Rule, RuleKind, Table};

use super::comparable::Class;
use super::fields::{Fields, Stored};
use super::parse;
use super::print::{Printer, conjuncts};
use crate::generator::description::{Description, Field, IndexOptions, Reference};
use crate::generator::index_size;
use crate::generator::sql::Sql;
use crate::generator::variants;

/// A finder has three parameters for each, and PostgreSQL allows a routine 100.
const MOST_TERMS: usize = 24;

#[derive(Default)]
pub struct Wanted {
    pub rules: Vec<Rule>,
    pub finders: Vec<Finder>,
    /// The indexes whose order the client cannot repeat, by table. They have no finders.
    pub plain: Vec<(Id, Vec<Id>)>,
    pub without_finder: Vec<String>,
}

struct Reader<'r, 'a> {
    sql: Sql,
    scope: Scope,
    fields: &'r Fields<'a>,
    wanted: Wanted,
}

pub fn wanted(sql: Sql, fields: &Fields, description: &Description) -> Result<Wanted, String> {
    let wanted = Wanted::default();
    let mut reader = Reader {
        sql,
        scope: description.scope,
        fields,
        wanted,
    };
    let none = IndexOptions::default();
    for (position, paths) in description.indexes.iter().enumerate() {
        let options = description.index_options.get(position).unwrap_or(&none);
        let word = if options.unique { "unique" } else { "index" };
        let is_bare = !options.ignore_case && options.condition.is_none() && options.name.is_none();
        let rest = if is_bare { "" } else { ", ..." };
        let at_attribute = |problem| format!("`{word}({}{rest})`: {problem}", paths.join(", "));
        reader.index(paths, options).map_err(at_attribute)?;
    }
    reader.walk(&description.checks, &description.fields, "", None)?;
    Ok(reader.wanted)
}

fn ids(columns: &[&Column]) -> Vec<Id> {
    columns.iter().map(|column| column.item.id).collect()
}

fn paths_of(columns: &[Stored]) -> Vec<String> {
    let mut paths = Vec::from_iter(columns.iter().map(|it| it.path.to_owned()));
    paths.dedup();
    paths
}

/// Whether it can be false, and not just unknown, for a row of NULLs.
fn demands_value(condition: &Condition) -> bool {
    match condition {
        Condition::All(all) | Condition::Any(all) => all.iter().any(demands_value),
        test => matches!(test, Condition::IsNotNull(_)),
    }
}

impl<'a> Reader<'_, 'a> {
    /// `optional` is the prefix of the innermost `Option` around the struct, within its table.
    fn walk(
        &mut self,
        checks: &[String],
        fields: &[Field],
        prefix: &str,
        optional: Option<&str>,
    ) -> Result<(), String> {
        for text in checks {
            let at_attribute = |problem| format!("`check = {text:?}`: {problem}");
            self.check(text, prefix, optional).map_err(at_attribute)?;
        }
        for field in fields {
            let path = variants::path(prefix, field);
            if let Some(reference) = &field.references {
                let at_field = |problem| format!("`{path}`: {problem}");
                self.reference(&path, reference).map_err(at_field)?;
            }
            let inner = format!("{path}.");
            let optional = match (&field.list_prefix, field.optional) {
                (Some(_), _) => None,
                (None, true) => Some(inner.as_str()),
                (None, false) => optional,
            };
            self.walk(&field.checks, &field.fields, &inner, optional)?;
        }
        Ok(())
    }

    fn add(&mut self, rule: Rule) {
        if !self.wanted.rules.contains(&rule) {
            self.wanted.rules.push(rule);
        }
    }

    fn tested(&self, condition: &Condition) -> Vec<Stored<'a>> {
        let ids = condition.columns().into_iter();
        ids.filter_map(|id| self.fields.by_id(id)).collect()
    }

    fn require_in(&self, table: &Table, columns: &[Stored]) -> Result<(), String> {
        match columns.iter().find(|it| it.table.item.id != table.item.id) {
            Some(stray) => Err(format!(
                "`{}` is not in the table `{}`, and a condition sees only one row; \
                 name only the state's own fields, or those of one list",
                stray.path, table.item.name
            )),
            None => Ok(()),
        }
    }

    fn check(&mut self, text: &str, prefix: &str, optional: Option<&str>) -> Result<(), String> {
        let condition = parse::condition(self.sql, self.fields, prefix, text)?;
        let tested = self.tested(&condition);
        let table = (self.fields.table_of(&tested)).ok_or("it tests no field; name one")?;
        self.require_in(table, &tested)?;
        let group = optional.filter(|_| demands_value(&condition));
        let group = group.map_or_else(Vec::new, |prefix| self.fields.within(prefix));
        let is_beside = group.first().is_some_and(|it| it.table == table);
        let group = group.iter().filter(|it| is_beside && it.table == table);
        let mut absent_with = Vec::from_iter(group.map(|it| it.column.item.id));
        absent_with.sort_unstable();
        self.add(Rule {
            table: table.item.id,
            kind: RuleKind::Check,
            columns: condition.columns(),
            fields: paths_of(&tested),
            condition: Some(condition),
            absent_with,
            ..Rule::default()
        });
        Ok(())
    }

    fn reference(&mut self, path: &str, reference: &Reference) -> Result<(), String> {
        if reference.target.table.is_empty() {
            return Err(format!(
                "the state that it refers to has no `table` on {}; give it one, or wrap `references` in the other dialect",
                self.sql.dialect
            ));
        }
        if reference.scope != self.scope {
            return Err("the state that it refers to is in another database, where no constraint can reach; \
                        remove `references`"
                .to_owned());
        }
        let columns = self.fields.find(path)?;
        self.add(Rule {
            table: columns.first().map_or(0, |it| it.table.item.id),
            kind: RuleKind::Reference,
            columns: columns.iter().map(|it| it.column.item.id).collect(),
            fields: vec![path.to_owned()],
            target: Some(reference.target.clone()),
            ..Rule::default()
        });
        Ok(())
    }

    fn index(&mut self, paths: &[String], options: &IndexOptions) -> Result<(), String> {
        let (sql, fields) = (self.sql, self.fields);
        let found = paths.iter().map(|path| fields.find(path));
        let found = found.collect::<Result<Vec<_>, _>>()?;
        let all = found.concat();
        let table = fields.table_of(&all).ok_or("it has no fields")?;
        let in_table = |of_field: &[Stored<'a>]| -> Result<Vec<&Column>, String> {
            (of_field.iter().map(|it| fields.in_table(*it, table))).collect()
        };
        let columns = in_table(&all)?;
        for (position, (stored, column)) in all.iter().zip(&columns).enumerate() {
            let (path, domain) = (stored.path, &column.domain);
            if sql.ty(domain).ends_with("(max)") {
                return Err(format!("SQL Server cannot index `{path}` without a `len`"));
            }
            if matches!(domain.type_name.as_str(), "json" | "xml")
                || columns[..position].contains(column)
            {
                return Err(format!(
                    "`{path}` is named twice, or has a type with no order; remove it"
                ));
            }
        }
        if options.ignore_case && !columns.iter().any(|column| column.domain.is_text()) {
            return Err("none of its fields is text; remove `ignore_case`".to_owned());
        }
        let name = options.name.clone();
        let name = name.unwrap_or_else(|| finder_name(paths.iter().map(String::as_str)));
        if let Err(problem) = self.require_order(&all) {
            if options.unique || options.ignore_case || options.condition.is_some() {
                return Err(problem);
            }
            self.wanted.plain.push((table.item.id, ids(&columns)));
            self.wanted.without_finder.push(name);
            return Ok(());
        }

        let condition = options.condition.as_ref();
        let condition = condition.map(|text| self.filter(table, text, options.unique));
        let index = Rule {
            table: table.item.id,
            columns: ids(&columns),
            fields: paths_of(&all),
            ignore_case: options.ignore_case,
            condition: condition.transpose()?,
            ..Rule::default()
        };
        let of_fields = found.iter().map(|it| in_table(it).map(|it| ids(&it)));
        self.wanted.finders.push(Finder {
            table: table.item.id,
            name,
            fields: of_fields.collect::<Result<_, _>>()?,
            ignore_case: options.ignore_case,
            condition: index.condition.clone(),
        });
        if options.unique {
            self.add(Rule {
                kind: RuleKind::Unique,
                ..index.clone()
            });
        }
        // Rows with a NULL tie in a unique index, which has no room for the key to order them by.
        let has_nulls = columns.iter().any(|it| it.domain.nulls != Nulls::Never);
        if !options.unique || has_nulls {
            self.add(Rule {
                is_implied: options.unique,
                ..index
            });
        }
        Ok(())
    }

    fn require_order(&self, columns: &[Stored]) -> Result<(), String> {
        let sql = self.sql;
        let is_odd = |it: &&Stored| Class::of(sql, &it.column.domain).is_none();
        if let Some(odd) = columns.iter().find(is_odd) {
            return Err(format!(
                "`{}` is stored as `{}`, which the databases do not compare alike; \
                 give it a plainer type, or write the index in a script of your own",
                odd.path,
                sql.ty(&odd.column.domain)
            ));
        }
        if columns.len() > MOST_TERMS {
            return Err(format!("it has over {MOST_TERMS} columns; name fewer"));
        }
        index_size::check_finder(sql, &Vec::from_iter(columns.iter().map(|it| it.column)))
    }

    /// An index that is not unique may hold more rows than its finder finds, so there the server
    /// need not take every test.
    fn filter(&self, table: &Table, text: &str, is_unique: bool) -> Result<Condition, String> {
        let condition = parse::condition(self.sql, self.fields, "", text)?;
        self.require_in(table, &self.tested(&condition))?;
        let printer = Printer {
            values: &[],
            sql: self.sql,
            table,
            alias: "",
        };
        if is_unique
            && !conjuncts(&condition)
                .iter()
                .all(|it| printer.can_filter(it))
        {
            return Err(
                "SQL Server cannot filter a unique index so; join with `AND` only `IS NULL`, `IN` \
                 and comparisons with constants, of fields that are not free text"
                    .to_owned(),
            );
        }
        Ok(condition)
    }
}
