use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.count_users", returns = (i64, Vec<String>))]
struct Query;

fn main() {}
