//! Finds the columns of the fields that an attribute names.

use argentsea_schema::__private::generated::{Column, Id, Model, Part, Table};

use crate::generator::layout::WantedTable;
use crate::generator::sql::folded;

/// A column that a field fills.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub path: &'a str,
    pub slot_name: &'a str,
    pub table: &'a Table,
    pub column: &'a Column,
}

/// The columns of all of a struct's fields, in the struct's order.
pub struct Fields<'a> {
    model: &'a Model,
    all: Vec<Stored<'a>>,
    /// The columns that no field has any more, which only a `fill` can name.
    former: Vec<Stored<'a>>,
}

impl<'a> Fields<'a> {
    /// `parts` has one for each of the `wanted` tables.
    pub fn new(model: &'a Model, wanted: &'a [WantedTable], parts: &[Part]) -> Self {
        let mut all = Vec::new();
        for (wanted, part) in wanted.iter().zip(parts) {
            let of_fields = wanted.columns.iter().filter(|it| !it.path.is_empty());
            all.extend(of_fields.filter_map(|wanted| {
                let slot = (part.slots.iter()).find(|slot| slot.name == wanted.slot_name)?;
                let table = model.table(part.table)?;
                Some(Stored {
                    path: &wanted.path,
                    slot_name: &wanted.slot_name,
                    table,
                    column: table.column(slot.column)?,
                })
            }));
        }
        Self {
            model,
            all,
            former: Vec::new(),
        }
    }

    /// Each column is given with its list's path and its own name.
    pub fn with_former(mut self, columns: &'a [(String, &'a Table, &'a Column)]) -> Self {
        self.former
            .extend(columns.iter().map(|(path, table, column)| Stored {
                path,
                slot_name: "",
                table,
                column,
            }));
        self
    }

    /// The columns of one field. Only a `ShardKey` has several.
    pub fn find(&self, path: &str) -> Result<Vec<Stored<'a>>, String> {
        let mut found = self.matching(|it| it.path == path);
        if found.is_empty() {
            found = self.matching(|it| self.is_root(it) && folded(it.slot_name) == folded(path));
        }
        if found.is_empty() {
            // A flattened field's column has its prefix in place of its path.
            let plain = |path: &str| folded(path).replace('.', "");
            let own = path.rsplit('.').next().unwrap_or(path);
            let named = |path: &str| self.former.iter().find(|it| plain(it.path) == plain(path));
            found.extend(named(path).or_else(|| named(own)));
        }
        if !found.is_empty() {
            return Ok(found);
        }
        let within = self.within(&format!("{path}."));
        let distance = |it: &&Stored| strsim::damerau_levenshtein(it.path, path);
        let advice = match (within.first(), self.all.iter().min_by_key(distance)) {
            (Some(inner), _) => format!("name a field within it, such as `{}`", inner.path),
            (None, Some(near)) if distance(&near) <= 2 => format!("did you mean `{}`?", near.path),
            _ => "name a field as Rust does, or one inside it as `billing.city`".to_owned(),
        };
        Err(format!("`{path}` is not stored in a column; {advice}"))
    }

    /// The columns of the fields whose paths start so.
    pub fn within(&self, prefix: &str) -> Vec<Stored<'a>> {
        self.matching(|it| it.path.starts_with(prefix))
    }

    fn matching(&self, is_it: impl Fn(&Stored) -> bool) -> Vec<Stored<'a>> {
        self.all.iter().copied().filter(is_it).collect()
    }

    pub fn by_id(&self, id: Id) -> Option<Stored<'a>> {
        let mut all = self.all.iter().chain(&self.former).copied();
        all.find(|it| it.column.item.id == id)
    }

    fn is_root(&self, stored: &Stored) -> bool {
        (self.model.tables.first()).is_some_and(|root| root.item.id == stored.table.item.id)
    }

    /// The table of a rule on these columns: a list's, if any is a child's.
    pub fn table_of(&self, columns: &[Stored<'a>]) -> Option<&'a Table> {
        let listed = columns.iter().find(|it| !self.is_root(it));
        Some(listed.or(columns.first())?.table)
    }

    /// The column as `table` has it. A list's table has copies of the state's key.
    pub fn in_table(&self, stored: Stored<'a>, table: &'a Table) -> Result<&'a Column, String> {
        if stored.table.item.id == table.item.id {
            return Ok(stored.column);
        }
        let mut keys = stored.table.keys().zip(table.keys());
        let copy = keys.find(|(key, _)| key.item.id == stored.column.item.id);
        copy.map(|(_, copy)| copy).ok_or_else(|| {
            format!(
                "its fields are in different tables, `{}` in `{}` and another in `{}`; \
                 name only the state's own fields, or those of one list",
                stored.path, stored.table.item.name, table.item.name
            )
        })
    }
}
