//! The membership table of one cluster.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::backend::Tables;
use super::snapshot::EntryWrite;
use super::{SiloAddress, SiloEntry, Snapshot, TableVersion};
use crate::base::error::{Error, ErrorKind};
use crate::base::etag::Etag;
use crate::base::text::{MAX_ID_BYTES, MAX_NAME_BYTES, check_text};
use crate::base::time::stored_time;
use crate::client::Client;

/// One cluster's entries in the common database, from [`Client::membership_table`].
///
/// An insert or update presents the etags that it read. If one no longer matches, it changes
/// nothing and fails with an error that [is a conflict](Error::is_conflict): read again and retry.
#[derive(Clone)]
pub struct MembershipTable {
    client: Client,
    tables: Tables,
    cluster_id: Arc<str>,
}

impl Client {
    /// The membership table of the configured `ClusterId`.
    pub fn membership_table(&self) -> Result<MembershipTable, Error> {
        MembershipTable::new(self, &self.config().cluster().cluster_id)
    }
}

impl MembershipTable {
    fn new(client: &Client, cluster_id: &str) -> Result<Self, Error> {
        check_text("a cluster id", cluster_id, MAX_ID_BYTES)?;
        // SQL Server compares texts without their trailing spaces.
        if cluster_id.is_empty() || cluster_id.ends_with(' ') {
            let message = "a cluster id must not be empty, nor end with a space";
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        Ok(Self {
            client: client.clone(),
            tables: Tables::new(client)?,
            cluster_id: cluster_id.into(),
        })
    }

    /// The table of another cluster in the same database.
    pub fn for_cluster(&self, cluster_id: &str) -> Result<Self, Error> {
        Self::new(&self.client, cluster_id)
    }

    /// Whose table this is.
    pub fn cluster_id(&self) -> &str {
        &self.cluster_id
    }

    /// Creates the table at version 0, unless it exists.
    pub async fn initialize(&self) -> Result<(), Error> {
        self.tables
            .initialize(&self.cluster_id, Etag::fresh())
            .await
    }

    /// Removes the cluster's entries and its version, so that it must be initialized again.
    pub async fn delete_cluster(&self) -> Result<(), Error> {
        self.tables.delete(&self.cluster_id).await
    }

    /// Every entry, and the version. A table that was never initialized reads as empty.
    pub async fn read_all(&self) -> Result<Snapshot, Error> {
        self.read(None).await
    }

    /// The entry of one silo if there is one, and the version.
    pub async fn read_row(&self, silo: SiloAddress) -> Result<Snapshot, Error> {
        self.read(Some(silo)).await
    }

    async fn read(&self, only: Option<SiloAddress>) -> Result<Snapshot, Error> {
        let snapshot = self.tables.read(&self.cluster_id, only).await?;
        Ok(snapshot.unwrap_or_else(|| Snapshot {
            version: TableVersion {
                number: 0,
                etag: Etag::NIL,
            },
            members: Vec::new(),
        }))
    }

    /// Adds an entry whose address is not in the table, if that is still at `version`.
    ///
    /// Returns the new version, whose etag is also the row's.
    pub async fn insert(
        &self,
        entry: &SiloEntry,
        version: TableVersion,
    ) -> Result<TableVersion, Error> {
        self.write(entry, None, version).await
    }

    /// Replaces an entry that still has `etag`, if the table is still at `version`. A later
    /// heartbeat than the entry's is kept.
    ///
    /// Returns the new version, whose etag is also the row's.
    pub async fn update(
        &self,
        entry: &SiloEntry,
        etag: Etag,
        version: TableVersion,
    ) -> Result<TableVersion, Error> {
        self.write(entry, Some(etag), version).await
    }

    async fn write(
        &self,
        entry: &SiloEntry,
        row_etag: Option<Etag>,
        version: TableVersion,
    ) -> Result<TableVersion, Error> {
        let cluster_id = self.cluster_id();
        // As a conflict, this would keep its caller retrying for ever.
        if version.etag == Etag::NIL {
            let message = format_args!("the cluster `{cluster_id}` is not initialized");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let write = EntryWrite {
            entry: as_stored(entry)?,
            table_etag: version.etag,
            row_etag,
            new_etag: Etag::fresh(),
        };
        let next = TableVersion {
            number: version.number.saturating_add(1),
            etag: write.new_etag,
        };
        self.tables.write(cluster_id, write).await?;
        Ok(next)
    }

    /// Moves a silo's heartbeat forward to `at`. It changes no etag, and ignores an unknown silo.
    pub async fn heartbeat(&self, silo: SiloAddress, at: SystemTime) -> Result<(), Error> {
        let at = stored_time("a heartbeat", at)?;
        self.tables.heartbeat(&self.cluster_id, silo, at).await
    }

    /// Deletes the entries that are not active and whose start, heartbeat and votes all precede
    /// `cutoff`. The version stays. Returns how many there were.
    pub async fn cleanup(&self, cutoff: SystemTime) -> Result<u64, Error> {
        let cutoff = stored_time("a cutoff", cutoff)?;
        self.tables.cleanup(&self.cluster_id, cutoff).await
    }

    /// The active silos that have a gateway port, each with that port in its address, in order.
    ///
    /// It asks the read endpoint, and needs only the role `orleans_client`.
    pub async fn gateways(&self) -> Result<Vec<SiloAddress>, Error> {
        let mut gateways = self.tables.gateways(&self.cluster_id).await?;
        gateways.sort_unstable();
        Ok(gateways)
    }
}

fn as_stored(entry: &SiloEntry) -> Result<SiloEntry, Error> {
    for (what, text) in [
        ("a silo's name", Some(&entry.silo_name)),
        ("a silo's host name", Some(&entry.host_name)),
        ("a silo's role", entry.role.as_ref()),
        ("a silo's zone", entry.zone.as_ref()),
    ] {
        text.map_or(Ok(()), |text| check_text(what, text, MAX_NAME_BYTES))?;
    }
    let mut entry = entry.clone();
    let votes = entry.votes.iter_mut().map(|vote| &mut vote.at);
    for time in votes.chain([&mut entry.started_at, &mut entry.heartbeat_at]) {
        *time = stored_time("the times of a silo", *time)?;
    }
    Ok(entry)
}

impl fmt::Debug for MembershipTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MembershipTable({:?})", self.cluster_id)
    }
}
