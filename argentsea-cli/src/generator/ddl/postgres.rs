//! PostgreSQL's wording of changes to tables.

use argentsea_catalog::Base;
use argentsea_schema::__private::generated::{Column, Nulls};

use super::statements::{HIDDEN_ROWS, Statements, Target};
use crate::generator::sql::Sql;
use crate::generator::type_change::{self, TypeChange};
use crate::generator::types::integer_range;

pub struct Postgres;

impl Statements for Postgres {
    fn create_schema(&self, sql: Sql, schema: &str) -> String {
        format!("CREATE SCHEMA IF NOT EXISTS {};", sql.ident(schema))
    }

    fn needs_lock(&self, changes_any: bool, _: bool) -> bool {
        changes_any
    }

    fn lock(&self, on: Target) -> String {
        // In a block, so that psql also takes it outside a transaction.
        format!(
            "DO $lock$ BEGIN LOCK TABLE {} IN ACCESS EXCLUSIVE MODE; END $lock$;",
            on.name()
        )
    }

    fn refuse_hidden_rows(&self, on: Target) -> String {
        format!(
            "DO $hidden$ BEGIN IF row_security_active({}) THEN\n    RAISE '{HIDDEN_ROWS}';\nEND IF; END $hidden$;",
            on.sql.text(&on.name())
        )
    }

    fn default_clause(&self, _: Target, _: &Column, default: &str) -> String {
        format!(" DEFAULT {default}")
    }

    fn set_default(&self, on: Target, column: &Column, default: &str) -> String {
        format!("{} SET DEFAULT {default};", on.alter_column(column))
    }

    fn drop_default(&self, on: Target, column: &Column, _: &str) -> String {
        format!("{} DROP DEFAULT;", on.alter_column(column))
    }

    fn comment(&self, on: Target, column: Option<&Column>, _: &str, doc: &str) -> String {
        let (sql, name) = (on.sql, on.name());
        let text = match doc {
            "" => "NULL".to_owned(),
            _ => sql.text(&doc.replace(char::is_control, " ")),
        };
        match column {
            Some(column) => format!(
                "COMMENT ON COLUMN {name}.{} IS {text};",
                sql.name(&column.item)
            ),
            None => format!("COMMENT ON TABLE {name} IS {text};"),
        }
    }

    fn rename_table(&self, on: Target, old: &str) -> String {
        format!(
            "ALTER TABLE {} RENAME TO {};",
            on.qualified(old),
            on.sql.name(&on.table.item)
        )
    }

    fn rename_constraint(&self, on: Target, old: &str, new: &str) -> String {
        let (old, new) = (on.sql.ident(old), on.sql.ident(new));
        format!("{} RENAME CONSTRAINT {old} TO {new};", on.alter())
    }

    fn rename_index(&self, on: Target, old: &str, new: &str) -> String {
        let (old, new) = (on.qualified(old), on.sql.ident(new));
        format!("ALTER INDEX {old} RENAME TO {new};")
    }

    fn move_table(&self, on: Target, schema: &str) -> String {
        format!("{} SET SCHEMA {};", on.alter(), on.sql.ident(schema))
    }

    fn rename_column(&self, on: Target, old: &str, new: &str) -> String {
        let (old, new) = (on.sql.ident(old), on.sql.ident(new));
        format!("{} RENAME COLUMN {old} TO {new};", on.alter())
    }

    fn drop_index(&self, on: Target, index: &str) -> String {
        format!("DROP INDEX {};", on.qualified(index))
    }

    fn retype(&self, on: Target, old: &Column, new: &Column) -> String {
        let sql = on.sql;
        let (name, ty) = (sql.name(&new.item), sql.column_type(new));
        // `USING` is left out where the server can assign: a cast to text of some length cuts a
        // long value, while an assignment refuses it.
        let is_integer = |column: &Column| integer_range(column.domain.family).is_some();
        let is_assignable = new.domain.type_name == old.domain.type_name
            || (is_integer(old) && is_integer(new))
            || matches!(
                type_change::change(&old.domain, &new.domain, sql),
                TypeChange::Holds | TypeChange::Finer
            )
            || (new.domain.is_text()
                && !matches!(
                    new.domain.base(sql.dialect),
                    None | Some(Base::Json | Base::Jsonb | Base::Xml)
                ));
        let using = if is_assignable {
            String::new()
        } else {
            format!(" USING {name}::{ty}")
        };
        format!("{} TYPE {ty}{using};", on.alter_column(new))
    }

    fn update_from(&self, on: Target, set: &str, from: &str, condition: &str) -> String {
        format!(
            "UPDATE {} AS c SET {set}\nFROM {from}\nWHERE {condition};",
            on.name()
        )
    }

    fn set_nullability(&self, on: Target, column: &Column) -> String {
        let verb = match column.domain.nulls {
            Nulls::Never => "SET",
            _ => "DROP",
        };
        format!("{} {verb} NOT NULL;", on.alter_column(column))
    }
}
