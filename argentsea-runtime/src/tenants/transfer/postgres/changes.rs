//! Which rows have changed, from the lines of the plugin `test_decoding`.
//!
//! Unlike `pgoutput` it needs no publication, which would be left behind by a killed move, and would
//! make the application's updates fail on a table without a key.

use std::collections::{HashMap, HashSet};

use super::tables::Table;

/// Beyond this many, a table's keys are forgotten and all of it is copied again.
const MOST_KEYS: usize = 2_000_000;

/// Stands for a large value that an update left alone. If it is of the key, the old key is given too.
const UNCHANGED: &str = "unchanged-toast-datum";

/// The values of a row's key, as a JSON array of their texts.
pub type Key = String;

#[derive(Debug, PartialEq)]
pub enum Changed {
    Rows(Vec<Key>),
    Whole,
}

pub struct Changes {
    tables: Vec<Tracked>,
    places: HashMap<String, usize>,
    /// The transaction whose lines are being read.
    xid: u32,
    /// A table that has changed, and is not among the tables.
    pub stranger: Option<String>,
}

#[derive(Default)]
struct Tracked {
    key: Vec<String>,
    /// Each with the last transaction that changed it.
    rows: HashMap<Key, u32>,
    /// The transactions that changed rows which are not listed.
    unlisted: HashSet<u32>,
}

/// Which transactions a snapshot sees. The log has only the low half of their ids.
pub struct Snapshot {
    next: u32,
    running: HashSet<u32>,
}

impl Snapshot {
    /// Reads `xmin:xmax:xip,…`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut ids = text.split([':', ',']).skip(1).filter(|it| !it.is_empty());
        let low = |id: &str| id.parse::<u64>().ok().map(|id| id as u32);
        Some(Self {
            next: low(ids.next()?)?,
            running: ids.map(low).collect::<Option<_>>()?,
        })
    }

    fn sees(&self, xid: u32) -> bool {
        xid.wrapping_sub(self.next).cast_signed() < 0 && !self.running.contains(&xid)
    }
}

impl Changes {
    pub fn new(tables: &[Table]) -> Self {
        let tracked = |table: &Table| Tracked {
            key: table.key.iter().map(|it| it.column.clone()).collect(),
            ..Tracked::default()
        };
        Self {
            tables: tables.iter().map(tracked).collect(),
            places: tables.iter().map(|it| it.name.clone()).zip(0..).collect(),
            xid: 0,
            stranger: None,
        }
    }

    /// Returns `None` for a line that it does not understand.
    pub fn note(&mut self, line: &str) -> Option<()> {
        if let Some(xid) = line.strip_prefix("BEGIN ") {
            self.xid = xid.parse().ok()?;
            return Some(());
        }
        let Some(change) = line.strip_prefix("table ") else {
            return (line.starts_with("COMMIT") || line.starts_with("message:")).then_some(());
        };
        let (name, change) = split_unquoted(change, ": ")?;
        let (action, values) = change.split_once(':')?;
        // It gives each table a new file, by which it is noticed.
        if action == "TRUNCATE" {
            return Some(());
        }
        let Some(table) = self.places.get(name).map(|&at| &mut self.tables[at]) else {
            self.stranger = Some(name.to_owned());
            return Some(());
        };
        match keys(values, &table.key) {
            Some(keys) => table.rows.extend(keys.into_iter().map(|it| (it, self.xid))),
            None => _ = table.unlisted.insert(self.xid),
        }
        if table.rows.len() > MOST_KEYS {
            (table.unlisted).extend(std::mem::take(&mut table.rows).into_values());
        }
        Some(())
    }

    /// What has changed in each table. What the snapshot does not see will be given again.
    pub fn take(&mut self, snapshot: &Snapshot) -> Vec<Changed> {
        let take = |table: &mut Tracked| {
            let changed = match table.unlisted.is_empty() {
                true => Changed::Rows(table.rows.keys().cloned().collect()),
                false => Changed::Whole,
            };
            table.rows.retain(|_, xid| !snapshot.sees(*xid));
            table.rows.shrink_to_fit();
            table.unlisted.retain(|xid| !snapshot.sees(*xid));
            changed
        };
        self.tables.iter_mut().map(take).collect()
    }
}

/// The keys in ` old-key: id[integer]:1 new-tuple: id[integer]:2 name[text]:'it''s'`.
fn keys(values: &str, key: &[String]) -> Option<Vec<Key>> {
    if key.is_empty() {
        return None;
    }
    let (mut keys, mut old) = (Vec::new(), Vec::new());
    let mut rest = values;
    if let Some(values) = values.strip_prefix(" old-key:") {
        (old, rest) = tuple(values, key, &[])?;
        keys.push(serde_json::to_string(&old).ok()?);
    }
    keys.push(serde_json::to_string(&tuple(rest, key, &old)?.0).ok()?);
    Some(keys)
}

