use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.count_users", output = i64)]
struct Query;

fn main() {}
