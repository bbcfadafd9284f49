//! The membership table of one cluster.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::calls::{self, GatewayRow};
#[cfg(feature = "testing")]
use super::memory::Clusters;
use super::{SiloAddress, SiloEntry, Snapshot, TableVersion};
use crate::client::{Client, Database};
use crate::error::{Error, Kind};
#[cfg(feature = "testing")]
use crate::memory::Service::Membership;
use crate::storage::{Etag, Stored};
use crate::stored::{MAX_ID_BYTES, MAX_NAME_BYTES, check_text, stored_time};

/// One cluster's entries in the common database, from [`Client::membership_table`].
///
/// An insert or update presents the etags that it read. If one no longer matches, it changes
/// nothing and fails with an error that [is a conflict](Error::is_conflict): read again and retry.
#[derive(Clone)]
pub struct MembershipTable {
    client: Client,
    cluster_id: Arc<str>,
}

/// An insert or, with a `row_etag`, an update.
pub(super) struct Write {
    pub entry: SiloEntry,
    pub table_etag: Etag,
    pub row_etag: Option<Etag>,
    pub new_etag: Etag,
}

impl Client {
    /// The membership table of the configured `ClusterId`.
    pub fn membership_table(&self) -> Result<MembershipTable, Error> {
        let table = MembershipTable::new(self, &self.config().cluster().cluster_id)?;
        #[cfg(feature = "testing")]
        if self.memory().is_some() {
            return Ok(table);
        }
        table.database().map(|_| table)
    }
}

impl MembershipTable {
    fn new(client: &Client, cluster_id: &str) -> Result<Self, Error> {
        check_text("a cluster id", cluster_id, MAX_ID_BYTES)?;
        // SQL Server compares texts without their trailing spaces.
        if cluster_id.is_empty() || cluster_id.ends_with(' ') {
            let message = "a cluster id must not be empty, nor end with a space";
            return Err(Error::new(Kind::Value, message));
        }
        Ok(Self {
            client: client.clone(),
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
        let (cluster_id, etag) = (self.cluster_id(), Etag::fresh());
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            let initialize = |all: &mut Clusters| all.initialize(cluster_id, etag);
            return memory.write(Membership, None, initialize).await;
        }
        let call = calls::Initialize {
            cluster_id,
            new_etag: Stored(etag),
        };
        self.database()?.writer().execute(&call).await
    }

    /// Removes the cluster's entries and its version, so that it must be initialized again.
    pub async fn delete_cluster(&self) -> Result<(), Error> {
        let cluster_id = self.cluster_id();
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            let delete = |all: &mut Clusters| all.delete(cluster_id);
            return memory.write(Membership, None, delete).await;
        }
        let call = calls::DeleteCluster { cluster_id };
        self.database()?.writer().execute(&call).await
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
        let cluster_id = self.cluster_id();
        let absent = || Snapshot {
            version: TableVersion {
                number: 0,
                etag: Etag::NIL,
            },
            members: Vec::new(),
        };
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            let read = |all: &Clusters| Ok(all.read(cluster_id, only).unwrap_or_else(absent));
            return memory.read(Membership, None, read).await;
        }
        // A replica that lags would give etags that are already out of date.
        let call = calls::ReadTable::new(cluster_id, only);
        let rows = self.database()?.writer().query(&call).await?;
        Ok(calls::snapshot_of(rows)?.unwrap_or_else(absent))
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
            return Err(Error::new(Kind::Usage, message));
        }
        let write = Write {
            entry: as_stored(entry)?,
            table_etag: version.etag,
            row_etag,
            new_etag: Etag::fresh(),
        };
        let next = TableVersion {
            number: version.number.saturating_add(1),
            etag: write.new_etag,
        };
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            let write = |all: &mut Clusters| all.write(cluster_id, write);
            return memory.write(Membership, None, write).await.map(|()| next);
        }
        let call = calls::WriteEntry::new(cluster_id, &write);
        self.database()?.writer().execute(&call).await?;
        Ok(next)
    }

    /// Moves a silo's heartbeat forward to `at`. It changes no etag, and ignores an unknown silo.
    pub async fn heartbeat(&self, silo: SiloAddress, at: SystemTime) -> Result<(), Error> {
        let (cluster_id, at) = (self.cluster_id(), stored_time("a heartbeat", at)?);
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            let beat = |all: &mut Clusters| all.heartbeat(cluster_id, silo, at);
            return memory.write(Membership, None, beat).await;
        }
        let call = calls::Heartbeat {
            cluster_id,
            key: silo.into(),
            heartbeat_at: at,
        };
        self.database()?.writer().execute(&call).await
    }

    /// Deletes the entries that are not active and whose start, heartbeat and votes all precede
    /// `cutoff`. The version stays. Returns how many there were.
    pub async fn cleanup(&self, cutoff: SystemTime) -> Result<u64, Error> {
        let (cluster_id, cutoff) = (self.cluster_id(), stored_time("a cutoff", cutoff)?);
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            let cleanup = |all: &mut Clusters| Ok(all.cleanup(cluster_id, cutoff));
            return memory.write(Membership, None, cleanup).await;
        }
        let call = calls::Cleanup { cluster_id, cutoff };
        Ok(self.database()?.writer().query(&call).await?.unsigned_abs())
    }

    /// The active silos that have a gateway port, each with that port in its address, in order.
    ///
    /// It asks the read endpoint, and needs only the role `orleans_client`.
    pub async fn gateways(&self) -> Result<Vec<SiloAddress>, Error> {
        let cluster_id = self.cluster_id();
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            let list = |all: &Clusters| Ok(all.gateways(cluster_id));
            return memory.read(Membership, None, list).await;
        }
        let (reader, call) = (
            self.database()?.reader(),
            calls::ListGateways { cluster_id },
        );
        let rows = match &self.client.config().cluster().gateway_list_query {
            Some(routine) => reader.query_as(routine, &call).await?,
            None => reader.query(&call).await?,
        };
        let mut gateways: Vec<_> = rows
            .iter()
            .map(GatewayRow::address)
            .collect::<Result<_, _>>()?;
        gateways.sort_unstable();
        Ok(gateways)
    }

    /// Looked up for each request, so as to follow a reloaded configuration.
    pub(crate) fn database(&self) -> Result<Database, Error> {
        let config = self.client.config();
        self.client.database(&config.cluster().membership_database)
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
