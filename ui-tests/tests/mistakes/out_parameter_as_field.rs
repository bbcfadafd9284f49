use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.next_id")]
struct Query {
    step: i32,
    id: i64,
}

fn main() {}
