//! The file name that makes a new script run after those that there are.

use argentsea_schema::__private::generated::is_generated;
use argentsea_schema::__private::{Script, is_versioned};

/// A file name with a number, as `007_x` and `V7__x` have.
struct Numbered<'a> {
    /// The folder, and whatever precedes the number.
    lead: &'a str,
    width: usize,
    number: u64,
}

impl Numbered<'_> {
    /// Versions are counted across folders.
    fn shares_numbers(&self, other: &Self) -> bool {
        self.lead == other.lead
            || [self, other]
                .iter()
                .all(|it| version_folder(it.lead).is_some())
    }
}

/// The folder, if a number with this lead is a version as Flyway and refinery write it.
fn version_folder(lead: &str) -> Option<&str> {
    let folder = lead.strip_suffix(['V', 'v', 'U', 'B'])?;
    (folder.is_empty() || folder.ends_with('/')).then_some(folder)
}

fn numbered(script: &Script) -> Option<Numbered<'_>> {
    let file = script.name.rsplit('/').next()?;
    let rest = file.trim_start_matches(|letter: char| !letter.is_ascii_digit());
    let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    Some(Numbered {
        lead: &script.name[..script.name.len() - rest.len()],
        width: digits.len(),
        number: digits.parse().ok()?,
    })
}

/// Where a script goes that `creates` a table, or that changes one: last, or before any that
/// already uses the new table, since such a script cannot have been deployed.
pub fn usual_position(scripts: &[Script], creates: Option<&str>) -> usize {
    let is_settled = |it: &Script| it.shipped || is_generated(it);
    let start = scripts.iter().rposition(is_settled).map_or(0, |at| at + 1);
    let uses_it = |at: &usize| {
        is_versioned(&scripts[*at]) && creates.is_some_and(|table| mentions(&scripts[*at], table))
    };
    (start..scripts.len())
        .find(uses_it)
        .unwrap_or(scripts.len())
}

/// The path of a script called `title` that runs before the one at `position`, and its own position.
pub fn place(scripts: &[Script], folder: &str, title: &str, position: usize) -> (String, usize) {
    let title = String::from_iter(title.chars().take(50))
        .replace(|letter: char| !letter.is_alphanumeric(), "_");
    // Repeatable scripts and callbacks keep their stages whatever the new script is called.
    let (places, steps): (Vec<usize>, Vec<&Script>) = (scripts.iter().enumerate())
        .filter(|(_, script)| is_versioned(script))
        .unzip();

    let position = places.partition_point(|place| *place < position);

    let name = |lead: &str, number: u64, width: usize| match version_folder(lead) {
        Some(folder) => format!("{folder}V{number:0width$}__{title}.sql"),
        None => format!("{lead}{number:0width$}_{title}.sql"),
    };
    let before = steps[..position].last().filter(|script| !script.shipped);
    let next = steps.get(position).and_then(|script| numbered(script));
    let path = match (before, next) {
        (None, None) => name(folder, 1, 3),
        (None, Some(next)) => name(next.lead, next.number.saturating_sub(1).min(1), next.width),
        (Some(before), next) => {
            let is_free = |last: &Numbered| {
                // In the name of a Sqitch change, such as `oauth2`, a number gives no order.
                let is_counted = last.lead.ends_with(['/', 'V', 'v'])
                    || (last.lead.ends_with('_') && is_generated(before))
                    || !last.lead.split('/').any(|folder| folder == "deploy");
                is_counted
                    && next.as_ref().is_none_or(|next| {
                        !last.shares_numbers(next) || next.number.saturating_sub(1) > last.number
                    })
            };
            let stem = before.name.rsplit_once('.').map_or("", |(stem, _)| stem);
            match numbered(before) {
                Some(last) if is_free(&last) => {
                    name(last.lead, last.number.saturating_add(1), last.width)
                }
                // A longer name would be a baseline too.
                Some(last)
                    if last.lead.ends_with('B')
                        && let Some(folder) = version_folder(last.lead)
                        && let Some((version, _)) = stem[last.lead.len()..].split_once("__") =>
                {
                    format!("{folder}V{version}.0.1__{title}.sql")
                }
                // A longer name sorts right after the one that it extends.
                _ => name(&format!("{stem}_"), 1, 3),
            }
        }
    };
    let after = position.checked_sub(1).map_or(0, |last| places[last] + 1);
    (path, after)
}

fn code(script: &Script) -> String {
    let lines = script.text.lines();
    let lines = lines.filter_map(|line| line.split("--").next());
    (Vec::from_iter(lines).join("\n").to_lowercase()).replace(['"', '[', ']'], "")
}

/// Whether the script's code has this name, alone or as a part of a dotted one.
pub fn mentions(script: &Script, name: &str) -> bool {
    let (code, name) = (code(script), name.to_lowercase());
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    code.match_indices(&name).any(|(at, _)| {
        !code[..at].ends_with(is_in_word) && !code[at + name.len()..].starts_with(is_in_word)
    })
}
