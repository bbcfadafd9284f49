use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.set_home")]
struct Query {
    home: ui_tests::Place,
}

fn main() {}
