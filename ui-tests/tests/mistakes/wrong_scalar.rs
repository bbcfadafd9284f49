use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.count_users", returns = i32)]
struct Query;

fn main() {}
