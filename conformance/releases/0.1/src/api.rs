//! Uses of the API that the story does not need. They are compiled, and not run.

use std::fmt::Debug;
use std::time::Duration;

use argentsea::grain::{DeactivationReason, Hooks, Stage};
use argentsea::memory::{Fault, Memory, Service};
use argentsea::migrate::{Migrator, Outcome, Report, Scripts, scripts};
use argentsea::*;

use crate::grain::Basket;
use crate::model::{Find, Forget, Found, Purchase};

macro_rules! assert_traits {
    ($($bound:path),+ => $types:tt) => { const _: () = {
        const fn has<T: $($bound +)+ 'static>() {}
        assert_traits!(@each $types);
    }; };
    (@each [$($ty:ty),* $(,)?]) => { $(has::<$ty>();)* };
}

assert_traits!(Clone, Debug, Send, Sync => [
    Client, Clock, Config, ConfigBuilder, Context, Database, Endpoint<Common>, Endpoint<Tenant>,
    EndpointHealth, Health, Hooks, Journal, Memory, Migrator, Scripts, Shard, ShardSet, Storage,
    jobs::Job, jobs::JobOptions, jobs::Jobs, journal::JournalOptions, journal::Journals,
    journal::Metadata, journal::MetadataUpdate, membership::Change, membership::Gateways,
    membership::Membership, membership::MembershipTable, membership::SiloEntry,
    membership::SiloOptions, membership::Snapshot, reminders::Reminder, reminders::ReminderOptions,
    reminders::ReminderTable, reminders::Reminders, reminders::Ring, reminders::Tick, Fault,
]);
assert_traits!(Copy, Debug, Eq, Send, Sync => [
    BreakerState, DeactivationReason, Etag, Interval, Isolation, Service, ShardKey<i32>, Stage,
    jobs::JobHandle, jobs::JobShardId, journal::Format, journal::WriteId, membership::Departure,
    membership::SiloAddress, membership::SiloStatus, migrate::Status, reminders::MissedTicks,
]);
assert_traits!(Clone, Ord, std::hash::Hash, std::fmt::Display, std::str::FromStr => [
    GrainId, JournalId, ShardKey<(i32, String)>,
]);
assert_traits!(Default => [
    ConfigBuilder, Hooks, Memory, jobs::JobOptions, journal::JournalOptions,
    journal::MetadataUpdate, reminders::ReminderOptions,
]);
assert_traits!(Debug, Send => [
    Activation<Basket>, DurableList<u8>, DurableMap<u8, u8>, DurablePromise<u8>, DurableQueue<u8>,
    DurableRecord<u8>, DurableSet<u8>, DurableValue<u8>, Outcome, Persistent<Purchase>,
    Replies<Vec<Found>>, Report, Transaction<Tenant>, jobs::JobService, membership::Changes,
    reminders::ReminderService,
]);
assert_traits!(std::error::Error, Send, Sync => [
    ConfigError, Error, KeyError, ShardErrors, testing::ServerError,
]);
assert_traits!(serde::Serialize, serde::de::DeserializeOwned => [ShardKey<i64>, jobs::JobHandle]);

/// Code can be generic over calls and states, and its futures are `Send`.
pub fn on_any_shard<'a, C>(
    shard: &'a Shard,
    call: &'a C,
) -> impl Future<Output = Result<C::Reply, Error>> + Send + 'a
where
    C: RunsOn<Tenant, Reply: OwnedReply>,
{
    let reader = shard.reader();
    async move { reader.query(call).await }
}

pub fn touch<S: GrainState>(
    storage: Storage,
    key: S::Key,
) -> tokio::task::JoinHandle<Result<S, Error>> {
    tokio::spawn(async move {
        let mut handle = storage.load::<S>(key).await?;
        handle.write().await?;
        handle.reload().await?;
        Ok(handle.into_state())
    })
}

pub async fn calls(client: &Client, rows: &[Found]) -> Result<(), Box<dyn std::error::Error>> {
    let (shards, find) = (client.shard_set("Default")?, Find { least_id: 0 });
    let reader = shards.default_shard()?.reader();
    let mut found = reader.query(&find).await?;
    reader.query_into(&find, &mut found).await?;
    reader.for_each(&find, |row| found.push(row)).await?;
    let _: Option<Found> = shards
        .only([1, 2])?
        .with_concurrency(4)
        .read_first(&find)
        .await?;
    let each = shards.per_shard(|shard| Find {
        least_id: shard.into(),
    });
    if let Err(errors) = each.write_all().await {
        let _: (&[(i16, Error)], &[i16]) = (errors.failures(), errors.succeeded());
    }
    let _: Option<(i16, Result<Vec<Found>, Error>)> = shards.read_each(find).next().await;

    let writer = client.database("Common")?.writer();
    let mut transaction = writer.begin_with(Isolation::Serializable).await?;
    transaction
        .execute(&Forget {
            realm: "a",
            number: 1,
        })
        .await?;
    transaction.bulk_insert("ws.found", rows).await?;
    transaction.commit().await?;
    Ok(writer.begin().await?.rollback().await?)
}

pub fn errors(error: &Error) -> ([bool; 6], [Option<&str>; 2], Option<&std::io::Error>) {
    let flags = [
        error.is_conflict(),
        error.may_have_committed(),
        error.is_unavailable(),
        error.is_overloaded(),
        error.is_breaker_open(),
        error.is_transient(),
    ];
    (
        flags,
        [error.code(), error.constraint()],
        error.downcast_ref(),
    )
}

pub fn keys(key: ShardKey<i32>) -> Result<[ShardKey<i32>; 4], KeyError> {
    let mut buffer = [0; 64];
    let _ = ShardKey::group_by_shard([key]);
    Ok([
        key.to_text()?.parse()?,
        ShardKey::from_external(&key.to_external()?)?,
        ShardKey::from_bytes(key.encode_bytes(&mut buffer)?)?,
        ShardKey::new(key.shard(), key.into_id()),
    ])
}

pub async fn operations(client: &Client) -> Result<bool, Error> {
    let builder = Config::builder()
        .file("a.json")
        .optional_file("b.toml")
        .toml("")
        .env()
        .env_prefixed("APP_");
    client.reload(builder.build()?)?;
    let config = Config::from_file("a.json")?
        .with_shard_storage("Tenant", "Default")
        .with_database_storage("Common");
    let migrator = (Migrator::new(&config, scripts!())
        .shard(1)
        .admin("a", None)
        .dry_run(true))
    .logins(true)
    .reporter("r", None)
    .adopt(false)
    .lock_timeout(Duration::ZERO)
    .parallel(2);
    let report = migrator.verify().await?;
    let memory = Memory::new();
    memory.inject(
        Fault::after_commit(Service::Storage)
            .on_shard(1)
            .skip(1)
            .times(2),
    );
    memory.client().clock().advance(Duration::from_secs(1));
    let is_healthy = client.check_health().await.iter().all(Health::is_healthy);
    Ok(is_healthy
        && report
            .outcomes()
            .iter()
            .all(|outcome| outcome.drift().is_empty()))
}
