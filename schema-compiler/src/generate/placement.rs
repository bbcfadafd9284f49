//! The file name that makes a new script run after those that there are.

use super::record;
use crate::project::Script;

/// A file name with a number, as `007_x` and `V7__x` have.
struct Numbered<'a> {
    /// The folder, and whatever precedes the number.
    lead: &'a str,
    width: usize,
    number: u64,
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

/// The path of a script called `title`, and its position among `scripts`.
///
/// A script that already uses the table that it `creates` cannot have been deployed, so the new one
/// goes before that.
pub fn place(
    scripts: &[Script],
    folder: &str,
    title: &str,
    creates: Option<&str>,
) -> (String, usize) {
    let title = String::from_iter(title.chars().take(50))
        .replace(|letter: char| !letter.is_alphanumeric(), "_");
    let is_settled = |script: &Script| script.shipped || record::is_generated(script);
    let start = scripts
        .iter()
        .rposition(is_settled)
        .map_or(0, |last| last + 1);
    let uses_it =
        |position: &usize| creates.is_some_and(|table| mentions(&scripts[*position], table));
    let position = (start..scripts.len())
        .find(uses_it)
        .unwrap_or(scripts.len());

    let name = |lead: &str, number: u64, width: usize| {
        let separator = if lead.ends_with(['V', 'v']) {
            "__"
        } else {
            "_"
        };
        format!("{lead}{number:0width$}{separator}{title}.sql")
    };
    let before = scripts[..position].last().filter(|script| !script.shipped);
    let next = scripts.get(position).and_then(numbered);
    let path = match (before, next) {
        (None, None) => name(folder, 1, 3),
        (None, Some(next)) => name(next.lead, next.number.saturating_sub(1).min(1), next.width),
        (Some(before), next) => {
            let is_free = |last: &Numbered| {
                next.as_ref().is_none_or(|next| {
                    next.lead != last.lead || next.number.saturating_sub(1) > last.number
                })
            };
            match numbered(before).filter(is_free) {
                Some(last) => name(last.lead, last.number.saturating_add(1), last.width),
                // A longer name sorts right after the one that it extends.
                None => {
                    let stem = before.name.rsplit_once('.').map_or("", |(stem, _)| stem);
                    name(&format!("{stem}_"), 1, 3)
                }
            }
        }
    };
    (path, position)
}

fn mentions(script: &Script, table: &str) -> bool {
    let lines = script
        .text
        .lines()
        .filter_map(|line| line.split("--").next());
    let code = Vec::from_iter(lines)
        .join("\n")
        .to_lowercase()
        .replace(['"', '[', ']'], "");
    let mut words =
        code.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '.'));
    let table = table.to_lowercase();
    words.any(|word| word == table)
}
