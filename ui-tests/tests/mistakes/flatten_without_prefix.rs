use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.set_home")]
struct Query {
    #[argentsea(flatten)]
    home: Home,
}

#[derive(Model)]
struct Home {
    city: String,
    zip: String,
}

fn main() {}
