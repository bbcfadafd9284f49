use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.clear_user")]
struct Query {
    user_id: i64,
    #[argentsea(rename = "user_id")]
    id: i64,
}

fn main() {}
