//! The statements that create and drop constraints and indexes, and the columns that are computed
//! for them.

use argentsea_catalog::Dialect;
use argentsea_schema::__private::generated::{Column, Id, Model, Nulls, Rule, RuleKind, Table};

use super::create::Ddl;
use crate::generator::rules::print::{Printer, conjuncts};
use crate::generator::rules::term::Term;

/// What a script does to rules, before and after its changes to tables.
pub struct RuleChanges {
    pub dropped: Option<String>,
    pub added: Option<String>,
    /// Whether any is of a list that was there before.
    pub changes_lists: bool,
}

impl Ddl<'_> {
    pub(super) fn rule_changes(&self, old: &Model) -> RuleChanges {
        let (sql, new) = (self.sql, self.model);
        let before = Ddl::new(sql, old);
        let lasts = |rule: &Rule| {
            let named =
                |model: &'_ Model| model.rules.iter().find(|it| it.name == rule.name).cloned();
            named(old)
                .zip(named(new))
                .is_some_and(|(one, other)| self.lasts(old, &one, &other))
        };
        let is_gone = |rule: &&Rule| new.table(rule.table).is_some() && !lasts(rule);
        let gone = Vec::from_iter(old.rules.iter().rev().filter(is_gone));
        let fresh = Vec::from_iter(new.rules.iter().filter(|rule| !lasts(rule)));

        let (old_terms, new_terms) = (before.computed(), self.computed());
        let is_shared = |(table, term): &&(&Table, Term)| {
            let id = term.column.item.id;
            let is_it =
                |(_, other): &(&Table, Term)| (other.column.item.id, other.form) == (id, term.form);
            old_terms.iter().any(is_it)
                && new_terms.iter().any(is_it)
                && self.is_untouched(old, table.item.id, id)
        };
        let unneeded = old_terms.iter().filter(|it| !is_shared(it));
        let unneeded = unneeded.filter(|(table, _)| new.table(table.item.id).is_some());
        let unneeded = unneeded.map(|(table, term)| {
            let alter = before.target(table).alter();
            format!("{alter} DROP COLUMN {};", term.indexed(""))
        });
        let needed = new_terms.iter().filter(|it| !is_shared(it));
        let needed = needed.map(|(table, term)| {
            let (alter, name) = (self.target(table).alter(), term.indexed(""));
            format!("{alter} ADD {name} AS ({}) PERSISTED;", term.expression(""))
        });

        let batch = |statements: Vec<String>| {
            (!statements.is_empty()).then(|| sql.batch(statements.join("\n")))
        };
        let drops = gone.iter().filter_map(|rule| before.drop_rule(rule));
        let creates = fresh.iter().filter_map(|rule| self.create_rule(rule));
        let added = [batch(needed.collect()), batch(creates.collect())];
        let added = Vec::from_iter(added.into_iter().flatten());
        let is_of_list = |rule: &&Rule| old.table(rule.table).is_some_and(Table::is_list);
        RuleChanges {
            dropped: batch(drops.chain(unneeded).collect()),
            added: (!added.is_empty()).then(|| added.join("\n")),
            changes_lists: gone.iter().chain(&fresh).any(is_of_list),
        }
    }

    fn computed(&self) -> Vec<(&Table, Term<'_>)> {
        let mut all = Vec::new();
        for table in &self.model.tables {
            let rules = (self.model.rules.iter()).filter(|rule| rule.table == table.item.id);
            let terms = rules.flat_map(|rule| Term::of_rule(self.sql, table, rule));
            let terms = terms.filter(|term| term.computed_name().is_some());
            all.extend(terms.map(|term| (table, term)));
        }
        all.sort_by_key(|(_, term)| (term.column.item.id, term.form));
        all.dedup_by_key(|(_, term)| (term.column.item.id, term.form));
        all
    }

    /// A column before and after.
    fn both<'m>(&'m self, old: &'m Model, table: Id, id: Id) -> Option<[&'m Column; 2]> {
        Some([
            old.table(table)?.column(id)?,
            self.model.table(table)?.column(id)?,
        ])
    }

    fn is_untouched(&self, old: &Model, table: Id, id: Id) -> bool {
        let definition = |it: &Column| (self.sql.column_type(it), it.domain.nulls == Nulls::Never);
        self.both(old, table, id).is_some_and(|[one, other]| {
            one.item.name == other.item.name && definition(one) == definition(other)
        })
    }

    /// Whether a rule stays as it is while its columns change. PostgreSQL's follow a rename, and
    /// its indexes any change that leaves their order as it was.
    fn lasts(&self, old: &Model, before: &Rule, now: &Rule) -> bool {
        let sql = self.sql;
        let definition = |rule: &Rule| {
            let target = rule.target.as_ref().map(|it| it.state_name.clone());
            let own = (
                rule.table,
                rule.kind,
                rule.ignore_case,
                rule.columns.clone(),
            );
            (own, rule.whole_condition(), target)
        };
        let is_only_ordered = now.condition.is_none() && now.kind != RuleKind::Reference;
        let carries = |id: Id| {
            self.both(old, now.table, id).is_some_and(|pair| {
                let [one, other] = pair.map(|column| {
                    let term = Term::new(sql, column, false);
                    let ty = (!is_only_ordered).then(|| sql.ty(&column.domain));
                    (
                        term.form,
                        term.is_nullable() && now.kind != RuleKind::Check,
                        ty,
                    )
                });
                one == other
            })
        };
        // How a condition is printed depends on an enum's labels too.
        let printed = |model: &Model, rule: &Rule| Ddl::new(sql, model).create_rule(rule);
        definition(before) == definition(now)
            && match sql.server.carries_indexes {
                true => now.used_columns().into_iter().all(carries),
                false => {
                    let mut renamed = old.clone();
                    renamed.schema.clone_from(&self.model.schema);
                    for table in &mut renamed.tables {
                        let item = self.model.table(table.item.id).map(|it| it.item.clone());
                        table.item = item.unwrap_or_default();
                    }
                    let mut used = now.used_columns().into_iter();
                    used.all(|id| self.is_untouched(old, now.table, id))
                        && printed(&renamed, now) == printed(self.model, now)
                }
            }
    }

    /// A list's rows trade values within one statement, so PostgreSQL must check them at its end,
    /// which it does for no unique index.
    fn is_exclusion(&self, table: &Table, rule: &Rule) -> bool {
        rule.kind == RuleKind::Unique && table.is_list() && self.sql.dialect == Dialect::Postgres
    }

    fn drop_rule(&self, rule: &Rule) -> Option<String> {
        let table = self.model.table(rule.table)?;
        let on = self.target(table);
        let is_constraint = matches!(rule.kind, RuleKind::Check | RuleKind::Reference);
        Some(match is_constraint || self.is_exclusion(table, rule) {
            true => format!(
                "{} DROP CONSTRAINT {};",
                on.alter(),
                self.sql.ident(&rule.name)
            ),
            false => self.statements.drop_index(on, &rule.name),
        })
    }

    fn create_rule(&self, rule: &Rule) -> Option<String> {
        let (sql, table) = (self.sql, self.model.table(rule.table)?);
        let (on, name) = (self.target(table), sql.ident(&rule.name));
        let add = format!("{} ADD CONSTRAINT {name}", on.alter());
        let printer = Printer {
            values: &[],
            sql,
            table,
            alias: "",
        };
        let mut terms = Term::of_rule(sql, table, rule);
        let listed = |terms: &[Term], each: &dyn Fn(Term) -> String| {
            Vec::from_iter(terms.iter().copied().map(each)).join(", ")
        };
        let tests = rule.condition.iter().flat_map(conjuncts);
        let tests = tests.filter(|test| printer.can_filter(test));
        let mut filter = Vec::from_iter(tests.map(|test| printer.condition(test)));
        match (rule.kind, sql.dialect) {
            (RuleKind::Check, _) => {
                let condition = printer.condition(&rule.whole_condition()?);
                return Some(format!("{add}\n    CHECK ({condition});"));
            }
            (RuleKind::Reference, _) => {
                let target = rule.target.as_ref()?;
                return Some(format!(
                    "{add}\n    FOREIGN KEY ({}) REFERENCES {};",
                    listed(&terms, &|term| term.indexed("")),
                    sql.qualified(&target.schema, &sql.fitted(&target.table, ""))
                ));
            }
            // SQL Server takes one NULL for another.
            (RuleKind::Unique, Dialect::SqlServer) => {
                let nullable = terms.iter().filter(|term| term.is_nullable());
                let names = nullable.map(|term| sql.name(&term.column.item));
                let tests = names.map(|name| format!("{name} IS NOT NULL"));
                filter.extend(Vec::from_iter(tests.filter(|test| !filter.contains(test))));
            }
            // SQL Server appends the primary key by itself.
            (RuleKind::Index, Dialect::Postgres) => {
                let key = Term::of_key(sql, table).filter(|key| !key.repeats(&terms));
                terms.extend(Vec::from_iter(key));
            }
            _ => {}
        }
        let filter = (!filter.is_empty()).then(|| filter.join(" AND "));
        if self.is_exclusion(table, rule) {
            return Some(format!(
                "{add}\n    EXCLUDE ({}){} DEFERRABLE;",
                listed(&terms, &|term| term.element() + " WITH ="),
                filter.map_or_else(String::new, |it| format!("\n    WHERE ({it})"))
            ));
        }
        Some(format!(
            "CREATE {}INDEX {name} ON {}\n    ({}){};",
            if rule.kind == RuleKind::Unique {
                "UNIQUE "
            } else {
                ""
            },
            on.name(),
            listed(&terms, &|term| term.element()),
            filter.map_or_else(String::new, |it| format!("\n    WHERE {it}"))
        ))
    }
}
