//! The contestants. Each loads a record with its etag, and writes it if the etag still holds.

pub mod argentsea;
pub mod diesel;
pub mod sqlx;
pub mod tokio_postgres;

use uuid::Uuid;

use crate::Result;
use crate::model::{Key, Phone, Profile};

pub trait Store: Send + Sync + 'static {
    type Handle: Handle;

    fn load(&self, key: Key) -> impl Future<Output = Result<Self::Handle>> + Send;

    fn write(&self, handle: &mut Self::Handle) -> impl Future<Output = Result<()>> + Send;
}

pub trait Handle: Send + Sync + 'static {
    fn profile(&mut self) -> &mut Profile;

    fn children(&self) -> usize;
}

/// What the peers keep of a record.
pub struct Record {
    pub key: Key,
    pub etag: Uuid,
    pub profile: Profile,
    pub phones: Vec<Phone>,
}

fn phones(numbers: Vec<String>, kinds: Vec<i16>) -> Vec<Phone> {
    let pairs = numbers.into_iter().zip(kinds);
    pairs.map(|(number, kind)| Phone { number, kind }).collect()
}

impl Handle for Record {
    fn profile(&mut self) -> &mut Profile {
        &mut self.profile
    }

    fn children(&self) -> usize {
        self.phones.len()
    }
}

/// The statements that ArgentSea sends for a lone caller. The second of each has children, which
/// no write changes, and so none sends.
const LOAD: [&str; 2] = [
    "SELECT record_etag, name, email, city, plan, visits, score, active, token, seen
     FROM ws.checked_read_plain_v1($2, $1)",
    "SELECT record_etag, name, email, city, plan, visits, score, active, token, seen, phones_number, phones_kind
     FROM ws.checked_read_parent_v1($2, $1)",
];
const WRITE: [&str; 2] = [
    "SELECT ws.checked_write_plain_v1($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $1, $2, $3, true)",
    "SELECT ws.checked_write_parent_v1($4, $5, $6, $7, $8, $9, $10, $11, $12, $13, '{}', '{}', $1, $2, $3, true,
         false, '{}', '{}')",
];
