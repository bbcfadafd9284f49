use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.greet(integer)", returns = String)]
struct Query {
    name: i32,
}

fn main() {}
