use argentsea::{Call, SqlValue};

#[derive(Call)]
#[argentsea(routine = "ws.set_plan")]
struct Query {
    plan: Plan,
}

#[derive(SqlValue)]
enum Plan {
    Free,
}

fn main() {}
