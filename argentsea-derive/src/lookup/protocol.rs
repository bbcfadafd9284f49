//! How a state is stored in each dialect: what identifies its records, and the generated routines
//! that check its etag.

use std::collections::BTreeSet;

use argentsea_catalog::{Dialect, Fill, Generated, Routine, Scope, text_hash};
use syn::{Error, Result};

use super::catalog::{CatalogIndex, NameKind};
use super::generated;
use super::signature::{Expectation, Signature};
use crate::input::{Attr, MAX_NAME, State, Struct};

pub struct Protocol<'a> {
    /// The name under which the etag table knows its records.
    pub record_name: String,
    /// The table that a hand-written read selects by its whole primary key.
    pub root_table: Option<String>,
    pub generated: Option<&'a Generated>,
    pub checked: Option<Checked<'a>>,
    /// The routine of each of the generated finders.
    pub finders: Vec<Signature>,
}

/// The generated routines that check the etag in the table's row.
pub struct Checked<'a> {
    /// The read, the write and the clear.
    pub routines: [Signature; 3],
    /// The set-based read and write, where they can be used.
    pub batches: [Option<(Signature, &'a [Fill])>; 2],
}

impl<'a> Protocol<'a> {
    pub fn find(state: &State, index: &'a CatalogIndex, dialect: Dialect) -> Result<Self> {
        let (model, space) = (&state.model, (dialect, state.scope));
        let generated = generated::find(state, index, dialect)?;
        let read = hand_written_read(model, index, space);
        let record_name = match generated {
            Some(_) => state.stored_name.clone(),
            None => record_name(model, &state.stored_name, read.as_ref(), dialect),
        };
        let root = read.filter(|read| read.table_key_is_params);
        let checked = generated.map(|generated| checked(model, index, space, generated));
        let finders = generated.iter().flat_map(|it| &it.rules.finders);
        let finders = finders.map(|it| whole_signature(model, index, space, &it.routine, true));
        Ok(Self {
            finders: finders.collect::<Result<_>>()?,
            record_name,
            root_table: root.and_then(|read| read.table),
            generated,
            checked: checked.transpose()?.flatten(),
        })
    }
}

fn checked<'a>(
    state: &Struct,
    index: &CatalogIndex,
    space: (Dialect, Scope),
    generated: &'a Generated,
) -> Result<Option<Checked<'a>>> {
    let Some([read, write, clear]) = &generated.checked else {
        return Ok(None);
    };
    let signature = |name: &str, rows| whole_signature(state, index, space, name, rows);
    let batch = |batch: &'a Option<(String, Vec<Fill>)>| {
        let found = batch
            .as_ref()
            .map(|(name, fills)| signature(name, true).map(|signature| (signature, &fills[..])));
        found.transpose()
    };
    Ok(Some(Checked {
        routines: [
            signature(read, true)?,
            signature(write, false)?,
            signature(clear, false)?,
        ],
        batches: [batch(&generated.batches[0])?, batch(&generated.batches[1])?],
    }))
}

/// A generated routine whose parameters and rows no struct describes.
fn whole_signature(
    state: &Struct,
    index: &CatalogIndex,
    space: (Dialect, Scope),
    name: &str,
    rows: bool,
) -> Result<Signature> {
    let fail = |message| Error::new(state.input.ident.span(), message);
    let found = index
        .find(space, name, NameKind::Routine, "")
        .map_err(fail)?;
    let Ok([routine]) = <[_; 1]>::try_from(found) else {
        return Err(fail(format!("another script overloads `{name}`")));
    };
    let expected = Expectation {
        rows,
        ..Expectation::whole(space.0)
    };
    Signature::new(routine, &expected, &mut BTreeSet::new()).map_err(fail)
}

/// The state's read, unless its overloads read different tables.
fn hand_written_read(
    state: &Struct,
    index: &CatalogIndex,
    space: (Dialect, Scope),
) -> Option<Routine> {
    let attr = state.attrs.get("read", space.0)?;
    let wanted = match attr.is_statement() {
        true => NameKind::Statement,
        false => NameKind::Either,
    };
    let mut overloads = index.find(space, &attr.text()?.value(), wanted, "").ok()?;
    let last = overloads.pop()?;
    (overloads.iter().all(|other| other.table == last.table)).then_some(last)
}

/// The name under which a state with hand-written routines keeps its etags. The prefixes keep it
/// apart from the names of generated states, and from those of release 0.1.
fn record_name(
    state: &Struct,
    stored_name: &str,
    read: Option<&Routine>,
    dialect: Dialect,
) -> String {
    let mut name = match read.and_then(|read| read.table.as_ref()) {
        Some(table) => format!("table:{table}"),
        None => format!("state:{stored_name}"),
    };
    if let Some(part) = state.attrs.get("part", dialect).and_then(Attr::text) {
        name += &format!("/{}", part.value());
    }
    if name.len() > MAX_NAME || name.contains('\0') {
        let hash = format!("#{:016x}", text_hash(&name));
        name.truncate(name.floor_char_boundary(MAX_NAME - hash.len()));
        name = name.replace('\0', "") + &hash;
    }
    name
}
