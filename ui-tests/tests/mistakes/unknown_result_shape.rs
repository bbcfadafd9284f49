use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.anything", returns = Vec<i64>)]
struct Query {
    query: String,
}

fn main() {}
