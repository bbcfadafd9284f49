//! What each tenant stores. `argentsea generate` wrote the scripts in `sql/` from these structs.

use argentsea::{GrainState, Model, ShardKey, SqlValue};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Something for sale.
#[derive(GrainState)]
#[argentsea(table = "shop.product")]
pub struct Product {
    #[argentsea(key = "product_id")]
    pub key: ShardKey<i32>,
    #[argentsea(len = 200)]
    pub name: String,
    pub price_cents: i32,
    pub stock: i32,
}

/// What a customer has bought.
#[derive(GrainState)]
#[argentsea(table = "shop.order")]
pub struct Order {
    #[argentsea(key = "order_id")]
    pub key: ShardKey<Uuid>,
    pub status: Status,
    #[argentsea(children)]
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize, SqlValue)]
pub enum Status {
    #[default]
    Placed,
    Shipped,
}

#[derive(Clone, Deserialize, Model, Serialize)]
pub struct Line {
    pub product_id: i32,
    pub quantity: i32,
    /// The price of one, when it was ordered.
    pub price_cents: i32,
}
