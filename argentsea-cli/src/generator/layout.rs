//! Spreads a struct over tables: one for its own values, and one for each list.

use std::ops::Range;

use argentsea_catalog::{Family, Size};
use argentsea_schema::__private::generated::{Column, Domain, Item, Nulls, Role};

use super::description::{Description, Field};
use super::sql::{Sql, folded};
use super::variants::{self, WantedVariant};
use super::{default_value, types};

/// A table that the struct needs. Nothing in it has an id yet.
#[derive(Default)]
pub struct WantedTable {
    pub item: Item,
    pub was: Vec<String>,
    /// For a list, the name of its parameters.
    pub part_name: String,
    pub columns: Vec<WantedColumn>,
    /// The flattened `Option`s. These and the indexes hold positions in `columns`.
    pub groups: Vec<Range<usize>>,
    pub indexes: Vec<Vec<usize>>,
    pub variants: Vec<WantedVariant>,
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
        &Place::default(),
    )?;
    for index in &description.indexes {
        layout.index(index)?;
    }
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
                    table: place.table,
                    path: path + ".",
                    prefix: name,
                    former_prefixes: was,
                    optional: place.optional || field.optional,
                };
                let start = self.tables[place.table].columns.len();
                self.fields(&field.fields, &inner)?;
                let table = &mut self.tables[place.table];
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
                "a child cannot hold an array or a map; use `Json`".into(),
            ));
        }
        let domain = types::domain(sql, value, nulls, field.key).map_err(fault)?;
        let default = field.default.as_ref().or(place.tag_default.as_ref());
        let default = default.map(|text| default_value::literal(sql, &domain, text));
        Ok(WantedColumn {
            column: Column {
                item: item(sql.column_name(name), &field.doc),
                role: if field.key { Role::Key } else { Role::Value },
                default: default.transpose().map_err(fault)?,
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
        if place.table > 0 || place.optional {
            return Err(format!(
                "`{path}`: `children` cannot be inside a child or a flattened `Option`"
            ));
        }
        let (sql, parent) = (self.sql, &self.description.table);
        let (name, was) = place.names(field);
        let prefix = field.list_prefix.as_ref().filter(|_| field.value.is_none());
        self.tables.push(WantedTable {
            item: item(sql.list_table(parent, &name), &field.doc),
            was: Vec::from_iter(was.iter().map(|name| sql.list_table(parent, name))),
            part_name: prefix.map_or(name, |prefix| format!("{}{prefix}", place.prefix)),
            ..WantedTable::default()
        });
        let inner = Place {
            table: self.tables.len() - 1,
            path: format!("{path}."),
            ..Place::default()
        };
        let links = self.links();
        let link_count = links.len();
        self.tables[inner.table].columns = links;
        if field.value.is_some() {
            let mut value = self.column(
                field,
                &inner,
                path.clone(),
                sql.server.value_column,
                Vec::new(),
            )?;
            value.slot_name.clear();
            value.column.item.doc.clear();
            self.tables[inner.table].columns.push(value);
        } else if field.default.is_some() {
            return Err(format!(
                "`{path}`: a new list starts empty; remove `default`"
            ));
        }
        self.fields(&field.fields, &inner)?;

        // If names clash, the child's own fields keep theirs, and the parent's key and the ordinal
        // are renamed.
        let (links, values) = self.tables[inner.table].columns.split_at_mut(link_count);
        if values.is_empty() {
            return Err(format!("`{path}`: a child needs a field to store"));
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

    /// The parent's key, and the place in the list.
    fn links(&self) -> Vec<WantedColumn> {
        let link = |name: &str, role, domain| WantedColumn {
            column: Column {
                item: item(name.to_owned(), ""),
                role,
                domain,
                default: None,
                numbers: Vec::new(),
            },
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
            .chain([link(self.sql.server.ordinal_column, Role::Ordinal, integer)])
            .collect()
    }

    fn index(&mut self, paths: &[String]) -> Result<(), String> {
        let fault = |problem: String| format!("`index({})`: {problem}", paths.join(", "));
        let mut found = Vec::new();
        for path in paths {
            let matching =
                |is_it: &dyn Fn(usize, &WantedColumn) -> bool| {
                    let columns = self.tables.iter().enumerate().flat_map(|(table, wanted)| {
                        (0..wanted.columns.len()).map(move |column| (table, column))
                    });
                    Vec::from_iter(columns.filter(|(table, column)| {
                        is_it(*table, &self.tables[*table].columns[*column])
                    }))
                };
            let mut columns = matching(&|_, wanted| wanted.path == *path);
            if columns.is_empty() {
                columns = matching(&|table, wanted| {
                    table == 0 && folded(&wanted.slot_name) == folded(path)
                });
            }
            if columns.is_empty() {
                return Err(fault(format!("`{path}` is not stored in a column")));
            }
            for (table, column) in columns {
                let domain = &self.tables[table].columns[column].column.domain;
                if self.sql.ty(domain).ends_with("(max)") {
                    return Err(fault(format!(
                        "SQL Server cannot index `{path}` without a `len`"
                    )));
                }
                if matches!(domain.type_name.as_str(), "json" | "xml")
                    || found.contains(&(table, column))
                {
                    return Err(fault(format!(
                        "`{path}` is named twice, or has a type with no order"
                    )));
                }
                found.push((table, column));
            }
        }
        let (tables, columns): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        match tables.first() {
            Some(first) if tables.iter().all(|table| table == first) => {
                self.tables[*first].indexes.push(columns);
                Ok(())
            }
            _ => Err(fault("its fields are in different tables".into())),
        }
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
            return Err(format!("{name:?} cannot be a name in SQL"));
        }
        if self.sql.fitted(&self.description.schema, "") != self.description.schema {
            return Err("the name of its schema is too long".into());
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
