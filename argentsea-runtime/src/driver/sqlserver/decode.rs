//! tiberius's values to ours. Its own conversions shift instants, round money and panic.

use argentsea_catalog::Base;
use tiberius::time::{DateTime2, Time};
use tiberius::{ColumnData, TokenRow};

use crate::mapping::{Moment, Numeric, Slot, Value, ValueError};

/// The protocol counts days from 0001-01-01, or for `datetime` from 1900-01-01.
pub(super) const DAYS_TO_1900: i64 = 693_595;
pub(super) const DAYS_TO_1970: i64 = 719_162;
pub(super) const SECONDS_PER_DAY: i64 = 86_400;
pub(super) const NANOS_PER_SECOND: u64 = 1_000_000_000;
pub(super) const MONEY_SCALE: u32 = 4;

pub(crate) struct Row {
    pub(super) cells: TokenRow<'static>,
    pub(super) columns: &'static [Slot],
}

impl Row {
    #[inline]
    pub fn value(&self, column: usize) -> Result<Value<'_>, ValueError> {
        let (Some(cell), Some(slot)) = (self.cells.get(column), self.columns.get(column)) else {
            return Err(ValueError::Malformed);
        };
        value(cell, slot.base).unwrap_or(Ok(Value::Null))
    }
}

/// `None` is NULL.
fn value<'a>(cell: &'a ColumnData<'static>, base: Base) -> Option<Result<Value<'a>, ValueError>> {
    Some(Ok(match cell {
        ColumnData::Bit(flag) => Value::Bool((*flag)?),
        ColumnData::U8(number) => Value::Int((*number)?.into()),
        ColumnData::I16(number) => Value::Int((*number)?.into()),
        ColumnData::I32(number) => Value::Int((*number)?.into()),
        ColumnData::I64(number) => Value::Int((*number)?),
        ColumnData::F32(number) => Value::F32((*number)?),
        ColumnData::F64(number) if base == Base::Double => Value::F64((*number)?),
        ColumnData::F64(amount) => return amount.map(money),
        ColumnData::String(text) => Value::Text(text.as_deref()?),
        ColumnData::Xml(xml) => Value::Text(xml.as_deref()?.as_ref()),
        ColumnData::Binary(bytes) => Value::Bytes(bytes.as_deref()?),
        ColumnData::Guid(uuid) => Value::Uuid((*uuid)?.into_bytes()),
        ColumnData::Numeric(number) => {
            let (coefficient, scale) =
                number.map(|number| (number.value(), number.scale().into()))?;
            Value::Decimal(Numeric { coefficient, scale })
        }
        ColumnData::Date(date) => Value::Date((i64::from((*date)?.days()) - DAYS_TO_1970) as i32),
        ColumnData::Time(time) => return time.map(|time| nanos(time).map(Value::Time)),
        ColumnData::DateTime2(at) => return at.map(|at| instant(at, 0)),
        ColumnData::DateTimeOffset(at) => return at.map(|at| instant(at.datetime2(), at.offset())),
        ColumnData::DateTime(at) => {
            // Steps of 1/300 s, to the millisecond as the server shows them.
            let millis = (u64::from((*at)?.seconds_fragments()) * 10 + 1) / 3;
            moment(
                i64::from((*at)?.days()) + DAYS_TO_1900,
                millis * 1_000_000,
                0,
            )
        }
        ColumnData::SmallDateTime(at) => {
            let minutes = u64::from((*at)?.seconds_fragments());
            moment(
                i64::from((*at)?.days()) + DAYS_TO_1900,
                minutes * 60 * NANOS_PER_SECOND,
                0,
            )
        }
    }))
}

/// tiberius has divided the amount by 10,000 as a float. Below 2^51 steps, the error of that and
/// of multiplying back is less than half a step, so rounding recovers the amount.
fn money(amount: f64) -> Result<Value<'static>, ValueError> {
    let steps = (amount * 1e4).round();
    if steps.abs() >= (1_u64 << 51) as f64 {
        return Err(ValueError::Other(
            "is `money` beyond 225 billion, which the driver cannot read exactly; \
             select it as `decimal(19, 4)`",
        ));
    }
    Ok(Value::Decimal(Numeric {
        coefficient: steps as i128,
        scale: MONEY_SCALE,
    }))
}

fn nanos(time: Time) -> Result<u64, ValueError> {
    let step = 9_u32
        .checked_sub(time.scale().into())
        .map(|digits| 10_u64.pow(digits));
    step.and_then(|step| step.checked_mul(time.increments()))
        .ok_or(ValueError::Malformed)
}

fn instant(utc: DateTime2, offset_minutes: i16) -> Result<Value<'static>, ValueError> {
    Ok(moment(
        utc.date().days().into(),
        nanos(utc.time())?,
        offset_minutes,
    ))
}

fn moment(days: i64, nanos: u64, offset_minutes: i16) -> Value<'static> {
    Value::Moment(Moment {
        seconds: (days - DAYS_TO_1970) * SECONDS_PER_DAY + (nanos / NANOS_PER_SECOND) as i64,
        nanos: (nanos % NANOS_PER_SECOND) as u32,
        offset: i32::from(offset_minutes) * 60,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_is_exact_or_refused() {
        let read = |steps: i64| match money(steps as f64 / 1e4) {
            Ok(Value::Decimal(number)) => Some(number.coefficient as i64),
            _ => None,
        };
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let steps = random.i64(..) >> random.u32(..20);
            let is_small = steps.unsigned_abs() < 1 << 51;
            assert_eq!(read(steps), is_small.then_some(steps));
        }
    }
}
