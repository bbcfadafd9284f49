use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(routine = "ws.read_user", returns = Vec<User<'_>>)]
struct ReadUser {
    user_id: i64,
}

#[derive(Model)]
struct User<'a> {
    user_id: u128,
    email: &'a str,
    age: u128,
}

fn main() {}
