//! Where a page ended, as text.
//!
//! It is base64 for URLs of: a format byte, a hash of the query, the position, and a checksum of
//! those. It hides and authenticates nothing, and need not: the query is applied again whatever the
//! position says.

use argentsea_catalog::Scalar;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::error::{Error, ErrorKind};

const FORMAT: u8 = 1;

/// A record's place in the order of a finder.
#[derive(Clone, Serialize, Deserialize)]
pub struct Position {
    /// Its values in the index.
    pub terms: Vec<Scalar>,
    pub shard: Option<i16>,
    pub key: Vec<Scalar>,
}

pub type Hash = [u8; 6];

pub fn hash(of: &impl Serialize) -> Hash {
    checksum(&postcard::to_stdvec(of).unwrap_or_default())
}

fn checksum(bytes: &[u8]) -> Hash {
    let digest = Sha256::digest(bytes);
    std::array::from_fn(|at| digest[at])
}

pub fn write(query: Hash, position: &Position) -> String {
    let mut bytes = postcard::to_stdvec(&(FORMAT, query, position)).unwrap_or_default();
    bytes.extend(checksum(&bytes));
    URL_SAFE_NO_PAD.encode(bytes)
}

pub fn read(query: Hash, text: &str) -> Result<Position, Error> {
    let decode = || {
        let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
        let (content, sum) = bytes.split_last_chunk()?;
        (checksum(content) == *sum).then(|| postcard::from_bytes(content).ok())?
    };
    match decode() {
        Some((FORMAT, own, position)) if query == own => Ok(position),
        Some::<(u8, Hash, Position)>((FORMAT, ..)) => Err(refusal(
            "is of another finder, tenant, order or filter; repeat the query that gave it",
        )),
        _ => Err(damaged()),
    }
}

pub fn damaged() -> Error {
    refusal("is damaged; pass it on as a page gave it")
}

fn refusal(problem: &str) -> Error {
    Error::new(
        ErrorKind::InvalidValue,
        format_args!("the cursor {problem}"),
    )
}
