//! What the finders of both dialects have in common.
//!
//! A finder goes through its index in the order of the index's columns, its *terms*, and then of the
//! state's key. The node cuts a page into *steps*, each of which is one stretch of the index. A step
//! has a letter for each term and each part of the key, which says how that is tested against its
//! `at` parameter: `=`, `<`, `>`, `N` for NULL, `V` for any other value, or `*` for no test. Every
//! step is planned with its letters and parameters known, so only the tests that apply are left.

use argentsea_schema::__private::generated::{Domain, Finder, Rows, Rule, RuleKind};

use super::version::VersionSql;
use crate::generator::rules::print::Printer;
use crate::generator::rules::term::Term;
use crate::generator::sql::{indented, stacked};

pub struct FinderSql<'f, 'a> {
    pub of: &'f VersionSql<'a>,
    finder: &'f Finder,
    /// The table of the index.
    pub rows: &'f Rows<'a>,
    /// The terms, then the key, each with its type in this version.
    pub columns: Vec<(Term<'a>, &'a Domain)>,
    pub term_count: usize,
    /// Gives a parameter or variable, from its name in `snake_case`.
    variable: fn(&VersionSql, &str) -> String,
}

impl<'f, 'a> FinderSql<'f, 'a> {
    pub fn all(of: &'f VersionSql<'a>, variable: fn(&VersionSql, &str) -> String) -> Vec<Self> {
        let finders = of.finders().iter();
        Vec::from_iter(finders.filter_map(|finder| Self::new(of, finder, variable)))
    }

    fn new(
        of: &'f VersionSql<'a>,
        finder: &'f Finder,
        variable: fn(&VersionSql, &str) -> String,
    ) -> Option<Self> {
        let mut tables = [&of.own].into_iter().chain(&of.lists);
        let rows = tables.find(|rows| rows.table.item.id == finder.table)?;
        let mut columns = Vec::new();
        for id in finder.fields.concat() {
            let column = rows.table.column(id)?;
            let declared = rows
                .part
                .slot(id)
                .map_or(&column.domain, |slot| &slot.domain);
            columns.push((Term::new(of.sql, column, finder.ignore_case), declared));
        }
        let term_count = columns.len();
        columns.extend(Term::of_key(of.sql, rows.table).map(|key| (key, &key.column.domain)));
        Some(Self {
            of,
            finder,
            rows,
            columns,
            term_count,
            variable,
        })
    }

    pub fn name(&self) -> (String, String) {
        self.of.finder_routine(self.finder)
    }

    pub fn variable(&self, name: &str) -> String {
        (self.variable)(self.of, name)
    }

    pub fn numbered(&self, name: &str, position: usize) -> String {
        self.variable(&format!("{name}_{}", position + 1))
    }

    pub fn is_of_list(&self) -> bool {
        self.rows.table.is_list()
    }

    /// In the order in which the node sends them. `types` are those of a flag, a count and the steps.
    pub fn params(
        &self,
        types: [&str; 3],
        ty: impl Fn(&Domain) -> String,
    ) -> Vec<(String, String)> {
        let [flag, count, text] = types;
        let own = [
            ("steps", text),
            ("descending", flag),
            ("page_size", count),
            ("fixed_terms", count),
            ("includes_low", flag),
            ("includes_high", flag),
        ];
        let mut params = Vec::from(own.map(|(name, ty)| (self.variable(name), ty.to_owned())));
        let terms = &self.columns[..self.term_count];
        for (name, columns) in [("at", &self.columns[..]), ("low", terms), ("high", terms)] {
            let each = columns.iter().enumerate();
            params.extend(each.map(|(at, (_, domain))| (self.numbered(name, at), ty(domain))));
        }
        params
    }

    fn rules(&self) -> impl Iterator<Item = &Rule> {
        let rules = self.of.model.rules.iter();
        rules.filter(|rule| rule.table == self.finder.table)
    }

    /// A column of the row `alias`, through its computed column for as long as an index needs that.
    pub fn value(&self, term: Term, alias: &str) -> String {
        let is_it = |it: Term| (it.column.item.id, it.form) == (term.column.item.id, term.form);
        let mut terms = (self.rules()).flat_map(|it| Term::of_rule(term.sql, self.rows.table, it));
        match terms.any(is_it) {
            true => term.indexed(alias),
            false => term.expression(alias),
        }
    }

