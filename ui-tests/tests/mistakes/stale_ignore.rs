use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.count_users", returns = i64, ignore = ["total"])]
struct Query;

fn main() {}
