//! A crate in a temporary folder, which cargo checks as it would a user's.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub struct Scratch(TempDir);

impl Scratch {
    /// A library with the `build.rs` line, and no source or scripts yet.
    pub fn new(name: &str) -> Self {
        let this = Self(TempDir::new().unwrap());
        this.write(
            "Cargo.toml",
            &format!("{}[workspace]\n", manifest(name, &[])),
        );
        this.write("build.rs", "fn main() { argentsea_schema::build(); }");
        // The same versions as the workspace, which are the ones that have been downloaded.
        let lock = fs::read_to_string(Path::new(WORKSPACE).join("Cargo.lock")).unwrap();
        this.write("Cargo.lock", &lock);
        this
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.0.path().join(path)).unwrap();
    }

    /// What `cargo check` prints when it succeeds.
    #[track_caller]
    pub fn builds(&self) -> String {
        self.check(true)
    }

    /// Asserts that `cargo check` fails, and prints each of `expected`.
    #[track_caller]
    pub fn fails_with(&self, expected: &[&str]) {
        let output = self.check(false);
        for text in expected {
            assert!(output.contains(text), "no `{text}` in:\n{output}");
        }
    }

    #[track_caller]
    fn check(&self, succeeds: bool) -> String {
        // The workspace's own target folder, which already has most of what is needed.
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let output = Command::new(env!("CARGO"))
            .args(["check", "--offline", "--workspace", "--color=never"])
            .args(["--config", "profile.dev.debug=false"])
            .env("CARGO_TARGET_DIR", target)
            // Cargo hands this crate's own catalog to its tests.
            .env_remove("ARGENTSEA_CATALOG")
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.success(), succeeds, "{text}");
        text
    }
}

/// The manifest of a package that turns on these of argentsea's features.
pub fn manifest(name: &str, features: &[&str]) -> String {
    format!(
        "[package]\nname = '{name}'\nedition = '2024'\n\
         [dependencies]\nargentsea = {{ path = '{WORKSPACE}/argentsea-runtime', features = {features:?} }}\n\
         [build-dependencies]\nargentsea-schema = {{ path = '{WORKSPACE}/schema-compiler' }}\n"
    )
}
