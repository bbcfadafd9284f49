//! Changes to what identifies a list's rows: its primary key, and the links to its ancestors.

use argentsea_schema::__private::generated::{Column, Model, Role, Table};

use super::create::Ddl;

impl Ddl<'_> {
    /// Whether a table's primary and foreign keys must be dropped while it changes.
    pub(super) fn is_rekeyed(&self, old: &Table, new: &Table) -> bool {
        let key = |table: &Table| {
            let columns = table.primary_key();
            Vec::from_iter(columns.map(|column| (column.item.id, self.sql.ty(&column.domain))))
        };
        key(old) != key(new)
    }

    /// Each such table before and after, and each before those within it.
    fn rekeyed<'m>(&'m self, old: &'m Model) -> Vec<(&'m Table, &'m Table)> {
        let pairs =
            (old.tables.iter()).filter_map(|old| Some((old, self.model.table(old.item.id)?)));
        pairs
            .filter(|(old, new)| self.is_rekeyed(old, new))
            .collect()
    }

    /// Comes before the tables change.
    pub(super) fn drop_keys(&self, old: &Model) -> Option<String> {
        let sql = self.sql;
        let drops = self.rekeyed(old).into_iter().rev().flat_map(|(table, _)| {
            let name = sql.qualified(&old.schema, &table.item.name);
            [sql.foreign_key(table), sql.primary_key(table)]
                .map(|key| format!("ALTER TABLE {name} DROP CONSTRAINT {};", sql.ident(&key)))
        });
        let drops = Vec::from_iter(drops);
        (!drops.is_empty()).then(|| sql.batch(drops.join("\n")))
    }

    /// Comes after. The old links find each row's ancestors until the new ones are filled.
    pub(super) fn add_keys(&self, old_model: &Model) -> Vec<String> {
        let (sql, rekeyed) = (self.sql, self.rekeyed(old_model));
        let mut steps: [Vec<String>; 3] = Default::default();
        for &(old, new) in &rekeyed {
            let (on, [add, fill, finish]) = (self.target(new), &mut steps);
            if old.is_keyed() && !new.is_keyed() {
                fill.extend(self.renumber(old, new));
            }
            for link in new
                .links()
                .filter(|link| old.column(link.item.id).is_none())
            {
                let (name, ty) = (sql.name(&link.item), sql.column_type(link));
                add.push(format!(
                    "{} {} {name} {ty}{};",
                    on.alter(),
                    sql.server.add_column,
                    sql.server.nullable
                ));
                fill.extend(self.fill(link, (old, new), &rekeyed));
                finish.push(self.statements.set_nullability(on, link));
            }
            for gone in old
                .links()
                .filter(|link| new.column(link.item.id).is_none())
            {
                finish.push(format!(
                    "{} DROP COLUMN {};",
                    on.alter(),
                    sql.name(&gone.item)
                ));
            }
        }
        let keys = rekeyed.iter().flat_map(|(_, new)| {
            let alter = self.target(new).alter();
            self.keys(new)
                .into_iter()
                .map(move |key| format!("{alter} ADD {key};"))
        });
        let steps = steps.into_iter().chain([keys.collect()]);
        Vec::from_iter(
            steps
                .filter(|it| !it.is_empty())
                .map(|it| sql.batch(it.join("\n"))),
        )
    }

    /// The names that the columns of the old primary key now have.
    fn old_key(&self, old: &Table, new: &Table) -> Vec<String> {
        (self.sql).names(
            old.primary_key()
                .map(|it| new.column(it.item.id).unwrap_or(it)),
        )
    }

    /// Copies a new link from the ancestor that has its source.
    fn fill(
        &self,
        link: &Column,
        (old, new): (&Table, &Table),
        rekeyed: &[(&Table, &Table)],
    ) -> Option<String> {
        let Role::Link(id) = link.role else {
            return None;
        };
        let found = rekeyed
            .iter()
            .find_map(|&(old, new)| Some((old, new, new.column(id)?)));
        let (old_ancestor, ancestor, source) = found?;
        // An ancestor's key is the start of the table's own.
        let pairs = self
            .old_key(old_ancestor, ancestor)
            .into_iter()
            .zip(self.old_key(old, new));
        let from = format!("{} AS p", self.table_name(ancestor));
        Some(self.copy(new, [link, source], &from, pairs))
    }

    /// Children without a key are numbered from 1.
    fn renumber(&self, old: &Table, new: &Table) -> Option<String> {
        let (key, ordinal) = (self.old_key(old, new), new.ordinal()?);
        let (owner, name) = (
            &key[..key.len() - old.child_key().count()],
            self.sql.name(&ordinal.item),
        );
        let from = format!(
            "(\n    SELECT {all}, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {name}, {all}) AS {name}\n    FROM {}) AS p",
            owner.join(", "),
            self.table_name(new),
            all = key.join(", "),
        );
        Some(self.copy(
            new,
            [ordinal; 2],
            &from,
            key.iter().cloned().zip(key.clone()),
        ))
    }

    /// Sets a column from the rows `p`. `pairs` has the columns of `p` and of the table that must match.
    fn copy(
        &self,
        table: &Table,
        columns: [&Column; 2],
        from: &str,
        pairs: impl Iterator<Item = (String, String)>,
    ) -> String {
        let [column, source] = columns.map(|column| self.sql.name(&column.item));
        let same =
            Vec::from_iter(pairs.map(|(its, own)| format!("p.{its} = c.{own}"))).join(" AND ");
        (self.statements).update_from(
            self.target(table),
            &format!("{column} = p.{source}"),
            from,
            &same,
        )
    }
}
