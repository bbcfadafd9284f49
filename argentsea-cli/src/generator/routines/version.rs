//! One version's interface, with the pieces of SQL that all of its routines use.

use std::collections::HashSet;
use std::ops::Deref;
use std::rc::Rc;

use argentsea_schema::__private::generated::{
    Column, Interface, Model, Role, Rows, Table, Value, Version,
};

use crate::generator::sql::Sql;

/// An [`Interface`], whose fields and methods it has, and the writer of its SQL.
#[derive(Clone)]
pub struct VersionSql<'a> {
    pub sql: Sql,
    interface: Interface<'a>,
    /// The names of all columns and fields, in lower case.
    names: Rc<HashSet<String>>,
}

impl<'a> Deref for VersionSql<'a> {
    type Target = Interface<'a>;

    fn deref(&self) -> &Self::Target {
        &self.interface
    }
}

impl<'a> VersionSql<'a> {
    /// Gives `None` if the version refers to a table or column that the model lacks.
    pub fn new(sql: Sql, model: &'a Model, version: &'a Version) -> Option<Self> {
        let interface = Interface::new(sql.dialect, model, version)?;
        let columns = model.tables.iter().flat_map(|table| &table.columns);
        let names = columns
            .map(|column| &column.item.name)
            .chain(&interface.taken);
        let names = Rc::new(names.map(|name| name.to_lowercase()).collect());
        Some(Self {
            sql,
            interface,
            names,
        })
    }

    /// The quoted name of a column that a statement makes up, which no table or field has.
    pub fn helper(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.names.contains(&name) {
            name.push('_');
        }
        self.sql.ident(&name)
    }

    /// A copy whose SQL has these expressions in place of the state's own parameters.
    pub fn with_params(&self, expression: impl Fn(&Value) -> String) -> Self {
        let mut other = self.clone();
        for value in &mut other.interface.own.values {
            value.param = expression(value);
        }
        other
    }

    pub fn key_params(&self) -> Vec<String> {
        Vec::from_iter(self.keys().map(|key| key.param.clone()))
    }

    /// The state's own values that a read returns. The key is left out, unless there is no other
    /// column to show that a row was found.
    pub fn returned(&self) -> Vec<&Value<'a>> {
        let values = self.own.values.iter();
        let others = Vec::from_iter(values.filter(|value| value.column.role != Role::Key));
        match others.is_empty() {
            true => self.keys().collect(),
            false => others,
        }
    }

    /// The condition for a table's rows of the requested key. `alias` ends in a dot, or is empty.
    pub fn of_key(&self, rows: &Rows, alias: &str) -> String {
        let keys = self
            .sql
            .names(rows.table.keys())
            .into_iter()
            .zip(self.keys());
        Vec::from_iter(keys.map(|(column, key)| format!("{alias}{column} = {}", key.param)))
            .join(" AND ")
    }

    /// The condition that a row of the list `inner` belongs to one of `outer`, given their aliases.
    pub fn is_child(&self, inner: &Table, child: &str, outer: &Table, parent: &str) -> String {
        let pairs = inner.primary_key().zip(outer.primary_key());
        let name = |column: &Column| self.sql.name(&column.item);
        let equal =
            pairs.map(|(own, its)| format!("{child}.{} = {parent}.{}", name(own), name(its)));
        Vec::from_iter(equal).join(" AND ")
    }

    /// What a list's rows `c` are read in the order of, after their parents `p`.
    pub fn order(&self, list: &Rows) -> String {
        let own = (self.sql).names(
            list.table
                .ordinal()
                .into_iter()
                .chain(list.table.child_key()),
        );
        let parent = list.parent.map(|_| format!("p.{}", self.helper("nth")));
        Vec::from_iter(
            parent
                .into_iter()
                .chain(own.iter().map(|name| format!("c.{name}"))),
        )
        .join(", ")
    }

    /// A select of the primary key and the number of each stored row of a list, which is `from`.
    pub fn numbered(&self, list: &Rows, from: &str) -> String {
        let key = self.sql.names(list.table.primary_key());
        format!(
            "SELECT {}, ROW_NUMBER() OVER (ORDER BY {}) AS {}\nFROM {from}",
            Vec::from_iter(key.iter().map(|name| format!("c.{name}"))).join(", "),
            self.order(list),
            self.helper("nth"),
        )
    }

    /// The value of a list's `parent_row` in a read.
    pub fn parent_number(&self, list: &Rows) -> String {
        let number = list
            .parent
            .map_or("1".to_owned(), |_| format!("p.{}", self.helper("nth")));
        format!("CAST({number} AS {})", self.sql.server.ordinal_type)
    }

    pub fn ordinal(&self, list: &Rows) -> String {
        self.sql.names(list.table.ordinal()).concat()
    }
}
