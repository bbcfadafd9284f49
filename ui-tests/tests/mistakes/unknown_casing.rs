use argentsea::Model;

#[derive(Model)]
#[argentsea(rename_all = "Pascal")]
struct Row {
    id: i64,
}

fn main() {}
