//! Finds a struct, its fields and its attributes in Rust source, for a message to point at.
//!
//! It only scans the text, so what a macro writes is not found.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A struct or an enum in its file.
pub struct Declaration {
    pub file: PathBuf,
    pub text: String,
    /// The text with spaces in place of comments and of what is inside quotes.
    code: String,
    pub name: Range<usize>,
}

impl Declaration {
    /// Looks for `ident` in the `modules` of the crate whose root is `root`.
    pub fn find(root: &Path, modules: &[&str], ident: &str) -> Option<Self> {
        let (mut folder, mut inline) = (root.parent()?.to_owned(), 0);
        let mut this = Self::read(root.to_owned())?;
        for module in modules {
            let module = module.trim_start_matches("r#");
            let Some(name) = this.declared(inline, &["mod"], module) else {
                // The module is a macro's, or a function's. Its items may still be in this file.
                break;
            };
            folder.push(module);
            if this.code[name.end..].trim_start().starts_with('{') {
                inline = name.end;
                continue;
            }
            let attributes = &this.text[this.attributes(name.start)];
            let path = attributes
                .split_once("#[path")
                .and_then(|it| it.1.split('"').nth(1));
            let named = path.map(|path| this.file.with_file_name(path));
            if let Some(named) = &named {
                folder = named.parent()?.to_owned();
            }
            let usual = [folder.with_extension("rs"), folder.join("mod.rs")];
            (this, inline) = (named.into_iter().chain(usual).find_map(Self::read)?, 0);
        }
        this.name = this.declared(inline, &["struct", "enum"], ident)?;
        Some(this)
    }

    fn read(file: PathBuf) -> Option<Self> {
        let text = fs::read_to_string(&file).ok()?;
        Some(Self {
            code: without_text(&text),
            name: 0..0,
            file,
            text,
        })
    }

    /// Each occurrence of a word in the code, with how many brackets are open there.
    fn words<'a>(
        &'a self,
        within: Range<usize>,
        word: &'a str,
    ) -> impl Iterator<Item = (Range<usize>, isize)> {
        let code = &self.code[within.clone()];
        let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let matches = code.match_indices(word).filter(move |(at, _)| {
            !code[..*at].ends_with(is_in_word) && !code[at + word.len()..].starts_with(is_in_word)
        });
        matches.map(move |(at, _)| {
            let start = within.start + at;
            (
                start..start + word.len(),
                code[..at].bytes().map(nesting).sum(),
            )
        })
    }

    /// The least deeply nested declaration in the block that follows `start`, or in the file.
    fn declared(&self, start: usize, keywords: &[&str], name: &str) -> Option<Range<usize>> {
        let within = if start == 0 {
            0..self.code.len()
        } else {
            self.block(start)
        };
        let is_declared = |(found, _): &(Range<usize>, _)| {
            let before = self.code[..found.start].trim_end_matches("r#").trim_end();
            keywords.iter().any(|keyword| before.ends_with(keyword))
        };
        let found = self.words(within, name).filter(is_declared);
        Some(found.min_by_key(|(_, depth)| *depth)?.0)
    }

    /// What is between the braces that follow `start`.
    fn block(&self, start: usize) -> Range<usize> {
        let length = self.code.len();
        let open = self.code[start..]
            .find('{')
            .map_or(length, |at| start + at + 1);
        let mut depth = 1;
        let close = self.code[open..].bytes().position(|byte| {
            depth += nesting(byte);
            depth == 0
        });
        open..close.map_or(length, |at| open + at)
    }

    /// The attributes of the item or field whose name starts at `name`.
    pub fn attributes(&self, name: usize) -> Range<usize> {
        let mut depth = 0;
        let end_of_last = self.code[..name].bytes().rposition(|byte| {
            let is_end = depth == 0 && matches!(byte, b';' | b',' | b'{' | b'}');
            depth -= nesting(byte);
            is_end
        });
        end_of_last.map_or(0, |at| at + 1)..name
    }

    /// The name of a field or a variant, or of a variant's field. It is sought from `start` on.
    pub fn member(&self, name: &str, start: usize) -> Option<Range<usize>> {
        let body = self.block(self.name.end);
        let is_declared = |(found, _): &(Range<usize>, _)| {
            let before = self.code[..found.start].trim_end_matches("r#").trim_end();
            let after = self.code[found.end..].trim_start();
            found.start >= start
                && (before.ends_with(['{', ',', ']', ')']) || before.ends_with("pub"))
                && after.starts_with([':', ',', '{', '}', '(', '='])
                && !after.starts_with("::")
                && !self.is_in_attribute(body.start, found.start)
        };
        Some(self.words(body.clone(), name).find(is_declared)?.0)
    }

    fn is_in_attribute(&self, start: usize, at: usize) -> bool {
        let code = &self.code[start..at];
        code.matches('[').count() > code.matches(']').count()
    }

    /// An attribute within a range, however it is spaced. Without its value, the first of its name.
    pub fn attribute(&self, within: Range<usize>, written: &str) -> Option<Range<usize>> {
        // An attribute may be given by its start alone.
        let written = written.trim_end_matches("...)");
        let word = written
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .next()?;
        let unspaced = |text: &str| text.replace(|it: char| it.is_whitespace() || it == '\\', "");
        let mut found = self.words(within.clone(), word).map(|(found, _)| found);
        found.find(|found| {
            !word.is_empty()
                && self.is_in_attribute(within.start, found.start)
                && unspaced(&self.text[found.start..within.end]).starts_with(&unspaced(written))
        })
    }
}

fn nesting(byte: u8) -> isize {
    match byte {
        b'{' | b'(' | b'[' => 1,
        b'}' | b')' | b']' => -1,
        _ => 0,
    }
}

/// The source with spaces in place of comments, strings and characters. Offsets stay the same.
fn without_text(source: &str) -> String {
    let mut code = String::with_capacity(source.len());
    while let Some(letter) = source[code.len()..].chars().next() {
        let rest = &source[code.len()..];
        let end_of = |start: usize, end: &str| {
            let found = rest.get(start..).and_then(|rest| rest.find(end));
            found.map_or(rest.len(), |at| start + at + end.len())
        };
        let hashes = rest
            .bytes()
            .skip(1)
            .take_while(|byte| *byte == b'#')
            .count();
        let length = match letter {
            '/' if rest.starts_with("//") => end_of(0, "\n"),
            '/' if rest.starts_with("/*") => end_of(2, "*/"),
            'r' if rest[1 + hashes..].starts_with('"') => {
                end_of(2 + hashes, &format!("\"{}", "#".repeat(hashes)))
            }
            '"' => {
                let mut is_escaped = true;
                let close = rest.bytes().position(|byte| {
                    let closes = !is_escaped && byte == b'"';
                    is_escaped = !is_escaped && byte == b'\\';
                    closes
                });
                close.map_or(rest.len(), |at| at + 1)
            }
            '\'' if rest.starts_with("'\\") => end_of(3, "'"),
            '\'' if rest.chars().nth(2) == Some('\'') => end_of(1, "'"),
            _ => 0,
        };
        match length {
            0 => code.push(letter),
            _ => code.push_str(&" ".repeat(length)),
        }
    }
    code
}
