use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.count_users", returns = Count)]
struct Query;

#[derive(Model)]
struct Count {
    count: i64,
}

fn main() {}
