//! The properties of a shard's journal, which say who owns it. This is a stored format.
//!
//! A shard of format 1 may have none until it is claimed.

use std::str::FromStr;
use std::time::Duration;

use super::JobShardId;
use crate::base::error::Error;
use crate::base::time::unix_ms;
use crate::journal::{Metadata, MetadataUpdate, Properties};
use crate::membership::SiloAddress;

const VERSION: &str = "version";
const WINDOW_START: &str = "window_start";
const WINDOW_SECONDS: &str = "window_seconds";
const OWNER: &str = "owner";
const MEMBERSHIP_VERSION: &str = "membership_version";
const ADOPTIONS: &str = "adoptions";
const CLOSED: &str = "closed";
const POISONED: &str = "poisoned";

/// The version of the stored format. A shard of format 1 is the only home of its jobs. One of format
/// 2 holds only running jobs, which have rows too.
const THIS_VERSION: u32 = 2;

/// A silo, and a version of the membership table that has it.
#[derive(Clone, Copy)]
pub(super) struct ShardOwner {
    pub silo: SiloAddress,
    pub membership_version: u64,
}

pub(super) struct Ownership {
    etag: String,
    pub owner: Option<ShardOwner>,
    pub adoptions: u32,
    /// Only format 1 poisons whole shards.
    pub is_poisoned: bool,
    pub is_format_1: bool,
}

impl Ownership {
    pub fn read(metadata: &Metadata) -> Result<Self, Error> {
        let version = property(metadata, VERSION)?.unwrap_or(1);
        if !(1..=THIS_VERSION).contains(&version) {
            let message =
                format_args!("the job shard has version {version}, which this release cannot read");
            return Err(Error::corrupt(message));
        }
        let membership_version = property(metadata, MEMBERSHIP_VERSION)?.unwrap_or(0);
        Ok(Self {
            etag: metadata.etag().to_owned(),
            owner: property(metadata, OWNER)?.map(|silo| ShardOwner {
                silo,
                membership_version,
            }),
            adoptions: property(metadata, ADOPTIONS)?.unwrap_or(0),
            is_poisoned: property(metadata, POISONED)?.unwrap_or(false),
            is_format_1: version == 1,
        })
    }

    /// The properties of a new shard.
    pub fn create(id: JobShardId, window: Duration, owner: ShardOwner) -> Properties {
        let constants = [
            (VERSION, THIS_VERSION.to_string()),
            (
                WINDOW_START,
                (unix_ms(id.window_start()) / 1000).to_string(),
            ),
            (WINDOW_SECONDS, window.as_secs().to_string()),
        ];
        let all = owned_by(owner, 0, false).into_iter().chain(constants);
        all.map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub fn claim(&self, owner: ShardOwner, adoptions: u32) -> MetadataUpdate {
        let properties = owned_by(owner, adoptions, true).into_iter();
        let if_unchanged = MetadataUpdate::new().if_etag(&self.etag);
        properties.fold(if_unchanged, |update, (name, value)| {
            update.set(name, value)
        })
    }

    pub fn cure() -> MetadataUpdate {
        MetadataUpdate::new().remove(POISONED)
    }
}

fn owned_by(owner: ShardOwner, adoptions: u32, is_closed: bool) -> [(&'static str, String); 4] {
    [
        (OWNER, owner.silo.to_string()),
        (MEMBERSHIP_VERSION, owner.membership_version.to_string()),
        (ADOPTIONS, adoptions.to_string()),
        (CLOSED, is_closed.to_string()),
    ]
}

fn property<T: FromStr>(metadata: &Metadata, name: &str) -> Result<Option<T>, Error> {
    let malformed = |_| {
        Error::corrupt(format_args!(
            "the job shard's property `{name}` is malformed"
        ))
    };
    let text = metadata.properties().get(name);
    text.map(|text| text.parse().map_err(malformed)).transpose()
}
