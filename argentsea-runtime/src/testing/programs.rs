//! Finds and runs PostgreSQL's programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::error::{Context, ServerError};
pub(super) use crate::driver::installed::command;
use crate::driver::installed::{self, OVERRIDE};

const NEEDED: [&str; 4] = ["initdb", "pg_ctl", "postgres", "psql"];

/// The folder that holds PostgreSQL's programs.
pub(super) fn find() -> Result<PathBuf, ServerError> {
    let folder = match installed::chosen() {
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
    (installed::on_path().into_iter())
        .chain(reported)
        .chain(installed::versioned())
        .find(|folder| is_complete(folder))
}

fn is_complete(folder: &Path) -> bool {
    NEEDED.iter().all(|program| folder.join(program).is_file())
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
