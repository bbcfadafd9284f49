//! An operator's exclusive hold on a tenant's row.
//!
//! It is a lock of a session in the common database, so it ends with its process. The row is
//! written through that session, so an operator that has lost the lock cannot write.

use std::time::Duration;

use argentsea_catalog::Dialect;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::hosts::Hosts;
use crate::base::error::{Error, ErrorKind};
use crate::config::TenantRecord;
use crate::migrate::registry::{self, Rows};
use crate::migrate::{NO_LIMITS, PerDialect, Session};

/// The lock under which names and ids are given out. The others are shard ids.
const NAMES: i32 = 1 << 16;

/// Every release must take the same locks. The shipped scripts use the first keys below this one.
const TRY_LOCK: PerDialect = [
    "SELECT pg_catalog.pg_try_advisory_lock(1098016616, $1::integer)::text",
    "DECLARE @result int, @name nvarchar(64) = CONCAT(N'argentsea_tenant_', DB_ID(), N'_', @P1);
    EXEC @result = sp_getapplock @Resource = @name, @LockMode = N'Exclusive',
        @LockOwner = N'Session', @LockTimeout = 0;
    SELECT CAST(CASE WHEN @result >= 0 THEN 1 ELSE 0 END AS bit)",
];

const UNLOCK: PerDialect = [
    "SELECT pg_catalog.pg_advisory_unlock(1098016616, $1::integer)::text",
    "DECLARE @name nvarchar(64) = CONCAT(N'argentsea_tenant_', DB_ID(), N'_', @P1);
    EXEC sp_releaseapplock @Resource = @name, @LockOwner = N'Session'",
];

/// A snapshot would hide the version that another operator has just committed.
const READ_COMMITTED: PerDialect = [
    "SET default_transaction_isolation = 'read committed'",
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
];

/// True also if there is no registry yet.
const MAY_WRITE: &str =
    "SELECT coalesce(bool_and(pg_catalog.has_table_privilege(oid, 'UPDATE')), true)::text FROM pg_catalog.pg_class
    WHERE relname = 'tenant' AND relnamespace = pg_catalog.to_regnamespace('orleans')";

const SAVE: PerDialect = [
    "SELECT orleans.tenant_save_v1($1, $2::smallint, $3, $4, $5, $6, $7::boolean, $8::boolean, $9)::text",
    "DECLARE @id smallint = CAST(@P2 AS smallint), @held bit = CAST(@P7 AS int), @paused bit = CAST(@P8 AS int);
    EXEC orleans.TenantSaveV1 @P1, @id, @P3, @P4, @P5, @P6, @held, @paused, @P9",
];

const HAS_DATABASE: PerDialect = [
    "SELECT 'true' FROM orleans.tenant WHERE database_name = $1 LIMIT 1",
    "SELECT TOP (1) N'true' FROM orleans.Tenant WHERE LOWER(DatabaseName) = @P1",
];

/// What only operators need to know of a tenant. It is stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Work {
    /// The copy, import or move that is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transfer: Option<serde_json::Value>,
    /// Other databases that may hold its data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<Named>,
    /// Logins of its own that the configuration does not show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logins: Vec<Named>,
    /// The shard or archive that it was made from, by which a repeated run knows its own work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// What a later release has added.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

/// A database or a login, and the key of its server.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Named {
    pub server: String,
    pub name: String,
}

/// A connection to the registry.
pub(super) enum Turns {
    Sql(Box<Session>, String),
    #[cfg(feature = "testing")]
    Memory(
        crate::memory::Memory,
        Option<tokio::sync::OwnedMutexGuard<()>>,
    ),
}

/// Dropping it gives the turn up.
pub(super) struct Turn {
    turns: Turns,
    pub record: TenantRecord,
    pub work: Work,
    /// The set's other tenants, as they were when the turn began.
    pub others: Vec<TenantRecord>,
}

/// In memory, all operations take turns.
#[cfg(feature = "testing")]
#[derive(Default)]
struct MemoryLock(std::sync::Arc<tokio::sync::Mutex<()>>);

impl Turns {
    pub async fn open(hosts: &Hosts) -> Result<Self, Error> {
        match hosts {
            Hosts::Sql(hosts) => {
                let mut session = hosts.open_common().await?;
                session.connection.pin().await?;
                session.execute(session.pick(NO_LIMITS)).await?;
                session.execute(session.pick(READ_COMMITTED)).await?;
                Ok(Self::Sql(Box::new(session), hosts.set.name.clone()))
            }
            #[cfg(feature = "testing")]
            Hosts::Memory(memory, _) => Ok(Self::Memory(memory.clone(), None)),
        }
    }

