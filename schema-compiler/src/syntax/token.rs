use std::ops::Range;

/// The sorts of token. Comments and white space are the gaps between tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword or an unquoted identifier, which on SQL Server may start with `#`.
    Word,
    /// `"name"`, or `[name]` on SQL Server.
    Quoted,
    /// `@name`, or `@@name` on SQL Server.
    Variable,
    /// `$1`.
    Positional,
    Number,
    /// Any string, with its prefix and its quotes or dollar tags.
    String,
    /// `(`.
    Open,
    /// `)`.
    Close,
    /// One character, or one of `::` `:=` `=>` `<=` `>=` `<>` `!=` `||` `<@` `@>` `@@`.
    Symbol,
    /// A line that is for psql or sqlcmd, such as `\set …` or `:r …`.
    Meta,
    /// A `GO` line.
    Go,
}

/// A token, as byte offsets into its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }
}

/// The value of a [`Kind::String`] token in single quotes.
pub(super) fn unescape(literal: &str) -> String {
    let (prefix, rest) = literal.split_once('\'').unwrap_or_default();
    let content = rest.strip_suffix('\'').unwrap_or(rest);
    if prefix.eq_ignore_ascii_case("e") {
        unescape_backslashes(content)
    } else if prefix.ends_with('&') {
        unescape_unicode(&content.replace("''", "'"))
    } else {
        content.replace("''", "'")
    }
}

/// Takes up to `most` leading digits.
fn digits(rest: &mut &str, radix: u32, most: usize) -> Option<u32> {
    let count = rest
        .chars()
        .take(most)
        .take_while(|c| c.is_digit(radix))
        .count();
    let (number, after) = rest.split_at(count);
    *rest = after;
    u32::from_str_radix(number, radix).ok()
}

fn code_point(rest: &mut &str, width: usize) -> char {
    let number = digits(rest, 16, width);
    number
        .and_then(char::from_u32)
        .unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn unescape_backslashes(mut rest: &str) -> String {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, after)) = rest.split_once(['\\', '\'']) {
        bytes.extend_from_slice(plain.as_bytes());
        if after.starts_with(|c: char| c.is_digit(8)) {
            rest = after;
            bytes.extend(digits(&mut rest, 8, 3).map(|byte| byte as u8));
            continue;
        }
        let mut chars = after.chars();
        let escape = chars.next().unwrap_or('\\');
        rest = chars.as_str();
        let meant = match escape {
            'x' => {
                bytes.push(digits(&mut rest, 16, 2).map_or(b'x', |byte| byte as u8));
                continue;
            }
            'u' => code_point(&mut rest, 4),
            'U' => code_point(&mut rest, 8),
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        };
        bytes.extend_from_slice(meant.encode_utf8(&mut [0; 4]).as_bytes());
    }
    bytes.extend_from_slice(rest.as_bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Undoes the escapes of `U&'…'` and `U&"…"`.
pub(super) fn unescape_unicode(mut rest: &str) -> String {
    let mut value = String::new();
    while let Some((plain, after)) = rest.split_once('\\') {
        value.push_str(plain);
        rest = after.strip_prefix(['\\', '+']).unwrap_or(after);
        value.push(match after.chars().next() {
            Some('\\') => '\\',
            Some('+') => code_point(&mut rest, 6),
            _ => code_point(&mut rest, 4),
        });
    }
    value + rest
}
