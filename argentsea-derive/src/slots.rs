//! A routine's parameters or columns in the expansion.

use argentsea_catalog::{Dialect, Mode, QualifiedName, Size, SqlType};
use proc_macro2::TokenStream;

use crate::packed::{self, Members, index_among};

pub struct Slot<'a> {
    pub name: &'a str,
    /// Of the name that its field must have.
    pub hash: u64,
    pub line: u32,
    pub template: Template<'a>,
}

/// What slots often have in common.
#[derive(PartialEq)]
pub struct Template<'a> {
    pub ty: &'a SqlType,
    pub mode: Mode,
    pub has_default: bool,
    pub optional: bool,
    pub nullable: bool,
    pub ordinal: bool,
    pub table: Option<Table<'a>>,
}

/// The table-valued parameter of which a slot is a column.
#[derive(PartialEq)]
pub struct Table<'a> {
    pub name: &'a str,
    pub ty: &'a SqlType,
    /// Of the parameter's name, if the column answers to that alone.
    pub hash: Option<u64>,
}

impl<'a> Template<'a> {
    pub fn of(ty: &'a SqlType, mode: Mode) -> Self {
        Self {
            ty,
            mode,
            has_default: false,
            optional: false,
            nullable: false,
            ordinal: false,
            table: None,
        }
    }

    fn source(&self, dialect: Dialect) -> String {
        let ty = self.ty;
        let mut fields = String::new();
        let flags = [
            ("array", ty.array),
            ("has_default", self.has_default),
            ("optional", self.optional),
            ("nullable", self.nullable),
            ("ordinal", self.ordinal),
        ];
        for (flag, _) in flags.iter().filter(|(_, is_set)| *is_set) {
            fields += &format!("{flag}: true,");
        }
        if ty.size != Size::Any {
            fields += &format!("size: __a::Size::{:?},", ty.size);
        }
        if self.mode != Mode::In {
            fields += &format!("direction: __a::Direction::{:?},", self.mode);
        }
        let custom = self.table.as_ref().map_or(ty, |table| table.ty);
        if let Some(name) = &custom.base_name {
            let (schema, labels) = (quoted_schema(name, dialect), &custom.labels);
            let name = quoted(name, dialect);
            fields +=
                &format!("type_schema: {schema:?}, type_name: {name:?}, labels: &{labels:?},");
        }
        if let Some(domain) = &ty.domain {
            fields += &format!("domain: {:?},", quoted(domain, dialect));
        }
        if let Some(Table { name, hash, .. }) = &self.table {
            fields += &format!("table: {name:?}, table_hash: __a::{hash:?},");
        }
        let plain = format!(
            "__a::Slot::unnamed(__a::Base::{:?}, {:?})",
            ty.base, ty.spelling
        );
        match fields.is_empty() {
            true => plain,
            false => format!("__a::Slot {{ {fields} ..{plain} }}"),
        }
    }
}

/// The templates of the slots of all the routines that one struct uses.
#[derive(Default)]
pub struct Templates(Vec<String>);

impl Templates {
    /// The source of a `PackedSlots`, unless there are too many slots for one.
    pub fn pack(&mut self, slots: &[Slot], dialect: Dialect) -> Option<String> {
        let (mut own, mut shared, mut members) = (Vec::new(), Vec::new(), Members::default());
        for slot in slots {
            let index = index_among(&mut own, &slot.template);
            if index == shared.len() {
                shared.push(index_among(&mut self.0, slot.template.source(dialect)));
            }
            members.push(slot.name, slot.hash, slot.line as usize, shared[index]);
        }
        Some(format!("__a::PackedSlots(__SLOTS, {})", members.source()?))
    }

    /// The constant that the packed slots refer to.
    pub fn item(&self) -> syn::Result<TokenStream> {
        let templates = self.0.join(",");
        packed::tokens(&format!("const __SLOTS: &[__a::Slot] = &[{templates}];"))
    }
}

pub fn quoted(name: &QualifiedName, dialect: Dialect) -> String {
    quoted_schema(name, dialect) + &dialect.quote(&name.name)
}

fn quoted_schema(name: &QualifiedName, dialect: Dialect) -> String {
    let schema = name.schema.as_ref();
    schema
        .map(|schema| dialect.quote(schema) + ".")
        .unwrap_or_default()
}
