//! The `build.rs` step.

use std::env;
use std::fs;
use std::path::PathBuf;

use argentsea_catalog::{CATALOG_ENV, DESCRIBE_ENV, DESCRIBING};

use crate::deploy::Callers;
use crate::diagnostic::{Diagnostic, Result};
use crate::project::Project;

/// Compiles the crate's SQL scripts, so that the derives can check structs against them.
///
/// It replays the scripts that ArgentSea ships and then those in `sql/postgres` and
/// `sql/sqlserver`, whichever exist. A script that cannot be read fails the build, with its file
/// and line. Cargo runs it again when a script changes.
pub fn build() {
    println!("cargo::rerun-if-env-changed={DESCRIBE_ENV}");
    if is_describing() {
        return println!("cargo::rustc-env={CATALOG_ENV}={DESCRIBING}");
    }
    run(load());
}

/// Whether `argentsea generate` is building this crate, whose scripts may need what it will write.
fn is_describing() -> bool {
    env::var_os(DESCRIBE_ENV).is_some_and(|root| Some(root) == env::var_os("CARGO_MANIFEST_DIR"))
}

fn load() -> Result<Project> {
    if is_describing() {
        return Ok(Project::shipped());
    }
    Project::load(&folder("CARGO_MANIFEST_DIR")?)
}

/// Packs the crate's scripts for `argentsea::migrate::scripts!`, so that the program can migrate
/// and verify databases where its source is not at hand. Call it after [`build`], and after
/// generating any code that the crate includes.
///
/// A script that `argentsea migrate` would refuse fails the build.
pub fn bundle_scripts() {
    // `build` has already reported scripts that cannot be loaded.
    if let Ok(project) = load()
        && let Err(error) = write_bundle(&project)
    {
        report("error", &error);
    }
}

fn write_bundle(project: &Project) -> Result<()> {
    let callers = Callers::in_build(project, &folder("CARGO_MANIFEST_DIR")?, &folder("OUT_DIR")?);
    for path in &callers.watched {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let bundle = project.bundle_for(&callers);
    for deployment in &bundle.deployments {
        deployment.scripts.as_ref().map_err(Diagnostic::new)?;
    }
    let bytes = (bundle.to_bytes()).map_err(|error| Diagnostic::new(error.to_string()))?;
    let path = folder("OUT_DIR")?.join("argentsea.bundle");
    fs::write(&path, bytes)
        .map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", path.display())))?;
    println!("cargo::rustc-env=ARGENTSEA_BUNDLE={}", path.display());
    Ok(())
}

/// Compiles the shipped scripts alone, for the runtime's own calls.
#[doc(hidden)]
pub fn build_shipped() {
    println!("cargo::rerun-if-changed=build.rs");
    run(Ok(Project::shipped()));
}

fn run(project: Result<Project>) {
    if let Err(error) = project.and_then(|project| write_catalog(&project)) {
        report("error", &error);
    }
}

fn write_catalog(project: &Project) -> Result<()> {
    for path in &project.watched {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let mut warnings = Vec::new();
    let bytes = project.catalog(&mut warnings);
    for warning in &warnings {
        report("warning", warning);
    }
    let path = folder("OUT_DIR")?.join("argentsea.catalog");
    fs::write(&path, bytes?)
        .map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", path.display())))?;
    println!("cargo::rustc-env={CATALOG_ENV}={}", path.display());
    Ok(())
}

fn folder(variable: &str) -> Result<PathBuf> {
    env::var_os(variable).map(PathBuf::from).ok_or_else(|| {
        Diagnostic::new(format!("{variable} is not set")).help("call this from a crate's build.rs")
    })
}

/// Prints a diagnostic line by line, since a Cargo instruction ends at a line break.
fn report(severity: &str, diagnostic: &Diagnostic) {
    for line in diagnostic.to_string().lines() {
        println!("cargo::{severity}={line}");
    }
}
