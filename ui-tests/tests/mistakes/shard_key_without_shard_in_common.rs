use argentsea::{Call, ShardKey};

#[derive(Call)]
#[argentsea(routine = "ws.clear_user")]
struct Query {
    #[argentsea(key = "user_id")]
    key: ShardKey<i64>,
}

fn main() {}
