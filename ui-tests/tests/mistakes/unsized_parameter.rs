#[derive(argentsea::Call)]
#[argentsea(routine = "ws.set_home")]
struct SetHome {
    home_city: String,
    home_zip: str,
}

fn main() {}
