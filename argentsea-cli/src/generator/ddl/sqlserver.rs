//! SQL Server's wording of changes to tables.

use argentsea_schema::__private::generated::Column;

use super::statements::{HIDDEN_ROWS, Statements, Target};
use crate::generator::sql::Sql;

pub struct SqlServer;

impl Statements for SqlServer {
    fn create_schema(&self, sql: Sql, schema: &str) -> String {
        // The schema has the tables' owner, so that procedures reach them with no grant.
        let create = sql.text(&format!(
            "CREATE SCHEMA {} AUTHORIZATION dbo",
            sql.ident(schema)
        ));
        format!(
            "IF SCHEMA_ID({}) IS NULL EXEC ({create});\nGO",
            sql.text(schema)
        )
    }

    fn needs_lock(&self, _: bool, changes_lists: bool) -> bool {
        changes_lists
    }

    fn lock(&self, on: Target) -> String {
        format!(
            "DECLARE @Locked int = (SELECT TOP (1) 1 FROM {} WITH (TABLOCKX, HOLDLOCK));\nGO",
            on.name()
        )
    }

    fn refuse_hidden_rows(&self, on: Target) -> String {
        format!(
            "IF EXISTS (SELECT 1 FROM sys.security_predicates AS p JOIN sys.security_policies AS s ON s.object_id = p.object_id
           WHERE s.is_enabled = 1 AND p.target_object_id = OBJECT_ID({}))
    THROW 50000, N'{HIDDEN_ROWS}', 1;",
            on.sql.text(&on.name())
        )
    }

    fn default_clause(&self, on: Target, column: &Column, default: &str) -> String {
        let constraint = on.sql.ident(&on.sql.default_name(on.table, column));
        format!(" CONSTRAINT {constraint} DEFAULT ({default})")
    }

    fn set_default(&self, on: Target, column: &Column, default: &str) -> String {
        let clause = self.default_clause(on, column, default);
        format!(
            "{} ADD{clause} FOR {};",
            on.alter(),
            on.sql.name(&column.item)
        )
    }

    fn drop_default(&self, on: Target, _: &Column, constraint: &str) -> String {
        format!(
            "{} DROP CONSTRAINT IF EXISTS {};",
            on.alter(),
            on.sql.ident(constraint)
        )
    }

    fn comment(&self, on: Target, column: Option<&Column>, before: &str, doc: &str) -> String {
        let sql = on.sql;
        // An argument must be one literal, with no concatenation, and a property holds at most
        // 7,500 bytes.
        let text = String::from_iter(
            doc.replace(char::is_control, " ")
                .replace("$(", "$ (")
                .chars()
                .take(1800),
        );
        let (verb, value) = match (before, doc) {
            (_, "") => ("drop", String::new()),
            ("", _) => ("add", format!(" {},", sql.text(&text))),
            _ => ("update", format!(" {},", sql.text(&text))),
        };
        let column = column.map(|column| format!(", N'COLUMN', {}", sql.text(&column.item.name)));
        format!(
            "EXEC sp_{verb}extendedproperty N'MS_Description',{value}\n    N'SCHEMA', {}, N'TABLE', {}{};",
            sql.text(on.schema),
            sql.text(&on.table.item.name),
            column.unwrap_or_default()
        )
    }

    fn rename_table(&self, on: Target, old: &str) -> String {
        sp_rename(on.sql, &on.qualified(old), &on.table.item.name, "OBJECT")
    }

    fn rename_constraint(&self, on: Target, old: &str, new: &str) -> String {
        let old = on.qualified(old);
        format!(
            "IF OBJECT_ID({}) IS NOT NULL\n    {}",
            on.sql.text(&old),
            sp_rename(on.sql, &old, new, "OBJECT")
        )
    }

    fn rename_index(&self, on: Target, old: &str, new: &str) -> String {
        let old = format!("{}.{}", on.name(), on.sql.ident(old));
        sp_rename(on.sql, &old, new, "INDEX")
    }

    fn move_table(&self, on: Target, schema: &str) -> String {
        let (sql, name) = (on.sql, on.name());
        format!(
            "IF EXISTS (SELECT 1 FROM sys.database_permissions WHERE class = 1 AND state = 'D' AND major_id = OBJECT_ID({}))
    THROW 50000, N'Moving a table drops its permissions. Revoke its DENYs in an earlier script, and restore them in a later one.', 1;
ALTER SCHEMA {} TRANSFER {name};",
            sql.text(&name),
            sql.ident(schema)
        )
    }

    fn rename_column(&self, on: Target, old: &str, new: &str) -> String {
        let old = format!("{}.{}", on.name(), on.sql.ident(old));
        sp_rename(on.sql, &old, new, "COLUMN")
    }

    fn drop_index(&self, on: Target, index: &str) -> String {
        format!("DROP INDEX {} ON {};", on.sql.ident(index), on.name())
    }

    fn retype(&self, on: Target, old: &Column, new: &Column) -> String {
        let (ty, nulls) = (on.sql.column_type(new), on.sql.nullability(old));
        format!("{} {ty}{nulls};", on.alter_column(new))
    }

    fn update_from(&self, on: Target, set: &str, from: &str, condition: &str) -> String {
        format!(
            "UPDATE c SET {set}\nFROM {from}\nJOIN {} AS c ON {condition};",
            on.name()
        )
    }

    fn set_nullability(&self, on: Target, column: &Column) -> String {
        self.retype(on, column, column)
    }
}

fn sp_rename(sql: Sql, old: &str, new: &str, kind: &str) -> String {
    format!(
        "EXEC sp_rename {}, {}, N'{kind}';",
        sql.text(old),
        sql.text(new)
    )
}
