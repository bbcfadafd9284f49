//! The conditions that tie a variant's columns to its tag.

use argentsea_schema::__private::generated::{
    Column, Domain, Enclosure, Id, Nulls, Table, VariantColumns,
};

use super::create::Ddl;

impl Ddl<'_> {
    /// For each variant of this tag, the condition that its columns have values exactly when they
    /// should.
    pub(super) fn ties(&self, table: &Table, tag: &Column) -> Vec<String> {
        let sql = self.sql;
        let tie = |own: &VariantColumns| {
            let columns = own.columns.iter().filter_map(|id| table.column(*id));
            let is_required = |column: &&Column| {
                let innermost = table.enclosures(column.item.id).first().copied();
                column.domain.nulls == Nulls::WithGroup
                    && matches!(innermost, Some(Enclosure::Variant(it)) if it == own)
            };
            let all = |columns: Vec<&Column>, test: &str| {
                let names = sql.names(columns).into_iter();
                Vec::from_iter(names.map(|name| format!("{name} {test}"))).join(" AND ")
            };
            let (name, absent) = (
                sql.name(&tag.item),
                all(columns.clone().collect(), "IS NULL"),
            );
            let is_it = sql.is_tag(&name, &tag.domain, &own.variant);
            let present = all(columns.filter(is_required).collect(), "IS NOT NULL");
            // A comparison with NULL is unknown, which a `CHECK` lets through.
            let is_it = match tag.domain.nulls {
                Nulls::Never => is_it,
                _ => format!("{name} IS NOT NULL AND {is_it}"),
            };
            match (absent.is_empty(), present.is_empty()) {
                (true, _) => None,
                (false, true) => Some(format!("({is_it} OR {absent})")),
                (false, false) => Some(format!(
                    "(({is_it} AND {present})\n             OR (NOT ({is_it}) AND {absent}))"
                )),
            }
        };
        table.variants_of(tag.item.id).filter_map(tie).collect()
    }

    /// The condition for a stored row that has the innermost `Option` or variant around `id`, if
    /// one with only the `known` columns can.
    pub(super) fn is_present<'a>(
        &self,
        table: &Table,
        id: Id,
        known: impl Fn(Id) -> Option<&'a Domain>,
    ) -> Option<String> {
        let sql = self.sql;
        if !table.can_be_present(id, &known) {
            return None;
        }
        if let Some(Enclosure::Variant(own)) = table.enclosures(id).first() {
            let tag = table.column(own.tag)?;
            return Some(sql.is_tag(&sql.name(&tag.item), &tag.domain, &own.variant));
        }
        let names = sql.names(table.witnesses(id, |other| known(other).is_some()));
        Some(Vec::from_iter(names.iter().map(|name| format!("{name} IS NOT NULL"))).join(" OR "))
    }
}
