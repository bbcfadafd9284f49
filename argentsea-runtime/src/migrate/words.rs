//! The words of some scripts, which show what they may have changed.

use std::collections::HashSet;

use argentsea_catalog::bundle::Runnable;

pub(super) struct Words(HashSet<String>);

impl Words {
    pub fn of<'a>(scripts: impl IntoIterator<Item = &'a Runnable>) -> Self {
        let steps = scripts.into_iter().flat_map(|it| &it.steps);
        Self(steps.flat_map(|it| split(&it.sql)).collect())
    }

    pub fn of_text(text: &str) -> Self {
        Self(split(text).collect())
    }

    /// Whether they have each word of a name, in any letter case.
    pub fn has(&self, name: &str) -> bool {
        split(name).all(|it| self.0.contains(&it))
    }
}

/// The words in order, in lower case.
pub(super) fn split(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.filter(|it| !it.is_empty()).map(str::to_lowercase)
}
