use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "dbo.ReadUser", returns = Option<User>)]
struct ReadUser {
    user_id: i64,
}

#[derive(Model)]
struct User {
    email: String,
    age: u8,
}

fn main() {}
