use argentsea::Model;

#[derive(Model)]
struct Row {
    #[argentsea(rename_all = "camelCase")]
    id: i64,
}

fn main() {}
