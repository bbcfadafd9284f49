//! How values, lists and comments are written.

use std::ops::Deref;

use argentsea_catalog::{Base, Dialect};
use argentsea_schema::__private::generated::{
    Column, Domain, Item, Nulls, Role, Spelling, Variant,
};

use super::server::Server;

const LINE_WIDTH: usize = 100;

/// Writes SQL for one server. It has the methods of the [`Spelling`] that the build shares.
#[derive(Clone, Copy)]
pub struct Sql {
    spelling: Spelling,
    pub server: &'static Server,
}

impl Deref for Sql {
    type Target = Spelling;

    fn deref(&self) -> &Spelling {
        &self.spelling
    }
}

impl Sql {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            spelling: Spelling { dialect },
            server: Server::of(dialect),
        }
    }

    pub fn name(self, item: &Item) -> String {
        self.ident(&item.name)
    }

    pub fn names<'a>(self, columns: impl IntoIterator<Item = &'a Column>) -> Vec<String> {
        Vec::from_iter(columns.into_iter().map(|column| self.name(&column.item)))
    }

    /// A string literal. It is written on one line, so that no change of line endings alters it.
    pub fn text(self, text: &str) -> String {
        match self.dialect {
            Dialect::Postgres => postgres_text(text),
            Dialect::SqlServer => sqlserver_text(text),
        }
    }

    pub fn variant(self, variant: &Variant) -> String {
        match variant {
            Variant::Number(number) => number.to_string(),
            Variant::Label(label) => self.text(label),
        }
    }

    pub fn variants(self, domain: &Domain) -> String {
        Vec::from_iter(domain.variants.iter().map(|variant| self.variant(variant))).join(", ")
    }

    /// The condition that `tag`, a value of this domain, is the variant.
    pub fn is_tag(self, tag: &str, domain: &Domain, variant: &Variant) -> String {
        let exactly = match variant {
            Variant::Label(_) if domain.base(self.dialect) == Some(Base::CiText) => "::text",
            // A script may add a label to an enum type, and cannot use it before it commits.
            Variant::Label(_) if domain.base(self.dialect).is_none() => "::text",
            Variant::Label(_) if self.server.pads_comparisons => self.server.exact_collation,
            _ => "",
        };
        format!("{tag}{exactly} = {}", self.variant(variant))
    }

    /// The opposite, which also holds for NULL. It needs parentheses within an `AND`.
    pub fn is_not_tag(self, tag: &str, domain: &Domain, variant: &Variant) -> String {
        format!(
            "{tag} IS NULL OR NOT ({})",
            self.is_tag(tag, domain, variant)
        )
    }

    /// What follows the type of a column. Keys compare exactly.
    pub fn collation(self, column: &Column) -> &'static str {
        match column.role != Role::Value && column.domain.is_text() {
            true => self.server.exact_collation,
            false => "",
        }
    }

    /// A column's type, with its collation.
    pub fn column_type(self, column: &Column) -> String {
        self.ty(&column.domain) + self.collation(column)
    }

    /// What follows a column's type to say whether it takes NULL.
    pub fn nullability(self, column: &Column) -> &'static str {
        match column.domain.nulls {
            Nulls::Never => " NOT NULL",
            _ => self.server.nullable,
        }
    }

    /// Ends a batch, on the dialect that has them.
    pub fn batch(self, statements: String) -> String {
        statements + self.server.batch_end
    }
}

fn postgres_text(text: &str) -> String {
    let quoted = text.replace('\'', "''");
    if !text.contains(|letter: char| letter.is_control() || letter == '\\') {
        return format!("'{quoted}'");
    }
    let escape = |letter: char| match letter {
        '\\' => "\\\\".to_owned(),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("E'{}'", String::from_iter(quoted.chars().map(escape)))
}

fn sqlserver_text(text: &str) -> String {
    let quoted = text.replace('\'', "''");
    let escape = |letter: char| match letter {
        _ if letter.is_control() => format!("' + NCHAR({}) + N'", u32::from(letter)),
        _ => letter.to_string(),
    };
    // sqlcmd takes `$(` for the start of a variable.
    let escaped = String::from_iter(quoted.chars().map(escape)).replace("$(", "$' + N'(");
    format!("N'{escaped}'")
}

/// A name as flags and `was` compare it, so that one spelling serves both dialects.
pub fn folded(name: &str) -> String {
    name.to_lowercase().replace(['_', '"', '[', ']'], "")
}

/// Items with commas between them, on as few lines as will do after a lead of `indent` columns.
pub fn wrapped(items: &[String], indent: usize) -> String {
    let (mut text, mut width) = (String::new(), indent);
    for item in items {
        let length = item.chars().count() + 2;
        if !text.is_empty() && width + length > LINE_WIDTH {
            text += &format!(",\n{}", " ".repeat(indent));
            width = indent;
        } else if !text.is_empty() {
            text += ", ";
        }
        text += item;
        width += length;
    }
    text
}

/// Items with commas between them, each on a line of its own.
pub fn stacked(items: &[String], indent: usize) -> String {
    items.join(&format!(",\n{}", " ".repeat(indent)))
}

/// Each line that is not empty, moved right.
pub fn indented(text: &str, indent: usize) -> String {
    let line = |line: &str| match line {
        "" => String::new(),
        _ => format!("{}{line}", " ".repeat(indent)),
    };
    Vec::from_iter(text.split('\n').map(line)).join("\n")
}

/// Names and what follows them, with that lined up.
pub fn aligned(pairs: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
    let pairs = Vec::from_iter(pairs);
    let widths = pairs.iter().map(|(name, _)| name.chars().count());
    let width = widths.filter(|width| *width <= 32).max().unwrap_or(0);
    Vec::from_iter(
        pairs
            .iter()
            .map(|(name, rest)| format!("{name:width$} {rest}")),
    )
}

/// `(items)` after `lead`: on its line if that fits, or else below it.
pub fn parenthesized(lead: &str, items: &[String], indent: usize) -> String {
    let line = format!("{lead}({})", items.join(", "));
    if indent + line.chars().count() <= LINE_WIDTH {
        return line;
    }
    let inner = indent + 4;
    format!("{lead}(\n{}{})", " ".repeat(inner), wrapped(items, inner))
}

/// A function's body between dollar quotes that it does not hold.
pub fn dollar_quoted(body: &str) -> String {
    let mut tag = String::from("$$");
    while body.contains(&tag) {
        tag.insert(1, 'q');
    }
    format!("{tag}\n{body}\n{tag}")
}

/// A SQL comment, wrapped at spaces.
pub fn comment(text: &str) -> String {
    let mut lines = vec![String::from("--")];
    for word in text.replace("$(", "$ (").split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("-- {word}")),
        }
    }
    lines.join("\n")
}
