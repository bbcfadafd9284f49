#[derive(argentsea::SqlValue)]
struct Email(String);

macro_rules! user {
    ($($field:ident: $ty:ty),*) => {
        #[derive(argentsea::GrainState)]
        #[argentsea(read = "ws.read_user", write = "ws.write_user", clear = "ws.clear_user")]
        struct User {
            #[argentsea(key)]
            user_id: i64,
            $($field: $ty,)*
        }
    };
}

user!(email: Email, age: Option<i32>);

fn main() {}
