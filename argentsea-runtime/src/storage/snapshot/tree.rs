//! A record as one tree: its fields and children, and within them its JSON as it was spelled.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use super::codec;
use crate::mapping::Value;
use crate::mapping::json::{MAX_DEPTH, Token, Tokens};

const KEY: &str = "#key";

#[derive(Clone)]
pub(super) struct TreeNode<'a> {
    pub content: Content<'a>,
    /// The JSON that it was parsed from, or nothing.
    pub text: &'a str,
    /// The slot of its parameter, if the node is one whole value of a lossy parameter.
    pub slot: Option<usize>,
    /// Equal for nodes whose values are spelled alike.
    pub hash: u64,
    /// As `hash`, but ignoring the order of elements.
    pub loose_hash: u64,
}

#[derive(Clone)]
pub(super) enum Content<'a> {
    Sql(Value<'a>),
    /// A JSON scalar, or what is nested deeper than any type reads.
    Atom,
    Array(Vec<TreeNode<'a>>),
    Object(Vec<TreeMember<'a>>),
}

#[derive(Clone)]
pub(super) struct TreeMember<'a> {
    /// As it was spelled.
    pub key: &'a str,
    pub name: Cow<'a, str>,
    pub value: TreeNode<'a>,
}

/// The hasher has a random key, so that nobody can craft two values with one hash.
pub(super) fn hash(value: impl Hash) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one(value)
}

impl<'a> TreeMember<'a> {
    pub fn field(name: &'a str, value: TreeNode<'a>) -> Self {
        Self {
            key: name,
            name: name.into(),
            value,
        }
    }
}

/// Where each name is. Of members with one name, the last counts.
pub(super) fn by_name<'m>(members: &'m [TreeMember<'_>]) -> HashMap<&'m str, usize> {
    (members.iter().map(|it| &*it.name).zip(0..)).collect()
}

impl<'a> TreeNode<'a> {
    fn new(content: Content<'a>, hash: u64, loose_hash: u64) -> Self {
        Self {
            content,
            text: "",
            slot: None,
            hash,
            loose_hash,
        }
    }

    pub fn sql(value: Value<'a>) -> Self {
        let mut bytes = Vec::new();
        let hash = hash((codec::put(value, &mut bytes).is_ok(), bytes));
        Self::new(Content::Sql(value), hash, hash)
    }

    pub fn array(elements: Vec<Self>) -> Self {
        let strict = (elements.iter()).fold(hash('['), |all, it| hash((all, it.hash)));
        let loose = hash(('[', sum(elements.iter().map(|it| it.loose_hash))));
        Self::new(Content::Array(elements), strict, loose)
    }

    pub fn object(members: Vec<TreeMember<'a>>, is_ordered: bool) -> Self {
        let place = |index: usize| if is_ordered { index } else { 0 };
        let numbered = members.iter().enumerate();
        let strict = sum(numbered.map(|(index, it)| hash((place(index), &it.name, it.value.hash))));
        let loose = sum((members.iter()).map(|it| hash((&it.name, it.value.loose_hash))));
        Self::new(
            Content::Object(members),
            hash(('{', strict)),
            hash(('{', loose)),
        )
    }

    /// A child that has a key. No field has the name of its first member.
    pub fn keyed(key: Vec<Self>, child: Self) -> Self {
        let members = [(KEY, Self::array(key)), ("child", child)];
        Self::object(
            members.map(|(name, it)| TreeMember::field(name, it)).into(),
            false,
        )
    }

    /// The hash of the key of a [`keyed`](Self::keyed) child.
    pub fn key(&self) -> Option<u64> {
        match &self.content {
            Content::Object(members) if !self.is_json() => {
                let first = members.first().filter(|it| it.name == KEY);
                first.map(|it| it.value.hash)
            }
            _ => None,
        }
    }

    pub fn parse(json: &'a str, is_ordered: bool) -> Self {
        let node = Self::next(&mut Tokens::new(json), is_ordered, 0);
        Self {
            text: json,
            ..node.unwrap_or_else(|| Self::atom(json))
        }
    }

    fn atom(text: &str) -> Self {
        Self::new(Content::Atom, hash(text), hash(text))
    }

    /// Gives nothing at the end of an array.
    fn next(tokens: &mut Tokens<'a>, is_ordered: bool, depth: usize) -> Option<Self> {
        let start = tokens.ahead();
        let so_far = |tokens: &Tokens<'a>| &start[..start.len() - tokens.rest().len()];
        let node = match tokens.next()? {
            Token::End | Token::Key(_) => return None,
            Token::Atom(text) => Self::atom(text),
            Token::Object | Token::Array if depth > MAX_DEPTH => {
                let mut open = 1_usize;
                while open > 0 {
                    match tokens.next()? {
                        Token::Object | Token::Array => open += 1,
                        Token::End => open -= 1,
                        Token::Key(_) | Token::Atom(_) => {}
                    }
                }
                Self::atom(so_far(tokens))
            }
            Token::Array => {
                let mut elements = Vec::new();
                while let Some(element) = Self::next(tokens, is_ordered, depth + 1) {
                    elements.push(element);
                }
                Self::array(elements)
            }
            Token::Object => {
                let mut members = Vec::new();
                while let Some(Token::Key(key)) = tokens.next() {
                    let value = Self::next(tokens, is_ordered, depth + 1)?;
                    let name = unquoted(key)?;
                    members.push(TreeMember { key, name, value });
                }
                Self::object(members, is_ordered)
            }
        };
        let text = so_far(tokens);
        Some(Self { text, ..node })
    }

    pub fn is_json(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn is_container(&self) -> bool {
        matches!(self.content, Content::Array(_) | Content::Object(_))
    }

    /// The text of a JSON string.
    pub fn string(&self) -> Option<Cow<'a, str>> {
        unquoted(self.text.trim())
    }

    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let (elements, members): (&[_], &[_]) = match &self.content {
            Content::Array(elements) => (elements, &[]),
            Content::Object(members) => (&[], members),
            Content::Sql(_) | Content::Atom => (&[], &[]),
        };
        elements.iter().chain(members.iter().map(|it| &it.value))
    }

    pub fn write_json(&self, out: &mut String) {
        let comma = |index| if index == 0 { "" } else { "," };
        match &self.content {
            Content::Array(elements) if !self.is_json() => {
                out.push('[');
                for (index, element) in elements.iter().enumerate() {
                    out.push_str(comma(index));
                    element.write_json(out);
                }
                out.push(']');
            }
            Content::Object(members) if !self.is_json() => {
                out.push('{');
                for (index, member) in members.iter().enumerate() {
                    out.extend([comma(index), member.key, ":"]);
                    member.value.write_json(out);
                }
                out.push('}');
            }
            _ => out.push_str(self.text),
        }
    }

    /// Whether the two are one value, however it is spelled.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        match (&self.content, &other.content) {
            _ if self.hash == other.hash => true,
            (Content::Atom, Content::Atom) => match (self.string(), other.string()) {
                (None, None) => {
                    number(self.text).is_some_and(|own| Some(own) == number(other.text))
                }
                (own, theirs) => own == theirs,
            },
            (Content::Array(own), Content::Array(theirs)) => {
                own.len() == theirs.len() && own.iter().zip(theirs).all(|(a, b)| a.is_equivalent(b))
            }
            (Content::Object(own), Content::Object(theirs)) => {
                let names = by_name(theirs);
                let is_theirs = |it: &TreeMember<'_>| {
                    (names.get(&*it.name))
                        .is_some_and(|at| it.value.is_equivalent(&theirs[*at].value))
                };
                own.len() == theirs.len() && own.iter().all(is_theirs)
            }
            _ => false,
        }
    }
}

