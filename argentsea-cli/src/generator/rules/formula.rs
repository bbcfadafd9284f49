//! Reads the text of a `fill`, and checks that its column can hold the result as it is.

use argentsea_catalog::{Family, Operand, Size};
use argentsea_schema::__private::generated::{Column, Formula, Id, Nulls, Table};
use sqlparser::ast::{
    BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Value,
};

use super::comparable::Class;
use super::fields::Stored;
use super::literal::{self, Constant};
use super::parse::{Reader, constant_of, expression, path_of, unnested};
use crate::generator::type_change::{self, TypeChange};
use crate::generator::types::integer_range;

const GRAMMAR: &str = "a `fill` has fields, constants, `||`, `+`, `-`, `*`, `length`, `lower`, `upper`, \
    `trim`, `coalesce`, `CASE WHEN` and conditions; for anything else give the field a `default`, \
    and update the rows in a script of your own";

struct FormulaReader<'r, 'a> {
    reader: &'r Reader<'r, 'a>,
    target: Stored<'a>,
    class: Class,
}

pub fn formula<'a>(
    reader: &Reader<'_, 'a>,
    target: Stored<'a>,
    text: &str,
) -> Result<Formula, String> {
    let (table, column) = (target.table, target.column);
    let Some(class) = Class::of(reader.sql, &column.domain) else {
        return Err(
            "its type cannot be computed alike in every database; give it a `default`".into(),
        );
    };
    let own = FormulaReader {
        reader,
        target,
        class,
    };
    let formula = own.value(&expression(text)?)?;
    let is_earlier = |id: &Id| *id != column.item.id && table.column(*id).is_some();
    if let Some(source) = formula.columns().into_iter().find(|id| !is_earlier(id)) {
        let source = reader.fields.by_id(source).map_or("", |it| it.path);
        return Err(format!(
            "it cannot use `{source}`; name only other fields of its own row"
        ));
    }
    match column.domain.nulls == Nulls::Any || !can_be_null(&formula, table, column) {
        true => Ok(formula),
        false => {
            Err("it can be NULL; add `coalesce(..., value)`, or make the field an `Option`".into())
        }
    }
}

/// Whether it can be NULL in a row where `target` must have a value.
fn can_be_null(formula: &Formula, table: &Table, target: &Column) -> bool {
    let is_null = |inner: &Formula| can_be_null(inner, table, target);
    let is_optional = |id: Id| {
        let groups = table
            .groups
            .iter()
            .chain(table.variants.iter().map(|it| &it.columns));
        let mut around = groups.filter(|columns| columns.contains(&id));
        around.any(|columns| !columns.contains(&target.item.id))
            || table
                .column(id)
                .is_some_and(|it| it.domain.nulls == Nulls::Any)
    };
    match formula {
        Formula::Null => true,
        Formula::Operand(operand) => operand.columns().into_iter().any(is_optional),
        Formula::Joined(all) => all.iter().any(is_null),
        Formula::Text(_, inner) => is_null(inner),
        Formula::Coalesce(all) => all.iter().all(is_null),
        Formula::Case(arms, otherwise) => {
            arms.iter().any(|it| is_null(&it.1)) || is_null(otherwise)
        }
    }
}

/// A call's name in lower case, and its arguments, if those are all that it says.
fn call(expr: &Expr) -> Option<(String, Vec<&Expr>)> {
    let (name, arguments) = match expr {
        Expr::Trim { expr, .. } => ("trim".to_owned(), vec![&**expr]),
        Expr::Function(function) if let FunctionArguments::List(list) = &function.args => {
            let arguments = list.args.iter().map(|argument| match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
                _ => None,
            });
            (
                function.name.to_string().to_lowercase(),
                arguments.collect::<Option<_>>()?,
            )
        }
        _ => return None,
    };
    let listed = Vec::from_iter(arguments.iter().map(ToString::to_string)).join(", ");
    let is_plain = expr
        .to_string()
        .eq_ignore_ascii_case(&format!("{name}({listed})"));
    is_plain.then_some((name, arguments))
}

fn unsupported(expr: &Expr) -> String {
    format!("`{expr}` cannot be computed for this field alike in every database; {GRAMMAR}")
}

