use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "dbo.ReadUsers")]
struct ReadUser {
    user_id: i64,
}

fn main() {}
