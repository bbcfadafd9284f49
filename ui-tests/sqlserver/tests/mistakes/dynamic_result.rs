use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "dbo.Search", returns = Vec<String>)]
struct Search {
    query: String,
}

fn main() {}
