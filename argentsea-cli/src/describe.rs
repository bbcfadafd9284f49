//! Learns a crate's structs by compiling it, so that rustc resolves every type.
//!
//! In this build the crate's `build.rs` reads no scripts, nothing is checked, no routine can be
//! called, and each state with a `table` leaves its description in a static. Nothing built is run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use argentsea_catalog::{CATALOG_ENV, DESCRIBE_ENV, DESCRIBING, Dialect};
use serde_json::Value;

use crate::error::Result;
use crate::generator::Description;

#[derive(clap::Args)]
pub struct BuildArgs {
    /// The crate's Cargo.toml, if it is not that of the current folder
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// The crate, by its name in the workspace
    #[arg(short, long)]
    package: Option<String>,
    /// Features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Turn off the default features
    #[arg(long)]
    no_default_features: bool,
    /// Look in tests, examples and benchmarks too
    #[arg(long)]
    all_targets: bool,
}

pub struct Described {
    pub package: String,
    pub root: PathBuf,
    pub structs: Vec<Description>,
    /// The dialects that the crate has a driver for.
    pub dialects: Vec<Dialect>,
    /// The name and the root file of each crate that was built.
    pub crates: Vec<(String, PathBuf)>,
}

pub fn run(build: &BuildArgs) -> Result<Described> {
    let located = cargo(command(&["locate-project"], build.manifest_path.as_deref()))?;
    let manifest = PathBuf::from(text(located.first().unwrap_or_default(), "root"));
    let metadata = cargo(command(
        &["metadata", "--no-deps", "--format-version=1"],
        Some(&manifest),
    ))?;
    let metadata = metadata.first().unwrap_or_default();
    let is_wanted = |package: &&Value| match &build.package {
        Some(name) => text(package, "name") == name,
        None => Path::new(text(package, "manifest_path")) == manifest,
    };
    let Some(package) = list(metadata, "packages").iter().find(is_wanted) else {
        let names = Vec::from_iter(
            list(metadata, "packages")
                .iter()
                .map(|package| text(package, "name")),
        );
        return Err(format!(
            "run this in a crate's folder, or choose one with `--package`: {}",
            names.join(", ")
        )
        .into());
    };
    let (name, manifest) = (
        text(package, "name"),
        Path::new(text(package, "manifest_path")),
    );
    let root = manifest.parent().unwrap_or(manifest);

    let mut compile = command(&["build", "--message-format=json"], Some(manifest));
    // The programs go to a folder of their own, but the compiled dependencies are shared. An
    // unusual `codegen-units` gives this build of the crate its own hash, so that it does not
    // replace the ordinary one.
    compile
        .args(["--package", text(package, "id"), "--target-dir"])
        .arg(Path::new(text(metadata, "target_directory")).join("argentsea"))
        .env("CARGO_BUILD_BUILD_DIR", text(metadata, "build_directory"))
        .args([
            "--config",
            &format!("profile.dev.package.{name:?}.codegen-units=61"),
        ])
        .env(DESCRIBE_ENV, root)
        .args(
            build
                .features
                .iter()
                .flat_map(|features| ["--features", features]),
        )
        .args(build.all_features.then_some("--all-features"))
        .args(build.no_default_features.then_some("--no-default-features"))
        .args(build.all_targets.then_some("--all-targets"));
    let messages = cargo(compile)?;

    let is_own = |message: &&Value| message["package_id"] == package["id"];
    let describing = Value::from(vec![CATALOG_ENV, DESCRIBING]);
    if !messages
        .iter()
        .filter(is_own)
        .any(|message| list(message, "env").contains(&describing))
    {
        return Err(format!(
            "`{name}` has no build.rs that calls `argentsea_schema::build()`; run this in the crate that derives `GrainState`"
        )
        .into());
    }
    let mut structs = Vec::new();
    for artifact in messages
        .iter()
        .filter(is_own)
        .filter(|message| message["target"]["kind"][0] != "custom-build")
    {
        let paths = list(artifact, "filenames")
            .iter()
            .filter_map(Value::as_str)
            .map(Path::new);
        for path in paths.filter(|path| path.is_file()) {
            let bytes = fs::read(path)
                .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            structs.extend(Description::find_in(&bytes)?);
        }
    }
    let runtimes = messages
        .iter()
        .filter(|message| message["target"]["name"] == "argentsea");
    let features = Vec::from_iter(runtimes.flat_map(|runtime| list(runtime, "features")));
    let has_driver =
        |dialect: &Dialect| features.iter().any(|feature| *feature == dialect.keyword());
    let mut dialects = Vec::from_iter(Dialect::ALL.into_iter().filter(has_driver));
    dialects.extend(dialects.is_empty().then_some(Dialect::Postgres));
    let targets = messages.iter().map(|message| &message["target"]);
    let crates = targets.filter(|target| target.is_object()).map(|target| {
        let name = text(target, "name").replace('-', "_");
        (name, PathBuf::from(text(target, "src_path")))
    });
    Ok(Described {
        crates: crates.collect(),
        package: name.to_owned(),
        root: root.to_owned(),
        structs,
        dialects,
    })
}

fn command(arguments: &[&str], manifest: Option<&Path>) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(arguments).stderr(Stdio::inherit());
    if let Some(manifest) = manifest {
        command.arg("--manifest-path").arg(manifest);
    }
    command
}

/// Runs Cargo and returns its lines of JSON. Warnings are not shown, since this special build
/// raises some that an ordinary one does not.
fn cargo(mut command: Command) -> Result<Vec<Value>> {
    let output = command
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    let lines = output.stdout.split(|byte| *byte == b'\n');
    let messages =
        Vec::from_iter(lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()));
    if output.status.success() {
        return Ok(messages);
    }
    for message in messages.iter().map(|message| &message["message"]) {
        if message["level"] == "error" {
            eprint!("{}", text(message, "rendered"));
        }
    }
    Err("the crate must compile before its scripts can be generated".into())
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}