impl FormulaReader<'_, '_> {
    /// A value of the field's type.
    fn value(&self, expr: &Expr) -> Result<Formula, String> {
        let (reader, domain) = (self.reader, &self.target.column.domain);
        let expr = unnested(expr);
        if let Some(choice) = self.choice(expr, &|inner| self.value(inner))? {
            return Ok(choice);
        }
        if let Some(constant) = constant_of(expr)? {
            return self.constant(&constant);
        }
        let is_free_text = self.class == Class::Text && domain.variants.is_empty();
        match self.class {
            _ if is_free_text && domain.family != Family::Char => self.text(expr),
            Class::Exact => self.number(expr),
            Class::Bool if path_of(expr).is_none() => {
                let [yes, no] = [true, false].map(|it| self.constant(&Constant::Bool(it)));
                Ok(Formula::Case(
                    vec![(reader.condition(expr, true)?, yes?)],
                    no?.into(),
                ))
            }
            _ => {
                path_of(expr).ok_or_else(|| unsupported(expr))?;
                let source = reader.column(expr)?.0.column;
                let change = type_change::change(&source.domain, domain, reader.sql);
                let mut numbers = source.numbers.iter();
                match change == TypeChange::Holds
                    && numbers.all(|it| self.target.column.numbers.contains(it))
                {
                    true => Ok(Formula::Operand(Operand::Column(source.item.id))),
                    false => Err(format!(
                        "`{expr}` has values that the field cannot hold as they are; give both one type, or use `CASE WHEN`"
                    )),
                }
            }
        }
    }

    /// `NULL`, `coalesce` or `CASE`, if it is one of those.
    fn choice(
        &self,
        expr: &Expr,
        read: &dyn Fn(&Expr) -> Result<Formula, String>,
    ) -> Result<Option<Formula>, String> {
        Ok(Some(match (expr, call(expr)) {
            (Expr::Value(value), _) if value.value == Value::Null => Formula::Null,
            (_, Some((name, arguments))) if name == "coalesce" && arguments.len() > 1 => {
                Formula::Coalesce(arguments.into_iter().map(read).collect::<Result<_, _>>()?)
            }
            (
                Expr::Case {
                    operand: None,
                    conditions,
                    else_result,
                    ..
                },
                _,
            ) => {
                let arms = conditions.iter().map(|arm| {
                    Ok((
                        self.reader.condition(&arm.condition, true)?,
                        read(&arm.result)?,
                    ))
                });
                let otherwise = else_result.as_deref().map_or(Ok(Formula::Null), read)?;
                Formula::Case(arms.collect::<Result<_, String>>()?, otherwise.into())
            }
            _ => return Ok(None),
        }))
    }

    fn constant(&self, constant: &Constant) -> Result<Formula, String> {
        let literal =
            literal::for_column(self.reader.sql, (self.target.column, self.class), constant);
        let literal =
            literal.map_err(|expected| format!("it cannot be {constant}; write {expected}"))?;
        Ok(Formula::Operand(Operand::Literal(literal)))
    }

    fn text(&self, expr: &Expr) -> Result<Formula, String> {
        let expr = unnested(expr);
        if let Some(choice) = self.choice(expr, &|inner| self.text(inner))? {
            return Ok(choice);
        }
        match (expr, call(expr), constant_of(expr)?) {
            (_, _, Some(constant)) => self.constant(&constant),
            (Expr::BinaryOp { left, op, right }, ..) if *op == BinaryOperator::StringConcat => {
                let parts = [self.text(left)?, self.text(right)?].into_iter();
                Ok(Formula::Joined(Vec::from_iter(parts.flat_map(
                    |part| match part {
                        Formula::Joined(inner) => inner,
                        part => vec![part],
                    },
                ))))
            }
            (_, Some((name, arguments)), _) => match (&*name, &arguments[..]) {
                ("lower" | "upper" | "trim", [text]) => {
                    Ok(Formula::Text(name.clone(), self.text(text)?.into()))
                }
                _ => Err(unsupported(expr)),
            },
            _ => {
                path_of(expr).ok_or_else(|| unsupported(expr))?;
                let (Stored { column, .. }, class) = self.reader.column(expr)?;
                let own = Formula::Operand(Operand::Column(column.item.id));
                match (class, integer_range(column.domain.family)) {
                    (Class::Text, _) => Ok(own),
                    (Class::Exact, Some(_)) => Ok(Formula::Joined(vec![own])),
                    _ => Err(format!(
                        "`{expr}` is neither text nor an integer; use `CASE WHEN` to spell it"
                    )),
                }
            }
        }
    }

    fn number(&self, expr: &Expr) -> Result<Formula, String> {
        let (operand, (_, scale)) = self.reader.number(expr)?;
        // The most decimal places, unless there is no limit.
        let places = |column: &Column| match (column.domain.family, column.domain.size) {
            (Family::Decimal, Size::Digits(_, scale)) => Some(u32::from(scale.unsigned_abs())),
            (Family::Decimal, _) => None,
            _ => Some(0),
        };
        let mut sources = operand
            .columns()
            .into_iter()
            .filter_map(|id| self.reader.fields.by_id(id));
        let is_unlimited = sources.any(|it| places(it.column).is_none());
        match places(self.target.column) {
            Some(most) if is_unlimited || scale > most => Err(format!(
                "`{expr}` can have more than {most} decimal places, and would be rounded; \
                 make the field a `Decimal` with a larger `scale`"
            )),
            _ => Ok(Formula::Operand(operand)),
        }
    }
}