/// One tuple's key, and the text of the next tuple.
fn tuple<'a>(mut text: &'a str, key: &[String], old: &[String]) -> Option<(Vec<String>, &'a str)> {
    let mut values = vec![None; key.len()];
    while let Some(item) = text.strip_prefix(' ') {
        if let Some(next) = item.strip_prefix("new-tuple:") {
            text = next;
            break;
        }
        let (column, typed) = split_unquoted(item, "[")?;
        let (_, value) = split_unquoted(typed, "]:")?;
        let written;
        (written, text) = value.split_at(value_length(value)?);
        if let Some(place) = key.iter().position(|it| it == column) {
            values[place] = match written.strip_suffix('\'') {
                Some(quoted) => Some(quoted.split_once('\'')?.1.replace("''", "'")),
                None if written == UNCHANGED => old.get(place).cloned(),
                None => Some(written.to_owned()),
            };
        }
    }
    Some((values.into_iter().collect::<Option<_>>()?, text))
}

/// A value is a word, or is quoted. Bits have a `B` before the quote.
fn value_length(text: &str) -> Option<usize> {
    let Some(mut rest) = text.strip_prefix('\'').or(text.strip_prefix("B'")) else {
        return Some(text.find(' ').unwrap_or(text.len()));
    };
    loop {
        rest = rest.split_once('\'')?.1;
        match rest.strip_prefix('\'') {
            Some(more) => rest = more,
            None => return Some(text.len() - rest.len()),
        }
    }
}

/// Splits at the first `separator` outside double quotes.
fn split_unquoted<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let mut is_quoted = false;
    for (place, character) in text.char_indices() {
        is_quoted ^= character == '"';
        if let Some(rest) = text[place..].strip_prefix(separator).filter(|_| !is_quoted) {
            return Some((&text[..place], rest));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes() -> Changes {
        let table = Tracked {
            key: vec!["id".into(), "\"a[: b\"".into()],
            ..Tracked::default()
        };
        Changes {
            tables: vec![table],
            places: HashMap::from([("s.\"t: u\"".into(), 0)]),
            xid: 0,
            stranger: None,
        }
    }

    fn taken(changes: &mut Changes, snapshot: &str) -> String {
        match changes.take(&Snapshot::parse(snapshot).unwrap()).remove(0) {
            Changed::Whole => "whole".into(),
            Changed::Rows(mut keys) => {
                keys.sort();
                keys.concat()
            }
        }
    }

    #[test]
    fn keys_are_read_from_every_form_of_line() {
        for (line, keys) in [
            (
                r#"INSERT: x[text[]]:'{" id[integer]:9"}' id[integer]:-1 "a[: b"["]:"]:'it''s '''"#,
                r#"["-1","it's '"]"#,
            ),
            (r#"DELETE: id[bit]:B'01' "a[: b"[text]:''"#, r#"["01",""]"#),
            (
                r#"UPDATE: old-key: id[integer]:1 "a[: b"[text]:'long' new-tuple: id[integer]:2 "a[: b"[text]:unchanged-toast-datum x[text]:null"#,
                r#"["1","long"]["2","long"]"#,
            ),
            ("DELETE: (no-tuple-data)", "whole"),
            ("INSERT: id[integer]:1", "whole"),
        ] {
            let mut changes = changes();
            changes.note(&format!("table s.\"t: u\": {line}")).unwrap();
            assert_eq!(taken(&mut changes, "5:5:"), keys);
            assert_eq!(taken(&mut changes, "5:5:"), "");
        }
    }

    #[test]
    fn a_change_is_given_until_a_snapshot_sees_it_also_when_ids_wrap_around() {
        let mut changes = changes();
        for (xid, id) in [(4294967294_u32, 1), (4294967295, 2), (4, 3)] {
            changes.note(&format!("BEGIN {xid}")).unwrap();
            let line = format!(r#"table s."t: u": DELETE: id[integer]:{id} "a[: b"[text]:''"#);
            changes.note(&line).unwrap();
        }
        let first = "4294967295:4294967300:4294967295";
        assert_eq!(taken(&mut changes, first), r#"["1",""]["2",""]["3",""]"#);
        let later = "4294967301:4294967301:";
        assert_eq!(taken(&mut changes, later), r#"["2",""]["3",""]"#);
        assert_eq!(taken(&mut changes, later), "");
    }
}