    /// What the rows are sorted by. The key is left out where no two rows can tie.
    pub fn sorted_by(&self) -> Vec<Term<'a>> {
        let all = Vec::from_iter(self.columns.iter().map(|(term, _)| *term));
        let (terms, key) = all.split_at(self.term_count);
        let is_own_unique = |rule: &Rule| {
            (rule.kind, rule.ignore_case) == (RuleKind::Unique, self.finder.ignore_case)
                && rule.columns == self.finder.fields.concat()
                && rule.condition == self.finder.condition
        };
        let has_ties = terms.iter().any(|it| it.is_nullable()) || !self.rules().any(is_own_unique);
        let key = key.iter().filter(|key| has_ties && !key.repeats(terms));
        terms.iter().chain(key).copied().collect()
    }

    /// What follows the select list of a step, whose rows are `c`. `join` follows their table.
    pub fn step(&self, join: &str, is_descending: bool) -> String {
        let mut tests = Vec::from_iter(self.filter("c."));
        tests.extend((0..self.columns.len()).map(|position| self.test(position)));
        tests.extend(self.range("c."));
        tests.extend(self.is_of_list().then(|| self.is_first(is_descending)));
        let order = self.sorted_by().into_iter();
        let order = order.map(|term| self.value(term, "c.") + &term.direction(is_descending));
        format!(
            "FROM {} AS c{join}\nWHERE {}\nORDER BY {}",
            self.rows.name,
            tests.join("\n  AND "),
            stacked(&Vec::from_iter(order), 9)
        )
    }

    fn filter(&self, alias: &str) -> Option<String> {
        let (sql, table) = (self.of.sql, self.rows.table);
        let printer = Printer {
            values: &[],
            sql,
            table,
            alias,
        };
        Some(printer.condition(self.finder.condition.as_ref()?))
    }

    fn test(&self, position: usize) -> String {
        let (term, letter) = (self.columns[position].0, self.numbered("test", position));
        let (value, at) = (
            self.value(term, "c."),
            term.argument(&self.numbered("at", position)),
        );
        let [less, greater] = ["<", ">"].map(|sign| term.operator(sign));
        let nulls = match term.is_nullable() {
            true => format!(
                "\n       OR {letter} = 'N' AND {value} IS NULL OR {letter} = 'V' AND {value} IS NOT NULL"
            ),
            false => format!(" OR {letter} = 'V'"),
        };
        format!(
            "({letter} = '*' OR {letter} = '=' AND {value} = {at}
       OR {letter} = '<' AND {value} {less} {at} OR {letter} = '>' AND {value} {greater} {at}{nulls})"
        )
    }

    fn is(&self, flag: &str, value: bool) -> String {
        let server = self.of.sql.server;
        let literal = if value {
            server.true_literal
        } else {
            server.false_literal
        };
        format!("{} = {literal}", self.variable(flag))
    }

    fn range(&self, alias: &str) -> Vec<String> {
        let mut tests = Vec::new();
        for (position, (term, _)) in self.columns[..self.term_count].iter().enumerate() {
            for (end, sign) in [("low", ">"), ("high", "<")] {
                let (bound, value) = (self.numbered(end, position), self.value(*term, alias));
                let [closed, open] = [(true, format!("{sign}=")), (false, sign.to_owned())].map(
                    |(includes, sign)| {
                        let applies = self.is(&format!("includes_{end}"), includes);
                        let (sign, bound) = (term.operator(&sign), term.argument(&bound));
                        format!("{applies} AND {value} {sign} {bound}")
                    },
                );
                tests.push(format!("({bound} IS NULL OR {closed}\n       OR {open})"));
            }
        }
        tests
    }

    /// A record with several children in the index has the place of the first that the query finds.
    fn is_first(&self, is_descending: bool) -> String {
        let sql = self.of.sql;
        let keys = sql.names(self.rows.table.keys()).into_iter();
        let mut tests = Vec::from_iter(keys.map(|key| format!("d.{key} = c.{key}")));
        tests.extend(self.filter("d."));
        tests.extend(self.range("d."));
        let (mut earlier, mut same) = (Vec::new(), Vec::new());
        for (position, (term, _)) in self.columns[..self.term_count].iter().enumerate() {
            let (own, other) = (self.value(*term, "c."), self.value(*term, "d."));
            let (less, more) = if is_descending {
                (&own, &other)
            } else {
                (&other, &own)
            };
            let mut precedes = format!("{less} {} {more}", term.operator("<"));
            let mut equals = format!("{other} = {own}");
            if term.is_nullable() {
                precedes = format!("({precedes} OR {less} IS NULL AND {more} IS NOT NULL)");
                equals = format!("({equals} OR {other} IS NULL AND {own} IS NULL)");
            }
            let is_free = format!("{} <= {position}", self.variable("fixed_terms"));
            earlier.push([&[is_free], &same[..], &[precedes]].concat().join(" AND "));
            same.push(equals);
        }
        tests.push(format!("({})", earlier.join("\n       OR ")));
        // `OFFSET 0` keeps it a test of each row, by the primary key.
        let fence = if sql.dialect.has_arrays() {
            "\nOFFSET 0"
        } else {
            ""
        };
        let select = format!(
            "SELECT 1 FROM {} AS d\nWHERE {}{fence}",
            self.rows.name,
            tests.join("\n  AND ")
        );
        format!("NOT EXISTS (\n{})", indented(&select, 6))
    }
}
