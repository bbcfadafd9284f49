use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.read_user", returns = Vec<Row>)]
struct Query {
    user_id: i64,
}

struct Row;

fn main() {}
