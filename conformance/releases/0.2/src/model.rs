//! An aggregate with what 0.2 has added to states.

use std::collections::{BTreeMap, BTreeSet};

use argentsea::{GrainState, Model, ShardKey};

#[derive(Debug, GrainState, PartialEq)]
#[argentsea(
    table = "ws.voyage",
    unique(code, ignore_case),
    index(departs),
    check = "berths >= 0"
)]
pub struct Voyage {
    #[argentsea(key = "voyage_id")]
    pub key: ShardKey<i32>,
    #[argentsea(len = 20)]
    pub code: String,
    pub departs: jiff::Timestamp,
    pub berths: i32,
    pub serial: u64,
    #[argentsea(flatten)]
    pub phase: Phase,
    #[argentsea(children)]
    pub legs: Vec<Leg>,
    #[argentsea(children)]
    pub fares: BTreeMap<String, i32>,
}

#[derive(Debug, Default, Model, PartialEq)]
pub enum Phase {
    #[default]
    Planned,
    Delayed {
        hours: i16,
    },
}

#[derive(Debug, Model, PartialEq)]
pub struct Leg {
    #[argentsea(key, len = 20)]
    pub port: String,
    #[argentsea(children)]
    pub decks: BTreeSet<i16>,
}
