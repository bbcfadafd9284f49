#[derive(argentsea::Model)]
struct User {
    user_id: i64,
    email: &'static str,
}

fn main() {}
