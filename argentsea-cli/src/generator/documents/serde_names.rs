//! The names that serde gives to fields and variants, from the notes that the derives take of its attributes.

/// The attributes that change no name, and nothing that is written but whether a member is there.
const HARMLESS: [&str; 10] = [
    "alias",
    "borrow",
    "bound",
    "bound(...)",
    "crate",
    "default",
    "deny_unknown_fields",
    "expecting",
    "other",
    "skip_serializing_if",
];

/// The notes of one struct or enum.
#[derive(Clone, Copy)]
pub struct Notes<'a>(pub &'a str);

impl<'a> Notes<'a> {
    /// The attributes of a member or, for an empty name, of the item itself.
    fn of(self, owner: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let lines = self
            .0
            .lines()
            .filter_map(move |line| line.strip_prefix(owner)?.strip_prefix('\t'));
        lines.filter_map(|rest| rest.split_once('\t'))
    }

    pub fn get(self, owner: &str, key: &str) -> Option<&'a str> {
        Some(self.of(owner).find(|it| it.0 == key)?.1)
    }

    /// An attribute with which the JSON is not known, other than those that the caller `follows`.
    pub fn unknown(self, owner: &str, follows: &[&str]) -> Option<&'a str> {
        let is_known = |key: &&str| {
            HARMLESS.contains(key)
                || follows.contains(key)
                || ["rename", "rename_all", "label"].contains(key)
        };
        self.of(owner).map(|it| it.0).find(|key| !is_known(key))
    }

    /// The variant that has a label.
    pub fn variant(self, label: &'a str) -> &'a str {
        let mut lines = self
            .0
            .lines()
            .filter_map(|line| line.split_once("\tlabel\t"));
        lines.find(|it| it.1 == label).map_or(label, |it| it.0)
    }

    pub fn field_name(self, field: &str) -> String {
        self.name(field, Vec::from_iter(field.split('_')))
    }

    /// Each capital starts a word.
    pub fn variant_name(self, variant: &str) -> String {
        let starts = variant
            .char_indices()
            .filter(|(at, it)| *at == 0 || it.is_uppercase());
        let starts = Vec::from_iter(starts.map(|(at, _)| at).chain([variant.len()]));
        let words = starts.windows(2).map(|ends| &variant[ends[0]..ends[1]]);
        self.name(variant, words.collect())
    }

    fn name(self, own: &str, words: Vec<&str>) -> String {
        if let Some(name) = self.get(own, "rename") {
            return name.to_owned();
        }
        let with_first = |word: &str, change: fn(&str) -> String| {
            let (first, rest) = word.split_at(word.chars().next().map_or(0, char::len_utf8));
            change(first) + rest
        };
        let pascal = String::from_iter(
            words
                .iter()
                .map(|it| with_first(it, str::to_ascii_uppercase)),
        );
        match self.get("", "rename_all").unwrap_or_default() {
            "lowercase" => own.to_ascii_lowercase(),
            "UPPERCASE" => own.to_ascii_uppercase(),
            "PascalCase" => pascal,
            "camelCase" => with_first(&pascal, str::to_ascii_lowercase),
            "snake_case" => words.join("_").to_ascii_lowercase(),
            "SCREAMING_SNAKE_CASE" => words.join("_").to_ascii_uppercase(),
            "kebab-case" => words.join("-").to_ascii_lowercase(),
            "SCREAMING-KEBAB-CASE" => words.join("-").to_ascii_uppercase(),
            _ => own.to_owned(),
        }
    }
}
