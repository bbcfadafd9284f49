use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "dbo.CountPhones", output = String)]
struct CountPhones {
    #[argentsea(children)]
    phones: Vec<Phone>,
}

#[derive(Model)]
struct Phone {
    number: String,
    is_mobile: bool,
}

fn main() {}
