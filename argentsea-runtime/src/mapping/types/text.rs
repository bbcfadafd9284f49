//! Text in its owned, shared and borrowed forms.

use std::borrow::Cow;
use std::sync::Arc;

use argentsea_catalog::Family;

use super::plain_value;
use crate::mapping::{FromValue, Kind, Single, SqlValue, Value, ValueError};

macro_rules! sent_as_text {
    ($($ty:ty),*) => {$(
        impl SqlValue for $ty {
            const KIND: Kind = Kind::of(Family::Text);

            #[inline]
            fn to_value(&self) -> Value<'_> {
                Value::Text(self)
            }
        }

        impl Single for $ty {}
    )*};
}
sent_as_text!(&str, String, Box<str>, Arc<str>, Cow<'_, str>);

#[inline]
fn text_of(value: Value<'_>) -> Result<&str, ValueError> {
    match value {
        Value::Text(text) => Ok(text),
        _ => Err(value.unexpected()),
    }
}

/// The label of an enum, without the padding of a `char(n)`.
pub fn label_of(value: Value<'_>) -> Result<&str, ValueError> {
    Ok(text_of(value)?.trim_end_matches(' '))
}

impl<'r: 'a, 'a> FromValue<'r> for &'a str {
    #[inline]
    fn from_value(value: Value<'r>) -> Result<Self, ValueError> {
        text_of(value)
    }
}

impl<'r: 'a, 'a> FromValue<'r> for Cow<'a, str> {
    fn from_value(value: Value<'r>) -> Result<Self, ValueError> {
        text_of(value).map(Cow::Borrowed)
    }
}

impl FromValue<'_> for String {
    #[inline]
    fn from_value(value: Value<'_>) -> Result<Self, ValueError> {
        text_of(value).map(str::to_owned)
    }

    #[inline]
    fn refill(&mut self, value: Value<'_>) -> Result<(), ValueError> {
        text_of(value).map(|text| text.clone_into(self))
    }
}

impl FromValue<'_> for Box<str> {
    fn from_value(value: Value<'_>) -> Result<Self, ValueError> {
        text_of(value).map(Self::from)
    }
}

impl FromValue<'_> for Arc<str> {
    fn from_value(value: Value<'_>) -> Result<Self, ValueError> {
        text_of(value).map(Self::from)
    }
}

plain_value!(
    char as Char,
    |letter| Value::Char(letter),
    |received @ (Value::Text(_) | Value::Char(_))| { only_letter(received) }
);

fn only_letter(value: Value<'_>) -> Result<char, ValueError> {
    if let Value::Char(letter) = value {
        return Ok(letter);
    }
    let mut letters = text_of(value)?.chars();
    match letters.next() {
        Some(letter) if letters.all(|padding| padding == ' ') => Ok(letter),
        _ => Err(ValueError::WrongLength { expected: 1 }),
    }
}
