use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.next_id", output = Next)]
struct Query {
    step: i32,
}

#[derive(Model)]
struct Next {
    id: i64,
    step: i32,
}

fn main() {}
