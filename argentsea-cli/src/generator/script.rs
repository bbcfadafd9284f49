//! The text of the script that takes a table and its routines from one model to the next.

use argentsea_catalog::Family;
use argentsea_schema::__private::Result;
use argentsea_schema::__private::generated::{Model, Table, Version, write_record};

use super::ddl::{Ddl, REPORTER};
use super::flags::Loss;
use super::routines::{READER, RoutineSql, WRITER, former_batches, move_document, routines};
use super::sql::{Sql, comment};
use super::triggers;

/// A server may be built without ICU.
const CREATE_COLLATION: &str = r#"-- Letter case follows Unicode, whatever the database's own collation is.
CREATE SCHEMA IF NOT EXISTS orleans;
DO $$
BEGIN
    CREATE COLLATION IF NOT EXISTS orleans.unicode FROM pg_catalog."und-x-icu";
EXCEPTION WHEN undefined_object THEN
    CREATE COLLATION IF NOT EXISTS orleans.unicode (provider = libc, locale = 'C.UTF-8');
END
$$;"#;

pub struct ScriptWriter<'a> {
    pub sql: Sql,
    pub old: &'a Model,
    /// `old` with its tables under their new names, if the state's table is renamed.
    pub renamed: Option<&'a Model>,
    pub new: &'a Model,
    /// The lines that name the scripts of another branch which this one replaces.
    pub replaces: &'a [String],
    /// The struct's own name, unless it is gone.
    pub ident: Option<&'a str>,
    pub losses: &'a [Loss],
    /// Whether the shipped scripts, which create the roles, run before this one.
    pub has_roles: bool,
}

impl ScriptWriter<'_> {
    pub fn script(&self) -> Result<String> {
        let (sql, old, new) = (self.sql, self.old, self.new);
        let ddl = Ddl::new(sql, new);
        let mut paragraphs = vec![self.header()];
        paragraphs.extend(sql.server.preamble.map(str::to_owned));
        if self.enters_schema() {
            paragraphs.extend(ddl.create_schema());
        }
        if uses_hstore(new) && !uses_hstore(old) {
            paragraphs.push("CREATE EXTENSION IF NOT EXISTS hstore;".into());
        }
        paragraphs.extend(self.drop_former_batches());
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
        if let Some(renamed) = self.renamed {
            let triggers = triggers::renames(sql, old, renamed);
            let [lock, renames] = Ddl::new(sql, renamed).renames(old);
            paragraphs.extend([lock, triggers.before, renames, triggers.after].concat());
        }
        let tables = self.renamed.unwrap_or(old);
        let triggers = triggers::changes(sql, tables, new);
        paragraphs.extend(triggers.before);
        paragraphs.extend(ddl.changes(tables));
        paragraphs.extend(ddl.add_etag(tables));
        for document in ddl.new_documents(old) {
            let steps = ddl
                .around_move(document)
                .zip(move_document(sql, new, document));
            if let Some(([before, after], moving)) = steps {
                let title = heading("The stored JSON moves into its rows");
                paragraphs.extend([title, before, sql.batch(moving), after]);
            }
        }
        if !triggers.after.is_empty() && !new.tables.is_empty() {
            paragraphs.push(heading(
                "Any other statement that changes a record gives it a new etag",
            ));
        }
        paragraphs.extend(triggers.after);

        let mut created = Vec::new();
        for version in &new.versions {
            let (texts, added) = self.routines_of(version);
            let title = match old.version(version.number) {
                Some(_) => format!("Version {}, with its signatures unchanged", version.number),
                None => format!("Version {}", version.number),
            };
            paragraphs.extend((!texts.is_empty()).then(|| heading(&title)));
            paragraphs.extend(texts);
            created.extend(added);
        }
        paragraphs.extend(self.grants(&ddl, &created));
        if paragraphs
            .iter()
            .any(|it| it.contains("COLLATE orleans.unicode"))
        {
            paragraphs.insert(1, CREATE_COLLATION.to_owned());
        }
        paragraphs.push(write_record(new)?);
        Ok(paragraphs.join("\n\n"))
    }

    fn enters_schema(&self) -> bool {
        self.old.tables.is_empty() || self.old.schema != self.new.schema
    }

    fn header(&self) -> String {
        let table = format!("{}.{}", self.new.schema, self.new.name);
        let purpose = match (self.ident, self.old.tables.is_empty()) {
            (Some(ident), true) => {
                format!("Creates {table} and its routines, which store the struct {ident}.")
            }
            (Some(ident), false) if self.renamed.is_some() => format!(
                "Renames {}.{} to {table}, and brings it and its routines up to the struct {ident}.",
                self.old.schema, self.old.name
            ),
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
        lines.extend_from_slice(self.replaces);
        lines.join("\n")
    }

    /// Drops the set-based routines of format 1, when their table gets its etag column or is
    /// dropped.
    fn drop_former_batches(&self) -> Option<String> {
        let (sql, old, new) = (self.sql, self.old, self.new);
        let is_due = self.has_roles && (new.etag.is_some() || new.tables.is_empty());
        let former = former_batches(sql, old).into_iter().filter(|_| is_due);
        let drops = Vec::from_iter(former.map(|(kind, name)| {
            format!(
                "DROP {kind} IF EXISTS {};",
                sql.qualified(&old.schema, &name)
            )
        }));
        (!drops.is_empty()).then(|| sql.batch(drops.join("\n")))
    }

    /// The statements that create a version's new routines, and give new bodies to those that the
    /// tables' change affects; and the new routines.
    fn routines_of(&self, version: &Version) -> (Vec<String>, Vec<RoutineSql>) {
        let before = self.old.version(version.number);
        let before = before.map_or_else(Vec::new, |it| routines(self.sql, self.old, it));
        let (mut texts, mut added) = (Vec::new(), Vec::new());
        for now in routines(self.sql, self.new, version) {
            match before
                .iter()
                .find(|before| before.securable == now.securable)
            {
                // Format 1 had other bodies where a version lacked a variant.
                Some(before) if before.replace == now.replace && !self.is_upgrade_of(version) => {}
                Some(_) => texts.extend((!now.replace.is_empty()).then_some(now.replace)),
                None => {
                    texts.push(now.create.clone());
                    added.push(now);
                }
            }
        }
        (texts, added)
    }

    fn is_upgrade_of(&self, version: &Version) -> bool {
        self.old.etag != self.new.etag && version.number != self.old.current
    }

    fn grants(&self, ddl: &Ddl, created: &[RoutineSql]) -> Vec<String> {
        let (sql, old, new) = (self.sql, self.old, self.new);
        let (mut statements, mut on_types) = (Vec::new(), Vec::new());
        if self.has_roles && sql.server.needs_schema_usage && self.enters_schema() {
            let schema = sql.ident(&new.schema);
            statements.push(format!(
                "GRANT USAGE ON SCHEMA {schema} TO {READER}, {WRITER}, {REPORTER};"
            ));
        }
        let lost_grants = sql.server.moving_drops_grants && self.enters_schema();
        let lacks_grants = |table: &&Table| lost_grants || old.table(table.item.id).is_none();
        for table in new
            .tables
            .iter()
            .filter(|it| self.has_roles && lacks_grants(it))
        {
            statements.push(format!(
                "GRANT SELECT ON {} TO {REPORTER};",
                ddl.table_name(table)
            ));
        }
        for RoutineSql {
            securable,
            grantees,
            ..
        } in created
        {
            if sql.server.public_may_execute {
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
