//! Checks the store's calls against the shipped scripts.

fn main() {
    argentsea_schema::build_shipped();
}
