use argentsea::GrainState;

#[derive(GrainState)]
#[argentsea(read = "ws.raed_user", write = "ws.write_user", clear = "ws.clear_user")]
struct User {
    #[argentsea(key)]
    user_id: i64,
    email: String,
    age: Option<i32>,
}

async fn load(storage: argentsea::Storage) {
    let _ = storage.load::<User>(1).await;
}

fn main() {}
