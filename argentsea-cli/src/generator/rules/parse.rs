//! Reads the text of a `check` or a `where`, and checks its fields and types.

use argentsea_catalog::{Comparison, Condition, Literal, Operand, Scalar, Size};
use sqlparser::ast::{
    BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, InTarget,
    UnaryOperator, Value,
};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::comparable::Class;
use super::fields::{Fields, Stored};
use super::literal::{self, Constant};
use crate::generator::sql::Sql;

const GRAMMAR: &str = "a condition has fields, constants, comparisons, `AND`, `OR`, `NOT`, `IN`, \
    `BETWEEN`, `IS NULL`, `+`, `-`, `*` and `length(...)`; write anything else in a script of your own";

/// The most digits that SQL Server computes with.
const MOST_DIGITS: u32 = 38;

/// Standard SQL, with the names that Rust allows.
#[derive(Debug)]
struct RustNames;

impl sqlparser::dialect::Dialect for RustNames {
    fn is_identifier_start(&self, letter: char) -> bool {
        letter.is_alphabetic() || letter == '_'
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        letter.is_alphanumeric() || letter == '_'
    }
}

/// `prefix` leads from the state to the struct whose fields the text names.
pub fn condition(sql: Sql, fields: &Fields, prefix: &str, text: &str) -> Result<Condition, String> {
    let reader = Reader {
        sql,
        fields,
        prefix,
    };
    reader.condition(&expression(text)?, true)
}

pub fn expression(text: &str) -> Result<Expr, String> {
    let parse = || {
        let mut parser = Parser::new(&RustNames).try_with_sql(text)?;
        let expr = parser.parse_expr()?;
        parser.expect_token(&Token::EOF).map(|_| expr)
    };
    parse().map_err(|error| {
        let cause = error.to_string().replace("sql parser error: ", "");
        format!("{cause}; write SQL such as `total >= 0`, with double quotes around a field that is a keyword")
    })
}

pub struct Reader<'r, 'a> {
    pub sql: Sql,
    pub fields: &'r Fields<'a>,
    pub prefix: &'r str,
}

fn unsupported(expr: &Expr) -> String {
    format!("`{expr}` cannot be written alike for every database; {GRAMMAR}")
}

pub fn unnested(expr: &Expr) -> &Expr {
    match expr {
        Expr::Nested(inner) => unnested(inner),
        _ => expr,
    }
}

pub fn path_of(expr: &Expr) -> Option<String> {
    match unnested(expr) {
        Expr::Identifier(name) => Some(name.value.clone()),
        Expr::CompoundIdentifier(names) => {
            Some(Vec::from_iter(names.iter().map(|name| name.value.as_str())).join("."))
        }
        _ => None,
    }
}

pub fn constant_of(expr: &Expr) -> Result<Option<Constant>, String> {
    Ok(Some(match unnested(expr) {
        Expr::Value(value) => match &value.value {
            Value::Number(number, false) => Constant::Number(number.clone()),
            Value::SingleQuotedString(text) => Constant::Text(text.clone()),
            Value::Boolean(flag) => Constant::Bool(*flag),
            Value::Null => return Err("nothing equals NULL; write `IS NULL`".to_owned()),
            _ => return Err(unsupported(expr)),
        },
        Expr::UnaryOp {
            op: UnaryOperator::Minus,
            expr,
        } => match constant_of(expr)? {
            Some(Constant::Number(number)) if !number.starts_with('-') => {
                Constant::Number(format!("-{number}"))
            }
            _ => return Ok(None),
        },
        _ => return Ok(None),
    }))
}

/// An operator, then those that say the opposite, and the same of exchanged sides.
fn comparisons(op: &BinaryOperator) -> Option<[Comparison; 4]> {
    use Comparison::*;
    Some(match op {
        BinaryOperator::Eq => [Equal, NotEqual, Equal, NotEqual],
        BinaryOperator::NotEq => [NotEqual, Equal, NotEqual, Equal],
        BinaryOperator::Lt => [Less, GreaterOrEqual, Greater, LessOrEqual],
        BinaryOperator::LtEq => [LessOrEqual, Greater, GreaterOrEqual, Less],
        BinaryOperator::Gt => [Greater, LessOrEqual, Less, GreaterOrEqual],
        BinaryOperator::GtEq => [GreaterOrEqual, Less, LessOrEqual, Greater],
        _ => return None,
    })
}

/// `AND` or `OR` of the parts, with no group of the same kind within.
fn joined(is_all: bool, parts: impl IntoIterator<Item = Condition>) -> Condition {
    let flat = parts.into_iter().flat_map(|part| match (part, is_all) {
        (Condition::All(inner), true) | (Condition::Any(inner), false) => inner,
        (part, _) => vec![part],
    });
    match (<[_; 1]>::try_from(Vec::from_iter(flat)), is_all) {
        (Ok([only]), _) => only,
        (Err(flat), true) => Condition::All(flat),
        (Err(flat), false) => Condition::Any(flat),
    }
}

