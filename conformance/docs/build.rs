//! Compiles the scripts that the examples name, and lists every page for `lib.rs` to include.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() {
    argentsea_schema::build();
    argentsea_schema::bundle_scripts();

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut pages = vec![root.join("README.md")];
    for folder in ["docs", "argentsea-runtime/docs"].map(|folder| root.join(folder)) {
        println!("cargo::rerun-if-changed={}", folder.display());
        pages.extend(
            fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path()),
        );
    }
    let mut modules = String::new();
    for page in pages
        .iter()
        .filter(|page| page.extension() == Some("md".as_ref()))
        // argentsea-coactor runs this one.
        .filter(|page| !page.ends_with("engine.md"))
    {
        let name = page
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .replace('-', "_");
        writeln!(
            modules,
            "#[doc = include_str!({page:?})] mod page_{name} {{}}"
        )
        .unwrap();
    }
    fs::write(
        Path::new(&env::var("OUT_DIR").unwrap()).join("pages.rs"),
        modules,
    )
    .unwrap();
}
