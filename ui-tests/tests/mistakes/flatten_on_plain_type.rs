use argentsea::Model;

#[derive(Model)]
struct Row {
    #[argentsea(flatten)]
    city: String,
}

fn main() {}
