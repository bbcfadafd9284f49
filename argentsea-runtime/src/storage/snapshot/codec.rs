//! A value as a tag, numbers of varying length and bytes. It never leaves the process.

use crate::mapping::{Moment, Numeric, Span, Value, ValueError, json};

pub(super) const INT_LENGTH: usize = 9;

pub(super) fn put(value: Value<'_>, out: &mut Vec<u8>) -> Result<(), ValueError> {
    let mut write = |tag: u8, numbers: &[i128], bytes: &[u8]| {
        out.push(tag);
        numbers.iter().for_each(|number| put_number(*number, out));
        out.extend_from_slice(bytes);
    };
    match value {
        Value::Null => write(b'0', &[], &[]),
        Value::Bool(flag) => write(b'?', &[flag.into()], &[]),
        Value::Int(number) => put_int(number, out),
        Value::F32(number) => write(b'f', &[], &number.to_le_bytes()),
        Value::F64(number) => write(b'F', &[], &number.to_le_bytes()),
        Value::Uuid(bytes) => write(b'u', &[], &bytes),
        Value::Date(days) => write(b'd', &[days.into()], &[]),
        Value::Time(nanos) => write(b't', &[nanos.into()], &[]),
        Value::Decimal(number) => write(b'n', &[number.coefficient, number.scale.into()], &[]),
        Value::Moment(at) => {
            let numbers = [at.seconds, at.nanos.into(), at.offset.into()];
            write(b'm', &numbers.map(i128::from), &[]);
        }
        Value::Span(it) => {
            let numbers = [
                it.months.into(),
                it.days.into(),
                it.seconds,
                it.nanos.into(),
            ];
            write(b's', &numbers.map(i128::from), &[]);
        }
        Value::Bytes(bytes) => write(b'B', &[bytes.len() as i128], bytes),
        Value::Text(text) => put_text(text, out),
        Value::Char(letter) => put(Value::Text(letter.encode_utf8(&mut [0; 4])), out)?,
        Value::Json(source) => put(Value::Text(&json::text_of(source)?), out)?,
        Value::Fallback(fallback) => put(fallback.own_value(), out)?,
        Value::List(_) | Value::Items(_) => return Err(ValueError::WrongType),
    }
    Ok(())
}

/// Integers have one length, so that a column of them is quick to write and to walk.
#[inline]
pub(super) fn put_int(number: i64, out: &mut Vec<u8>) {
    out.push(b'i');
    out.extend_from_slice(&number.to_le_bytes());
}

#[inline]
pub(super) fn put_text(text: &str, out: &mut Vec<u8>) {
    match u8::try_from(text.len()) {
        Ok(length @ 0..64) => out.extend_from_slice(&[b'T', 2 * length]),
        _ => {
            out.push(b'T');
            put_number(text.len() as i128, out);
        }
    }
    out.extend_from_slice(text.as_bytes());
}

pub(super) fn take<'a>(rest: &mut &'a [u8]) -> Option<Value<'a>> {
    Some(match rest.split_off_first()? {
        b'0' => Value::Null,
        b'?' => Value::Bool(take_number(rest)? != 0),
        b'i' => Value::Int(i64::from_le_bytes(array(rest)?)),
        b'f' => Value::F32(f32::from_le_bytes(array(rest)?)),
        b'F' => Value::F64(f64::from_le_bytes(array(rest)?)),
        b'u' => Value::Uuid(array(rest)?),
        b'd' => Value::Date(narrow(rest)?),
        b't' => Value::Time(narrow(rest)?),
        b'n' => Value::Decimal(Numeric {
            coefficient: take_number(rest)?,
            scale: narrow(rest)?,
        }),
        b'm' => Value::Moment(Moment {
            seconds: narrow(rest)?,
            nanos: narrow(rest)?,
            offset: narrow(rest)?,
        }),
        b's' => Value::Span(Span {
            months: narrow(rest)?,
            days: narrow(rest)?,
            seconds: narrow(rest)?,
            nanos: narrow(rest)?,
        }),
        b'B' => Value::Bytes(take_bytes(rest)?),
        b'T' => Value::Text(str::from_utf8(take_bytes(rest)?).ok()?),
        _ => return None,
    })
}

/// How many bytes the first value takes.
#[inline]
pub(super) fn length(bytes: &[u8]) -> usize {
    match *bytes {
        [b'i', ..] => INT_LENGTH,
        [b'T' | b'B', length @ 0..=0x7f, ..] => 2 + usize::from(length / 2),
        _ => {
            let mut rest = bytes;
            take(&mut rest);
            bytes.len() - rest.len()
        }
    }
}

/// Seven bits a byte, with the sign in the lowest bit.
pub(super) fn put_number(number: i128, out: &mut Vec<u8>) {
    let mut bits = ((number << 1) ^ (number >> 127)).cast_unsigned();
    while bits >= 0x80 {
        out.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    out.push(bits as u8);
}

pub(super) fn take_number(rest: &mut &[u8]) -> Option<i128> {
    let mut bits = 0_u128;
    for shift in (0..128).step_by(7) {
        let byte = rest.split_off_first()?;
        bits |= u128::from(byte & 0x7f) << shift;
        if *byte < 0x80 {
            return Some((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed());
        }
    }
    None
}

/// Bytes after their count.
pub(super) fn take_bytes<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length: usize = narrow(rest)?;
    rest.split_off(..length)
}

fn narrow<T: TryFrom<i128>>(rest: &mut &[u8]) -> Option<T> {
    take_number(rest)?.try_into().ok()
}

fn array<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_size_come_back() {
        for number in [0, 1, -1, 63, 64, -64, -65, 1 << 70, i128::MAX, i128::MIN] {
            let mut bytes = Vec::new();
            put_number(number, &mut bytes);
            assert_eq!(bytes.len() == 1, (-64..64).contains(&number));
            let mut rest = &bytes[..];
            assert_eq!((take_number(&mut rest), rest.len()), (Some(number), 0));
        }
    }
}
