//! Descriptions of structs, written by hand. The names are the same in both dialects.

use argentsea_cli::Description;
use serde_json::{Value, json};

pub trait With {
    /// Sets members. One that is an object already keeps its other members.
    fn with(self, members: Value) -> Value;
}

impl With for Value {
    fn with(mut self, members: Value) -> Value {
        for (key, value) in members.as_object().unwrap() {
            self[key] = match self[key].take() {
                inner @ Value::Object(_) if value.is_object() => inner.with(value.clone()),
                _ => value.clone(),
            };
        }
        self
    }
}

pub fn field(name: &str, family: &str) -> Value {
    json!({
        "label": format!("{name}: T"), "name": name,
        "value": { "family": family, "size": "Any", "sql_type": "", "labels": [], "numbers": [] },
    })
}

pub fn text(name: &str) -> Value {
    field(name, "Text").with(json!({ "value": { "size": { "Len": 20 } } }))
}

pub fn optional(field: Value) -> Value {
    field.with(json!({ "optional": true }))
}

pub fn list(name: &str, fields: impl Into<Vec<Value>>) -> Value {
    json!({ "label": format!("{name}: Vec<C>"), "name": name, "list_prefix": name, "fields": fields.into() })
}

/// A state whose key is the integer `id`.
pub fn state(table: &str, fields: impl Into<Vec<Value>>) -> Value {
    let (schema, name) = table.split_once('.').unwrap();
    let key = field("id", "I32").with(json!({ "key": true }));
    json!({
        "scope": "Tenant", "module": "app", "ident": "State", "schema": schema, "table": name,
        "state_name": table, "doc": "", "fingerprint": 0, "indexes": [],
        "fields": ([vec![key], fields.into()].concat()),
    })
}

/// The state in both dialects.
pub fn described(state: &Value) -> Vec<Description> {
    let describe = |dialect| {
        let json = state.clone().with(json!({ "dialect": dialect }));
        Description::parse(json.to_string().as_bytes()).unwrap()
    };
    ["Postgres", "SqlServer"].map(describe).into()
}