pub(super) fn sum(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, u64::wrapping_add)
}

/// A string that Rust cannot hold, such as half a surrogate pair, stays as it was spelled.
fn unquoted(text: &str) -> Option<Cow<'_, str>> {
    let inner = text.strip_prefix('"')?.strip_suffix('"')?;
    let decoded = inner
        .contains('\\')
        .then(|| serde_json::from_str(text).ok());
    Some(decoded.flatten().map_or(inner.into(), Cow::Owned))
}

/// A number's sign, its digits without zeros at either end, and their power of ten.
fn number(text: &str) -> Option<(bool, String, i64)> {
    let text = text.trim();
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let digits = all.trim_end_matches('0');
    let shift = (all.len() - digits.len()) as i64 - fraction.len() as i64;
    let power = exponent.parse::<i64>().ok()?.checked_add(shift)?;
    Some(match digits.trim_start_matches('0') {
        "" => (false, String::new(), 0),
        digits => (text.starts_with('-'), digits.to_owned(), power),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_count_and_digits_do() {
        let same = |a, b| TreeNode::parse(a, false).is_equivalent(&TreeNode::parse(b, false));
        assert!(same(
            r#"{"a":1e3,"\u0062":["é",-0.0]}"#,
            r#"{"b": ["\u00e9", 0], "a": 1000.00}"#
        ));
        assert!(same("1.5E-3", " 0.0015 "));
        assert!(!same("12345678901234567890123", "1.2345678901234568e22"));
        assert!(!same("[1,2]", "[2,1]"));
        assert!(!same("true", "false"));
        assert!(!same(r#"{"a":1}"#, r#"{"a":1,"b":null}"#));
    }

    #[test]
    fn any_depth_is_parsed_and_written_back() {
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        let json = format!("[{deep}, 1]");
        let mut out = String::new();
        let parts = Vec::from_iter(TreeNode::parse(&json, false).parts().cloned());
        TreeNode::array(parts).write_json(&mut out);
        assert_eq!(out, format!("[{deep},1]"));
    }
}
