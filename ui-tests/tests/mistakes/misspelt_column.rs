use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.read_user", returns = Vec<Row>)]
struct Query {
    user_id: i64,
}

#[derive(Model)]
struct Row {
    user_id: i64,
    mail: String,
    age: Option<i32>,
}

fn main() {}
