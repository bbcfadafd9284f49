//! Lists the scripts in folders.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};

/// The scripts in a folder and those below it, in natural order. An absent folder has none.
pub fn scripts(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    if !folder.is_dir() {
        return Ok(found);
    }
    let unreadable = |error| Diagnostic::new(format!("cannot read {}: {error}", folder.display()));
    for entry in folder.read_dir().map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        if path.is_dir() {
            found.extend(scripts(&path)?);
        } else if is_script(&path) {
            found.push(path);
        }
    }
    found.sort_by_cached_key(|path| (natural_key(path), path.clone()));
    Ok(found)
}

fn is_script(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["sql", "psql", "pgsql"]
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
}

/// Orders runs of digits by value and other text without letter case: `v2` comes before `V10`.
fn natural_key(path: &Path) -> Vec<Vec<(usize, Vec<u8>)>> {
    let run_key = |run: &[u8]| match run {
        [b'0'..=b'9', ..] => {
            let digits: Vec<u8> = run
                .iter()
                .copied()
                .skip_while(|&digit| digit == b'0')
                .collect();
            (digits.len(), digits)
        }
        _ => (usize::MAX, run.to_ascii_lowercase()),
    };
    let part_key = |part: &std::ffi::OsStr| {
        let runs = part
            .as_encoded_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(run_key).collect()
    };
    path.with_extension("").iter().map(part_key).collect()
}

/// A path as messages show it: from `root` if it is below, with forward slashes.
pub fn shown(path: &Path, root: &Path) -> String {
    let path = path.strip_prefix(root).unwrap_or(path);
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
