//! Spreads a struct over tables: one for its own values, and one for each list.

use std::ops::Range;

use argentsea_catalog::{Family, Size};
use argentsea_schema::__private::generated::{
    Column, Domain, FillRule, Item, Nulls, Role, Variant,
};

use super::description::{DescribedValue, Description, Field};
use super::sql::{Sql, folded};
use super::variants::{self, WantedVariant};
use super::{default_value, types};

const CHILD_KEY_LEN: u32 = 100;

/// A table that the struct needs. Nothing in it has an id yet.
#[derive(Default)]
pub struct WantedTable {
    pub item: Item,
    pub was: Vec<String>,
    /// For a list, the path to its field, and the name of its parameters.
    pub path: String,
    pub part_name: String,
    /// For a list, the position of the table that it is in, and those of the columns there of the
    /// innermost flattened `Option` around it.
    pub outer: usize,
    pub within: Range<usize>,
    /// For a list, the innermost variant around it, with the position of its tag in the outer table.
    pub variant: Option<(usize, Variant)>,
    pub columns: Vec<WantedColumn>,
    /// The flattened `Option`s. These hold positions in `columns`.
    pub groups: Vec<Range<usize>>,
    pub variants: Vec<WantedVariant>,
    /// The position of each tag, with the names that its column may have had as a `SqlValue`.
    pub tags: Vec<(usize, Vec<String>)>,
}

#[derive(Clone)]
pub struct WantedColumn {
    pub column: Column,
    /// The names that it may have had.
    pub was: Vec<String>,
    /// For each of its `numbers`, the names that the variant may have had.
    pub former_variants: Vec<Vec<String>>,
    /// The name of its parameter.
    pub slot_name: String,
    /// The path to its field, such as `billing.city`.
    pub path: String,
}

/// Where in a tree of structs the walk is.
#[derive(Clone, Default)]
struct Place {
    table: usize,
    path: String,
    prefix: String,
    /// Each spelling that the prefix may have had.
    former_prefixes: Vec<String>,
    optional: bool,
    /// The `default` of the field that holds the enum, which is that of its tag.
    tag_default: Option<String>,
    /// The table's name before it is shortened, then each that it may have had.
    table_names: Vec<String>,
    /// Which fields are a child's key.
    child_key: ChildKey,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ChildKey {
    #[default]
    None,
    Marked,
    All,
}

struct Layout<'a> {
    sql: Sql,
    description: &'a Description,
    tables: Vec<WantedTable>,
}

/// The tables that a struct needs. An error is worded to follow the struct's name.
pub fn tables(description: &Description) -> Result<Vec<WantedTable>, String> {
    let sql = Sql::new(description.dialect);
    let root = WantedTable {
        item: item(sql.fitted(&description.table, ""), &description.doc),
        ..WantedTable::default()
    };
    let mut layout = Layout {
        sql,
        description,
        tables: vec![root],
    };
    // The key comes first, wherever it is declared, and lists copy it.
    let (keys, others) = description.fields.iter().partition(|field| field.key);
    layout.fields(
        [keys, others].into_iter().flat_map(Vec::into_iter),
        &Place {
            table_names: vec![description.table.clone()],
            ..Place::default()
        },
    )?;
    layout.check_names()?;
    Ok(layout.tables)
}

fn item(name: String, doc: &str) -> Item {
    Item {
        name,
        doc: doc.to_owned(),
        ..Item::default()
    }
}

/// SQL Server's primary key holds those of all ancestors too, so text is shorter than in a state's key.
fn child_key_domain(sql: Sql, value: &DescribedValue, nulls: Nulls) -> Result<Domain, String> {
    let is_inexact = matches!(value.family, Family::F32 | Family::F64 | Family::Json);
    if is_inexact || nulls != Nulls::Never || value.other.is_some() {
        return Err("a child's key, a map's key and all of a set's element must be never NULL and exact: \
                    no `Option`, float, JSON or `other` variant without a field; use a `Vec` without a key"
            .into());
    }
    let mut value = value.clone();
    let has_length = matches!(value.family, Family::Text | Family::Bytes);
    if sql.server.needs_sizes && has_length && value.size == Size::Any {
        value.size = Size::Len(CHILD_KEY_LEN);
    }
    types::domain(sql, &value, nulls, true)
}

impl Place {
    /// The field's name here, and the others that it may have had.
    fn names(&self, field: &Field) -> (String, Vec<String>) {
        let prefixes = [&self.prefix].into_iter().chain(&self.former_prefixes);
        let mut names = prefixes.flat_map(|prefix| {
            let own = [&field.name].into_iter().chain(&field.was);
            own.map(move |name| format!("{prefix}{name}"))
        });
        (names.next().unwrap_or_default(), names.collect())
    }
}

