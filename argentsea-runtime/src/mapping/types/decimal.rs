//! The `Decimal` of `rust_decimal`.

use rust_decimal::Decimal;

use super::plain_value;
use crate::mapping::{Numeric, Value};

plain_value!(
    Decimal as Decimal,
    |number| Value::Decimal(Numeric {
        coefficient: number.mantissa(),
        scale: number.scale(),
    }),
    |Value::Decimal(number)| exact(number)
        // Zeros at the end of the fraction are the only digits that may go.
        .or_else(|| exact(number.normalized()))
        .ok_or(Numeric::TOO_LONG)
);

fn exact(number: Numeric) -> Option<Decimal> {
    Decimal::try_from_i128_with_scale(number.coefficient, number.scale).ok()
}
