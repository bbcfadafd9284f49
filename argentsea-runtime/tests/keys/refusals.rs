use std::fmt::Debug;

use argentsea::{GrainKey, KeyError, KeyParts, ShardKey};
use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::{Plan, bytes_of};

#[track_caller]
fn refused<T: Debug>(result: Result<T, KeyError>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}

#[track_caller]
fn unwritable<K: KeyParts + Debug>(id: K, cause: &str) {
    let key = ShardKey::new(1, id);
    refused(key.to_text(), cause);
    refused(key.to_external(), cause);
    refused(key.write_identity(true, &mut String::new()), cause);
    let shown = key.to_string();
    assert!(shown.contains(cause));
    assert!(shown.parse::<ShardKey<K>>().is_err());
}

/// Reads a key of one part whose bytes are `part`.
fn read<K: KeyParts>(type_code: u8, part: &[u8]) -> Result<ShardKey<K>, KeyError> {
    ShardKey::from_bytes(&[&[0x81, type_code << 2, 1, 0], part].concat())
}

#[test]
fn ids_that_the_format_cannot_hold() {
    let time = |text: &str| text.parse::<NaiveDateTime>().unwrap();
    unwritable("é".repeat(64), "this one has 128");
    unwritable('😀', "U+FFFF");
    unwritable(
        NaiveDate::from_ymd_opt(0, 12, 31).unwrap(),
        "years 1 to 9999",
    );
    unwritable(
        NaiveDate::from_ymd_opt(10_000, 1, 1).unwrap(),
        "years 1 to 9999",
    );
    unwritable(NaiveDateTime::MAX, "years 1 to 9999");
    unwritable(time("2024-01-01T00:00:00.00000001"), "100 ns");
    unwritable(time("2016-12-31T23:59:60").and_utc(), "leap second");
    unwritable(TimeDelta::nanoseconds(-1), "100 ns");
    unwritable(TimeDelta::seconds(i64::MAX / 10_000_000 + 1), "64 bits");
    refused("a\u{1d}b".to_owned().to_key_text(), "U+001D");
}

#[test]
fn the_longest_key_fills_the_stated_buffer() {
    let long = || "x".repeat(127);
    let key = ShardKey::new(1, (long(), long(), long(), long()));
    let external = key.to_external().unwrap();
    assert_eq!(external.len(), ShardKey::<()>::MAX_LEN);
    assert_eq!(ShardKey::from_external(&external).as_ref(), Ok(&key));
    refused(key.encode_text(&mut [0; 690]), "needs 691 bytes");
    refused(key.encode_bytes(&mut [0; 517]), "needs 518 bytes");
}

#[test]
fn malformed_text() {
    let parse = str::parse::<ShardKey<i32>>;
    refused(parse(""), "empty");
    refused(parse("1C720g0000 "), "character 11");
    refused(parse("1C720é00000"), "character 6");
    refused(parse("1C720g00004000"), "goes on after");
    refused(parse("1C720g0000G"), "last character");
    refused(parse("1C720g000"), "last character");
    refused(parse("1C720g00"), "ends before");
    refused(parse("alic0"), "last character");
    refused(parse("C-s2pdSvDLtE5"), "character 2");
    refused(parse(&"0".repeat(1_000_000)), "longer than any");
    refused(
        "1C720g00000".parse::<ShardKey<(i64, i16)>>(),
        "holds (i32), but (i64, i16)",
    );
    refused(ShardKey::<i32>::from_external("C-s2pdSwDLtE5"), "checksum");
    refused(
        ShardKey::<i32>::from_external("C~s2pdSvDLtE5"),
        "character 2",
    );
    refused(ShardKey::<i32>::from_external("C"), "ends before");
}

#[test]
fn malformed_bytes() {
    for header in [[0x85, 0x0c], [0x80, 0x0c], [0x01, 0x0c], [0x81, 0x0d]] {
        let bytes = [&header[..], &[7, 0, 42, 0, 0, 0]].concat();
        refused(ShardKey::<i32>::from_bytes(&bytes), "header");
    }
    refused(read::<String>(13, &[2, b'a']), "malformed length");
    refused(read::<String>(13, &[3, 0xff]), "not UTF-8");
    refused(read::<char>(7, &[0, 0xd8]), "surrogate");
    refused(read::<NaiveDate>(12, &3_652_059_i32.to_le_bytes()), "years");
    refused(read::<NaiveDate>(12, &i32::MAX.to_le_bytes()), "years");
    refused(read::<NaiveDateTime>(11, &(-1_i64).to_le_bytes()), "years");
    refused(read::<Decimal>(8, &(29_u128 << 112).to_le_bytes()), "scale");
    refused(
        read::<Plan>(17, &[1]),
        "`Plan` has no variant with the number 1",
    );
    refused(read::<Plan>(4, &[2]), "holds (u8), but (u8 enum)");
}

#[test]
fn single_database_keys_have_one_spelling() {
    for text in ["", "2a", "02A", "2Azz", "-1", " 1", "100000000"] {
        refused(i32::from_key_text(text), "`i32` field");
    }
    refused(i32::from_key_text("1+2"), "has 2 fields");
    refused(String::from_key_text("a+b"), "has 2 fields");
    refused(<(i32, i32)>::from_key_text("1"), "should have 2");
    for text in [
        "00112233-4455-6677-8899-aabbccddeeff",
        "00112233445566778899AABBCCDDEEFF",
    ] {
        refused(Uuid::from_key_text(text), "lower-case");
    }
    for text in [
        "",
        "01",
        "1.",
        ".5",
        "1e2",
        "1_0",
        "-0",
        &"0".repeat(100_000),
    ] {
        refused(Decimal::from_key_text(text), "plain digits");
    }
    let key = (String::new(), 5_i32);
    assert_eq!(key.to_key_text().unwrap(), "+5");
    assert_eq!(GrainKey::from_key_text("+5"), Ok(key));
}

/// Whatever a damaged key decodes to must encode to that same damaged key.
#[test]
fn no_two_spellings_name_one_key() {
    type Key = ShardKey<(String, Decimal, NaiveDateTime, char)>;
    let key: Key = ShardKey::new(
        -3,
        ("añb".into(), Decimal::ZERO, NaiveDateTime::default(), 'x'),
    );
    let mut random = fastrand::Rng::with_seed(1);
    let mut damage = |mut bytes: Vec<u8>| {
        let index = random.usize(..bytes.len());
        match random.u8(..4) {
            0 => bytes.truncate(index),
            1 => bytes.insert(index, random.u8(..)),
            _ => bytes[index] = random.u8(..),
        }
        bytes
    };
    let mut accepted = 0;
    for _ in 0..5_000 {
        let bytes = damage(bytes_of(&key).unwrap());
        if let Ok(read) = Key::from_bytes(&bytes) {
            assert_eq!(bytes_of(&read), Ok(bytes));
            accepted += 1;
        }
        let text = String::from_utf8_lossy(&damage(key.to_string().into())).into_owned();
        if let Ok(read) = text.parse::<Key>() {
            assert_eq!(read.to_text(), Ok(text));
            accepted += 1;
        }
    }
    assert!(accepted > 1_000, "only {accepted} damaged keys were keys");
}
