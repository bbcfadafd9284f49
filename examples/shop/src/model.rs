//! What each tenant stores. `argentsea generate` wrote the scripts in `sql/` from these structs.

use argentsea::{GrainState, Model, ShardKey};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Someone who buys.
#[derive(GrainState)]
#[argentsea(table = "shop.customer", unique(email, ignore_case))]
pub struct Customer {
    #[argentsea(key = "customer_id")]
    pub key: ShardKey<i32>,
    #[argentsea(len = 200)]
    pub email: String,
}

/// Something for sale.
#[derive(GrainState)]
#[argentsea(table = "shop.product", check = "price_cents >= 0 AND stock >= 0")]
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
#[argentsea(table = "shop.order", index(customer, placed))]
pub struct Order {
    #[argentsea(key = "order_id")]
    pub key: ShardKey<Uuid>,
    #[argentsea(references = Customer)]
    pub customer: i32,
    pub placed: jiff::Timestamp,
    #[argentsea(flatten)]
    pub status: Status,
    #[argentsea(children)]
    pub lines: Vec<Line>,
}

#[derive(Clone, Default, Deserialize, Model, PartialEq, Serialize)]
pub enum Status {
    #[default]
    Placed,
    Shipped {
        #[argentsea(len = 40)]
        tracking: String,
    },
}

#[derive(Clone, Deserialize, Model, Serialize)]
#[argentsea(check = "quantity > 0")]
pub struct Line {
    #[argentsea(key, references = Product)]
    pub product_id: i32,
    pub quantity: i32,
    /// The price of one, when it was ordered.
    pub price_cents: i32,
    #[argentsea(children)]
    pub discounts: Vec<Discount>,
}

#[derive(Clone, Deserialize, Model, Serialize)]
#[argentsea(check = "percent BETWEEN 1 AND 100")]
pub struct Discount {
    #[argentsea(len = 40)]
    pub reason: String,
    pub percent: i16,
}
