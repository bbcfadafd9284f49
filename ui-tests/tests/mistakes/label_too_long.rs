use argentsea::{Call, SqlValue};

#[derive(Call)]
#[argentsea(routine = "ws.set_code")]
struct Query {
    code: Code,
}

#[derive(SqlValue)]
enum Code {
    Eu,
    Usa,
}

fn main() {}
