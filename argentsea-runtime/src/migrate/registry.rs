//! The registry of tenants, as operators read it, and the configuration that it completes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::errors::may_be_missing;
use super::options::Options;
use super::session::{PerDialect, Session};
use super::wait::Wait;
use crate::base::error::{Error, ErrorKind};
use crate::config::{Config, ShardSetSettings, ShardSettings, Stage, TenantRecord};
use crate::exec::Destination;

/// How long a run waits for a move to switch.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

const EXISTS: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_proc
    WHERE proname = 'orleans_tenant_read_v1' AND pronamespace = pg_catalog.to_regnamespace('rdr')",
    "SELECT N'true' WHERE OBJECT_ID(N'rdr.OrleansTenantReadV1') IS NOT NULL",
];

const READ: PerDialect = [
    "SELECT shard_id::text, name, server_key, database_name, status, is_held::text, is_paused::text,
        version::text, work
    FROM rdr.orleans_tenant_read_v1($1, 0)",
    "EXEC rdr.OrleansTenantReadV1 @ShardSet = @P1, @Since = 0",
];

/// A set's rows by shard, each with the text of its column `work`.
pub(crate) type Rows = BTreeMap<i16, (TenantRecord, String)>;

/// `None` if the common database has not been migrated to a release that has a registry.
pub(crate) async fn read(common: &mut Session, set: &str) -> Result<Option<Rows>, Error> {
    if !common.is_true(EXISTS, &[]).await? {
        return Ok(None);
    }
    let rows = common.query(READ, &[set]).await?.into_iter().map(|row| {
        let [
            id,
            name,
            server,
            database,
            status,
            is_held,
            is_paused,
            _,
            work,
        ] = row.try_into().ok()?;
        let record = TenantRecord {
            shard: id.parse().ok()?,
            name,
            server,
            database,
            stage: Stage::of_word(&status),
            is_held: is_held == "true",
            is_paused: is_paused == "true",
        };
        Some((record.shard, (record, work)))
    });
    let rows = rows.collect::<Option<Rows>>();
    let unreadable = || {
        Error::new(
            ErrorKind::Unreadable,
            "the registry has a row of another form",
        )
    };
    rows.map(Some).ok_or_else(unreadable)
}

/// A configuration that lists registered tenants as shards.
#[derive(Clone)]
pub(crate) struct Completed {
    pub config: Config,
    /// Their databases exist, so one that is missing has been lost, moved or deleted.
    pub registered: BTreeSet<Destination>,
    /// Those whose move is switching. They are not in `config`.
    pub paused: BTreeSet<Destination>,
    /// Those on a server that the configuration lacks, with the error that says so.
    pub unreachable: BTreeMap<Destination, (String, Error)>,
}

impl Completed {
    pub fn new(config: &Config) -> Self {
        Self {
            config: config.clone(),
            registered: BTreeSet::new(),
            paused: BTreeSet::new(),
            unreachable: BTreeMap::new(),
        }
    }

    /// Tenants that are being created or deleted belong to the operator who does that.
    pub fn add<'r>(
        &mut self,
        set: &ShardSetSettings,
        records: impl Iterator<Item = &'r TenantRecord>,
    ) {
        let mut shards = BTreeMap::from_iter(set.shards.iter().map(|it| (it.id, it.clone())));
        for record in records {
            let (name, id) = (set.name.clone(), record.shard);
            let destination = Destination::Shard { set: name, id };
            shards.remove(&id);
            match (record.stage, set.endpoints_of(record)) {
                (Stage::Creating | Stage::Deleting | Stage::Deleted, _) => {}
                _ if record.is_paused => _ = self.paused.insert(destination),
                (_, Ok(endpoints)) => {
                    shards.insert(id, endpoints);
                    self.registered.insert(destination);
                }
                (_, Err(error)) => {
                    self.unreachable
                        .insert(destination, (record.database.clone(), error));
                }
            }
        }
        (self.config).replace_shards(&set.name, Vec::from_iter(shards.into_values()));
    }

    /// The registered tenants that `earlier` lacks, or has elsewhere.
    pub(super) fn changed_since(&self, earlier: &Self) -> BTreeSet<Destination> {
        let has_changed = |it: &&Destination| self.endpoints(it) != earlier.endpoints(it);
        BTreeSet::from_iter(self.registered.iter().filter(has_changed).cloned())
    }

    fn endpoints(&self, shard: &Destination) -> Option<&ShardSettings> {
        let mut sets = self.config.shard_sets().iter();
        sets.find(|it| it.name == shard.name())?
            .listed(shard.shard()?)
    }

    /// Reads the registry, once no tenant that `is_wanted` is paused.
    pub(super) async fn read(
        config: &Config,
        options: &Options,
        is_wanted: impl Fn(&Destination) -> bool,
    ) -> Result<Self, Error> {
        let (start, mut announced) = (Instant::now(), None);
        loop {
            let completed = Self::read_now(config, options).await;
            let completed =
                completed.map_err(|it| it.within("cannot read the registry of tenants"))?;
            let Some(paused) = completed.paused.iter().find(|it| is_wanted(it)) else {
                return Ok(completed);
            };
            if start.elapsed() > LONGEST_PAUSE {
                let message = format!("gave up waiting for the move of {paused}");
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
            if announced.replace(paused.clone()).as_ref() != Some(paused) {
                let (label, reason) = (&*paused.to_string(), "waiting for its move to switch");
                (options.on_wait)(Wait { label, reason });
            }
            sleep(Duration::from_millis(500)).await;
        }
    }

    async fn read_now(config: &Config, options: &Options) -> Result<Self, Error> {
        let mut completed = Self::new(config);
        let sets = Vec::from_iter(config.shard_sets().iter().filter(|it| it.has_registry()));
        let Some(common) = config.registry_database().filter(|_| !sets.is_empty()) else {
            return Ok(completed);
        };
        let mut session = match Session::open(&options.as_admin(&common.write)).await {
            // The run reports that, or creates it.
            Err(error) if may_be_missing(&error) => return Ok(completed),
            opened => opened?,
        };
        for set in sets {
            let rows = read(&mut session, &set.name).await?.unwrap_or_default();
            completed.add(set, rows.values().map(|(record, _)| record));
        }
        Ok(completed)
    }
}
