use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.set_home")]
struct Query {
    #[argentsea(flatten, prefix = "home_")]
    home: ui_tests::Place,
}

fn main() {}