impl<'a> Layout<'a> {
    fn fields(
        &mut self,
        fields: impl IntoIterator<Item = &'a Field>,
        place: &Place,
    ) -> Result<(), String> {
        let first = self.tables[place.table].columns.len();
        for field in fields {
            let path = variants::path(&place.path, field);
            let (name, was) = place.names(field);
            if field.list_prefix.is_some() {
                self.list(field, place, path)?;
            } else if field.value.is_some() {
                let column = self.column(field, place, path, &name, was)?;
                self.tables[place.table].columns.push(column);
            } else {
                let inner = Place {
                    tag_default: variants::tag_default(field, &path)?,
                    path: format!("{path}."),
                    prefix: name,
                    former_prefixes: was,
                    optional: place.optional || field.optional,
                    ..place.clone()
                };
                let (start, first_list) =
                    (self.tables[place.table].columns.len(), self.tables.len());
                self.fields(&field.fields, &inner)?;
                if field.optional && field.variant.is_none() {
                    self.note_option(place.table, start, first_list, &path)?;
                }
                let lists = self.tables[first_list..].iter_mut();
                for list in lists.filter(|list| list.outer == place.table && list.variant.is_none())
                {
                    list.variant = field.variant.clone().map(|variant| (first, variant));
                }
                let table = &mut self.tables[place.table];
                if variants::is_enum(field) {
                    let own = format!("{}{}", place.prefix, field.rust_name());
                    let names = [own, inner.prefix].into_iter().chain(inner.former_prefixes);
                    table.tags.push((start, names.collect()));
                }
                let columns = start..table.columns.len();
                match field.variant.clone() {
                    Some(variant) => table.variants.push(WantedVariant {
                        tag: first,
                        variant,
                        columns,
                    }),
                    None => table.groups.extend(field.optional.then_some(columns)),
                }
            }
        }
        Ok(())
    }

    /// Tells the lists from `first_list` on that they are in the `Option` whose columns are the last of
    /// a table's, from `start`.
    fn note_option(
        &mut self,
        table: usize,
        start: usize,
        first_list: usize,
        path: &str,
    ) -> Result<(), String> {
        let columns = start..self.tables[table].columns.len();
        let lists = self.tables[first_list..].iter_mut();
        for list in lists.filter(|list| list.outer == table && list.within.is_empty()) {
            if columns.is_empty() {
                return Err(format!(
                    "`{path}`: an `Option` that holds only lists has no column to show that it is `Some`; \
                     remove the `Option`, or add a field that is always set"
                ));
            }
            list.within = columns.clone();
        }
        Ok(())
    }

    fn column(
        &self,
        field: &Field,
        place: &Place,
        path: String,
        name: &str,
        was: Vec<String>,
    ) -> Result<WantedColumn, String> {
        let sql = self.sql;
        let fault = |problem: String| format!("`{path}`: {problem}");
        let value = field
            .value
            .as_ref()
            .ok_or_else(|| fault("it has no type".into()))?;
        let nulls = match (field.optional, place.optional) {
            (true, _) => Nulls::Any,
            (false, true) => Nulls::WithGroup,
            (false, false) => Nulls::Never,
        };
        if place.table > 0 && (value.array || value.family == Family::Map) {
            return Err(fault(
                "a child cannot hold an array or a map in one column; \
                 make it a `children` field of the child's model"
                    .into(),
            ));
        }
        let role = match place.child_key {
            ChildKey::All => Role::ChildKey,
            ChildKey::Marked if field.child_key => Role::ChildKey,
            _ if field.key => Role::Key,
            _ => Role::Value,
        };
        let domain = match role {
            Role::ChildKey => child_key_domain(sql, value, nulls),
            _ => types::domain(sql, value, nulls, field.key),
        };
        let domain = domain.map_err(fault)?;
        let default = field.default.as_ref().or(place.tag_default.as_ref());
        let default = default.map(|text| default_value::literal(sql, &domain, text));
        Ok(WantedColumn {
            column: Column {
                item: item(sql.column_name(name), &field.doc),
                role,
                default: default.transpose().map_err(fault)?,
                fill: (field.fill.clone()).map(|text| FillRule {
                    text,
                    formula: None,
                }),
                numbers: Vec::from_iter(value.numbers.iter().copied().zip(value.names.clone())),
                domain,
            },
            was: Vec::from_iter(was.iter().map(|name| sql.column_name(name))),
            former_variants: value.former.clone(),
            slot_name: name.to_owned(),
            path,
        })
    }

