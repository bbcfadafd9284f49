//! What is inside the seal.
//!
//! It is two lengths, a head in MessagePack with names, a payload, and padding. Releases share a
//! cluster during an upgrade, so a head may only gain variants and optional fields.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use argentsea::__engine::{PortableError, bad_value};
use argentsea::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::call_id::CallId;
use crate::chain::Chain;
use crate::codec;
use crate::request::Kind;

/// The longest that a sealed call may start a turn. A caller that waits longer seals it again.
pub(super) const VALIDITY: Duration = Duration::from_mins(5);
/// How far a caller's clock may be ahead of a silo's.
pub(super) const MAX_SKEW: Duration = Duration::from_mins(1);
/// How long Restate answers a ticket from its store. It outlasts the seal, so no copy runs again.
pub(super) const RETENTION: Duration = Duration::from_mins(10);
/// Room for the largest head and payload, and for Restate's own frames.
pub(super) const MAX_BYTES: usize = 9_000_000;
/// Lengths are rounded up to this, so that they do not tell small messages apart.
const BLOCK_BYTES: usize = 512;

#[derive(Deserialize, Serialize)]
pub(super) struct Call {
    pub grain_type: String,
    pub key: String,
    pub kind: Kind,
    pub id: CallId,
    pub chain: Chain,
    pub standing: Standing,
    /// It is later for each ticket of a request.
    pub sent_at: SystemTime,
    /// No turn starts later.
    pub expires: SystemTime,
    pub trace: HashMap<String, String>,
}

/// What keeps a ticket's answer from being contradicted by another run of its request.
#[derive(Deserialize, Serialize)]
pub(super) enum Standing {
    /// The caller knows no witness, and only asks for one. It never runs.
    Enquiry,
    /// No earlier ticket can have run, and this one runs only with the witness's leave.
    First(WitnessName),
    /// Its outcome is settled in the database.
    Repeat,
}

/// One life of one silo.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct WitnessName {
    pub address: SocketAddr,
    pub id: String,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Response {
    pub answer: Answer,
    /// The silo that answers.
    pub witness: WitnessName,
}

#[derive(Deserialize, Serialize)]
pub(super) enum Answer {
    /// The payload is the reply.
    Done { has_written: bool },
    /// The error covers the request's earlier tickets too.
    Failed(PortableError),
    /// It has no outcome, for this reason, and is to be sent again.
    NotNow(String),
}

pub(super) fn pack(head: &impl Serialize, payload: &[u8]) -> Result<Vec<u8>, Error> {
    let head = codec::encode(head)?;
    let [first, second] = [head.len(), payload.len()].map(|length| (length as u32).to_be_bytes());
    let mut packed = [&first[..], &second, &head, payload].concat();
    packed.resize(packed.len().next_multiple_of(BLOCK_BYTES), 0);
    Ok(packed)
}

pub(super) fn unpack<H: DeserializeOwned>(packed: &[u8]) -> Result<(H, &[u8]), Error> {
    let split = || {
        let (first, rest) = packed.split_first_chunk()?;
        let (second, rest) = rest.split_first_chunk()?;
        let (head, rest) = rest.split_at_checked(u32::from_be_bytes(*first) as usize)?;
        Some((head, rest.get(..u32::from_be_bytes(*second) as usize)?))
    };
    let (head, payload) = split().ok_or_else(|| bad_value("a sealed message is cut short"))?;
    Ok((codec::decode(head)?, payload))
}
