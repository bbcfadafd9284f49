//! The derives, with their attributes.

use argentsea::{Call, GrainState, Json, Model, ShardKey, SqlValue};
use chrono::{DateTime, NaiveDate, Utc};
use rust_decimal::Decimal;
use uuid::Uuid;

#[derive(Debug, GrainState, PartialEq)]
#[argentsea(
    table = "ws.purchase",
    name = "purchase",
    index(plan, placed),
    batch = true
)]
pub struct Purchase {
    #[argentsea(key = ["order_id", "part"])]
    pub key: ShardKey<(i32, i16)>,
    #[argentsea(len = 80, rename = "title")]
    pub name: String,
    pub plan: Plan,
    #[argentsea(default = "1")]
    pub priority: Priority,
    #[argentsea(truncate)]
    pub placed: Option<DateTime<Utc>>,
    pub due: Option<NaiveDate>,
    #[argentsea(precision = 12, scale = 2)]
    pub total: Decimal,
    pub token: Token,
    pub labels: Json<Vec<String>>,
    #[argentsea(key = "buyer_id", shard = "buyer_shard_id")]
    pub buyer: Option<ShardKey<i64>>,
    #[argentsea(flatten, prefix = "ship_")]
    pub address: Option<Address>,
    #[argentsea(children)]
    pub lines: Vec<Line>,
    #[argentsea(skip)]
    pub scratch: u64,
}

#[derive(Debug, Default, PartialEq, SqlValue)]
#[argentsea(rename_all = "snake_case")]
pub enum Plan {
    #[default]
    Free,
    #[argentsea(rename = "pro")]
    Paid,
    #[argentsea(other)]
    Unknown,
}

#[derive(Debug, Default, PartialEq, SqlValue)]
#[repr(i16)]
pub enum Priority {
    #[default]
    Low = 1,
    High = 10,
}

#[derive(Debug, Default, PartialEq, SqlValue)]
pub struct Token(pub Uuid);

#[derive(Debug, Model, PartialEq)]
pub struct Address {
    pub city: String,
}

#[derive(Debug, Model, PartialEq)]
pub struct Line {
    pub item: String,
    #[argentsea(postgres(sql_type = "double precision"))]
    pub weight: Option<f64>,
}

#[derive(Debug, GrainState, PartialEq)]
#[argentsea(
    read = "ws.read_user_v1",
    write = "ws.write_user_v1",
    clear(statement = "clear_user"),
    output = Self,
    param_prefix = "p_",
    init = User::fresh,
    etag = true
)]
pub struct User {
    #[argentsea(key, ignore_case)]
    pub realm: String,
    #[argentsea(key)]
    pub number: i64,
    pub email: String,
}

impl User {
    fn fresh((realm, number): (String, i64)) -> Self {
        let email = String::new();
        Self {
            realm,
            number,
            email,
        }
    }
}

#[derive(Call)]
#[argentsea(tenant, idempotent, routine = "ws.find_v1", returns = Vec<Found>, ignore = ["rank"])]
pub struct Find {
    pub least_id: i32,
}

#[derive(Debug, Model, PartialEq)]
pub struct Found {
    #[argentsea(key = "order_id")]
    pub key: ShardKey<i32>,
    pub title: String,
}

#[derive(Call)]
#[argentsea(common, statement = "clear_user")]
pub struct Forget<'a> {
    pub realm: &'a str,
    pub number: i64,
}
