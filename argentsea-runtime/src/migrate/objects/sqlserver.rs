//! Reads SQL Server's catalog views.

use super::rights;
use super::snapshot::Snapshot;
use crate::base::error::Error;
use crate::migrate::session::Session;

const OBJECTS: &str = include_str!("sqlserver/objects.sql");
const PARTS: &str = include_str!("sqlserver/parts.sql");
const KEYS: &str = include_str!("sqlserver/keys.sql");

pub(super) async fn read(session: &mut Session) -> Result<Snapshot, Error> {
    let objects = session.rows(OBJECTS).await?;
    let keys = keys(&session.rows(KEYS).await?);
    let rows = session.rows(PARTS).await?.into_iter().chain(keys);
    let parts = rows.map(|[object, kind, name, aspect, id, text]: [String; 6]| {
        let text = if kind == "body" {
            as_created(&text)
        } else {
            text
        };
        let none = String::new;
        [object, kind, name, aspect, id, text, none(), none()]
    });
    let mut snapshot = Snapshot::from_rows(0, objects, parts.collect());
    rights::leave_out(session, &mut snapshot).await?;
    Ok(snapshot)
}

/// Joins the columns of each foreign key and index into a row like those of [`PARTS`].
fn keys(rows: &[[String; 7]]) -> Vec<[String; 6]> {
    let parts = rows.chunk_by(|a, b| a[..5] == b[..5]).map(|rows| {
        let [object, kind, id, name, before, _, after] = rows[0].clone();
        let columns = Vec::from_iter(rows.iter().map(|row| &*row[5])).join(", ");
        let definition = format!("{before} ({columns})");
        let text = format!("{definition}{after}");
        let name = if name.is_empty() { definition } else { name };
        [object, kind, name, String::new(), id, text]
    });
    parts.collect()
}

/// The server keeps a module's whole batch. How that began depends on the tool that sent it, and
/// so this drops the comments and the verb at its start.
fn as_created(batch: &str) -> String {
    let mut rest = batch.trim();
    loop {
        let word = rest.split(char::is_whitespace).next().unwrap_or_default();
        let is_verb = ["create", "or", "alter"].contains(&&*word.to_lowercase());
        let after = match rest.get(..2) {
            Some("--") => rest.split_once('\n').map(|(_, after)| after),
            Some("/*") => rest.split_once("*/").map(|(_, after)| after),
            _ => rest.strip_prefix(word).filter(|_| is_verb),
        };
        match after {
            Some(after) => rest = after.trim_start(),
            None => return rest.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_without_a_name_is_known_by_its_columns() {
        let rows = [
            ["o1", "constraint", "1", "", "UNIQUE", "a", " DISABLED"],
            ["o1", "constraint", "1", "", "UNIQUE", "b DESC", " DISABLED"],
            ["o1", "index", "2", "ByB", "CLUSTERED", "b", ""],
        ];
        let unique = "UNIQUE (a, b DESC)";
        let disabled = format!("{unique} DISABLED");
        let parts = [
            ["o1", "constraint", unique, "", "1", &disabled],
            ["o1", "index", "ByB", "", "2", "CLUSTERED (b)"],
        ];
        assert_eq!(super::keys(&rows.map(|row| row.map(String::from))), parts);
    }

    #[test]
    fn a_module_is_the_same_however_its_batch_began() {
        let body = "PROC p AS /* create */ SELECT 1";
        for start in ["CREATE ", "\n-- a\n/* b */ create   ", "CREATE OR\nALTER "] {
            assert_eq!(super::as_created(&format!("{start}{body}\n")), body);
        }
    }
}
