//! Finds and runs PostgreSQL's programs.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::error::{Context, ServerError};

const OVERRIDE: &str = "ARGENTSEA_PG_BIN";
const NEEDED: [&str; 4] = ["initdb", "pg_ctl", "postgres", "psql"];

/// Where packages keep one folder per version, off the `PATH`, and how that folder's name starts.
const VERSIONED_FOLDERS: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
];

/// The folder that holds PostgreSQL's programs.
pub(super) fn find() -> Result<PathBuf, ServerError> {
    let chosen = env::var_os(OVERRIDE).filter(|folder| !folder.is_empty());
    let folder = match chosen.map(PathBuf::from) {
        Some(folder) if is_complete(&folder) => folder,
        Some(folder) => {
            let (folder, needed) = (folder.display(), NEEDED.join(", "));
            return Err(ServerError(format!("{OVERRIDE} is {folder}, which lacks one of {needed}")));
        }
        None => search().ok_or_else(|| {
            ServerError(format!(
                "PostgreSQL's server was not found: install it, or set {OVERRIDE} to the folder that holds initdb"
            ))
        })?,
    };
    std::path::absolute(folder).cannot("locate PostgreSQL")
}

fn search() -> Option<PathBuf> {
    let reported = std::iter::once_with(|| run(Command::new("pg_config").arg("--bindir")))
        .flatten()
        .map(|folder| PathBuf::from(folder.trim_end()));
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain(reported)
        .chain(VERSIONED_FOLDERS.into_iter().flat_map(newest_first))
        .find(|folder| is_complete(folder))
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

fn is_complete(folder: &Path) -> bool {
    NEEDED.iter().all(|program| folder.join(program).is_file())
}

/// A command that the caller's `PGHOST`, `PGSERVICE` and the like cannot turn on another server.
pub(super) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
        command.env_remove(name);
    }
    command.env("LC_ALL", "C").stdin(Stdio::null());
    command
}

/// Returns what the program printed, or its complaint.
pub(super) fn run(command: &mut Command) -> Result<String, ServerError> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.output().cannot(format_args!("run {program}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(ServerError(
        match String::from_utf8_lossy(&output.stderr).trim_end() {
            "" => format!("{program} ended with {}", output.status),
            complaint => complaint.to_owned(),
        },
    ))
}
