use argentsea::Model;

#[derive(Model)]
struct Row {
    #[argentsea(children)]
    place: ui_tests::Place,
}

fn main() {}
