use argentsea::Model;

#[derive(Model)]
struct Row<T> {
    id: T,
}

fn main() {}
