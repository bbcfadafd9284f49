use std::borrow::Cow;

use argentsea::GrainState;

#[derive(GrainState)]
#[argentsea(read = "ws.read_user", write = "ws.write_user", clear = "ws.clear_user")]
struct User {
    #[argentsea(key)]
    user_id: i64,
    email: Option<Cow<'static, str>>,
    age: Option<i32>,
}

fn main() {}
