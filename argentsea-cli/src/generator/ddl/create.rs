//! The statements that create a table, and the parts of them that changes use too.

use argentsea_catalog::{Base, Dialect, Family};
use argentsea_schema::__private::generated::{Column, Id, Item, Model, Role, Table, Variant};

use super::postgres::Postgres;
use super::sqlserver::SqlServer;
use super::statements::{Statements, Target};
use crate::generator::sql::{Sql, aligned, stacked};
use crate::generator::types::integer_range;

pub const REPORTER: &str = "orleans_reporter";

pub struct Ddl<'a> {
    pub sql: Sql,
    pub model: &'a Model,
    pub(super) statements: &'static dyn Statements,
}

impl<'a> Ddl<'a> {
    pub fn new(sql: Sql, model: &'a Model) -> Self {
        let statements: &dyn Statements = match sql.dialect {
            Dialect::Postgres => &Postgres,
            Dialect::SqlServer => &SqlServer,
        };
        Self {
            sql,
            model,
            statements,
        }
    }

    pub(super) fn target(&self, table: &'a Table) -> Target<'a> {
        Target {
            sql: self.sql,
            schema: &self.model.schema,
            table,
        }
    }

    /// An object of the model's schema.
    pub(super) fn qualified(&self, name: &str) -> String {
        self.sql.qualified(&self.model.schema, name)
    }

    pub fn table_name(&self, table: &Table) -> String {
        self.qualified(&table.item.name)
    }

    pub fn create_schema(&self) -> Option<String> {
        let (sql, schema) = (self.sql, &self.model.schema);
        (schema != sql.dialect.default_schema()).then(|| self.statements.create_schema(sql, schema))
    }

    /// The table with its indexes and comments.
    pub fn create(&self, table: &Table) -> String {
        let sql = self.sql;
        let columns = table.columns.iter();
        let columns =
            columns.map(|column| (sql.name(&column.item), self.definition(table, column)));
        let etag = self.etag_column().filter(|_| !table.is_list());
        let mut lines = aligned(columns.chain(etag));
        lines.extend(self.keys(table));
        lines.extend(
            table
                .columns
                .iter()
                .filter_map(|column| self.check(table, column)),
        );

        let mut statements = vec![format!(
            "CREATE TABLE {} (\n    {}\n);",
            self.table_name(table),
            stacked(&lines, 4)
        )];
        statements.extend(
            table
                .indexes
                .iter()
                .map(|index| self.create_index(table, index)),
        );
        statements.extend(self.comments(None, table));
        sql.batch(statements.join("\n"))
    }

    /// The table's primary key, and a list's foreign key.
    pub(super) fn keys(&self, table: &Table) -> Vec<String> {
        let sql = self.sql;
        let primary = format!(
            "CONSTRAINT {} PRIMARY KEY ({})",
            sql.ident(&sql.primary_key(table)),
            sql.names(table.primary_key()).join(", ")
        );
        // An older version's write moves children, and theirs must follow.
        let follows = table.parent.map_or("", |_| " ON UPDATE CASCADE");
        let foreign = self.model.parent(table).map(|parent| {
            format!(
                "CONSTRAINT {} FOREIGN KEY ({})\n        REFERENCES {} ({}) ON DELETE CASCADE{follows}",
                sql.ident(&sql.foreign_key(table)),
                sql.names(table.keys().chain(table.links())).join(", "),
                self.table_name(parent),
                sql.names(parent.primary_key()).join(", ")
            )
        });
        [primary].into_iter().chain(foreign).collect()
    }

    /// The name and definition of the etag's column. Triggers fill it, and it is NULL in rows that
    /// are older than the column.
    fn etag_column(&self) -> Option<(String, String)> {
        let name = self.sql.ident(self.model.etag.as_ref()?);
        let server = self.sql.server;
        Some((name, format!("{}{}", server.etag_type, server.nullable)))
    }

    /// Adds the etag's column to the table of `old`, if that lacks it. No row is rewritten.
    pub fn add_etag(&self, old: &Model) -> Option<String> {
        let root = old.tables.first().filter(|_| old.etag.is_none())?;
        let ((name, definition), add) = (self.etag_column()?, self.sql.server.add_column);
        let table = self.table_name(root);
        Some((self.sql).batch(format!("ALTER TABLE {table} {add} {name} {definition};")))
    }

    /// What follows a column's name.
    pub(super) fn definition(&self, table: &Table, column: &Column) -> String {
        let sql = self.sql;
        let default = table.default_of(column).map(|default| {
            self.statements
                .default_clause(self.target(table), column, default)
        });
        sql.column_type(column) + sql.nullability(column) + &default.unwrap_or_default()
    }

    /// The constraint that keeps out what the type allows and the field could not read.
    pub(super) fn check(&self, table: &Table, column: &Column) -> Option<String> {
        let conditions = self.holds_its_type(column).into_iter();
        let conditions = Vec::from_iter(conditions.chain(self.ties(table, column)));
        let name = self.sql.ident(&self.sql.check_name(table, column));
        let condition = conditions.join("\n        AND ");
        (!conditions.is_empty()).then(|| format!("CONSTRAINT {name} CHECK ({condition})"))
    }

    fn holds_its_type(&self, column: &Column) -> Option<String> {
        let (sql, domain) = (self.sql, &column.domain);
        let (name, base) = (sql.name(&column.item), domain.base(sql.dialect)?);
        let is_narrower = matches!(
            domain.family,
            Family::U8 | Family::I8 | Family::U16 | Family::U32 | Family::U64
        ) && matches!(
            base,
            Base::SmallInt | Base::Int | Base::BigInt | Base::Numeric
        );
        let range = integer_range(domain.family).filter(|_| is_narrower);
        Some(
            match (
                domain.variants.is_empty(),
                domain.array,
                range.map(|range| range.into_inner()),
            ) {
                _ if column.role == Role::Key || column.is_link() => return None,
                (false, false, _) => self.is_variant(&name, column),
                (false, true, _) => format!(
                    "array_remove({name}, NULL) <@ ARRAY[{}]::{}[]",
                    sql.variants(domain),
                    domain.type_name
                ),
                (true, false, Some((least, most))) => format!("{name} BETWEEN {least} AND {most}"),
                (true, true, Some((least, most))) => {
                    format!("{least} <= ALL ({name}) AND {most} >= ALL ({name})")
                }
                (true, _, None) => return None,
            },
        )
    }

    /// Whether the column's own comparison would let through text that is no label, such as
    /// `'FREE'` or `'Free '` for `'Free'`.
    pub(super) fn compares_labels_loosely(&self, column: &Column) -> bool {
        let (sql, domain) = (self.sql, &column.domain);
        matches!(domain.variants.first(), Some(Variant::Label(_)))
            && (sql.server.pads_comparisons || domain.base(sql.dialect) == Some(Base::CiText))
    }

    fn is_variant(&self, name: &str, column: &Column) -> String {
        let (sql, domain) = (self.sql, &column.domain);
        let (variants, exactly) = (sql.variants(domain), sql.server.exact_collation);
        let ends_in_space = |it: &Variant| matches!(it, Variant::Label(it) if it.ends_with(' '));
        match domain.base(sql.dialect) {
            _ if !self.compares_labels_loosely(column) => format!("{name} IN ({variants})"),
            Some(Base::CiText) => format!("{name}::text IN ({variants})"),
            Some(Base::VarChar | Base::NVarChar) if !domain.variants.iter().any(ends_in_space) => {
                let is_trimmed = format!("DATALENGTH({name}) = DATALENGTH(RTRIM({name}))");
                format!("{name}{exactly} IN ({variants}) AND {is_trimmed}")
            }
            _ => format!("{name}{exactly} IN ({variants})"),
        }
    }

    pub(super) fn create_index(&self, table: &Table, index: &[Id]) -> String {
        let sql = self.sql;
        format!(
            "CREATE INDEX {} ON {} ({});",
            sql.ident(&sql.index_name(table, index)),
            self.table_name(table),
            sql.names(index.iter().filter_map(|id| table.column(*id)))
                .join(", ")
        )
    }

    /// The comments that differ from those of the table as it was.
    pub(super) fn comments(&self, old: Option<&Table>, table: &Table) -> Vec<String> {
        let own = self.comment(table, None, old.map(|old| &old.item), &table.item.doc);
        let columns = table.columns.iter().filter_map(|column| {
            let before = old.and_then(|old| old.column(column.item.id));
            self.comment(
                table,
                Some(column),
                before.map(|before| &before.item),
                &column.item.doc,
            )
        });
        own.into_iter().chain(columns).collect()
    }

    fn comment(
        &self,
        table: &Table,
        column: Option<&Column>,
        old: Option<&Item>,
        doc: &str,
    ) -> Option<String> {
        let before = old.map_or("", |old| &old.doc);
        (before != doc).then(|| {
            self.statements
                .comment(self.target(table), column, before, doc)
        })
    }
}
