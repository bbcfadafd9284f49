use argentsea::Model;

#[derive(Model)]
struct Row {
    #[argentsea(flatten, len = 10)]
    place: ui_tests::Place,
}

fn main() {}
