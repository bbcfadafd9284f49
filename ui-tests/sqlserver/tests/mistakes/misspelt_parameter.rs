use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "dbo.SetEmail")]
struct SetEmail {
    user_id: i64,
    emial: String,
}

fn main() {}
