//! How generated scripts spell names and types. Later scripts and the build rely on these
//! spellings, so they never change.

use argentsea_catalog::{Dialect, Size, text_hash};

use super::model::{Domain, Model};

/// The words that PostgreSQL or PL/pgSQL does not take as the plain name of a column or parameter.
const POSTGRES_KEYWORDS: &str = "all analyse analyze and any array as asc asymmetric authorization \
    begin between bigint binary bit boolean both by case cast char character check coalesce collate \
    collation column concurrently constraint create cross current_catalog current_date current_role \
    current_schema current_time current_timestamp current_user dec decimal declare default \
    deferrable desc distinct do else end except execute exists extract false fetch float for foreach \
    foreign freeze from full grant graph_table greatest group grouping having if ilike in initially \
    inner inout int integer intersect interval into is isnull join json json_array json_arrayagg \
    json_exists json_object json_objectagg json_query json_scalar json_serialize json_table \
    json_value lateral leading least left like limit localtime localtimestamp loop merge_action \
    national natural nchar none normalize not notnull null nullif numeric offset on only or order \
    out outer overlaps overlay placing position precision primary real references returning right \
    row select session_user setof similar smallint some strict substring symmetric system_user table \
    tablesample then time timestamp to trailing treat trim true union unique user using values \
    varchar variadic verbose when where while window with xmlattributes xmlconcat xmlelement \
    xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable";

#[derive(Clone, Copy)]
pub struct Spelling {
    pub dialect: Dialect,
}

impl Spelling {
    /// Writes a name. It is quoted only where it must be on PostgreSQL, and always on SQL Server,
    /// as each one's tools do.
    pub fn ident(self, name: &str) -> String {
        let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
            && name
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        match self.dialect {
            Dialect::Postgres
                if is_plain && !POSTGRES_KEYWORDS.split(' ').any(|word| word == name) =>
            {
                name.to_owned()
            }
            dialect => dialect.quote(name),
        }
    }

    pub fn qualified(self, schema: &str, name: &str) -> String {
        format!("{}.{}", self.ident(schema), self.ident(name))
    }

    /// Joins `stem` and `suffix`. If that is too long for the server, a hash replaces the end of
    /// the stem.
    pub fn fitted(self, stem: &str, suffix: &str) -> String {
        let fits = |name: &str| match self.dialect {
            Dialect::Postgres => name.len() <= 63,
            // A parameter's `@` counts among the 128.
            Dialect::SqlServer => name.encode_utf16().count() <= 127,
        };
        let (mut name, mut start) = (format!("{stem}{suffix}"), stem.to_owned());
        while !fits(&name) && start.pop().is_some() {
            name = format!("{start}_{:08x}{suffix}", text_hash(stem) as u32);
        }
        name
    }

    /// `name`, with as many underscores after it as make it differ from all that are `taken`.
    pub fn unique(self, name: &str, taken: &[String]) -> String {
        let mut suffix = String::new();
        loop {
            let candidate = self.fitted(name, &suffix);
            let lower = candidate.to_lowercase();
            if !taken.iter().any(|other| other.to_lowercase() == lower) {
                return candidate;
            }
            suffix.push('_');
        }
    }

    /// The name of one version's routine. `verb` is capitalized, as in `Read`.
    pub fn routine_name(self, model: &Model, verb: &str, version: u32) -> String {
        let (_, name) = model.home(version);
        match self.dialect {
            Dialect::Postgres => self.fitted(
                &format!("{}_{name}", verb.to_lowercase()),
                &format!("_v{version}"),
            ),
            Dialect::SqlServer => self.fitted(&format!("{verb}{name}"), &format!("V{version}")),
        }
    }

    /// The type with its size.
    pub fn ty(self, domain: &Domain) -> String {
        let name = domain.type_name.as_str();
        let size = match domain.size {
            Size::Any => match self.dialect {
                Dialect::SqlServer if name.contains("var") => "(max)".to_owned(),
                _ => String::new(),
            },
            Size::Len(len) => format!("({len})"),
            Size::Digits(precision, scale) => format!("({precision}, {scale})"),
            Size::Fraction(digits) => format!("({digits})"),
        };
        format!("{name}{size}{}", if domain.array { "[]" } else { "" })
    }
}
