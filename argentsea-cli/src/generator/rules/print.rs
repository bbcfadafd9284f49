//! A condition or a formula as SQL that means the same on both servers.

use argentsea_catalog::{Base, Comparison, Condition, Dialect, Operand, Size};
use argentsea_schema::__private::generated::{Column, Domain, Formula, Id, Table, Variant};

use crate::generator::sql::Sql;

pub struct Printer<'a> {
    pub sql: Sql,
    pub table: &'a Table,
    /// What precedes a column: nothing, or an alias with its dot.
    pub alias: &'a str,
    /// What stands in place of some columns.
    pub values: &'a [(Id, String)],
}

fn sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "=",
        Comparison::NotEqual => "<>",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
    }
}

/// The tests that must all hold.
pub fn conjuncts(condition: &Condition) -> &[Condition] {
    match condition {
        Condition::All(all) => all,
        _ => std::slice::from_ref(condition),
    }
}

impl Printer<'_> {
    /// It can stand beside an `AND`.
    pub fn condition(&self, condition: &Condition) -> String {
        let each = |all: &[Condition]| Vec::from_iter(all.iter().map(|it| self.condition(it)));
        match condition {
            Condition::All(all) => each(all).join(" AND "),
            Condition::Any(any) => format!("({})", each(any).join(" OR ")),
            Condition::IsNull(id) => format!("{} IS NULL", self.column(*id)),
            Condition::IsNotNull(id) => format!("{} IS NOT NULL", self.column(*id)),
            Condition::In(id, literals) => {
                let is_loose = self.is_loose(*id);
                let literals = literals.iter().map(|it| self.exactly(&it.sql, is_loose));
                let column = self.exactly(&self.column(*id), is_loose);
                format!("{column} IN ({})", Vec::from_iter(literals).join(", "))
            }
            Condition::Compare(left, comparison, right) => {
                let is_loose = match (left, right) {
                    (Operand::Column(id), Operand::Literal(_)) => self.is_loose(*id),
                    (Operand::Column(id), _) => self.is_padded_text(*id),
                    _ => false,
                };
                let [left, right] =
                    [left, right].map(|side| self.exactly(&self.operand(side), is_loose));
                format!("{left} {} {right}", sign(*comparison))
            }
        }
    }

    /// Whether the server takes the test in the `WHERE` of an index.
    pub fn can_filter(&self, test: &Condition) -> bool {
        match test {
            _ if self.sql.server.has_expression_indexes => true,
            Condition::IsNull(_) | Condition::IsNotNull(_) => true,
            Condition::In(id, _)
            | Condition::Compare(Operand::Column(id), _, Operand::Literal(_)) => {
                !self.is_loose(*id)
            }
            _ => false,
        }
    }

    fn domain(&self, id: Id) -> Option<&Domain> {
        Some(&self.table.column(id)?.domain)
    }

    pub fn formula(&self, formula: &Formula) -> String {
        let is_postgres = self.sql.dialect == Dialect::Postgres;
        // A key's collation must not decide, and SQL Server cuts a sum of strings that are not `max`.
        let as_text = |inner: &Formula| match is_postgres {
            true => format!("CAST({} AS text) COLLATE \"default\"", self.formula(inner)),
            false => format!(
                "CAST({} AS nvarchar(max)) COLLATE DATABASE_DEFAULT",
                self.formula(inner)
            ),
        };
        match formula {
            Formula::Null => "NULL".to_owned(),
            Formula::Operand(operand) => self.operand(operand),
            Formula::Joined(all) => {
                let part = |it: &Formula| match it {
                    Formula::Operand(Operand::Literal(literal)) if all.len() > 1 => {
                        literal.sql.clone()
                    }
                    _ => as_text(it),
                };
                let sign = if is_postgres { " || " } else { " + " };
                format!("({})", Vec::from_iter(all.iter().map(part)).join(sign))
            }
            Formula::Text(name, inner) if name == "trim" => {
                format!("LTRIM(RTRIM({}))", as_text(inner))
            }
            // A PostgreSQL database's own collation may know only ASCII.
            Formula::Text(name, inner) if self.sql.dialect == Dialect::Postgres => {
                format!(
                    "({name}(({}) COLLATE orleans.unicode) COLLATE \"default\")",
                    as_text(inner)
                )
            }
            Formula::Text(name, inner) => format!("{}({})", name.to_uppercase(), as_text(inner)),
            Formula::Coalesce(all) => {
                let all = Vec::from_iter(all.iter().map(|it| self.formula(it)));
                format!("COALESCE({})", all.join(", "))
            }
            Formula::Case(arms, otherwise) => {
                let arm = |(test, value): &(Condition, Formula)| {
                    format!(
                        "WHEN {} THEN {} ",
                        self.condition(test),
                        self.formula(value)
                    )
                };
                let arms = String::from_iter(arms.iter().map(arm));
                format!("CASE {arms}ELSE {} END", self.formula(otherwise))
            }
        }
    }

    /// The condition that a column holds what its formula gives. If it does not, it may be unknown.
    pub fn is_as_filled(&self, column: &Column, formula: &Formula) -> String {
        let (id, filled) = (column.item.id, self.formula(formula));
        let stored = self.column(id);
        let [left, right] = [&stored, &filled].map(|it| self.exactly(it, self.is_padded_text(id)));
        format!("({left} = {right} OR ({stored} IS NULL AND {filled} IS NULL))")
    }

    fn column(&self, id: Id) -> String {
        if let Some((_, value)) = self.values.iter().find(|it| it.0 == id) {
            return value.clone();
        }
        let name = self.sql.names(self.table.column(id)).concat();
        format!("{}{name}", self.alias)
    }

    fn is_padded_text(&self, id: Id) -> bool {
        self.sql.server.pads_comparisons && self.domain(id).is_some_and(Domain::is_text)
    }

    /// Whether the column's collation could take one constant for another. An enum's column holds
    /// only its labels, so it is enough that those differ in more than case.
    fn is_loose(&self, id: Id) -> bool {
        let has_distinct_labels = |domain: &Domain| {
            let folded = |variant: &Variant| match variant {
                Variant::Label(label) if label.bytes().all(|byte| byte.is_ascii_graphic()) => {
                    Some(label.to_lowercase()).filter(|label| !label.contains("$("))
                }
                _ => None,
            };
            let labels = domain.variants.iter().filter_map(folded);
            let count = std::collections::HashSet::<String>::from_iter(labels).len();
            count > 0
                && count == domain.variants.len()
                && domain.base(self.sql.dialect) == Some(Base::NVarChar)
        };
        self.is_padded_text(id) && !self.domain(id).is_some_and(has_distinct_labels)
    }

    /// The dot makes trailing spaces count.
    fn exactly(&self, text: &str, is_loose: bool) -> String {
        match is_loose {
            true => format!("({text} + N'.'){}", self.sql.server.exact_collation),
            false => text.to_owned(),
        }
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Column(id) => self.column(*id),
            Operand::Literal(literal) => literal.sql.clone(),
            // `LEN` leaves out trailing spaces, and needs this collation to count a surrogate pair once.
            Operand::Length(id) if self.sql.server.counts_utf16 => format!(
                "(LEN(({} + N'.') COLLATE Latin1_General_100_CI_AS_SC) - 1)",
                self.column(*id)
            ),
            Operand::Length(id) => format!("char_length({})", self.column(*id)),
            Operand::Arithmetic(left, sign, right) => {
                format!("({} {sign} {})", self.widened(left), self.widened(right))
            }
        }
    }

    /// An integer as a decimal, so that arithmetic does not overflow.
    fn widened(&self, operand: &Operand) -> String {
        let is_integer = match operand {
            Operand::Column(id) => self.domain(*id).is_some_and(|domain| {
                domain.size == Size::Any && domain.base(self.sql.dialect) != Some(Base::Numeric)
            }),
            Operand::Length(_) => true,
            _ => false,
        };
        match is_integer {
            true => format!("CAST({} AS decimal(19, 0))", self.operand(operand)),
            false => self.operand(operand),
        }
    }
}
