//! The text of the script that takes a table and its routines from one model to the next.

use argentsea_catalog::Family;

use super::consent::Loss;
use super::ddl::{Ddl, REPORTER};
use super::model::{Model, Version};
use super::record;
use super::routines::{READER, Routine, WRITER, routines};
use super::sql::{Sql, comment};
use crate::diagnostic::Result;

pub struct Step<'a> {
    pub sql: Sql,
    pub old: &'a Model,
    pub new: &'a Model,
    /// The struct's own name, unless it is gone.
    pub ident: Option<&'a str>,
    pub losses: &'a [Loss],
    /// Whether the shipped scripts, which create the roles, run before this one.
    pub has_roles: bool,
}

impl Step<'_> {
    pub fn script(&self) -> Result<String> {
        let (sql, old, new) = (self.sql, self.old, self.new);
        let ddl = Ddl { sql, model: new };
        let mut paragraphs = vec![self.header()];
        if !sql.is_postgres() {
            paragraphs.push("SET ANSI_NULLS ON;\nSET QUOTED_IDENTIFIER ON;\nGO".into());
        }
        if old.tables.is_empty() {
            paragraphs.extend(ddl.create_schema());
        }
        if uses_hstore(new) && !uses_hstore(old) {
            paragraphs.push("CREATE EXTENSION IF NOT EXISTS hstore;".into());
        }
        for retired in old
            .versions
            .iter()
            .filter(|version| new.version(version.number).is_none())
        {
            let drops = routines(sql, old, retired)
                .into_iter()
                .rev()
                .map(|routine| routine.drop);
            let drops = sql.batch(Vec::from_iter(drops).join("\n"));
            paragraphs.push(format!(
                "-- Version {} is retired.\n{drops}",
                retired.number
            ));
        }
        paragraphs.extend(ddl.changes(old));

        let mut created = Vec::new();
        for version in &new.versions {
            match old.version(version.number) {
                Some(_) => paragraphs.extend(self.replacements(version)),
                None => created.extend(routines(sql, new, version)),
            }
        }
        if !created.is_empty() {
            paragraphs.push(heading(&format!("Version {}", new.current)));
            paragraphs.extend(created.iter().map(|routine| routine.create.clone()));
        }
        paragraphs.extend(self.grants(&ddl, &created));
        paragraphs.push(record::write(new)?);
        Ok(paragraphs.join("\n\n"))
    }

    fn header(&self) -> String {
        let table = format!("{}.{}", self.new.schema, self.new.name);
        let purpose = match (self.ident, self.old.tables.is_empty()) {
            (Some(ident), true) => {
                format!("Creates {table} and its routines, which store the struct {ident}.")
            }
            (Some(ident), false) => {
                format!("Brings {table} and its routines up to the struct {ident}.")
            }
            (None, _) => format!("No struct is stored in {table} any more."),
        };
        let mut lines = vec![
            comment(&purpose),
            comment(
                "Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.",
            ),
        ];
        for loss in self.losses {
            lines.push("--".into());
            lines.push(comment(&format!(
                "Allowed by {}: {}",
                loss.flag.with(&loss.name),
                loss.what
            )));
        }
        lines.join("\n")
    }

    /// New bodies for those of an older version's routines that the tables' change affects.
    fn replacements(&self, version: &Version) -> Vec<String> {
        let before = routines(self.sql, self.old, version);
        let now = routines(self.sql, self.new, version)
            .into_iter()
            .zip(before);
        let changed = now.filter(|(now, before)| now.replace != before.replace);
        let mut paragraphs = Vec::from_iter(changed.map(|(now, _)| now.replace));
        if !paragraphs.is_empty() {
            paragraphs.insert(
                0,
                heading(&format!(
                    "Version {}, with its signatures unchanged",
                    version.number
                )),
            );
        }
        paragraphs
    }

    fn grants(&self, ddl: &Ddl, created: &[Routine]) -> Vec<String> {
        let (sql, old, new) = (self.sql, self.old, self.new);
        let (mut statements, mut on_types) = (Vec::new(), Vec::new());
        if self.has_roles && sql.is_postgres() && old.tables.is_empty() {
            let schema = sql.ident(&new.schema);
            statements.push(format!(
                "GRANT USAGE ON SCHEMA {schema} TO {READER}, {WRITER}, {REPORTER};"
            ));
        }
        for table in new
            .tables
            .iter()
            .filter(|table| self.has_roles && old.table(table.item.id).is_none())
        {
            statements.push(format!(
                "GRANT SELECT ON {} TO {REPORTER};",
                ddl.table_name(table)
            ));
        }
        for Routine {
            securable,
            grantees,
            ..
        } in created
        {
            if sql.is_postgres() {
                statements.push(format!("REVOKE ALL ON {securable} FROM PUBLIC;"));
            }
            let grant = format!("GRANT EXECUTE ON {securable} TO {};", grantees.join(", "));
            match (self.has_roles, securable.starts_with("TYPE::")) {
                (true, true) => on_types.push(format!("    EXEC ({});", sql.text(&grant))),
                (true, false) => statements.push(grant),
                (false, _) => {}
            }
        }
        if !on_types.is_empty() {
            statements.push(format!(
                "-- Babelfish has no permissions on types.\n\
                 IF SERVERPROPERTY('Babelfish') IS NULL\nBEGIN\n{}\nEND;",
                on_types.join("\n")
            ));
        }
        match statements.is_empty() {
            true => Vec::new(),
            false => vec![heading("Grants"), sql.batch(statements.join("\n"))],
        }
    }
}

fn heading(title: &str) -> String {
    format!("{:-<100}", format!("-- {title} "))
}

fn uses_hstore(model: &Model) -> bool {
    let mut columns = model.tables.iter().flat_map(|table| &table.columns);
    columns.any(|column| column.domain.family == Family::Map)
}
