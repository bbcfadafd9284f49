use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.set_phones")]
struct Query {
    #[argentsea(children)]
    phones: Vec<Phone>,
}

#[derive(Model)]
struct Phone {
    number: String,
    kind: String,
}

fn main() {}
