//! Computes a new column for the rows that are stored.

use argentsea_schema::__private::generated::{Column, Formula, Id, Table};

use super::create::Ddl;
use crate::generator::rules::fill::with_dropped;
use crate::generator::rules::print::Printer;

/// The formula of a column that `old` lacks.
pub fn formula_of_new<'a>(old: &Table, column: &'a Column) -> Option<&'a Formula> {
    let fill = (column.fill.as_ref()).filter(|_| old.column(column.item.id).is_none());
    fill?.formula.as_ref()
}

/// Whether a new column is computed from this one, which must then be dropped last.
pub fn is_source(old: &Table, new: &Table, id: Id) -> bool {
    let mut formulas = new.columns.iter().filter_map(|it| formula_of_new(old, it));
    formulas.any(|formula| formula.columns().contains(&id))
}

impl Ddl<'_> {
    pub(super) fn fills(&self, old: &Table, new: &Table) -> Vec<String> {
        let printer = Printer {
            sql: self.sql,
            table: &with_dropped(old, new),
            alias: "",
            values: &[],
        };
        let update = |column: &Column| {
            let value = printer.formula(formula_of_new(old, column)?);
            let is_present =
                self.is_present(new, column.item.id, |it| Some(&old.column(it)?.domain));
            Some(format!(
                "UPDATE {} SET {} = {value}{};",
                self.table_name(new),
                self.sql.name(&column.item),
                is_present
                    .map(|it| format!(" WHERE {it}"))
                    .unwrap_or_default()
            ))
        };
        let mut statements = Vec::from_iter(new.columns.iter().filter_map(update));
        if !statements.is_empty() {
            statements.insert(0, self.statements.refuse_hidden_rows(self.target(new)));
        }
        statements
    }
}
