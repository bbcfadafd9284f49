//! `WITH`, set operations, `SELECT` and `VALUES`.

use argentsea_catalog::Nullability;

use super::analyser::Analyser;
use super::clause::{self, finish, take_before, take_clause, word};
use super::scope::Scope;
use super::value::{Rows, Ty, Value, all_null, any_null, require_countable};
use crate::diagnostic::Result;
use crate::limits;
use crate::syntax::{Cursor, Kind};

/// A `WITH` query that may read itself: its name, and those of its columns.
type Recursion<'n> = Option<(&'n str, &'n [String])>;

impl Analyser<'_> {
    /// Reads all of the tokens as a query, or as a statement that changes rows.
    pub fn whole_query(&mut self, mut cursor: Cursor<'_>) -> Result<Rows> {
        let rows = self.query(&mut cursor, None)?;
        while cursor.eat(";") {}
        finish(cursor).map(|()| rows)
    }

    pub fn query(&mut self, cursor: &mut Cursor<'_>, recursion: Recursion<'_>) -> Result<Rows> {
        self.nested(cursor, |this, cursor| {
            if cursor.eat("with") {
                this.with(cursor)?;
            }
            if cursor.is_any(&["insert", "update", "delete", "merge"]) {
                return this.change(cursor);
            }
            let mut rows = this.term(cursor, true)?;
            if let Some((name, names)) = recursion {
                let mut columns = this.derived(rows.columns.clone(), names);
                // Later rounds may bring NULLs that the first does not.
                for column in columns
                    .iter_mut()
                    .filter(|c| c.null == Nullability::NotNull)
                {
                    column.null = Nullability::Unknown;
                }
                this.common_tables.push((name.to_owned(), columns));
            }
            while cursor.is_any(&["union", "except", "intersect"]) {
                let operator = *cursor;
                cursor.advance();
                cursor.eat_any(&["all", "distinct"]);
                let other = this.term(cursor, false)?;
                rows = this.combine(rows, other, operator)?;
            }
            this.ending(cursor, rows)
        })
    }

    fn with(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let recursive = cursor.eat("recursive") || !self.postgres;
        if !self.postgres && cursor.eat("xmlnamespaces") {
            cursor.skip();
            if !cursor.eat(",") {
                return Ok(());
            }
        }
        loop {
            if self.common_tables.len() >= limits::TABLES {
                let message = format!("there are more than {} `WITH` queries", limits::TABLES);
                return Err(self.mistake(cursor.error(message)));
            }
            let (name, names) = (cursor.identifier()?, clause::names(cursor)?);
            cursor.expect("as")?;
            cursor.eat_any(&["materialized", "not materialized"]);
            let mut body = cursor.group()?;
            let rows = self.query(&mut body, recursive.then_some((&name, &names)));
            let rows = rows.and_then(|rows| finish(body).map(|()| rows));
            let mut columns = self.columns_or_unknown(rows)?;
            if cursor.is_any(&["search", "cycle"]) {
                let reason = cursor.error("the columns that this clause adds are not derived");
                columns.push(Value::new(Ty::Many(reason), Nullability::Unknown));
                while cursor.is_any(&["search", "cycle"]) && cursor.seek("set") {
                    take_before(
                        cursor,
                        &[",", "cycle", "select", "insert", "update", "delete"],
                    );
                }
            }
            let columns = self.derived(columns, &names);
            self.common_tables.push((name, columns));
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    /// Outside a statement file, a subquery that cannot be read matters only if it is used.
    pub fn columns_or_unknown(&self, rows: Result<Rows>) -> Result<Vec<Value>> {
        match rows {
            Ok(rows) => Ok(rows.columns),
            Err(error) if self.strict => Err(error),
            Err(error) => Ok(vec![Value::new(Ty::Many(error), Nullability::Unknown)]),
        }
    }

    /// A query's columns as those of a table, the first of them renamed.
    pub fn derived(&self, mut columns: Vec<Value>, names: &[String]) -> Vec<Value> {
        let countable = |column: &&mut Value| !matches!(column.ty, Ty::Many(_));
        for (column, name) in columns.iter_mut().take_while(countable).zip(names) {
            column.name = Some(name.clone());
        }
        for column in &mut columns {
            column.ty = self.settled(&column.ty);
        }
        columns
    }

    fn term(&mut self, cursor: &mut Cursor<'_>, first: bool) -> Result<Rows> {
        if cursor.is("(") {
            self.whole_query(cursor.group()?)
        } else if cursor.eat("values") {
            self.values(cursor)
        } else if cursor.eat("table") {
            let line = cursor.line();
            let columns = self.named_table(cursor)?.star(true).into_iter();
            Ok(Rows {
                columns: columns.map(|value| Value { line, ..value }).collect(),
                one: false,
            })
        } else {
            cursor.expect("select")?;
            self.scopes.push(Scope::default());
            let rows = self.select(cursor, first);
            self.scopes.pop();
            rows
        }
    }

    fn combine(&mut self, left: Rows, right: Rows, operator: Cursor<'_>) -> Result<Rows> {
        if let Err(reason) = require_countable(&left.columns).and(require_countable(&right.columns))
        {
            return Ok(Rows {
                columns: vec![Value::new(Ty::Many(reason), Nullability::Unknown)],
                one: false,
            });
        }
        let (before, after) = (left.columns.len(), right.columns.len());
        if before != after {
            let message = format!("this joins rows of {before} columns to rows of {after}");
            return Err(self.mistake(operator.error(message)));
        }
        let kind = word(&operator);
        let merge = |pair: (Value, Value)| {
            let pair = [pair.0, pair.1];
            let null = match &*kind {
                "except" => pair[0].null,
                "intersect" => all_null(&pair),
                _ => any_null(&pair),
            };
            let ty = self.common_type(&pair, operator);
            let [first, _] = pair;
            Value {
                ty,
                null,
                digits: None,
                ..first
            }
        };
        let pairs = left.columns.into_iter().zip(right.columns);
        Ok(Rows {
            columns: pairs.map(merge).collect(),
            one: false,
        })
    }

    fn values(&mut self, cursor: &mut Cursor<'_>) -> Result<Rows> {
        let row = |this: &mut Self, cursor: &mut Cursor<'_>| -> Result<Rows> {
            let line = cursor.line();
            let values = this.expressions(cursor.group()?)?.into_iter().zip(1..);
            let column = |(value, place): (Value, u32)| Value {
                name: this.postgres.then(|| format!("column{place}")),
                line,
                ..value
            };
            Ok(Rows {
                columns: values.map(column).collect(),
                one: true,
            })
        };
        let mut rows = row(self, cursor)?;
        while cursor.eat(",") {
            let at = *cursor;
            let next = row(self, cursor)?;
            rows = self.combine(rows, next, at)?;
        }
        Ok(rows)
    }

    /// `ordered` is whether an `ORDER BY` after it can read its tables.
    fn select(&mut self, cursor: &mut Cursor<'_>, ordered: bool) -> Result<Rows> {
        let mut keys = Vec::new();
        if cursor.eat("distinct on") {
            keys = cursor.group()?.items();
        }
        cursor.eat_any(&["all", "distinct"]);
        self.top(cursor)?;
        let list = clause::take_list(cursor);
        if cursor.eat("into") {
            cursor.eat_any(&["temp", "temporary", "unlogged"]);
            cursor.eat("table");
            self.into = Some(cursor.name()?);
        }
        let has_source = cursor.eat("from");
        if has_source {
            self.from(take_clause(cursor))?;
        }
        let filtered = cursor.eat("where");
        if filtered {
            self.filter(take_clause(cursor))?;
        }
        if cursor.eat("group by") {
            cursor.eat_any(&["all", "distinct"]);
            keys.extend(self.group_by(take_clause(cursor)));
        }
        let having = cursor.eat("having");
        if having {
            self.condition(take_clause(cursor))?;
        }
        if cursor.eat("window") {
            take_clause(cursor);
        }
        let columns = self.select_list(list)?;
        if ordered && cursor.eat("order by") {
            keys.extend(take_order(cursor).items());
        }
        for key in keys.into_iter().filter(|_| self.strict).collect::<Vec<_>>() {
            let mut rest = key;
            let is_output = rest.identifier().is_ok_and(|name| {
                !rest.is_any(&[".", "("]) && columns.iter().any(|c| self.is_named(c, &name))
            });
            if !is_output {
                self.sort_key(key)?;
            }
        }
        let scope = self.scope();
        let one = (scope.aggregated && !scope.grouped) || !(has_source || filtered);
        Ok(Rows {
            columns,
            one: one && !having,
        })
    }

    /// Takes SQL Server's `TOP (n)`, if it comes next.
    pub fn top(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        if !self.postgres && cursor.eat("top") {
            let start = *cursor;
            cursor.skip();
            self.row_count(start.up_to(cursor))?;
            cursor.eat("percent");
            cursor.eat("with ties");
        }
        Ok(())
    }

    fn row_count(&mut self, count: Cursor<'_>) -> Result<()> {
        if self.strict && !count.is_empty() && !count.is("all") {
            let value = self.whole_expression(count)?;
            let name = if self.postgres { "int8" } else { "bigint" };
            self.expect(&value, &self.builtin(name));
        }
        Ok(())
    }

    /// Gives the keys that are plain expressions.
    fn group_by<'c>(&mut self, list: Cursor<'c>) -> Vec<Cursor<'c>> {
        let totals = [
            "rollup (",
            "cube (",
            "grouping sets",
            "with rollup",
            "with cube",
        ];
        if !totals.iter().any(|phrase| list.contains(phrase)) {
            self.scope().grouped = !list.is_phrase("( )");
            return list.items();
        }
        // The row of a total has NULL in the keys that it spans.
        for table in &mut self.scope().tables {
            table.outer = true;
        }
        Vec::new()
    }

    pub fn sort_key(&mut self, mut key: Cursor<'_>) -> Result<Value> {
        self.whole_expression(take_before(&mut key, &["asc", "desc", "nulls", "using"]))
    }

    fn ending(&mut self, cursor: &mut Cursor<'_>, mut rows: Rows) -> Result<Rows> {
        loop {
            if cursor.eat("order by") {
                take_order(cursor);
            } else if cursor.eat_any(&["limit", "offset", "fetch first", "fetch next"]) {
                let mut clause = take_clause(cursor);
                self.row_count(take_before(&mut clause, &["row", "rows"]))?;
            } else if !self.postgres && cursor.is("for") && cursor.next().is_any(&["xml", "json"]) {
                let line = cursor.line();
                cursor.advance();
                let ty = match take_clause(cursor).contains("type") {
                    true => self.builtin("xml"),
                    false => self.sized("nvarchar", "max"),
                };
                let document = Value::new(ty, Nullability::Unknown);
                rows = Rows {
                    columns: vec![Value { line, ..document }],
                    one: true,
                };
            } else if cursor.eat_any(&["for", "option"]) {
                take_clause(cursor);
            } else {
                return Ok(rows);
            }
        }
    }

    /// Reads the list of a `SELECT`, a `RETURNING` or an `OUTPUT`.
    pub fn select_list(&mut self, list: Cursor<'_>) -> Result<Vec<Value>> {
        let mut columns = Vec::new();
        for item in list.items() {
            let line = item.line();
            let values = self.select_item(item)?.into_iter();
            columns.extend(values.map(|value| Value { line, ..value }));
            if columns.len() > limits::COLUMNS {
                let message = format!("there are more than {} columns", limits::COLUMNS);
                return Err(self.mistake(item.error(message)));
            }
        }
        Ok(columns)
    }

    fn select_item(&mut self, mut item: Cursor<'_>) -> Result<Vec<Value>> {
        if let Some(values) = self.star(item)? {
            return Ok(values);
        }
        if !self.postgres && is_assignment(item) {
            let variable = self.variable(&mut item);
            item.seek("=");
            let value = self.whole_expression(item)?;
            self.expect(&value, &variable.ty);
            return Ok(Vec::new());
        }
        if !self.postgres && item.next().is("=") {
            let name = alias(&mut item)?;
            return Ok(vec![self.whole_expression(item.next())?.named(name)]);
        }
        let mut value = self.expression(&mut item)?;
        if item.eat("as") || !(item.is_empty() || clause::is_reserved(&word(&item))) {
            value = value.named(alias(&mut item)?);
        }
        finish(item).map(|()| vec![value])
    }

    /// Expands `*`, `table.*` or `(row).*`.
    fn star(&mut self, item: Cursor<'_>) -> Result<Option<Vec<Value>>> {
        let mut rest = item;
        let before = rest.take_until(|at| at.tokens().len() <= 2 && at.is_any(&[".", "*"]));
        if before.is_empty() && rest.is("*") && rest.next().is_empty() {
            let tables = self.scope().tables.iter().filter(|table| !table.qualified);
            return Ok(Some(tables.flat_map(|table| table.star(false)).collect()));
        } else if !rest.is_phrase(". *") {
            return Ok(None);
        }
        let row = if before.is("(") {
            self.whole_expression(before)?
        } else {
            let name = { before }.name()?.name;
            match self.table_named(&name) {
                Some(table) => return Ok(Some(table.star(true))),
                None => self.missing(item.error(format!("no table here is named `{name}`")))?,
            }
        };
        Ok(Some(self.fields_of(&row, item)))
    }
}

/// Whether an item of a T-SQL `SELECT` is `@name = …` or `@name += …`.
pub fn is_assignment(item: Cursor<'_>) -> bool {
    let next = item.next();
    item.kind() == Some(Kind::Variable)
        && (next.is("=") || (next.kind() == Some(Kind::Symbol) && next.next().is("=")))
}

fn alias(cursor: &mut Cursor<'_>) -> Result<String> {
    match cursor.kind() {
        Some(Kind::String) => cursor.string().map(|name| name.text().to_owned()),
        _ => cursor.identifier(),
    }
}

/// `OFFSET` is a keyword on SQL Server only here.
fn take_order<'c>(cursor: &mut Cursor<'c>) -> Cursor<'c> {
    let mut clause = take_clause(&mut { *cursor });
    let keys = take_before(&mut clause, &["offset"]);
    for _ in keys.tokens() {
        cursor.advance();
    }
    keys
}
