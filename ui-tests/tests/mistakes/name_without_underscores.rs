#[derive(argentsea::Call)]
#[argentsea(routine = "ws.set_name")]
struct SetName {
    first_name: String,
}

fn main() {}
