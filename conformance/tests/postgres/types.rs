//! Each type against the server's own text for it, in both directions.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use argentsea::{Call, Interval, Json, MaybeInfinite, Model, SqlValue};
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use conformance::{Backend, Db, assert_fails};
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::writer;

/// Each `value => literal` holds both ways. The values after `refuses` cannot be sent, and the
/// literals after `cannot_read` cannot be received, with an error that holds the given text.
macro_rules! check {
    ($db:expr, $routine:literal, $(#[$attribute:meta])* $ty:ty $(, $value:expr => $literal:expr)*
        $(; refuses $($bad:expr => $cause:literal),+)? $(; cannot_read $($unreadable:literal => $why:literal),+)? ) => {{
        #[derive(Call)]
        #[argentsea(postgres(routine = $routine), returns = Both)]
        struct Echo {
            $(#[$attribute])*
            value: Option<$ty>,
            literal: Option<String>,
        }
        #[derive(Debug, Model)]
        struct Both {
            shown: Option<String>,
            $(#[$attribute])*
            parsed: Option<$ty>,
        }
        let nulls = $db.query(&Echo { value: None, literal: None }).await.unwrap();
        assert_eq!((nulls.shown, nulls.parsed), (None, None));
        $(
            let echo = Echo { value: Some($value), literal: Some($literal.to_string()) };
            let both = $db.query(&echo).await.unwrap();
            assert_eq!(both.shown, echo.literal, "sent to {}", $routine);
            assert_eq!(both.parsed, echo.value, "read from {}", $routine);
        )*
        $($(assert_fails!($db.query(&Echo { value: Some($bad), literal: None }).await, $cause);)+)?
        $($(assert_fails!($db.query(&Echo { value: None, literal: Some($unreadable.into()) }).await, "`parsed`", $why);)+)?
    }};
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[derive(Debug, PartialEq, SqlValue)]
#[argentsea(rename_all = "lowercase")]
pub enum Mood {
    Sad,
    #[argentsea(rename = "so, \"so\"")]
    SoSo,
    Glad,
}

#[tokio::test]
async fn integers_and_floats() {
    let db = writer(&Backend::postgres());
    check!(db, "t.bool", bool, true => "true", false => "false");
    check!(db, "t.byte_char", i8, 65 => "A");
    check!(db, "t.int2", i8, i8::MIN => "-128"; cannot_read "128" => "out of range");
    check!(db, "t.int2", u8, 255 => "255"; cannot_read "-1" => "out of range", "256" => "out of range");
    check!(db, "t.int2", i16, i16::MIN => "-32768", i16::MAX => "32767");
    check!(db, "t.int4", u16, u16::MAX => "65535"; cannot_read "65536" => "out of range");
    check!(db, "t.int4", i32, i32::MIN => "-2147483648");
    check!(db, "t.int8", u32, u32::MAX => "4294967295"; cannot_read "-1" => "out of range");
    check!(db, "t.oid", u32, u32::MAX => "4294967295");
    check!(db, "t.int8", i64, i64::MIN => i64::MIN, i64::MAX => i64::MAX);
    check!(db, "t.numeric", u64, 0 => "0", u64::MAX => u64::MAX;
        cannot_read "-1" => "out of range", "18446744073709551616" => "out of range", "1.5" => "whole number");
    check!(db, "t.numerics", Vec<u64>, vec![10_000, 1 << 63] => "{10000,9223372036854775808}");
    check!(db, "t.float4", f32, 0.1 => "0.1", f32::NEG_INFINITY => "-Infinity");
    check!(db, "t.float8", f64, 0.1 + 0.2 => "0.30000000000000004", 5e-324 => "5e-324");
}

#[tokio::test]
async fn decimals_and_money() {
    let db = writer(&Backend::postgres());
    check!(db, "t.numeric", Decimal, Decimal::MAX => Decimal::MAX, parsed("0.00") => "0.00", parsed("10000") => "10000";
        cannot_read "NaN" => "NaN", "Infinity" => "infinite", "1e29" => "more digits", "1e-29" => "more digits", "1e200" => "cast it to text");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let coefficient = (random.i128(..) >> random.u32(32..128)) / 10_i128.pow(random.u32(..9))
            * 10_i128.pow(random.u32(..9) / 8);
        let Ok(number) = Decimal::try_from_i128_with_scale(coefficient, random.u32(..=28)) else {
            continue;
        };
        check!(db, "t.numeric", Decimal, number => number);
    }
    check!(db, "t.price", Decimal, parsed("-9999.99") => "-9999.99";
        refuses parsed("1.005") => "would be rounded", parsed("10000") => "out of range");
    check!(db, "t.numeric", #[argentsea(scale = 1)] Decimal, parsed("1.50") => "1.50"; refuses parsed("1.55") => "would be rounded");
    check!(db, "t.money", Decimal, parsed("-1234.5") => "-$1,234.50", Decimal::new(i64::MAX, 2) => "$92,233,720,368,547,758.07";
        refuses parsed("0.001") => "would be rounded", parsed("100000000000000000") => "out of range");
    check!(db, "t.numerics", Vec<Decimal>, vec![parsed("1.10"), parsed("-0.00001")] => "{1.10,-0.00001}");
}

#[tokio::test]
async fn text_and_bytes() {
    let db = writer(&Backend::postgres());
    check!(db, "t.text", String, "".into() => "", "ß'\\🦀".into() => "ß'\\🦀"; refuses "a\0b".into() => "NUL");
    check!(db, "t.text", Box<str>, "a".into() => "a");
    check!(db, "t.text", Arc<str>, "a".into() => "a");
    check!(db, "t.text", char, '🦀' => "🦀"; refuses '\0' => "NUL"; cannot_read "ab" => "exactly 1", "" => "exactly 1");
    check!(db, "t.text", #[argentsea(len = 2)] String, "éé".into() => "éé"; refuses "abc".into() => "too long");
    check!(db, "t.varchar", String, "🦀🦀🦀".into() => "🦀🦀🦀"; refuses "abc ".into() => "too long");
    check!(db, "t.bpchar", String, "abc".into() => "abc");
    check!(db, "t.bpchar", char, 'a' => "a");
    check!(db, "t.name", String, "n".repeat(63) => "n".repeat(63); refuses "é".repeat(32) => "too long");
    check!(db, "t.citext", String, "MiXed".into() => "MiXed");
    check!(db, "t.xml", String, "<a>é</a>".into() => "<a>é</a>");
    check!(db, "t.inet", #[argentsea(sql_type = "inet")] String, "127.0.0.0/8".into() => "127.0.0.0/8");
    check!(db, "t.bytea", Vec<u8>, vec![] => "\\x", vec![0, 255] => "\\x00ff");
    check!(db, "t.bytea", [u8; 2], [1, 2] => "\\x0102"; cannot_read "\\x01" => "exactly 2");
    let id = "00112233-4455-6677-8899-aabbccddeeff";
    check!(db, "t.uuid", Uuid, parsed(id) => id);
}

#[tokio::test]
async fn dates_and_times() {
    let backend = Backend::postgres();
    backend
        .execute(
            Db::Common,
            &format!(
                "ALTER DATABASE {} SET TimeZone = 'UTC'",
                backend.database(Db::Common)
            ),
        )
        .await;
    let db = writer(&backend);
    check!(db, "t.date", NaiveDate, parsed("2024-02-29") => "2024-02-29", parsed("0000-12-31") => "0001-12-31 BC";
        refuses NaiveDate::MIN => "out of range"; cannot_read "infinity" => "infinite", "5000000-01-01" => "out of range");
    check!(db, "t.time", NaiveTime, parsed("23:59:59.999999") => "23:59:59.999999";
        refuses parsed("12:00:60") => "leap second"; cannot_read "24:00" => "out of range");
    check!(db, "t.timestamp", NaiveDateTime, parsed("1969-12-31T23:59:59.000001") => "1969-12-31 23:59:59.000001");
    check!(db, "t.timestamp", DateTime<Utc>, parsed("2024-06-01T12:00:00+02:00") => "2024-06-01 10:00:00");
    check!(db, "t.timestamptz", DateTime<Utc>, parsed("1999-12-31T23:59:59.5Z") => "1999-12-31 23:59:59.5+00";
        refuses parsed("2016-12-31T23:59:60Z") => "leap second";
        cannot_read "-infinity" => "`argentsea::MaybeInfinite`");
    check!(db, "t.timestamptz", DateTime<FixedOffset>, parsed("2024-06-01T12:00:00+02:00") => "2024-06-01 10:00:00+00");
    check!(db, "t.timestamptz", SystemTime, UNIX_EPOCH - Duration::from_millis(1500) => "1969-12-31 23:59:58.5+00";
        cannot_read "infinity" => "infinite");
    check!(db, "t.millis", DateTime<Utc>, parsed("2024-01-01T00:00:00.001Z") => "2024-01-01 00:00:00.001+00";
        refuses parsed("2024-01-01T00:00:00.0011Z") => "more than 3 digits", parsed("2024-01-01T00:00:00.000001Z") => "`#[argentsea(truncate)]`");

    let interval = Interval {
        months: -14,
        days: 3,
        microseconds: -1,
    };
    check!(db, "t.interval", Interval, interval => "-1 years -2 mons +3 days -00:00:00.000001");
    check!(db, "t.interval", TimeDelta, TimeDelta::milliseconds(-1500) => "-00:00:01.5";
        refuses TimeDelta::MAX => "out of range"; cannot_read "1 mon" => "months");
    check!(db, "t.interval", Duration, Duration::from_secs(90_000) => "25:00:00";
        refuses Duration::from_secs(u64::MAX) => "out of range"; cannot_read "-1 sec" => "out of range");

    use MaybeInfinite::{Finite, Infinity, NegativeInfinity};
    check!(db, "t.date", MaybeInfinite<NaiveDate>, Infinity => "infinity", NegativeInfinity => "-infinity",
        Finite(parsed("2024-02-29")) => "2024-02-29");
    check!(db, "t.timestamp", MaybeInfinite<NaiveDateTime>, Infinity => "infinity", NegativeInfinity => "-infinity");
    check!(db, "t.millis", MaybeInfinite<SystemTime>, Infinity => "infinity", NegativeInfinity => "-infinity",
        Finite(UNIX_EPOCH) => "1970-01-01 00:00:00+00");

    use jiff::{SignedDuration, civil};
    check!(db, "t.date", civil::Date, civil::Date::MAX => "9999-12-31", civil::date(0, 12, 31) => "0001-12-31 BC";
        refuses civil::Date::MIN => "out of range"; cannot_read "infinity" => "infinite", "10000-01-01" => "out of range");
    check!(db, "t.time", civil::Time, civil::time(23, 59, 59, 999_999_000) => "23:59:59.999999";
        cannot_read "24:00" => "out of range");
    check!(db, "t.timestamp", civil::DateTime, parsed("1969-12-31T23:59:59.000001") => "1969-12-31 23:59:59.000001",
        parsed("9999-12-31T23:59:59") => "9999-12-31 23:59:59");
    check!(db, "t.timestamptz", jiff::Timestamp, parsed("1969-12-31T23:59:58.5Z") => "1969-12-31 23:59:58.5+00";
        cannot_read "infinity" => "infinite", "10000-01-01" => "out of range");
    check!(db, "t.interval", SignedDuration, SignedDuration::from_millis(-1500) => "-00:00:01.5";
        refuses SignedDuration::MIN => "out of range"; cannot_read "1 mon" => "months");

    use time::{Date, OffsetDateTime, PrimitiveDateTime, Time, UtcDateTime, UtcOffset};
    let early = time::Timestamp::new(-2, 500_000_000).unwrap();
    let east = early.to_offset(UtcOffset::from_hms(2, 0, 0).unwrap());
    check!(db, "t.date", Date, early.date() => "1969-12-31", Date::MAX => "9999-12-31";
        cannot_read "-infinity" => "infinite", "10000-01-01" => "out of range");
    check!(db, "t.time", Time, early.time() => "23:59:58.5"; cannot_read "24:00" => "out of range");
    check!(db, "t.timestamp", PrimitiveDateTime, early.date().with_time(early.time()) => "1969-12-31 23:59:58.5");
    check!(db, "t.timestamptz", time::Timestamp, early => "1969-12-31 23:59:58.5+00");
    check!(db, "t.timestamptz", UtcDateTime, early.to_utc() => "1969-12-31 23:59:58.5+00");
    check!(db, "t.timestamptz", OffsetDateTime, east => "1969-12-31 23:59:58.5+00"; cannot_read "10000-01-01" => "out of range");
    check!(db, "t.interval", time::Duration, time::Duration::milliseconds(-1500) => "-00:00:01.5";
        refuses time::Duration::MIN => "out of range"; cannot_read "1 mon" => "months");
}

#[tokio::test]
async fn a_time_loses_digits_only_where_its_field_allows() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.millis"), returns = String, ignore = "parsed")]
    struct Truncated {
        #[argentsea(truncate)]
        value: DateTime<Utc>,
        literal: Option<String>,
    }
    let call = Truncated {
        value: parsed("1969-06-01T00:00:00.999999999Z"),
        literal: None,
    };
    let shown = writer(&Backend::postgres()).query(&call).await.unwrap();
    assert!(
        shown.contains(":00.999") && !shown.contains(".9999"),
        "{shown}"
    );
}

#[tokio::test]
async fn instants_survive_another_time_zone_and_daylight_saving() {
    let backend = Backend::postgres();
    let zone = format!(
        "ALTER DATABASE {} SET TimeZone = 'America/New_York'",
        backend.database(Db::Common)
    );
    backend.execute(Db::Common, &zone).await;
    let db = writer(&backend);
    check!(db, "t.timestamptz", DateTime<Utc>,
        parsed("2024-03-10T06:59:59Z") => "2024-03-10 01:59:59-05",
        parsed("2024-03-10T07:00:00Z") => "2024-03-10 03:00:00-04",
        parsed("2024-11-03T05:30:00Z") => "2024-11-03 01:30:00-04",
        parsed("2024-11-03T06:30:00Z") => "2024-11-03 01:30:00-05");
    // No such local time exists in New York, and a zoneless column does not care.
    check!(db, "t.timestamp", DateTime<Utc>, parsed("2024-03-10T02:30:00Z") => "2024-03-10 02:30:00");
}

#[tokio::test]
async fn json_and_hstore() {
    #[derive(Debug, PartialEq, serde::Deserialize, serde::Serialize)]
    struct Point {
        x: f64,
    }
    let db = writer(&Backend::postgres());
    check!(db, "t.json", Json<Point>, Json(Point { x: 0.1 + 0.2 }) => r#"{"x":0.30000000000000004}"#; cannot_read "[]" => "another form");
    check!(db, "t.jsonb", serde_json::Value, serde_json::json!({"a": [1, null]}) => r#"{"a": [1, null]}"#, serde_json::Value::Null => "null");
    check!(db, "t.jsonb", String, "[1, 2]".into() => "[1, 2]");
    check!(db, "t.varchar", Json<i32>, Json(123) => "123"; refuses Json(1234) => "too long"; cannot_read "1 x" => "not valid JSON");
    check!(db, "t.jsonbs", Vec<Json<i32>>, vec![Json(1), Json(2)] => "{1,2}");

    let pairs = [("a".into(), None), ("\"=>,\\".into(), Some("NULL".into()))];
    check!(db, "t.hstore", BTreeMap<String, Option<String>>, pairs.into() => r#""a"=>NULL, "\"=>,\\"=>"NULL""#, BTreeMap::new() => "");
    check!(db, "t.hstore", HashMap<String, String>, [("k".into(), "v".into())].into() => r#""k"=>"v""#; cannot_read "k=>NULL" => "is NULL");
}

#[tokio::test]
async fn arrays() {
    let db = writer(&Backend::postgres());
    check!(db, "t.int4s", Vec<i32>, vec![] => "{}", vec![3, -1] => "{3,-1}"; cannot_read "{1,NULL}" => "is NULL", "{{1},{2}}" => "dimensions");
    check!(db, "t.int4s", Vec<Option<i32>>, vec![None, Some(1)] => "{NULL,1}");
    check!(db, "t.texts", Vec<String>, vec!["".into(), "a,b".into()] => r#"{"","a,b"}"#; refuses vec!["a".into(), "abcd".into()] => "too long");
    check!(db, "t.byteas", Vec<Vec<u8>>, vec![vec![1], vec![]] => r#"{"\\x01","\\x"}"#);
}

#[tokio::test]
async fn enums_newtypes_and_domains() {
    #[derive(Debug, PartialEq, SqlValue)]
    #[repr(i16)]
    enum Level {
        Low = -1,
        High = 10,
    }
    #[derive(Debug, PartialEq, SqlValue)]
    struct Code(String);

    let db = writer(&Backend::postgres());
    check!(db, "t.mood", Mood, Mood::Glad => "glad", Mood::SoSo => "so, \"so\"");
    check!(db, "t.mood", String, "sad".into() => "sad"; refuses "mad".into() => "enum");
    check!(db, "t.text", Mood, Mood::Sad => "sad"; cannot_read "Sad" => "no variant");
    check!(db, "t.good_mood", Mood, Mood::Glad => "glad"; refuses Mood::Sad => "good_mood_check");
    check!(db, "t.moods", Vec<Option<Mood>>, vec![Some(Mood::SoSo), None] => r#"{"so, \"so\"",NULL}"#, vec![] => "{}");
    check!(db, "t.int2", Level, Level::Low => "-1", Level::High => "10"; cannot_read "0" => "no variant");
    check!(db, "t.code", Code, Code("abc".into()) => "abc"; refuses Code("abcd".into()) => "too long", Code("bad".into()) => "code_check");
    check!(db, "t.codes", Vec<Code>, vec![Code("a".into())] => "{a}"; refuses vec![Code("abcd".into())] => "too long");
    check!(db, "t.tags", Vec<String>, vec!["a".into(), "b".into()] => "{a,b}");
}
