//! The `Decimal` of `rust_decimal`.

use rust_decimal::Decimal;

use super::plain_value;
use crate::mapping::{Numeric, Value, ValueError};

plain_value!(
    Decimal as Decimal,
    |number| Value::Decimal(Numeric {
        coefficient: number.mantissa(),
        scale: number.scale(),
    }),
    |Value::Decimal(number)| exact(number)
        // Zeros at the end of the fraction are the only digits that may go.
        .or_else(|| exact(number.normalized()))
        .ok_or(ValueError::Other("has more digits than a `Decimal` holds"))
);

fn exact(number: Numeric) -> Option<Decimal> {
    Decimal::try_from_i128_with_scale(number.coefficient, number.scale).ok()
}
