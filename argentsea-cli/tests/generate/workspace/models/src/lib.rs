use argentsea::{Model, SqlValue};
use serde::{Deserialize, Serialize};

pub type Town = String;

#[derive(Default, SqlValue)]
pub struct Visits(pub i32);

#[derive(Default, SqlValue)]
pub enum Plan {
    #[default]
    Free,
    // new: Gold,
    #[argentsea(other)]
    Unknown,
}

#[derive(Debug, Default, PartialEq, SqlValue)]
pub enum Colour {
    #[default]
    Red,
    // new: Blue,
    #[argentsea(other)]
    Other(String),
}

#[derive(Debug, Default, PartialEq, SqlValue)]
#[repr(i16)]
pub enum Rank {
    #[default]
    Low = -1,
    Middle,
    // new: High = 7,
    #[argentsea(other)]
    Other(i16),
}

#[derive(Default, Model)]
pub struct Address {
    /// Where the "bills" go.
    pub city: Town,
}

#[derive(Default, Model)]
pub struct Phone {
    pub number: String,
    // new: #[argentsea(default = "0")] pub calls: i32,
}

#[derive(Default, Deserialize, Model, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Tally {
    pub total_writes: i32,
    #[serde(rename = "by")]
    pub writer: Writer,
}

#[derive(Default, Deserialize, Serialize, SqlValue)]
#[argentsea(rename_all = "UPPERCASE")]
#[serde(rename_all = "kebab-case")]
pub enum Writer {
    #[default]
    AnyNode,
}