    /// `None` if the registry has no row for the shard.
    pub async fn take(mut self, shard: i16, on_wait: impl FnOnce()) -> Result<Option<Turn>, Error> {
        self.lock(shard.into(), on_wait).await?;
        let mut rows = self.rows().await?;
        let Some((record, work)) = rows.remove(&shard) else {
            return Ok(None);
        };
        Ok(Some(Turn {
            turns: self,
            record,
            work: Work::parse(&work)?,
            others: Vec::from_iter(rows.into_values().map(|(record, _)| record)),
        }))
    }

    pub async fn lock_names(&mut self) -> Result<(), Error> {
        self.lock(NAMES, || ()).await
    }

    pub async fn unlock_names(&mut self) -> Result<(), Error> {
        match self {
            Self::Sql(session, _) => (session.query(UNLOCK, &[&NAMES.to_string()]).await).map(drop),
            #[cfg(feature = "testing")]
            Self::Memory(..) => Ok(()),
        }
    }

    pub async fn rows(&mut self) -> Result<Rows, Error> {
        match self {
            Self::Sql(session, set) => registry::read(session, set).await?.ok_or_else(|| {
                let message = "the common database has no registry yet; run `argentsea migrate`";
                Error::new(ErrorKind::Drift, message)
            }),
            #[cfg(feature = "testing")]
            Self::Memory(memory, _) => {
                let row = |record: TenantRecord| (record.shard, (record, "{}".to_owned()));
                Ok(Rows::from_iter(memory.tenants().into_iter().map(row)))
            }
        }
    }

    /// Whether a tenant of any set has a database of this name.
    pub async fn has_database(&mut self, name: &str) -> Result<bool, Error> {
        match self {
            Self::Sql(session, _) => session.is_true(HAS_DATABASE, &[name]).await,
            #[cfg(feature = "testing")]
            Self::Memory(memory, _) => Ok(memory.tenants().iter().any(|it| it.database == name)),
        }
    }

    pub async fn save(&mut self, record: &TenantRecord, work: &Work) -> Result<(), Error> {
        match self {
            Self::Sql(session, set) => {
                let work = serde_json::to_string(work).map_err(Error::other)?;
                let (id, bit) = (
                    record.shard.to_string(),
                    |flag| if flag { "1" } else { "0" },
                );
                let values = [
                    set,
                    &*id,
                    &record.name,
                    &record.server,
                    &record.database,
                    record.stage.word(),
                    bit(record.is_held),
                    bit(record.is_paused),
                    &work,
                ];
                let saved = session.query(SAVE, &values).await;
                saved
                    .map(drop)
                    .map_err(|it| it.within("cannot write the registry"))
            }
            #[cfg(feature = "testing")]
            Self::Memory(memory, _) => {
                memory.register(record.clone());
                Ok(())
            }
        }
    }

    /// It polls, since a statement that waits holds up a `CREATE INDEX CONCURRENTLY`.
    async fn lock(&mut self, key: i32, on_wait: impl FnOnce()) -> Result<(), Error> {
        match self {
            Self::Sql(session, _) => {
                if session.dialect == Dialect::Postgres
                    && !session.is_true([MAY_WRITE, ""], &[]).await?
                {
                    let message = "only the owner of the common database's tables may change tenants; connect as that (--user)";
                    return Err(Error::new(ErrorKind::Usage, message));
                }
                let (start, mut on_wait) = (Instant::now(), Some(on_wait));
                while !session.is_true(TRY_LOCK, &[&key.to_string()]).await? {
                    let (least, most) = (Duration::from_millis(10), Duration::from_millis(500));
                    if let Some(say) = on_wait.take_if(|_| start.elapsed() > most) {
                        say();
                    }
                    sleep((start.elapsed() / 4).clamp(least, most)).await;
                }
            }
            #[cfg(feature = "testing")]
            Self::Memory(memory, guard @ None) => {
                let lock = memory.extensions().shared::<MemoryLock>().0.clone();
                *guard = Some(lock.lock_owned().await);
            }
            #[cfg(feature = "testing")]
            Self::Memory(_, Some(_)) => {}
        }
        Ok(())
    }
}

impl Turn {
    /// Fails if the turn has been lost.
    pub async fn confirm(&mut self) -> Result<(), Error> {
        match &mut self.turns {
            Turns::Sql(session, _) => (session.execute("SELECT 1").await)
                .map_err(|error| error.within("lost the tenant's turn")),
            #[cfg(feature = "testing")]
            Turns::Memory(..) => Ok(()),
        }
    }

    /// Writes `record` and `work`, as one change.
    pub async fn save(&mut self) -> Result<(), Error> {
        self.turns.save(&self.record, &self.work).await
    }
}

impl Work {
    pub fn parse(text: &str) -> Result<Self, Error> {
        serde_json::from_str(text).map_err(|cause| {
            let message = format_args!("the registry's record of an operation is damaged: {cause}");
            Error::new(ErrorKind::Unreadable, message)
        })
    }
}
