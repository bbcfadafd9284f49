use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.read_user", returns = Vec<i64>)]
struct Query {
    user_id: i64,
}

fn main() {}
