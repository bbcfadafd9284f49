use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "dbo.ListEmails", output = Counted)]
struct ListEmails {}

#[derive(Model)]
struct Counted {
    total: i32,
    #[argentsea(children)]
    emails: Vec<String>,
}

fn main() {}
