//! Checks the runtime's own calls against the shipped scripts.

fn main() {
    argentsea_schema::__private::build_shipped();
}
