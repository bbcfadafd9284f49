//! The scripts that `argentsea generate --reconcile` has replaced. Their replacement starts from
//! another branch's tables and routines, so it must not run after them.

use argentsea_catalog::bundle::Runnable;

use super::ledger::{Entry, checksum};

const MARK: &str = "-- argentsea: replaces ";

/// The line by which a script says that it replaces the one with this text.
pub fn replacement_mark(text: &str) -> String {
    format!("{MARK}{}", checksum(text))
}

pub(super) fn refuse_replaced(scripts: &[&Runnable], entries: &[&Entry]) -> Result<(), String> {
    for script in scripts {
        for replaced in script.text.split(MARK).skip(1) {
            let is_it = |it: &&&Entry| replaced.split_whitespace().next() == Some(&it.checksum);
            if let Some(entry) = entries.iter().find(is_it) {
                return Err(format!(
                    "the database has had the {} of another branch, which {} has replaced. Its \
                     tables and routines are not those that the scripts now start from. Restore \
                     it from before that script or make it anew; to keep it, undo the \
                     reconciling and name this branch's script in `--reconcile`",
                    entry.script, script.path
                ));
            }
        }
    }
    Ok(())
}
