use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "dbo.CountPhones", output = i32)]
struct CountPhones {
    #[argentsea(children)]
    phones: Vec<Phone>,
}

#[derive(Model)]
struct Phone {
    number: String,
}

fn main() {}
