use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.read_user", returns = Vec<Row>)]
struct Query {
    user_id: i64,
}

#[derive(Model)]
struct Row {
    #[argentsea(renam = "user_id")]
    id: i64,
}

fn main() {}
