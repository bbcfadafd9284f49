fn main() {
    argentsea_schema::build();

    // Tests that need a server are ignored unless there is one.
    println!("cargo::rustc-check-cfg=cfg(has_sqlserver)");
    println!("cargo::rerun-if-env-changed=ARGENTSEA_TEST_SQLSERVER");
    if std::env::var("ARGENTSEA_TEST_SQLSERVER").is_ok_and(|server| !server.is_empty()) {
        println!("cargo::rustc-cfg=has_sqlserver");
    }
}
