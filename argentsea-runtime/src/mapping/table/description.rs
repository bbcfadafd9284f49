//! A struct as JSON, in a static that `argentsea generate` finds in the compiled crate.

use argentsea_catalog::{DESCRIPTION_MARK, Dialect, Scope, Size};

use super::{Index, Table, family_name, is_stored, key_refinement, notes};
use crate::mapping::variants::Tag;
use crate::mapping::{Collection, KeyRole, Kind, Layout, Other, Refinement, Role, Shape};

impl Table {
    /// The length of the description.
    pub const fn description_len(&self) -> usize {
        self.describe(&mut [])
    }

    /// The description: a mark, JSON and a NUL.
    pub const fn description<const LEN: usize>(&self) -> [u8; LEN] {
        let mut bytes = [0; LEN];
        self.describe(&mut bytes);
        bytes
    }

    const fn describe(&self, bytes: &mut [u8]) -> usize {
        let mut json = JsonWriter {
            dialect: self.dialect,
            bytes,
            len: 0,
        };
        json.raw(DESCRIPTION_MARK[0]).raw(DESCRIPTION_MARK[1]);
        json.raw("{\"dialect\":").text(match self.dialect {
            Dialect::Postgres => "Postgres",
            Dialect::SqlServer => "SqlServer",
        });
        json.key("scope").scope(self.scope);
        json.key("module").text(self.shape.path);
        json.key("ident").text(self.shape.name);
        json.key("schema").text(self.schema);
        json.key("table").text(self.name);
        json.key("was").texts(self.was);
        json.key("state_name").text(self.state_name);
        json.key("doc").text(self.doc);
        json.key("fingerprint").unsigned(self.fingerprint());
        json.key("numbering").unsigned(self.numbering());
        json.indexes(self.indexes);
        json.key("checks")
            .texts(self.shape.checks[self.dialect as usize]);
        json.key("fields").fields(self.shape, true);
        json.raw("}\0").len
    }
}

/// Bytes beyond the buffer are counted and not written, so an empty buffer measures the text.
struct JsonWriter<'a> {
    dialect: Dialect,
    bytes: &'a mut [u8],
    len: usize,
}

