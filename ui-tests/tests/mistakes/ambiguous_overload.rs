use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.greet", returns = String)]
struct Query {
    name: String,
}

fn main() {}
