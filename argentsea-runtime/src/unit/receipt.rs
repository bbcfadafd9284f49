//! The row that each unit leaves. By its id a retry knows its own commit. With a name and a reply
//! it is a receipt, by which a repeated request knows the first.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use super::locks::Locks;
use super::{DatabaseId, Place, statement};
use crate::Call;
use crate::base::error::{Error, ErrorKind};
use crate::base::text::{MAX_NAME_BYTES, check_text};
use crate::base::value_hash::Rules;
use crate::client::{Client, Common, Endpoint};
use crate::exec::{Repeat, Title};
use crate::mapping::{RowSets, ValueError, json};

pub(super) const LIFETIME: Duration = Duration::from_secs(7 * 86_400);

/// Far from the end of any server's times.
const LONGEST_LIFETIME: Duration = Duration::from_secs(3650 * 86_400);

const MAX_REPLY_BYTES: usize = 4 << 20;

pub(crate) struct Receipt {
    pub id: String,
    pub reply: String,
    pub lifetime: Duration,
}

impl Receipt {
    pub fn new(id: &str, reply: &impl Serialize, lifetime: Duration) -> Result<Self, Error> {
        check_id(id)?;
        if lifetime.is_zero() || lifetime > LONGEST_LIFETIME {
            let message = "a receipt's lifetime must be above zero, and at most 3,650 days";
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        let mut text = String::new();
        let written = json::check(reply, Rules::JSON, false, |json| {
            if json.len() > MAX_REPLY_BYTES {
                return Err(ValueError::Other("has more than 4 MiB as JSON"));
            }
            text.push_str(json);
            Ok(())
        });
        written.map_err(|cause| {
            let message = format_args!("a receipt's reply {cause}");
            Error::new(ErrorKind::InvalidValue, message)
        })?;
        Ok(Self {
            id: id.to_owned(),
            reply: text,
            lifetime,
        })
    }
}

/// An empty id is most likely a header that was not sent, and would be shared by all such requests.
fn check_id(id: &str) -> Result<(), Error> {
    match id.trim().is_empty() {
        true => Err(Error::new(
            ErrorKind::InvalidValue,
            "a receipt's id must not be blank",
        )),
        false => check_text("a receipt's id", id, MAX_NAME_BYTES),
    }
}

impl Client {
    /// The reply in the [receipt](crate::UnitOfWork::receipt) with this id, unless there is none or
    /// it has expired. It is read from the write endpoint.
    pub async fn receipt<T: DeserializeOwned>(
        &self,
        database: impl Into<DatabaseId>,
        id: &str,
    ) -> Result<Option<T>, Error> {
        check_id(id)?;
        let place = Place::of(self, &database.into())?;
        let reply = self.read_receipt(place, id).await?;
        // serde's own messages quote the data.
        let reply = reply.map(|reply| serde_json::from_str(&reply)).transpose();
        reply.map_err(|_| {
            let name = std::any::type_name::<T>();
            Error::corrupt(format_args!("the receipt's reply is not a `{name}`"))
        })
    }

    /// Whether each of these receipts exists, in one request.
    pub(crate) async fn have_receipts(
        &self,
        place: Place,
        ids: &[String],
    ) -> Result<Vec<bool>, Error> {
        match place {
            Place::Sql(link) => {
                let mut reads = Vec::with_capacity(ids.len());
                for receipt_id in ids {
                    reads.push(statement(&link, ReadReceipt { receipt_id })?);
                }
                let title = Title::Command("READ RECEIPTS");
                let all = link.run_sequence(title, Repeat::READ, &reads).await?;
                Ok(all.iter().map(|rows| rows.count(0) > 0).collect())
            }
            #[cfg(feature = "testing")]
            Place::Memory(memory, name, shard) => {
                let now = self.clock().now();
                let find = |table: &super::receipt_table::Receipts| {
                    let replies = ids.iter().map(|id| table.reply(&name, id, now));
                    Ok(replies.map(|reply| reply.is_some()).collect())
                };
                (memory.read(crate::memory::Service::Storage, shard, find)).await
            }
        }
    }

    /// The reply as JSON.
    pub(crate) async fn read_receipt(
        &self,
        place: Place,
        id: &str,
    ) -> Result<Option<String>, Error> {
        match place {
            // Every kind of database has the routine.
            Place::Sql(link) => {
                let endpoint = Endpoint::<Common>::on(link);
                endpoint.query(&ReadReceipt { receipt_id: id }).await
            }
            #[cfg(feature = "testing")]
            Place::Memory(memory, name, shard) => {
                let now = self.clock().now();
                let find = |table: &super::receipt_table::Receipts| {
                    Ok(table.reply(&name, id, now).cloned())
                };
                (memory.read(crate::memory::Service::Storage, shard, find)).await
            }
        }
    }
}

/// A unit's first statement.
#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_unit_begin_v1"),
    sqlserver(routine = "wtr.OrleansUnitBeginV1")
)]
pub(super) struct BeginUnit<'a> {
    unit_id: Uuid,
    receipt_id: Option<&'a str>,
    reply: Option<&'a str>,
    lifetime_ms: i64,
    lock_names: &'a str,
    locks_all: bool,
}

impl<'a> BeginUnit<'a> {
    pub fn new(unit_id: Uuid, receipt: Option<&'a Receipt>, locks: &'a Locks) -> Self {
        let lifetime = receipt.map_or(Duration::ZERO, |it| it.lifetime);
        Self {
            unit_id,
            receipt_id: receipt.map(|it| it.id.as_str()),
            reply: receipt.map(|it| it.reply.as_str()),
            lifetime_ms: lifetime.as_millis().try_into().unwrap_or(i64::MAX),
            lock_names: &locks.names,
            locks_all: locks.is_exclusive,
        }
    }
}

#[derive(Call)]
#[argentsea(
    idempotent,
    postgres(routine = "rdr.orleans_receipt_read_v1"),
    sqlserver(routine = "rdr.OrleansReceiptReadV1"),
    returns = Option<String>
)]
struct ReadReceipt<'a> {
    receipt_id: &'a str,
}

/// Deletes some expired rows, and says whether there may be more.
#[derive(Call, Default)]
#[argentsea(
    postgres(routine = "wtr.orleans_receipt_purge_slice_v1"),
    sqlserver(routine = "wtr.OrleansReceiptPurgeSliceV1"),
    returns = bool
)]
pub(super) struct PurgeReceipts;
