use argentsea::Model;

#[derive(Model)]
struct Row(i64, String);

fn main() {}
