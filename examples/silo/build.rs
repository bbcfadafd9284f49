fn main() {
    argentsea_schema::build();
    argentsea_schema::bundle_scripts();
}
