//! Generated states with every sort of list.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use argentsea::{GrainState, Json, Model, ShardKey};
use rust_decimal::Decimal;

/// Its lists are four deep.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(table = "ws.basket")]
pub struct Basket {
    #[argentsea(key = "basket_id")]
    pub key: ShardKey<i32>,
    pub note: String,
    #[argentsea(children)]
    pub lines: Vec<Line>,
    #[argentsea(children)]
    pub tags: BTreeSet<String>,
    #[argentsea(flatten, prefix = "gift_")]
    pub gift: Option<Gift>,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
pub struct Line {
    #[argentsea(key, len = 20)]
    pub sku: String,
    pub quantity: i32,
    #[argentsea(children)]
    pub discounts: Vec<Discount>,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
pub struct Discount {
    #[argentsea(len = 20)]
    pub code: String,
    #[argentsea(precision = 8, scale = 2)]
    pub amount: Option<Decimal>,
    #[argentsea(children)]
    pub steps: HashMap<i16, Step>,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
pub struct Step {
    #[argentsea(children)]
    pub marks: Vec<i64>,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
pub struct Gift {
    pub sender: String,
    #[argentsea(children)]
    pub cards: Vec<Card>,
}

/// A child that holds only a list.
#[derive(Clone, Debug, Default, Model, PartialEq)]
pub struct Card {
    #[argentsea(children, key_len = 10, len = 30)]
    pub words: BTreeMap<String, String>,
}

/// Its children hold JSON, of which a newer build may know more.
#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(table = "ws.shelf")]
pub struct Shelf {
    #[argentsea(key = "shelf_id")]
    pub key: ShardKey<i32>,
    #[argentsea(children)]
    pub bins: HashMap<i32, Bin>,
}

#[derive(Clone, Debug, Default, Model, PartialEq)]
pub struct Bin {
    #[argentsea(children)]
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Model, PartialEq)]
pub struct Part {
    pub size: Json<Size>,
    #[argentsea(key)]
    pub number: i32,
}

#[derive(Clone, Debug, serde::Deserialize, PartialEq, serde::Serialize)]
pub struct Size {
    pub width: i32,
}
