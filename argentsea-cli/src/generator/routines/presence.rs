//! Keeps the columns that a version does not know in step with the `Option`s and variants that it
//! does know, and with their `fill`.

use argentsea_schema::__private::generated::{
    Column, Enclosure, Nulls, Rows, Value, Variant, VariantColumns,
};

use crate::generator::rules::print::Printer;
use crate::generator::sql::Sql;

/// One row as a write sees it.
pub struct Row<'r> {
    pub sql: Sql,
    pub rows: &'r Rows<'r>,
    /// That of the stored row, with its dot.
    pub alias: &'r str,
    pub sent: &'r dyn Fn(&Value) -> String,
}

/// The conditions on one `Option` or variant.
#[derive(PartialEq)]
struct Presence {
    is_sent: String,
    was_absent: String,
    /// For a variant, whether the version has it.
    is_known_variant: Option<bool>,
}

/// What a column's `fill` gives.
struct Filled {
    inserted: String,
    updated: String,
    /// That, if the stored value is the formula's, and otherwise the stored value, which a newer node set.
    followed: String,
}

/// The variants with fields that a version can read, and send back, only as its `other` variant.
pub fn unknown_variants<'r>(rows: &'r Rows) -> impl Iterator<Item = &'r VariantColumns> {
    rows.table.variants.iter().filter(|it| {
        let tag = rows.part.slot(it.tag).map(|slot| &slot.domain);
        tag.is_some_and(|tag| tag.open && !tag.variants.contains(&it.variant))
    })
}

