//! Change a field here, or a routine in `sql/`, and the build says where the two disagree.

use argentsea::{Call, GrainState, Model, ShardKey, SqlValue};
use chrono::{DateTime, Utc};

/// Its key is a `ShardKey`, so it lives in its tenant's database.
#[derive(GrainState)]
#[argentsea(
    read = "ws.read_subscriber_v1",
    write = "ws.write_subscriber_v1",
    clear = "ws.clear_subscriber_v1",
    param_prefix = "p_"
)]
pub struct Subscriber {
    #[argentsea(key = "subscriber_id")]
    pub key: ShardKey<i32>,
    #[argentsea(len = 255)]
    pub name: String,
    pub plan: Plan,
    #[argentsea(truncate)]
    pub lapses: Option<DateTime<Utc>>,
    #[argentsea(flatten, prefix = "billing_")]
    pub billing: Address,
    #[argentsea(children)]
    pub phones: Vec<Phone>,
}

#[derive(Debug, Default, SqlValue)]
pub enum Plan {
    #[default]
    Free,
    Paid,
}

#[derive(Default, Model)]
pub struct Address {
    pub city: String,
}

#[derive(Model)]
pub struct Phone {
    pub number: String,
}

/// It has no `ShardKey`, so it lives in the common database.
#[derive(GrainState)]
#[argentsea(
    read = "ws.read_user_v1",
    write = "ws.write_user_v1",
    clear = "ws.clear_user_v1",
    param_prefix = "p_"
)]
pub struct User {
    #[argentsea(key)]
    pub user_id: i64,
    pub email: String,
}

#[derive(Call)]
#[argentsea(tenant, routine = "ws.lapsed_v1", returns = Vec<Lapsed>)]
pub struct FindLapsed {
    pub before: DateTime<Utc>,
}

#[derive(Model)]
pub struct Lapsed {
    #[argentsea(key = "subscriber_id")]
    pub key: ShardKey<i32>,
    pub name: String,
}
