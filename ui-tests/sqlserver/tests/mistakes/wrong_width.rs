use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "dbo.SetEmail")]
struct SetEmail {
    user_id: i32,
    email: String,
}

fn main() {}
