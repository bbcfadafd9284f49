//! Booleans, integers, floats and UUIDs.

use argentsea_catalog::Family;

use super::plain_value;
use crate::mapping::sql_value::refill_from_items;
use crate::mapping::{FromValue, Kind, List, Numeric, Single, SqlValue, Value, ValueError};

plain_value!(bool as Bool, |flag| Value::Bool(flag), |Value::Bool(
    flag,
)| Ok(flag));
plain_value!(f32 as F32, |number| Value::F32(number), |Value::F32(
    number,
)| Ok(number));
plain_value!(f64 as F64, |number| Value::F64(number), |Value::F64(
    number,
)| Ok(number));

macro_rules! integers {
    ($($ty:ident as $family:ident),*) => {$(
        plain_value!($ty as $family, |number| Value::Int(number.into()), |Value::Int(number)| {
            narrow(number)
        });
    )*};
}
integers!(
    i8 as I8, i16 as I16, u16 as U16, i32 as I32, u32 as U32, i64 as I64
);

plain_value!(
    u64 as U64,
    |number| Value::Decimal(Numeric {
        coefficient: number.into(),
        scale: 0,
    }),
    |Value::Decimal(number)| {
        let whole = number.coefficient_at(0);
        let whole = whole.map_err(|_| ValueError::Other("is not a whole number"))?;
        u64::try_from(whole).map_err(|_| ValueError::OutOfRange)
    }
);

#[inline]
fn narrow<T: TryFrom<i64>>(number: i64) -> Result<T, ValueError> {
    T::try_from(number).map_err(|_| ValueError::OutOfRange)
}

impl SqlValue for u8 {
    const KIND: Kind = Kind::of(Family::U8);
    const LIST_KIND: Kind = Kind::of(Family::Bytes);

    fn to_value(&self) -> Value<'_> {
        Value::Int((*self).into())
    }

    fn list_to_value<'a>(bytes: &'a [u8], _: &'a dyn List) -> Value<'a> {
        Value::Bytes(bytes)
    }
}

impl FromValue<'_> for u8 {
    fn from_value(value: Value<'_>) -> Result<Self, ValueError> {
        narrow(i64::from_value(value)?)
    }

    fn refill_list(list: &mut Vec<u8>, value: Value<'_>) -> Result<(), ValueError> {
        let Value::Bytes(bytes) = value else {
            return refill_from_items(list, value);
        };
        bytes.clone_into(list);
        Ok(())
    }
}

impl Single for u8 {}

plain_value!(
    uuid::Uuid as Uuid,
    |id| Value::Uuid(id.into_bytes()),
    |Value::Uuid(bytes)| { Ok(uuid::Uuid::from_bytes(bytes)) }
);
