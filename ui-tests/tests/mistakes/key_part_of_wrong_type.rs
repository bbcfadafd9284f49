use argentsea::{Call, ShardKey};

#[derive(Call)]
#[argentsea(tenant, routine = "ws.cancel_line")]
struct Query {
    #[argentsea(key = ["order_id", "line_no"])]
    key: ShardKey<(i32, i32)>,
}

fn main() {}
