use argentsea::{GrainState, ShardKey};

#[derive(GrainState)]
#[argentsea(read = "ws.read_user", write = "ws.write_user", clear = "ws.clear_user")]
struct User {
    #[argentsea(key = "user_id")]
    key: ShardKey<i64>,
    email: String,
    age: Option<i32>,
}

fn main() {}
