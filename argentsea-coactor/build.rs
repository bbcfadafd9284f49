//! Checks the store's calls against the shipped scripts.

fn main() {
    argentsea_schema::__private::build_shipped();
}