impl<'a> Reader<'_, 'a> {
    /// The condition itself if it `holds`, or else its negation.
    pub fn condition(&self, expr: &Expr, holds: bool) -> Result<Condition, String> {
        use BinaryOperator::{And, GtEq, LtEq, Or};
        match unnested(expr) {
            Expr::UnaryOp {
                op: UnaryOperator::Not,
                expr,
            } => self.condition(expr, !holds),
            Expr::BinaryOp { left, op, right } if matches!(op, And | Or) => {
                let parts = [self.condition(left, holds)?, self.condition(right, holds)?];
                Ok(joined((*op == And) == holds, parts))
            }
            Expr::BinaryOp { left, op, right } if comparisons(op).is_some() => {
                self.comparison(left, op, right, holds)
            }
            Expr::Between {
                expr,
                negated,
                low,
                high,
            } => {
                let holds = holds != *negated;
                let low = self.comparison(expr, &GtEq, low, holds)?;
                let high = self.comparison(expr, &LtEq, high, holds)?;
                Ok(joined(holds, [low, high]))
            }
            Expr::In {
                expr,
                target: InTarget::List(list),
                negated,
                global: false,
            } => self.among(expr, list, holds != *negated),
            Expr::IsNull(expr) => self.is_null(expr, holds),
            Expr::IsNotNull(expr) => self.is_null(expr, !holds),
            Expr::IsTrue(expr) => self.is(expr, true, holds),
            Expr::IsNotTrue(expr) => self.is(expr, true, !holds),
            Expr::IsFalse(expr) => self.is(expr, false, holds),
            Expr::IsNotFalse(expr) => self.is(expr, false, !holds),
            _ => self.flag(expr, holds),
        }
    }

    fn columns(&self, expr: &Expr) -> Result<Vec<Stored<'a>>, String> {
        let path = path_of(expr).ok_or_else(|| unsupported(expr))?;
        self.fields.find(&format!("{}{path}", self.prefix))
    }

    pub fn column(&self, expr: &Expr) -> Result<(Stored<'a>, Class), String> {
        let class = |stored: &Stored| Class::of(self.sql, &stored.column.domain);
        match self.columns(expr)?[..] {
            [only] if let Some(class) = class(&only) => Ok((only, class)),
            _ => Err(format!(
                "`{expr}` has a type that the databases do not compare alike; only `IS NULL` can test it"
            )),
        }
    }

    fn is_null(&self, expr: &Expr, holds: bool) -> Result<Condition, String> {
        let test = |stored: Stored| match holds {
            true => Condition::IsNull(stored.column.item.id),
            false => Condition::IsNotNull(stored.column.item.id),
        };
        Ok(joined(true, self.columns(expr)?.into_iter().map(test)))
    }

    fn flag(&self, expr: &Expr, value: bool) -> Result<Condition, String> {
        let (stored, class) = self.column(expr)?;
        if class != Class::Bool {
            return Err(format!(
                "`{expr}` is not a `bool`; compare it with something"
            ));
        }
        let literal = self.literal((stored, class), &Constant::Bool(value))?;
        let column = Operand::Column(stored.column.item.id);
        let literal = Operand::Literal(literal);
        Ok(Condition::Compare(column, Comparison::Equal, literal))
    }

    /// `IS TRUE` or `IS FALSE`, which is never unknown.
    fn is(&self, expr: &Expr, value: bool, holds: bool) -> Result<Condition, String> {
        let parts = [
            self.is_null(expr, !holds)?,
            self.flag(expr, value == holds)?,
        ];
        Ok(joined(holds, parts))
    }

    fn literal(&self, column: (Stored, Class), constant: &Constant) -> Result<Literal, String> {
        let (stored, class) = column;
        literal::for_column(self.sql, (stored.column, class), constant).map_err(|expected| {
            let path = stored.path;
            format!("`{path}` cannot be compared with {constant}; it takes {expected}")
        })
    }

    fn among(&self, expr: &Expr, list: &[Expr], holds: bool) -> Result<Condition, String> {
        let column = self.column(expr)?;
        let (id, mut literals) = (column.0.column.item.id, Vec::new());
        for item in list {
            let constant = constant_of(item)?.ok_or("`IN` takes only constants")?;
            literals.push(self.literal(column, &constant)?);
        }
        let differs = |it| {
            Condition::Compare(
                Operand::Column(id),
                Comparison::NotEqual,
                Operand::Literal(it),
            )
        };
        Ok(match holds {
            true => Condition::In(id, literals),
            false => joined(true, literals.into_iter().map(differs)),
        })
    }

    fn comparison(
        &self,
        left: &Expr,
        op: &BinaryOperator,
        right: &Expr,
        holds: bool,
    ) -> Result<Condition, String> {
        let is_exchanged = constant_of(left)?.is_some();
        let (left, right) = if is_exchanged {
            (right, left)
        } else {
            (left, right)
        };
        let which = 2 * usize::from(is_exchanged) + usize::from(!holds);
        let comparison = comparisons(op).ok_or_else(|| unsupported(left))?[which];
        if constant_of(left)?.is_some() {
            return Err("it compares two constants; name a field".to_owned());
        }
        let other = match (path_of(left), constant_of(right)?, path_of(right)) {
            (Some(_), Some(constant), _) => {
                Operand::Literal(self.literal(self.column(left)?, &constant)?)
            }
            (Some(_), None, Some(_)) => {
                let (other, class) = self.column(right)?;
                if class != self.column(left)?.1 {
                    return Err(format!(
                        "`{left}` and `{right}` have different types; compare fields of one type"
                    ));
                }
                Operand::Column(other.column.item.id)
            }
            _ => {
                let (left, right) = (self.number(left)?.0, self.number(right)?.0);
                return Ok(Condition::Compare(left, comparison, right));
            }
        };
        let (own, class) = self.column(left)?;
        let has_order = matches!(class, Class::Exact | Class::Numbered | Class::Ordered(_));
        if !has_order && !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return Err(format!(
                "`{left}` is no number, date or time; test it with `=`, `<>` or `IN`"
            ));
        }
        let own = Operand::Column(own.column.item.id);
        Ok(Condition::Compare(own, comparison, other))
    }

    /// An exact number, with the most digits that it has before and after its point.
    pub fn number(&self, expr: &Expr) -> Result<(Operand, (u32, u32)), String> {
        if let Some(constant) = constant_of(expr)? {
            let literal = literal::exact(&constant)?;
            let scale = match literal.value {
                Scalar::Decimal(_, scale) => scale,
                _ => 0,
            };
            let digits = literal.sql.bytes().filter(u8::is_ascii_digit).count() as u32;
            return Ok((Operand::Literal(literal), (digits - scale, scale)));
        }
        match unnested(expr) {
            Expr::BinaryOp { left, op, right } => {
                let sign = match op {
                    BinaryOperator::Plus => '+',
                    BinaryOperator::Minus => '-',
                    BinaryOperator::Multiply => '*',
                    _ => return Err(unsupported(expr)),
                };
                let ((left, one), (right, other)) = (self.number(left)?, self.number(right)?);
                let (whole, scale) = match sign {
                    '*' => (one.0 + other.0 + 1, one.1 + other.1),
                    _ => (one.0.max(other.0) + 1, one.1.max(other.1)),
                };
                // Beyond its digits, SQL Server shortens a product's fraction, though not below 6.
                let may_round = match sign {
                    '*' => whole + scale > MOST_DIGITS && scale > 6,
                    _ => whole - 1 + scale > MOST_DIGITS && scale > 0,
                };
                if may_round && self.sql.server.needs_sizes {
                    return Err(format!(
                        "SQL Server would round `{expr}`; give its fields a smaller `precision` or `scale`"
                    ));
                }
                let operand = Operand::Arithmetic(left.into(), sign, right.into());
                Ok((
                    operand,
                    (whole.min(MOST_DIGITS.saturating_sub(scale)), scale),
                ))
            }
            Expr::Function(function) => {
                let text = length_of(function).ok_or_else(|| unsupported(expr))?;
                match self.column(text)? {
                    (stored, Class::Text) => Ok((Operand::Length(stored.column.item.id), (19, 0))),
                    _ => Err(format!("`{text}` is not text, so it has no length")),
                }
            }
            _ => match self.column(expr)? {
                (Stored { column, .. }, Class::Exact) => {
                    let digits = match column.domain.size {
                        Size::Digits(all, scale) => {
                            let scale = u32::from(scale.unsigned_abs());
                            (u32::from(all).saturating_sub(scale), scale)
                        }
                        _ => (19, 0),
                    };
                    Ok((Operand::Column(column.item.id), digits))
                }
                _ => Err(format!(
                    "`{expr}` is no integer or decimal; compare it with a field or a constant"
                )),
            },
        }
    }
}

/// The argument of `length(...)`, if that is all that the call says.
fn length_of(function: &Function) -> Option<&Expr> {
    let FunctionArguments::List(list) = &function.args else {
        return None;
    };
    let [FunctionArg::Unnamed(FunctionArgExpr::Expr(text))] = &list.args[..] else {
        return None;
    };
    let is_plain = (function.to_string()).eq_ignore_ascii_case(&format!("length({text})"));
    is_plain.then_some(text)
}
