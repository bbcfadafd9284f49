//! States with constraints and finders.

use std::collections::BTreeMap;

use argentsea::{GrainState, Model, ShardKey};
use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use uuid::Uuid;

#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(
    table = "ws.writer",
    unique(email, ignore_case),
    unique(nick),
    unique(desk, where = "active"),
    index(mentor),
    check = "email <> '' AND email NOT IN ('root', 'root ')",
    postgres(check = "length(nick) <= 4")
)]
pub struct Writer {
    #[argentsea(key = "writer_id")]
    pub key: ShardKey<i32>,
    #[argentsea(len = 40)]
    pub email: String,
    #[argentsea(len = 20)]
    pub nick: Option<String>,
    pub active: bool,
    pub desk: Option<i16>,
    #[argentsea(key = "mentor_id", references = Self)]
    pub mentor: Option<ShardKey<i32>>,
}

#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(
    table = "ws.book",
    index(writer, year),
    index(title, where = "stage <> 'Draft' AND (price > 0 OR year IS NULL)", name = on_sale),
    index(stage, stage.sold.copies),
    index(notes.tag, notes.page),
    unique(notes.serial),
    unique(key, notes.tag, where = "notes.page = 3"),
    index(notes.marks.key),
    check = "price BETWEEN 0 AND 1000",
    check = "price * stage.sold.copies <= 100000"
)]
pub struct Book {
    #[argentsea(key = "book_id")]
    pub key: ShardKey<i64>,
    #[argentsea(references = Writer)]
    pub writer: i32,
    pub year: Option<i16>,
    #[argentsea(len = 30)]
    pub title: String,
    #[argentsea(precision = 8, scale = 2)]
    pub price: Decimal,
    #[argentsea(flatten)]
    pub stage: Stage,
    #[argentsea(flatten, prefix = "age_")]
    pub ages: Option<Ages>,
    #[argentsea(children)]
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
pub enum Stage {
    #[default]
    Draft,
    Sold {
        copies: i32,
    },
}

#[derive(Clone, Debug, Model, PartialEq)]
#[argentsea(check = "least IS NOT NULL AND NOT least > most")]
pub struct Ages {
    pub least: Option<i16>,
    pub most: Option<i16>,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
#[argentsea(check = "page >= 1", check = "marks <= 10")]
pub struct Note {
    #[argentsea(len = 10)]
    pub tag: String,
    pub page: Option<i16>,
    pub serial: Option<i32>,
    #[argentsea(references = Writer)]
    pub editor: Option<i32>,
    #[argentsea(children)]
    pub marks: BTreeMap<String, u8>,
}

/// In the common database, with text as its key.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(table = "ws.genre", unique(token), index(weight, added))]
pub struct Genre {
    #[argentsea(key, len = 20)]
    pub name: String,
    #[argentsea(len = 20, references = Genre)]
    pub parent: Option<String>,
    pub token: Uuid,
    pub weight: f64,
    pub added: DateTime<Utc>,
}
