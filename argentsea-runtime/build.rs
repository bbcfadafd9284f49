//! Checks the runtime's own calls against the shipped scripts.

fn main() {
    argentsea_schema::build_shipped();
}
