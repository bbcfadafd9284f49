fn main() {
    argentsea_schema::build();
}
