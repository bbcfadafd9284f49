use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.read_user", returns = Vec<Row<'_>>, ignore = ["user_id", "age"])]
struct Query {
    user_id: i64,
}

#[derive(Model)]
struct Row<'a> {
    email: &'a str,
}

fn run(common: argentsea::Database) {
    let _ = common.reader().query(&Query { user_id: 1 });
}

fn main() {}
