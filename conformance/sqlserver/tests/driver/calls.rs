//! The structs that the tests share.

use argentsea::{Call, GrainState, Json, Model};
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use rust_decimal::Decimal;
use uuid::Uuid;

#[derive(Clone, Debug, Default, Model, PartialEq)]
pub struct Sample {
    pub flag: Option<bool>,
    pub tiny: Option<u8>,
    pub small: Option<i16>,
    pub medium: Option<i32>,
    pub big: Option<i64>,
    pub single: Option<f32>,
    pub wide: Option<f64>,
    pub exact: Option<Decimal>,
    pub price: Option<Decimal>,
    pub change: Option<Decimal>,
    pub day: Option<NaiveDate>,
    pub clock: Option<NaiveTime>,
    pub legacy: Option<NaiveDateTime>,
    pub coarse: Option<NaiveDateTime>,
    pub stamp: Option<DateTime<Utc>>,
    pub zoned: Option<DateTime<FixedOffset>>,
    pub code: Option<String>,
    pub narrow: Option<String>,
    pub narrow_max: Option<String>,
    pub sign: Option<char>,
    pub word: Option<String>,
    pub essay: Option<String>,
    pub hash: Option<Vec<u8>>,
    pub blob: Option<Vec<u8>>,
    pub guid: Option<Uuid>,
    pub doc: Option<Json<Vec<String>>>,
}

pub fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> Option<T> {
    Some(text.parse().unwrap())
}

impl Sample {
    pub fn full() -> Self {
        Self {
            flag: Some(true),
            tiny: Some(u8::MAX),
            small: Some(i16::MIN),
            medium: Some(i32::MIN),
            big: Some(i64::MAX),
            single: Some(0.1),
            wide: Some(-1e300),
            exact: parsed("-123456789012345678.0123456789"),
            price: parsed("-98765432109.8765"),
            change: parsed("214748.3647"),
            day: parsed("9999-12-31"),
            clock: parsed("23:59:59.999999"),
            legacy: parsed("1753-01-01T23:59:59.997"),
            coarse: parsed("2079-06-06T23:59:00"),
            stamp: parsed("1969-12-31T23:59:59.001Z"),
            zoned: parsed("2024-01-01T00:30:00.000001+05:45"),
            code: parsed("abc"),
            narrow: parsed("José"),
            narrow_max: Some("x".repeat(9000)),
            sign: Some('é'),
            word: parsed("数学 '🦀' "),
            essay: Some("é🦀".repeat(3000)),
            hash: Some(vec![1, 0]),
            blob: Some((0..=255).cycle().take(9000).collect()),
            guid: parsed("00112233-4455-6677-8899-aabbccddeeff"),
            doc: Some(Json(vec!["é\"".into()])),
        }
    }
}

#[derive(Call)]
#[argentsea(routine = "dbo.Echo", returns = Sample)]
pub struct Echo {
    #[argentsea(flatten)]
    pub sample: Sample,
}

#[derive(Call)]
#[argentsea(routine = "dbo.EchoAll", returns = Vec<Sample>)]
pub struct EchoAll<'a> {
    #[argentsea(children)]
    pub samples: &'a [Sample],
}

#[derive(Call)]
#[argentsea(routine = "dbo.Noon", returns = DateTime<Utc>)]
pub struct Noon;

#[derive(Call)]
#[argentsea(routine = "dbo.Digits", returns = Decimal)]
pub struct Digits<'a> {
    pub digits: &'a str,
}

#[derive(Call)]
#[argentsea(routine = "dbo.Amount", returns = Decimal)]
pub struct Amount {
    pub amount: Decimal,
}

#[derive(Call)]
#[argentsea(routine = "dbo.AddNote")]
pub struct AddNote<'a> {
    pub id: i32,
    pub body: Option<&'a str>,
}

pub const ADD_NOTE: AddNote = AddNote {
    id: 1,
    body: Some("hello"),
};

#[derive(Call)]
#[argentsea(statement = "add_two", returns = i32)]
pub struct AddTwo<'a> {
    pub first: i32,
    pub second: i32,
    pub body: Option<&'a str>,
}

#[derive(Call)]
#[argentsea(routine = "dbo.Tally", output = Tallied)]
pub struct Tally {
    pub start: i32,
}

#[derive(Debug, Model, PartialEq)]
pub struct Tallied {
    pub total: i64,
    pub return_code: i32,
}

#[derive(Call)]
#[argentsea(routine = "dbo.Quote", returns = (i32, String), output = Quoted)]
pub struct Quote {
    pub label: &'static str,
}

#[derive(Debug, Model, PartialEq)]
pub struct Quoted {
    pub label: String,
    pub rate: Option<Decimal>,
    pub cost: Option<Decimal>,
    pub due: Option<NaiveDate>,
    pub return_code: i32,
}

#[derive(Call)]
#[argentsea(routine = "dbo.Around", returns = Bounds)]
pub struct Around {
    pub middle: i32,
}

#[derive(Model)]
pub struct Bounds {
    pub low: Option<i32>,
    pub high: Option<i32>,
}

#[derive(Call)]
#[argentsea(routine = "dbo.AddVisits")]
pub struct AddVisits {
    #[argentsea(children)]
    pub visits: Vec<Visit>,
}

#[derive(Default, Model)]
pub struct Visit {
    pub zoned: Option<DateTime<FixedOffset>>,
    pub coarse: Option<NaiveDateTime>,
    pub change: Option<Decimal>,
    pub essay: Option<String>,
}

#[derive(GrainState)]
#[argentsea(
    read = "dbo.ReadNote",
    write = "dbo.WriteNote",
    clear = "dbo.ClearNote"
)]
pub struct Note {
    #[argentsea(key)]
    pub id: i32,
    pub body: Option<String>,
    #[argentsea(children)]
    pub tags: Vec<Tag>,
}

#[derive(Model)]
pub struct Tag {
    pub tag: Option<String>,
}

/// The error's message must hold the text.
#[track_caller]
pub fn refused<T>(result: Result<T, argentsea::Error>, text: &str) -> argentsea::Error {
    let error = result.err().expect("an error");
    assert!(error.to_string().contains(text), "no {text:?} in: {error}");
    error
}