    fn list(&mut self, field: &'a Field, place: &Place, path: String) -> Result<(), String> {
        let (sql, parent) = (self.sql, &self.description.table);
        let (name, was) = place.names(field);
        let table_names = place.table_names.iter().flat_map(|outer| {
            let own = [&name].into_iter().chain(&was);
            own.map(move |own| format!("{outer}{}{own}", sql.server.word_separator))
        });
        let inner = Place {
            table: self.tables.len(),
            path: format!("{path}."),
            table_names: table_names.collect(),
            child_key: match (field.is_set, &field.map_key) {
                (true, _) => ChildKey::All,
                (false, Some(_)) => ChildKey::None,
                (false, None) => ChildKey::Marked,
            },
            ..Place::default()
        };
        // A list with only one column has that under the field's own name.
        let is_bare = field.value.is_some() && field.map_key.is_none() && place.table == 0;
        let prefix = field.list_prefix.as_ref().filter(|_| !is_bare);
        let outer_part = &self.tables[place.table].part_name;
        let links = self.links(inner.child_key == ChildKey::Marked);
        let link_count = links.len();
        let mut names = inner.table_names.iter().map(|name| sql.fitted(name, ""));
        self.tables.push(WantedTable {
            item: item(names.next().unwrap_or_default(), &field.doc),
            was: names.collect(),
            path: path.clone(),
            part_name: prefix.map_or(name, |prefix| {
                format!("{outer_part}{}{prefix}", place.prefix)
            }),
            outer: place.table,
            columns: links,
            ..WantedTable::default()
        });
        if let Some(key) = &field.map_key {
            let of_key = Place {
                child_key: ChildKey::All,
                ..inner.clone()
            };
            let key = self.column(
                key,
                &of_key,
                format!("{path}.key"),
                sql.server.key_column,
                Vec::new(),
            )?;
            self.tables[inner.table].columns.push(key);
        }
        if field.value.is_some() {
            let mut value = self.column(
                field,
                &inner,
                path.clone(),
                sql.server.value_column,
                Vec::new(),
            )?;
            if is_bare {
                value.slot_name.clear();
            }
            value.column.item.doc.clear();
            self.tables[inner.table].columns.push(value);
        } else if field.default.is_some() {
            return Err(format!(
                "`{path}`: a new list starts empty; remove `default`"
            ));
        }
        if variants::is_enum(field) {
            let table = &mut self.tables[inner.table];
            let as_value = vec![sql.server.value_column.to_owned()];
            table.tags.push((table.columns.len(), as_value));
        }
        self.fields(&field.fields, &inner)?;
        let holds_lists = self.tables.len() > inner.table + 1;

        // If names clash, the child's own fields keep theirs, and the parent's key and the ordinal
        // are renamed.
        let (links, values) = self.tables[inner.table].columns.split_at_mut(link_count);
        if values.is_empty() && (field.is_set || !holds_lists) {
            return Err(format!(
                "`{path}`: a child needs a field to store; add one, or store a count"
            ));
        }
        let mut taken = Vec::from_iter(values.iter().map(|value| value.column.item.name.clone()));
        for Column { item, .. } in links.iter_mut().map(|link| &mut link.column) {
            if sql.unique(&item.name, &taken) != item.name {
                item.name = sql.unique(&sql.list_table(parent, &item.name), &taken);
            }
            taken.push(item.name.clone());
        }
        Ok(())
    }

    /// The state's key, and the place in a `Vec`.
    fn links(&self, is_ordered: bool) -> Vec<WantedColumn> {
        let link = |name: &str, role, domain| WantedColumn {
            column: Column::plain(item(name.to_owned(), ""), role, domain),
            was: Vec::new(),
            former_variants: Vec::new(),
            slot_name: String::new(),
            path: String::new(),
        };
        let integer = Domain {
            family: Family::I32,
            type_name: self.sql.server.ordinal_type.to_owned(),
            size: Size::Any,
            array: false,
            nulls: Nulls::Never,
            variants: Vec::new(),
            other: None,
            open: false,
        };
        let columns = self.tables[0].columns.iter().map(|wanted| &wanted.column);
        columns
            .filter(|column| column.role == Role::Key)
            .map(|key| link(&key.item.name, Role::Key, key.domain.clone()))
            .chain(is_ordered.then(|| link(self.sql.server.ordinal_column, Role::Ordinal, integer)))
            .collect()
    }

    fn check_names(&self) -> Result<(), String> {
        let columns = self.tables.iter().flat_map(|table| &table.columns);
        let mut names = (columns.map(|wanted| &wanted.column.item.name))
            .chain(self.tables.iter().map(|table| &table.item.name))
            .chain([&self.description.schema]);
        let is_unusable = |name: &&String| {
            name.is_empty()
                || name.ends_with(' ')
                || name.contains(char::is_control)
                || name.contains("$(")
        };
        if let Some(name) = names.find(is_unusable) {
            return Err(format!(
                "`{name}` cannot be a name in SQL; choose one that is not empty, and has no control character, `$(` or space at its end"
            ));
        }
        if self.sql.fitted(&self.description.schema, "") != self.description.schema {
            return Err("the name of its schema is too long; shorten it in `table`".into());
        }
        // Parameters are found by name, without letter case, and those of all tables are in one list.
        let mut seen = std::collections::HashMap::new();
        for table in &self.tables {
            for wanted in table
                .columns
                .iter()
                .filter(|wanted| !wanted.path.is_empty())
            {
                let name = format!("{}{}", table.part_name, wanted.slot_name);
                if table.outer > 0 && folded(&wanted.slot_name) == "parentrow" {
                    return Err(format!(
                        "`{}`: a list within a list needs this name for itself; give the field a `rename`",
                        wanted.path
                    ));
                }
                if let Some(other) = seen.insert(name.to_lowercase(), &wanted.path) {
                    return Err(format!(
                        "`{other}` and `{}` would both be `{name}`; give one a `rename` or a `prefix`",
                        wanted.path
                    ));
                }
            }
        }
        Ok(())
    }
}
