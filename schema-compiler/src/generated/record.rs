//! The comment at the end of a generated script, which holds its model as JSON.

use std::collections::BTreeMap;

use argentsea_catalog::{Location, text_hash};

use super::conflict::conflict_sides;
use super::model::Model;
use crate::diagnostic::{Diagnostic, Result};
use crate::script::Script;

const START: &str = "-- argentsea-model ";
const END: &str = "-- argentsea-model end";
/// Format 2 only added fields, so one reader serves formats 1 and 2.
const FORMAT: u32 = 2;

/// A model, and where it is recorded.
#[derive(Clone)]
pub struct Recorded {
    pub model: Model,
    /// What the next record `follows`.
    pub hash: u64,
    pub at: Location,
}

pub fn write_record(model: &Model) -> Result<String> {
    let json = serde_json::to_string(model).map_err(|error| Diagnostic::new(error.to_string()))?;
    // sqlcmd looks for its variables in comments too.
    let mut json = json.replace('$', "\\u0024");
    // Break the line before each object. Quotes in strings are escaped, so these patterns occur
    // nowhere else.
    for start in ["{\"id\":", "{\"number\":", "{\"table\":"] {
        json = json.replace(start, &format!("\n-- {start}"));
    }
    Ok(format!(
        "-- What this script leaves, for the build's check and the next `argentsea generate`.\n\
         {START}{FORMAT}\n-- {json}\n{END}\n"
    ))
}

impl Recorded {
    /// Whether the record could have been generated from `before`.
    pub fn can_follow(&self, before: &Self) -> bool {
        let (own, other) = (&self.model, &before.model);
        own.previous_name() == (other.schema.clone(), other.name.clone())
            && other.step.checked_add(1) == Some(own.step)
            && [0, before.hash].contains(&own.follows)
    }
}

/// The last model of each table, by schema and name.
pub fn latest_records(scripts: &[Script]) -> Result<BTreeMap<(String, String), Recorded>> {
    let mut latest = BTreeMap::<_, Recorded>::new();
    // The records that renamed a table, by the name that it gave up.
    let mut renames = BTreeMap::<_, Recorded>::new();
    for script in scripts.iter().filter(|script| script.text.contains(START)) {
        if conflict_sides(&script.text).is_some() {
            return Err(Diagnostic::new(format!(
                "{} has the conflict markers of a merge: two branches each generated it",
                script.name
            ))
            .help(
                "run `argentsea generate --reconcile ours` or `--reconcile theirs`, naming the side \
                 that has been deployed; if neither has, name either",
            ));
        }
        for recorded in read_records(script)? {
            let model = &recorded.model;
            let (key, previous) = (
                (model.schema.clone(), model.name.clone()),
                model.previous_name(),
            );
            let last = latest.remove(&previous);
            let renamed = renames.get(&previous).filter(|_| model.step > 1);
            if let Some(last) = last.as_ref().or(renamed)
                && !recorded.can_follow(last)
            {
                return Err(out_of_line(&recorded, last));
            }
            if previous != key {
                renames.insert(previous, recorded.clone());
            }
            latest.insert(key, recorded);
        }
    }
    Ok(latest)
}

fn out_of_line(recorded: &Recorded, last: &Recorded) -> Diagnostic {
    let Model {
        schema, name, step, ..
    } = &recorded.model;
    let (file, other) = (&recorded.at.file, &last.at.file);
    let problem = match last.model.step {
        before if before.checked_add(1) == Some(*step) => "which it was not generated from".into(),
        before => format!("which is script {before}"),
    };
    Diagnostic::new(format!(
        "{file} is script {step} of `{schema}.{name}`, but follows {other}, {problem}"
    ))
    .help(
        "if two branches each generated one, run `argentsea generate --reconcile SCRIPT`, naming \
         the one that has been deployed, or either if neither has; otherwise restore the script \
         that is missing",
    )
}

pub fn is_generated(script: &Script) -> bool {
    lines(script).any(|line| line.starts_with(START))
}

fn lines(script: &Script) -> impl Iterator<Item = &str> {
    let line_break = if script.text.contains('\n') {
        '\n'
    } else {
        '\r'
    };
    script.text.split(line_break).map(str::trim)
}

pub fn read_records(script: &Script) -> Result<Vec<Recorded>> {
    let mut records = Vec::new();
    let mut lines = lines(script).zip(1..);
    while let Some((line, number)) = lines.next() {
        let Some(format) = line.strip_prefix(START) else {
            continue;
        };
        let at = Location {
            file: script.name.clone(),
            line: number,
        };
        let damaged = |cause: &dyn std::fmt::Display| {
            Diagnostic::new(format!("{at}: the record of the model is damaged: {cause}"))
                .help("restore the script from version control")
        };
        match format.parse::<u32>() {
            Ok(1..=FORMAT) => {}
            Ok(_) => {
                return Err(Diagnostic::new(format!(
                    "{at}: a newer ArgentSea generated this script, in format {format}"
                ))
                .help("upgrade ArgentSea"));
            }
            Err(_) => return Err(damaged(&"its first line is missing")),
        }
        let content = lines.by_ref().take_while(|(line, _)| *line != END);
        let json: String = content
            .map(|(line, _)| line.trim_start_matches('-').trim_start())
            .collect();
        let model: Model = serde_json::from_str(&json).map_err(|error| damaged(&error))?;
        if !model.is_whole() {
            return Err(damaged(&"it refers to something that it does not list"));
        }
        let hash = text_hash(&json);
        records.push(Recorded { model, hash, at });
    }
    Ok(records)
}
