use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "dbo.SetEmail")]
struct SetEmail {
    user_id: i64,
    #[argentsea(len = 255)]
    email: String,
}

fn main() {}
