use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.write_user")]
struct WriteUser<'a> {
    user_id: i64,
    email: &'a str,
    age: u128,
}

fn main() {}
