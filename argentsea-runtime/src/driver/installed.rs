//! Where PostgreSQL's programs are installed.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) const OVERRIDE: &str = "ARGENTSEA_PG_BIN";

/// Where packages keep one folder per version, off the `PATH`, and how that folder's name starts.
const VERSIONED_FOLDERS: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
];

/// The folder that the user has named.
pub(crate) fn chosen() -> Option<PathBuf> {
    let folder = env::var_os(OVERRIDE).filter(|folder| !folder.is_empty());
    folder.map(PathBuf::from)
}

pub(crate) fn on_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

pub(crate) fn versioned() -> impl Iterator<Item = PathBuf> {
    VERSIONED_FOLDERS.into_iter().flat_map(newest_first)
}

fn newest_first((parent, prefix): (&str, &str)) -> Vec<PathBuf> {
    let mut names: Vec<String> = (Path::new(parent).read_dir().into_iter().flatten().flatten())
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.starts_with(prefix))
        .collect();
    names.sort_by(|a, b| alphanumeric_sort::compare_str(b, a));
    names
        .iter()
        .map(|name| [parent, name, "bin"].iter().collect())
        .collect()
}

/// A command that the caller's `PGHOST`, `PGSERVICE` and the like cannot turn on another server.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
        command.env_remove(name);
    }
    command.env("LC_ALL", "C").stdin(Stdio::null());
    command
}