impl Row<'_> {
    fn stored(&self, column: &Column) -> String {
        format!("{}{}", self.alias, self.sql.name(&column.item))
    }

    fn filled(&self, column: &Column) -> Option<Filled> {
        let table = self.rows.table;
        let formula = table.formula(column)?;
        let (mut inserted, mut updated) = (Vec::new(), Vec::new());
        for source in formula
            .columns()
            .into_iter()
            .filter_map(|id| table.column(id))
        {
            let id = source.item.id;
            let (new, changed) = match self.rows.values.iter().find(|it| it.slot.column == id) {
                Some(value) => (Some((self.sent)(value)), (self.sent)(value)),
                None => self.unknown(source).unwrap_or((None, self.stored(source))),
            };
            let default = table.default_of(source).unwrap_or("NULL");
            let default = format!("CAST({default} AS {})", self.sql.ty(&source.domain));
            inserted.push((id, new.unwrap_or(default)));
            updated.push((id, changed));
        }
        let printer = |values| Printer {
            sql: self.sql,
            table,
            alias: self.alias,
            values,
        };
        let (is_as_filled, updated) = (
            printer(&[]).is_as_filled(column, formula),
            printer(&updated).formula(formula),
        );
        Some(Filled {
            inserted: printer(&inserted).formula(formula),
            followed: format!(
                "CASE WHEN {is_as_filled} THEN {updated} ELSE {} END",
                self.stored(column)
            ),
            updated,
        })
    }

    /// Gives `None` if the version has no column that shows it.
    fn presence(&self, enclosure: Enclosure) -> Option<Presence> {
        let mut values = self.rows.values.iter();
        match enclosure {
            Enclosure::Option(group) => {
                let known = values.filter(|value| group.contains(&value.slot.column));
                let sent = (known.clone()).map(|it| format!("{} IS NOT NULL", (self.sent)(it)));
                let stored = known.map(|it| format!("{} IS NULL", self.stored(it.column)));
                let presence = Presence {
                    is_sent: Vec::from_iter(sent).join(" OR "),
                    was_absent: Vec::from_iter(stored).join(" AND "),
                    is_known_variant: None,
                };
                (!presence.is_sent.is_empty()).then_some(presence)
            }
            Enclosure::Variant(own) => {
                let tag = values.find(|value| value.slot.column == own.tag)?;
                let (sent, stored) = ((self.sent)(tag), self.stored(tag.column));
                Some(Presence {
                    is_sent: self.sql.is_tag(&sent, &tag.slot.domain, &own.variant),
                    was_absent: (self.sql).is_not_tag(&stored, &tag.column.domain, &own.variant),
                    is_known_variant: Some(tag.slot.domain.variants.contains(&own.variant)),
                })
            }
        }
    }

    /// What an insert and an update put in a column that the version does not know. Gives `None`
    /// if they leave it alone.
    pub fn unknown(&self, column: &Column) -> Option<(Option<String>, String)> {
        let enclosures = self.rows.table.enclosures(column.item.id).into_iter();
        let filled = self.filled(column);
        if enclosures.len() == 0 {
            return filled.map(|it| (Some(it.inserted), it.followed));
        }
        let mut shown = (enclosures.enumerate())
            .filter_map(|(depth, enclosure)| Some((depth, self.presence(enclosure)?)));
        let (depth, mut inner) = shown.next()?;
        let has_default = depth == 0 && inner.is_known_variant != Some(false);
        let filled = filled.filter(|_| has_default);
        let default = column.default.as_deref().filter(|_| has_default);
        let initial = filled.as_ref().map(|it| &*it.inserted).or(default);
        let (stored, is_sent, was_absent) =
            (self.stored(column), &inner.is_sent, &inner.was_absent);
        let present = match default {
            _ if let Some(Filled {
                updated, followed, ..
            }) = &filled =>
            {
                format!("CASE WHEN {was_absent} THEN {updated} ELSE {followed} END")
            }
            Some(default) if column.domain.nulls == Nulls::WithGroup => {
                format!("COALESCE({stored}, {default})")
            }
            Some(default) => {
                format!("COALESCE({stored}, CASE WHEN {was_absent} THEN {default} END)")
            }
            None => stored.clone(),
        };
        let inserted = initial.map(|initial| format!("CASE WHEN {is_sent} THEN {initial} END"));
        if inner.is_known_variant.is_some() {
            return Some((inserted, format!("CASE WHEN {is_sent} THEN {present} END")));
        }
        // A `Some` of nothing but unknown values looks like `None`. It stays, unless the write
        // removes something around it.
        let mut updated =
            format!("CASE WHEN {is_sent} THEN {present} WHEN {was_absent} THEN {stored} END");
        for (_, outer) in shown {
            let (is_sent, was_absent) = (&outer.is_sent, &outer.was_absent);
            if outer.is_known_variant.is_some() {
                return Some((inserted, format!("CASE WHEN {is_sent} THEN {updated} END")));
            } else if outer != inner {
                updated = format!("CASE WHEN {is_sent} OR {was_absent} THEN {updated} END");
            }
            inner = outer;
        }
        Some((inserted, updated))
    }

    /// What an insert and an update put in a column that the version knows.
    ///
    /// The fields of an unknown variant cannot follow its tag to another row or field. There the
    /// tag becomes a value that the column refuses, since a set-based write cannot raise an error
    /// for one row.
    pub fn known(&self, value: &Value) -> (String, String) {
        let (sql, sent, domain) = (self.sql, (self.sent)(value), &value.column.domain);
        let unknown = unknown_variants(self.rows).filter(|it| it.tag == value.slot.column);
        let unknown = unknown.map(|it| sql.is_tag(&sent, &value.slot.domain, &it.variant));
        let is_unknown = Vec::from_iter(unknown).join(" OR ");
        let labels = ["", "?"].map(|label| Variant::Label(label.to_owned()));
        let unused = match domain.is_text() {
            true => labels.into_iter().find(|it| !domain.variants.contains(it)),
            false => (0..)
                .map(Variant::Number)
                .find(|it| !domain.variants.contains(it)),
        };
        let refused = match (unused, domain.base(sql.dialect)) {
            (Some(unused), Some(_)) if !is_unknown.is_empty() => sql.variant(&unused),
            // A literal that an enum type lacks would be refused whether or not it is used.
            (_, None) if !is_unknown.is_empty() => {
                format!("left({sent}::text, 0)::{}", domain.type_name)
            }
            _ => return (sent.clone(), sent),
        };
        let (stored, moved) = (
            self.stored(value.column),
            format!("WHEN {is_unknown} THEN {refused} ELSE {sent} END"),
        );
        (
            format!("CASE {moved}"),
            format!("CASE WHEN {sent} = {stored} THEN {sent} {moved}"),
        )
    }
}
