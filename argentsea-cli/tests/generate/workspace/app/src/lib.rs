use argentsea::{Call, GrainState, ShardKey};
use models::*;

#[derive(GrainState)]
#[argentsea(table = "ws.subscriber", index(plan, rank), postgres(index(billing.city)))]
pub struct Subscriber {
    #[argentsea(key = "subscriber_id")]
    pub key: ShardKey<i32>,
    pub visits: Visits, // new: #[argentsea(was = "visits")] pub logins: i64,
    // new: #[argentsea(default = "0")] pub credits: i32,
    // new: #[argentsea(fill = "logins * 2")] pub doubled: i64,
    pub plan: Plan,
    pub colour: Colour,
    pub rank: Rank,
    #[argentsea(flatten, prefix = "billing_")]
    pub billing: Address,
    #[argentsea(children)]
    pub phones: Vec<Phone>,
    pub tallies: argentsea::Json<Vec<Tally>>, // new: #[argentsea(children)] pub tallies: Vec<Tally>,
}

/// Its routine needs the table, which does not exist until it is generated.
#[derive(Call)]
#[argentsea(tenant, postgres(routine = "ws.count_v1", returns = i64))]
pub struct Count {}
