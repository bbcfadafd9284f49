//! States that several parts of the suite use. Their scripts are in `sql/`.

use argentsea::{Call, GrainState, Json, Model, ShardKey, SqlValue};
use chrono::{DateTime, NaiveDate, Utc};
use rust_decimal::Decimal;
use uuid::Uuid;

/// Read as rows, with children. Its calls may share a transaction.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(
    read = "ws.read_subscriber_v1",
    write = "ws.write_subscriber_v1",
    clear = "ws.clear_subscriber_v1",
    param_prefix = "p_",
    batch = true
)]
pub struct Subscriber {
    #[argentsea(key = "subscriber_id")]
    pub key: ShardKey<i32>,
    #[argentsea(len = 40)]
    pub name: String,
    pub tier: Tier,
    pub lapses: Option<DateTime<Utc>>,
    #[argentsea(flatten, prefix = "billing_")]
    pub billing: Option<Address>,
    #[argentsea(children)]
    pub phones: Vec<Phone>,
    #[argentsea(skip)]
    pub scratch: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, SqlValue)]
pub enum Tier {
    #[default]
    Free,
    Paid,
}

#[derive(Clone, Debug, Model, PartialEq)]
pub struct Address {
    pub city: String,
    pub zip: Option<String>,
}

#[derive(Clone, Debug, Model, PartialEq)]
pub struct Phone {
    pub number: String,
    pub extension: Option<i16>,
}

/// Read as output values and written by procedures, in the common database. Every write and clear
/// adds a row to `ws.audit`.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(
    read = "ws.read_account_v1",
    write = "ws.write_account_v1",
    clear = "ws.clear_account_v1",
    param_prefix = "p_",
    output = Self
)]
pub struct Account {
    #[argentsea(key, ignore_case = false)]
    pub realm: String,
    #[argentsea(key)]
    pub number: i64,
    pub email: String,
    pub balance: i64,
}

/// A key of two parts, a factory, and nothing but NULLs in a fresh record.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(
    name = "order line",
    read = "ws.read_line_v1",
    write = "ws.write_line_v1",
    clear = "ws.clear_line_v1",
    param_prefix = "p_",
    sqlserver(output = Self),
    init = Line::fresh
)]
pub struct Line {
    #[argentsea(key = ["order_id", "line_no"])]
    pub key: ShardKey<(i32, i16)>,
    pub quantity: Option<i32>,
    #[argentsea(key = "supplier_id", shard = "supplier_shard_id")]
    pub supplier: Option<ShardKey<i64>>,
}

impl Line {
    fn fresh(key: &ShardKey<(i32, i16)>) -> Self {
        Self {
            key: *key,
            quantity: Some(i32::from(key.id().1)),
            supplier: None,
        }
    }
}

/// Stored through generated routines, which have set-based forms.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(table = "ws.member")]
pub struct Member {
    #[argentsea(key = "member_id")]
    pub key: ShardKey<i32>,
    #[argentsea(len = 40)]
    pub name: String,
    pub tier: Tier,
    #[argentsea(flatten, prefix = "billing_")]
    pub billing: Option<Address>,
    #[argentsea(children)]
    pub phones: Vec<Phone>,
    #[argentsea(children)]
    pub scores: Vec<i64>,
}

/// Generated too, in the common database, with a text in its key and a field of each sort.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(table = "ws.sample")]
pub struct Sample {
    #[argentsea(key, len = 20)]
    pub series: String,
    #[argentsea(key)]
    pub number: i16,
    pub flag: Option<bool>,
    pub single: f32,
    pub double: f64,
    pub letter: Option<char>,
    pub bytes: Vec<u8>,
    #[argentsea(precision = 12, scale = 2)]
    pub price: Decimal,
    pub token: Uuid,
    pub day: Option<NaiveDate>,
    pub moment: Option<DateTime<Utc>>,
    pub notes: Json<Vec<String>>,
    /// Its name is one that the set-based routines would take.
    pub batch_item: i32,
}

/// An [`Account`] without etags.
#[derive(GrainState)]
#[argentsea(
    read = "ws.read_account_v1",
    write = "ws.write_account_v1",
    clear = "ws.clear_account_v1",
    param_prefix = "p_",
    output = Self,
    etag = false
)]
pub struct Unguarded {
    #[argentsea(key)]
    pub realm: String,
    #[argentsea(key)]
    pub number: i64,
    pub email: String,
    pub balance: i64,
}

/// Hand-written, with a read that gives one row whether or not there is a record.
#[derive(GrainState)]
#[argentsea(
    read = "ws.read_counter_v1",
    write = "ws.write_counter_v1",
    clear = "ws.clear_counter_v1",
    param_prefix = "p_"
)]
pub struct Counter {
    #[argentsea(key = "counter_id")]
    pub key: ShardKey<i32>,
    pub total: i64,
}

/// A [`Counter`] after its key was widened.
#[derive(GrainState)]
#[argentsea(
    read = "ws.read_counter_v2",
    write = "ws.write_counter_v2",
    clear = "ws.clear_counter_v2",
    param_prefix = "p_"
)]
pub struct WideCounter {
    #[argentsea(key = "counter_id")]
    pub key: ShardKey<i64>,
    pub total: i64,
}

/// A record that is only its key.
///
/// Its calls share a transaction whatever its table runs.
#[derive(GrainState)]
#[argentsea(table = "ws.visit", batch = true)]
pub struct Visit {
    #[argentsea(key = "visit_id")]
    pub key: ShardKey<i32>,
}

/// A plain call, for tests of other crates.
#[derive(Call)]
#[argentsea(tenant, routine = "ws.write_counter_v2", param_prefix = "p_")]
pub struct SetCounter {
    pub counter_id: i64,
    pub total: i64,
}
