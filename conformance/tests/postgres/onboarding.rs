//! Migrating from code with the scripts that the program carries, and what the runtime then checks.

use argentsea::migrate::{Migrator, Status, scripts};
use argentsea::testing::Postgres;
use argentsea::{Client, Config, ShardKey};
use conformance::states::Subscriber;
use conformance::{Backend, Db, assert_fails};

async fn write(config: Config, shard: i16) -> Result<(), argentsea::Error> {
    let tenants = Client::new(config)?.storage("Tenant")?;
    let mut state = tenants.load::<Subscriber>(ShardKey::new(shard, 1)).await?;
    state.write().await
}

#[tokio::test]
async fn a_new_tenant_is_usable_as_its_own_shard_alone() {
    let backend = Backend::postgres();
    let as_shard = |id: i16| {
        let config = backend.config().set("PgShardSets:0:Shards:2:ShardId", id);
        let config = config.set("PgShardSets:0:Shards:2:Database", "onboarded");
        config.build().unwrap()
    };
    let migrator = Migrator::new(&as_shard(7), scripts!());
    let onboarding = migrator.clone().shard(7).create(true);
    let report = tokio::spawn(async move { onboarding.run().await });
    let report = report.await.unwrap().unwrap();
    let [outcome] = report.outcomes() else {
        panic!("{report:?}");
    };
    assert_eq!(outcome.status(), Status::Migrated, "{outcome:?}");
    assert_eq!((outcome.shard(), outcome.created()), (Some(7), true));
    write(as_shard(7), 7).await.unwrap();
    assert_fails!(
        write(as_shard(8), 8).await,
        "configured as shard 8, but it records that it is shard 7",
    );

    // The test cluster's databases have no record until they are migrated.
    migrator.run().await.unwrap().into_result().unwrap();
    let verified = tokio::spawn(async move { migrator.verify().await });
    let verified = verified.await.unwrap().unwrap();
    assert!(verified.is_success(), "{verified:#?}");
    let common = backend.database(Db::Common);
    let mistaken = backend
        .config()
        .set("PgShardSets:0:Shards:0:Database", common);
    assert_fails!(
        write(mistaken.build().unwrap(), 1).await,
        "records that it is the common database",
    );

    let by_hand = "DROP SCHEMA argentsea_meta CASCADE";
    Postgres::shared()
        .unwrap()
        .execute("onboarded", by_hand)
        .unwrap();
    write(as_shard(8), 8).await.unwrap();
}
