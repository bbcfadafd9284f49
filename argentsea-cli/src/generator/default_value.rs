//! `default = "..."`, which is a value and not SQL, as a literal of its column's type.

use argentsea_catalog::{Base, Dialect, Family, Size};
use argentsea_schema::__private::generated::{Domain, Variant};
use toml::value::{Datetime, Offset};

use super::sql::Sql;
use super::types::{integer_range, length};

pub fn literal(sql: Sql, domain: &Domain, written: &str) -> Result<String, String> {
    // The value may be written in single quotes, as in SQL.
    let inside = written
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''));
    let text = inside.map_or_else(|| written.to_owned(), |inside| inside.replace("''", "'"));
    let expected = |what: &str| format!("`default = {written:?}` is not {what}; correct it");
    let typed = |text: &str| match domain.base(sql.dialect) {
        None | Some(Base::Text | Base::VarChar | Base::Char | Base::CiText | Base::Hstore)
            if !domain.array =>
        {
            sql.text(text)
        }
        _ if sql.server.casts_defaults => format!("{}::{}", sql.text(text), sql.ty(domain)),
        _ => sql.text(text),
    };
    if text.contains('\0') {
        return Err(expected("free of NULs"));
    }
    if domain.array || domain.family == Family::Map {
        return match text.trim() {
            "" | "[]" | "{}" => Ok(typed(if domain.array { "{}" } else { "" })),
            _ => Err(expected("empty, as that of a collection must be: \"[]\"")),
        };
    }
    if !domain.variants.is_empty() {
        let is_it = |variant: &&Variant| match variant {
            Variant::Label(label) => *label == text,
            Variant::Number(number) => text.trim().parse() == Ok(*number),
        };
        let variant = domain.variants.iter().find(is_it);
        let variant =
            variant.ok_or_else(|| expected(&format!("one of {}", sql.variants(domain))))?;
        return Ok(sql.variant(variant));
    }
    if let Some(range) = integer_range(domain.family) {
        let number = text
            .trim()
            .parse()
            .ok()
            .filter(|number| range.contains(number));
        let what = format!("a number from {} to {}", range.start(), range.end());
        return number
            .map(|number: i128| number.to_string())
            .ok_or_else(|| expected(&what));
    }
    let word = text.trim().to_lowercase();
    let (literal, what) = match domain.family {
        Family::Bool => {
            let value = match word.as_str() {
                "true" | "1" => Some(sql.server.true_literal),
                "false" | "0" => Some(sql.server.false_literal),
                _ => None,
            };
            (value.map(str::to_owned), "`true` or `false`")
        }
        Family::F32 | Family::F64 => {
            let fits = |number: &f64| match domain.family {
                Family::F32 => (*number as f32).is_finite(),
                _ => number.is_finite(),
            };
            let number = word
                .parse()
                .ok()
                .filter(fits)
                .map(|number| format!("{number:?}"));
            let cast = |number| format!("CAST({number} AS {})", domain.type_name);
            (number.map(cast), "a finite number")
        }
        Family::Decimal => (
            decimal(&word, domain.size),
            "a number that the column holds exactly",
        ),
        Family::Bytes => {
            let digits = word.trim_start_matches("0x").trim_start_matches("\\x");
            let fits = !matches!(domain.size, Size::Len(len) if digits.len() / 2 > len as usize);
            let literal = match sql.dialect {
                Dialect::Postgres => typed(&format!("\\x{digits}")),
                Dialect::SqlServer => format!("0x{digits}"),
            };
            let is_valid = fits && is_hex(digits) && digits.len().is_multiple_of(2);
            (
                is_valid.then_some(literal),
                "hexadecimal bytes that fit the column",
            )
        }
        Family::Uuid => {
            let is_valid =
                word.split('-').all(is_hex) && word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
            (is_valid.then(|| typed(&word)), "a UUID with its hyphens")
        }
        Family::Instant if matches!(word.as_str(), "now" | "now()" | "current_timestamp") => {
            let now = match domain.base(sql.dialect) {
                Some(Base::TimestampTz) => sql.server.now_with_offset,
                _ => sql.server.now_in_utc,
            };
            return Ok(now.to_owned());
        }
        Family::Date | Family::Time | Family::DateAndTime | Family::Instant => {
            let (parts, what) = match domain.family {
                Family::Date => ((true, false, None), "a date such as 2030-01-31"),
                Family::Time => ((false, true, None), "a time such as 23:59:00"),
                Family::DateAndTime => ((true, true, None), "a time such as 2030-01-31T23:59:00"),
                _ => (
                    (true, true, Some(Offset::Z)),
                    "`now`, or a time in UTC such as 2030-01-31T23:59:00Z",
                ),
            };
            let moment = text.trim().parse().ok();
            let moment = moment
                .filter(|at: &Datetime| (at.date.is_some(), at.time.is_some(), at.offset) == parts);
            // SQL Server takes no `T` without seconds.
            let with_seconds = |mut moment: Datetime| {
                if let Some(time) = &mut moment.time {
                    time.second.get_or_insert(0);
                }
                typed(&moment.to_string())
            };
            (moment.map(with_seconds), what)
        }
        Family::Json => {
            let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            (is_valid.then(|| typed(&text)), "JSON")
        }
        Family::Char => (
            (text.chars().count() == 1).then(|| typed(&text)),
            "one character",
        ),
        _ => {
            let fits = !matches!(domain.size, Size::Len(len) if length(sql, &text) > len);
            (fits.then(|| typed(&text)), "short enough for the column")
        }
    };
    literal.ok_or_else(|| expected(what))
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn decimal(text: &str, size: Size) -> Option<String> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let fits = match size {
        Size::Digits(precision, scale) => {
            let scale = usize::from(scale.unsigned_abs());
            fraction.trim_end_matches('0').len() <= scale
                && whole.trim_start_matches('0').len() + scale <= usize::from(precision)
        }
        _ => true,
    };
    (is_digits(whole) && is_digits(fraction) && fits).then(|| text.to_owned())
}
