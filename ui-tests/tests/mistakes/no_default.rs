use argentsea::{GrainState, SqlValue};

#[derive(SqlValue)]
struct Email(String);

#[derive(GrainState)]
#[argentsea(read = "ws.read_user", write = "ws.write_user", clear = "ws.clear_user")]
struct User {
    #[argentsea(key)]
    user_id: i64,
    email: Email,
    age: Option<i32>,
}

fn main() {}
