use argentsea::{Call, ShardKey};

#[derive(Call)]
#[argentsea(tenant, routine = "ws.cancel_line")]
struct Query {
    #[argentsea(key = "order_id")]
    key: ShardKey<(i32, i16)>,
}

fn main() {}
