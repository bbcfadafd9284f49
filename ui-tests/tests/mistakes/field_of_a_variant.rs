use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.set_home")]
struct Query {
    #[argentsea(flatten)]
    place: Place,
}

#[derive(Model)]
#[argentsea(tag = "home_city")]
enum Place {
    Nowhere,
    Home { zip: i32 },
}

fn main() {}
