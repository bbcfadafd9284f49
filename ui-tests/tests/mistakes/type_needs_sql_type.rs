use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.set_host")]
struct Query {
    host: String,
}

fn main() {}