impl JsonWriter<'_> {
    const fn scope(&mut self, scope: Scope) {
        self.text(match scope {
            Scope::Common => "Common",
            Scope::Tenant => "Tenant",
        });
    }

    const fn indexes(&mut self, all: &[Index]) {
        self.key("indexes").raw("[");
        let mut indexes = all;
        while let [index, rest @ ..] = indexes {
            self.texts(index.fields).comma_before(rest);
            indexes = rest;
        }
        self.raw("]").key("index_options").raw("[");
        let mut indexes = all;
        while let [index, rest @ ..] = indexes {
            self.raw("{\"unique\":")
                .raw(if index.is_unique { "true" } else { "false" });
            self.flag("ignore_case", index.ignore_case);
            self.optional("condition", index.condition);
            self.optional("name", index.name);
            self.raw("}").comma_before(rest);
            indexes = rest;
        }
        self.raw("]");
    }

    const fn fields(&mut self, shape: &Shape, is_state: bool) -> &mut Self {
        self.raw("[");
        let (mut index, mut separator) = (0, "");
        while index < shape.field_count() {
            if is_stored(shape.field(index), self.dialect, is_state) {
                self.raw(separator).field(shape, index, is_state);
                separator = ",";
            }
            index += 1;
        }
        self.raw("]")
    }

    const fn field(&mut self, shape: &Shape, index: usize, is_state: bool) {
        let (field, name) = (shape.field(index), shape.sql_name(index, self.dialect));
        let (dialect, notes) = (self.dialect as usize, notes(field));
        self.raw("{\"label\":").text(shape.label(index));
        self.key("name").text(name.0);
        self.key("doc").text(shape.doc(index).0);
        self.optional("default", notes.default[dialect]);
        self.optional("fill", notes.fill);
        self.optional("was", notes.was[dialect]);
        self.flag("key", is_state && matches!(field.key, KeyRole::Own));
        self.flag("tag", shape.is_tag(index));
        match shape.tag_of(index) {
            None => {}
            Some(Tag::Label(label)) => _ = self.key("variant").text(label),
            Some(Tag::Number(number)) => _ = self.key("variant").number(number),
        }
        self.flag("child_key", field.is_child_key);
        if let Some(target) = notes.references[dialect] {
            let (schema, table) = target.tables[dialect];
            self.key("references")
                .raw("{\"scope\":")
                .scope(target.scope);
            self.key("schema").text(schema).key("table").text(table);
            self.key("state_name").text(target.state_name).raw("}");
        }
        let refinement = field.refinement(self.dialect);
        match &field.role {
            Role::Value(kind) => self.value(kind, refinement),
            Role::Flatten { shape, optional } => {
                self.flag("optional", *optional);
                self.model(shape);
            }
            Role::Children {
                row,
                collection,
                prefixes,
            } => {
                self.key("list_prefix").text(prefixes[dialect].0);
                self.flag("is_set", matches!(collection, Collection::Set));
                if let Collection::Map(key) = collection {
                    self.key("map_key").raw("{\"label\":\"key\"");
                    self.value(key, &key_refinement(field));
                    self.raw("}");
                }
                match row {
                    Layout::Scalar(kind) => self.value(kind, refinement),
                    Layout::Model(shape) => self.model(shape),
                }
            }
        }
        self.raw("}");
    }

    const fn model(&mut self, shape: &Shape) {
        self.key("module").text(shape.path);
        self.key("ident").text(shape.name);
        self.key("serde").text(shape.serde);
        let checks = shape.checks[self.dialect as usize];
        self.key("checks").texts(checks);
        self.key("fields").fields(shape, false);
    }

    const fn value(&mut self, kind: &Kind, refinement: &Refinement) {
        self.flag("optional", kind.nullable);
        self.key("value").raw("{\"family\":");
        self.text(family_name(kind.family));
        self.flag("array", kind.array);
        self.flag("truncate", refinement.truncate);
        self.optional("flaw", kind.flaw);
        if !kind.serde.is_empty() {
            self.key("serde").text(kind.serde);
        }
        self.key("sql_type").text(refinement.sql_type);
        self.key("labels").texts(kind.labels);
        self.key("numbers").numbers(kind.numbers);
        if let Some(numbering) = kind.numbering {
            self.key("names").texts(numbering.names);
            self.key("former").lists(numbering.former);
        }
        match kind.other {
            Other::None | Other::Keeps => {}
            Other::Label(label) => _ = self.key("other").text(label),
            Other::Number(number) => _ = self.key("other").number(number),
        }
        self.flag("open", !matches!(kind.other, Other::None));
        self.key("size");
        match refinement.size {
            Size::Any => self.text("Any"),
            Size::Len(len) => self.raw("{\"Len\":").unsigned(len as u64).raw("}"),
            Size::Digits(precision, scale) => {
                let digits = [precision as i64, scale as i64];
                self.raw("{\"Digits\":").numbers(&digits).raw("}")
            }
            Size::Fraction(digits) => self.raw("{\"Fraction\":").unsigned(digits as u64).raw("}"),
        };
        self.raw("}");
    }

    const fn key(&mut self, key: &str) -> &mut Self {
        self.raw(",\"").raw(key).raw("\":")
    }

    const fn flag(&mut self, key: &str, is_set: bool) {
        if is_set {
            self.key(key).raw("true");
        }
    }

    const fn optional(&mut self, key: &str, text: Option<&str>) {
        if let Some(text) = text {
            self.key(key).text(text);
        }
    }

    const fn texts(&mut self, mut texts: &[&str]) -> &mut Self {
        self.raw("[");
        while let [text, rest @ ..] = texts {
            self.text(text).comma_before(rest);
            texts = rest;
        }
        self.raw("]")
    }

    const fn lists(&mut self, mut lists: &[&[&str]]) -> &mut Self {
        self.raw("[");
        while let [list, rest @ ..] = lists {
            self.texts(list).comma_before(rest);
            lists = rest;
        }
        self.raw("]")
    }

    const fn numbers(&mut self, mut numbers: &[i64]) -> &mut Self {
        self.raw("[");
        while let [number, rest @ ..] = numbers {
            self.number(*number).comma_before(rest);
            numbers = rest;
        }
        self.raw("]")
    }

    const fn comma_before<T>(&mut self, rest: &[T]) {
        if !rest.is_empty() {
            self.byte(b',');
        }
    }

    const fn number(&mut self, number: i64) -> &mut Self {
        self.raw(if number < 0 { "-" } else { "" })
            .unsigned(number.unsigned_abs())
    }

    const fn unsigned(&mut self, number: u64) -> &mut Self {
        if number >= 10 {
            self.unsigned(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8)
    }

    const fn text(&mut self, text: &str) -> &mut Self {
        const HEX: &[u8; 16] = b"0123456789abcdef";
        self.byte(b'"');
        let mut rest = text.as_bytes();
        while let [byte, tail @ ..] = rest {
            if matches!(*byte, 0..0x20 | b'"' | b'\\') {
                self.raw("\\u00").byte(HEX[(*byte >> 4) as usize]);
                self.byte(HEX[(*byte & 15) as usize]);
            } else {
                self.byte(*byte);
            }
            rest = tail;
        }
        self.byte(b'"')
    }

    const fn raw(&mut self, text: &str) -> &mut Self {
        if let Some((_, free)) = self.bytes.split_at_mut_checked(self.len)
            && let Some((room, _)) = free.split_at_mut_checked(text.len())
        {
            room.copy_from_slice(text.as_bytes());
        }
        self.len += text.len();
        self
    }

    const fn byte(&mut self, byte: u8) -> &mut Self {
        if self.len < self.bytes.len() {
            self.bytes[self.len] = byte;
        }
        self.len += 1;
        self
    }
}
