//! A value that owns its memory, in a form that can also be read as an element of an array.

use argentsea_catalog::Base;

use crate::mapping::{Items, Moment, Numeric, Span, Value, ValueError};

/// The values that were sent for one parameter.
#[derive(Clone, Default)]
pub(super) struct Cell {
    bytes: Vec<u8>,
    /// Where each value starts.
    starts: Vec<usize>,
    pub is_list: bool,
}

impl Cell {
    /// Appends a tag, four numbers of which the last counts the bytes that follow, and those.
    pub fn push(&mut self, value: Value<'_>) -> Result<(), ValueError> {
        let (mut letter_bytes, mut json) = ([0; 4], Vec::new());
        let one = |tag, number: i128| (tag, [number, 0, 0, 0], &[][..]);
        let sized = |bytes: &[u8]| [0, 0, 0, bytes.len() as i128];
        let (tag, numbers, tail): (u8, [i128; 4], &[u8]) = match value {
            Value::Null => one(b'0', 0),
            Value::Bool(flag) => one(b'?', flag.into()),
            Value::Int(number) => one(b'i', number.into()),
            Value::F32(number) => one(b'f', number.to_bits().into()),
            Value::F64(number) => one(b'F', number.to_bits().into()),
            Value::Uuid(bytes) => one(b'u', i128::from_le_bytes(bytes)),
            Value::Date(days) => one(b'd', days.into()),
            Value::Time(nanos) => one(b't', nanos.into()),
            Value::Decimal(number) => (b'n', [number.coefficient, number.scale.into(), 0, 0], &[]),
            Value::Moment(at) => (
                b'm',
                [at.seconds.into(), at.nanos.into(), at.offset.into(), 0],
                &[],
            ),
            Value::Span(span) => (
                b's',
                [
                    span.months.into(),
                    span.days.into(),
                    span.seconds.into(),
                    span.nanos.into(),
                ],
                &[],
            ),
            Value::Bytes(bytes) => (b'B', sized(bytes), bytes),
            Value::Text(text) => (b'T', sized(text.as_bytes()), text.as_bytes()),
            Value::Char(letter) => {
                let bytes = letter.encode_utf8(&mut letter_bytes).as_bytes();
                (b'T', sized(bytes), bytes)
            }
            Value::Json(source) => {
                source.write_json(&mut json)?;
                (b'T', sized(&json), &json)
            }
            Value::List(_) | Value::Items(_) => return Err(ValueError::WrongType),
        };
        self.starts.push(self.bytes.len());
        self.bytes.push(tag);
        self.bytes
            .extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        self.bytes.extend(tail);
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    pub fn value(&self, index: usize) -> Result<Value<'_>, ValueError> {
        match self.starts.get(index) {
            Some(&start) => decode(&self.bytes[start..]).map(|(value, _)| value),
            None => Ok(Value::Null),
        }
    }

    pub fn items(&self) -> Result<Value<'_>, ValueError> {
        Ok(Value::Items(Items {
            bytes: &self.bytes,
            count: u32::try_from(self.count()).map_err(|_| ValueError::OutOfRange)?,
            context: (Base::Name, 0),
            decode: |bytes, _| decode(bytes),
        }))
    }
}

// The casts undo the widening in `push`.
fn decode(bytes: &[u8]) -> Result<(Value<'_>, &[u8]), ValueError> {
    let (&tag, mut rest) = bytes.split_first().ok_or(ValueError::Malformed)?;
    let mut numbers = [0; 4];
    for number in &mut numbers {
        let (head, tail) = rest.split_first_chunk().ok_or(ValueError::Malformed)?;
        (*number, rest) = (i128::from_le_bytes(*head), tail);
    }
    let [a, b, c, d] = numbers;
    let length = if matches!(tag, b'B' | b'T') {
        d as usize
    } else {
        0
    };
    let (tail, rest) = rest.split_at_checked(length).ok_or(ValueError::Malformed)?;
    let value = match tag {
        b'0' => Value::Null,
        b'?' => Value::Bool(a != 0),
        b'i' => Value::Int(a as i64),
        b'f' => Value::F32(f32::from_bits(a as u32)),
        b'F' => Value::F64(f64::from_bits(a as u64)),
        b'u' => Value::Uuid(a.to_le_bytes()),
        b'd' => Value::Date(a as i32),
        b't' => Value::Time(a as u64),
        b'n' => Value::Decimal(Numeric {
            coefficient: a,
            scale: b as u32,
        }),
        b'm' => Value::Moment(Moment {
            seconds: a as i64,
            nanos: b as u32,
            offset: c as i32,
        }),
        b's' => Value::Span(Span {
            months: a as i32,
            days: b as i32,
            seconds: c as i64,
            nanos: d as u32,
        }),
        b'B' => Value::Bytes(tail),
        b'T' => Value::Text(str::from_utf8(tail).map_err(|_| ValueError::Malformed)?),
        _ => return Err(ValueError::Malformed),
    };
    Ok((value, rest))
}
