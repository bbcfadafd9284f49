use argentsea::Model;

#[derive(Model)]
struct Row {
    #[argentsea(key = "user_id")]
    id: i64,
}

fn main() {}
