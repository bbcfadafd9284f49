//! Keys that ArgentSea for .NET wrote must be written and read the same here.

use std::fmt::Debug;

use argentsea::__private::key_part_enum;
use argentsea::{GrainKey, KeyParts, ShardKey};
use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use serde_json::Value;

use crate::{Plan, bytes_of};

macro_rules! enums {
    ($($name:ident: $repr:ident { $($variant:ident = $number:literal),+ })+) => {$(
        #[derive(Debug, PartialEq)]
        #[repr($repr)]
        enum $name { $($variant = $number),+ }
        key_part_enum!($name: $repr { $($variant),+ });
    )+};
}

enums! {
    Small: i16 { Least = -32768, One = 1 }
    Medium: i32 { Zero = 0, Five = 5, Most = 2147483647 }
    Large: i64 { Three = 3 }
}

/// The value of a part, by the name that the vectors give its type.
macro_rules! part {
    (uuid $text:expr) => { $text.parse::<uuid::Uuid>().unwrap() };
    (string $text:expr) => { $text.to_owned() };
    (decimal $text:expr) => { rust_decimal::Decimal::from_str_exact($text).unwrap() };
    (date $text:expr) => { $text.parse::<NaiveDate>().unwrap() };
    (datetime $text:expr) => { $text.parse::<NaiveDateTime>().unwrap() };
    (duration $text:expr) => { duration($text.parse().unwrap()) };
    (enum_u8 $text:expr) => { part!($text => Plan::Free, Plan::Paid) };
    (enum_i16 $text:expr) => { part!($text => Small::Least, Small::One) };
    (enum_i32 $text:expr) => { part!($text => Medium::Zero, Medium::Five, Medium::Most) };
    (enum_i64 $text:expr) => { part!($text => Large::Three) };
    ($text:expr => $($variant:expr),+) => {
        match $text.parse::<i64>().unwrap() {
            $(number if number == $variant as i64 => $variant,)+
            number => panic!("no variant is {number}"),
        }
    };
    ($primitive:ident $text:expr) => { $text.parse::<$primitive>().unwrap() };
}

/// Calls `$check` with the vector's key as its Rust type, which is one of the shapes listed.
macro_rules! with_key {
    ($check:ident, $vector:expr, $(($($name:ident)+))+) => {{
        let names = fields($vector, "type");
        let mut values = fields($vector, "value").into_iter();
        let mut next = || values.next().unwrap();
        $(if names == [$(stringify!($name)),+] {
            $check($vector, ($(part!($name next())),+))
        } else)+ {
            panic!("no Rust type is listed for {names:?}")
        }
    }};
}

fn duration(ticks: i64) -> TimeDelta {
    TimeDelta::microseconds(ticks / 10) + TimeDelta::nanoseconds(ticks % 10 * 100)
}

fn fields<'a>(vector: &'a Value, field: &str) -> Vec<&'a str> {
    let parts = vector["parts"].as_array().unwrap();
    parts
        .iter()
        .map(|part| part[field].as_str().unwrap())
        .collect()
}

fn vectors(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn check_shard_key<K: KeyParts + PartialEq + Debug>(vector: &Value, id: K) {
    let key = ShardKey::new(vector["shard"].as_i64().unwrap() as i16, id);
    let bytes = bytes_of(&key).unwrap();
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let (text, external) = (key.to_text().unwrap(), key.to_external().unwrap());
    assert_eq!(vector["bytes"], hex);
    assert_eq!(vector["utf8"], text);
    assert_eq!(vector["utf8"], key.to_key_text().unwrap());
    assert_eq!(vector["external"], external);
    for read in [
        ShardKey::from_bytes(&bytes),
        text.parse(),
        ShardKey::from_external(&external),
    ] {
        let read = read.unwrap();
        assert_eq!(read, key);
        assert_eq!(read.to_string(), text);
    }
}

fn check_database_key<K: GrainKey + PartialEq + Debug>(vector: &Value, key: K) {
    let text = key.to_key_text().unwrap();
    assert_eq!(vector["key"], text);
    assert_eq!(K::from_key_text(&text), Ok(key));
}

#[test]
fn shard_keys() {
    let mut vectors = vectors(include_str!("vectors/shard-keys.jsonl"));
    // Floats cannot be key parts in Rust.
    vectors.retain(|vector| {
        !fields(vector, "type")
            .iter()
            .any(|name| name.starts_with('f'))
    });
    assert_eq!(vectors.len(), 164);
    for vector in &vectors {
        with_key! { check_shard_key, vector,
            (char) (date) (datetime) (decimal) (duration) (enum_i16) (enum_i32) (enum_i64) (enum_u8)
            (i16) (i32) (i64) (string) (u8) (uuid) (date u8) (date uuid) (datetime enum_i32)
            (datetime i16) (datetime uuid) (decimal i32) (decimal uuid) (duration char)
            (duration datetime) (duration duration) (duration i32) (i16 i64) (i64 date)
            (i64 enum_i16) (i64 i16) (i64 uuid) (string enum_i64) (string string) (uuid i64)
            (uuid string) (uuid uuid) (char date char) (char date uuid) (char datetime date)
            (char i64 enum_i32) (date string i32) (datetime decimal string) (datetime i16 i32)
            (datetime string decimal) (decimal char decimal) (duration date i16) (duration u8 date)
            (i32 i64 duration) (i32 u8 decimal) (i32 uuid enum_i64) (i64 datetime i32)
            (string u8 datetime) (string u8 uuid) (u8 i16 duration) (u8 i64 i64) (u8 u8 u8)
            (uuid i32 i64) (uuid u8 decimal) (char i64 u8 string) (date duration string i16)
            (datetime decimal date string) (datetime i32 uuid date)
            (decimal datetime datetime decimal) (duration date date string)
            (duration i16 decimal uuid) (i16 duration uuid string) (i16 i64 uuid decimal)
            (i16 u8 decimal string) (i32 char char i16) (i32 i32 u8 i32) (i32 i64 u8 datetime)
            (i32 uuid i64 datetime) (i64 decimal uuid i64) (i64 i16 date u8) (i64 uuid u8 enum_u8)
            (string char char char) (string i32 date i64) (string string string string)
            (string uuid string string) (u8 i64 i16 decimal) (u8 u8 u8 u8) (uuid char duration date)
            (uuid u8 char enum_i64) (uuid uuid uuid uuid)
        }
    }
}

#[test]
fn single_database_keys() {
    let vectors = vectors(include_str!("vectors/database-keys.jsonl"));
    assert_eq!(vectors.len(), 75);
    for vector in &vectors {
        with_key! { check_database_key, vector,
            (decimal) (i16) (i32) (i64) (string) (u8) (uuid) (decimal uuid) (i16 i32) (i32 i32)
            (i32 string) (i32 u8) (i64 i32) (i64 uuid) (string i32) (uuid i64) (uuid string)
            (i32 string i32) (i32 string string) (i32 uuid decimal) (i64 u8 decimal)
            (string string i32) (u8 decimal i64) (u8 decimal u8) (u8 i32 u8) (u8 u8 i32)
            (uuid i16 decimal) (decimal string string i16) (decimal string u8 i32) (i16 i16 i64 i64)
            (i16 u8 i32 string) (i32 u8 u8 string) (string u8 i16 uuid) (u8 i64 i32 i16)
            (decimal string i16 i32 string) (i16 u8 i64 string string)
            (i32 decimal i64 string decimal) (u8 decimal i64 u8 uuid) (u8 i16 u8 string uuid)
            (uuid string decimal string i64)
        }
    }
}
