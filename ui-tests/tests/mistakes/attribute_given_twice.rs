use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.count_users", routine = "ws.greet")]
struct Query;

fn main() {}
