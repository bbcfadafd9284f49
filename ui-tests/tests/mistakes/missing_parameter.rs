use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.write_user")]
struct Query {
    user_id: i64,
    email: String,
}

fn main() {}
