//! Compiles the scripts that the examples name, and lists every page for `lib.rs` to include.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

/// Makes a page's first `no_run` example run, if `mains/` has a `main` for it.
fn with_main(page: &Path, name: &str) -> String {
    let text = fs::read_to_string(page).unwrap();
    let Ok(main) = fs::read_to_string(format!("mains/{}.rs", name.to_lowercase())) else {
        return text;
    };
    let (before, rest) = text.split_once("```rust,no_run").unwrap();
    let (example, after) = rest.split_once("```").unwrap();
    let example = example.replace("fn main() {}", "");
    let example = example.replace("fn main()", "fn example()");
    format!("{before}```rust{example}{main}```{after}")
}

fn main() {
    argentsea_schema::build();
    argentsea_schema::bundle_scripts();

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut pages = vec![root.join("README.md")];
    println!("cargo::rerun-if-changed={}", pages[0].display());
    println!("cargo::rerun-if-changed=mains");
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
    {
        let name = page
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .replace('-', "_");
        let text = with_main(page, &name);
        writeln!(modules, "#[doc = {text:?}] mod page_{name} {{}}").unwrap();
    }
    fs::write(
        Path::new(&env::var("OUT_DIR").unwrap()).join("pages.rs"),
        modules,
    )
    .unwrap();
}
