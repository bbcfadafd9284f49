use argentsea::Call;

#[derive(Call)]
struct Query;

fn main() {}
