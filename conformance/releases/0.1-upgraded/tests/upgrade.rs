use argentsea::jobs::JobStatus;
use argentsea::migrate::{Migrator, scripts};
use argentsea::testing::Postgres;
use argentsea::{Client, Config, GrainState, Persistent, ShardKey};
use argentsea_silo::SiloBuilder;
use release_0_1_upgraded::model::{Purchase, User};
use release_0_1_upgraded::story;

const ROLES: &str = "CREATE ROLE orleans_reader; CREATE ROLE orleans_writer;
    CREATE ROLE orleans_client; CREATE ROLE orleans_reporter";

/// The databases that 0.1 left.
fn stored() -> (Postgres, Config) {
    let server = Postgres::start().unwrap();
    server.execute("postgres", ROLES).unwrap();
    for database in ["common", "tenant"] {
        server.create_database(database).unwrap();
        (server.execute_file(database, format!("../0.1/databases/{database}.sql"))).unwrap();
    }
    let config = story::config(&server).unwrap();
    (server, config)
}

/// The same, after a migration.
async fn upgraded() -> (Postgres, Config) {
    let (server, config) = stored();
    let migrator = Migrator::new(&config, scripts!());
    migrator.run().await.unwrap().into_result().unwrap();
    migrator.verify().await.unwrap().into_result().unwrap();
    (server, config)
}

#[tokio::test]
async fn the_stored_databases_open_whole() {
    let (_server, config) = upgraded().await;
    story::check(config).await.unwrap();
}

#[tokio::test]
async fn stored_etags_carry_over_and_guard_their_records() {
    async fn check<S: GrainState<Key: Clone>>(
        client: &Client,
        provider: &str,
        key: S::Key,
        etag: &str,
    ) {
        let storage = client.storage(provider).unwrap();
        let mut first: Persistent<S> = storage.load(key.clone()).await.unwrap();
        let mut second: Persistent<S> = storage.load(key).await.unwrap();
        assert_eq!(first.etag().unwrap().to_string(), etag);
        first.write().await.unwrap();
        assert!(second.write().await.unwrap_err().is_conflict());
    }
    let (_server, config) = upgraded().await;
    let client = &Client::new(config).unwrap();
    let (stored, cleared) = (ShardKey::new(7, (1, -2)), ShardKey::new(7, (2, 0)));
    check::<Purchase>(
        client,
        "Tenant",
        stored,
        "cb851622-521c-43d9-80e5-e64993c63ddc",
    )
    .await;
    check::<Purchase>(
        client,
        "Tenant",
        cleared,
        "6e3cfca1-2f5f-4136-a12f-82ec73480dd7",
    )
    .await;
    check::<User>(
        client,
        "Common",
        ("Acme".into(), 1),
        "23a4d833-4e9d-4048-8177-96409623f37d",
    )
    .await;
}

#[tokio::test]
async fn a_finder_gives_a_stored_record_with_its_etag() {
    let (_server, config) = upgraded().await;
    let storage = Client::new(config).unwrap().storage("Tenant").unwrap();
    let find = async || {
        let page = storage.in_tenant(7).find(Purchase::by_plan_and_placed());
        page.await.unwrap().items.remove(0)
    };
    let (mut first, mut second) = (find().await, find().await);
    let loaded = storage.load::<Purchase>(*first.key()).await.unwrap();
    assert_eq!(
        (first.state(), first.etag()),
        (loaded.state(), loaded.etag())
    );
    let etag = first.etag().unwrap().to_string();
    assert_eq!(etag, "cb851622-521c-43d9-80e5-e64993c63ddc");
    first.write().await.unwrap();
    assert!(second.write().await.unwrap_err().is_conflict());
}

#[tokio::test]
async fn the_handle_of_a_stored_job_still_cancels_it() {
    const HANDLE: &str =
        "7/001728086400-a278ca644ced49319ddbd3dce59e1722/17ab4b46cec24ccca56c1849352bb08a";
    let (_server, config) = upgraded().await;
    let (jobs, handle) = (Client::new(config).unwrap().jobs(), HANDLE.parse().unwrap());
    let waiting = async || jobs.list(7, JobStatus::Waiting, 9).await.unwrap();
    assert_eq!(waiting().await[0].job.handle, handle);
    assert!(jobs.cancel(handle).await.unwrap());
    assert!(waiting().await.is_empty() && !jobs.cancel(handle).await.unwrap());
}

#[tokio::test]
async fn nodes_of_0_1_can_no_longer_write() {
    let (server, _) = upgraded().await;
    let claim = "SELECT wtr.orleans_etag_claim_v1('User', 'acme+1', '23a4d833-4e9d-4048-8177-96409623f37d', \
                 gen_random_uuid(), false)";
    let batch =
        "SELECT orleans.etag_claim_batch_v1('purchase', '{a}', '{NULL}', ARRAY[gen_random_uuid()])";
    for (database, call) in [("common", claim), ("tenant", claim), ("tenant", batch)] {
        let refusal = server.execute(database, call).unwrap_err().to_string();
        assert!(refusal.contains("does not exist"), "{refusal}");
    }
}

#[tokio::test]
async fn silos_of_0_1_and_newer_ones_never_serve_together() {
    let (server, config) = stored();
    let value = |sql: &str| server.query("common", sql).map(|rows| rows[0][0].clone());
    let acquire =
        "SELECT wtr.orleans_engine_lease_acquire_v1('any', 'e', 's', 1, 'cart', 9, 3600000)";
    let renew = |ms| format!("SELECT wtr.orleans_engine_lease_renew_v1('any', 'e', 's', 0, {ms})");
    let start = || SiloBuilder::new(Client::new(config.clone()).unwrap()).start();
    let migrator = Migrator::new(&config, scripts!());

    assert_eq!(value(acquire).unwrap().unwrap(), "t");
    let refusal = migrator.run().await.unwrap().into_result().unwrap_err();
    assert!(
        refusal.to_string().contains("still hold leases"),
        "{refusal}"
    );
    let refusal = start().await.unwrap_err();
    assert!(
        refusal.to_string().contains("argentsea migrate"),
        "{refusal}"
    );

    // The old silo has served on. Now its lease lapses.
    assert_eq!(value(&renew(0)).unwrap().unwrap(), "t");
    migrator.run().await.unwrap().into_result().unwrap();
    migrator.verify().await.unwrap().into_result().unwrap();
    let left = "SELECT (SELECT count(*) FROM pg_class WHERE relname LIKE 'engine%')
                     + (SELECT count(*) FROM pg_proc WHERE proname LIKE 'orleans_engine%')";
    assert_eq!(value(left).unwrap().unwrap(), "0");
    assert!(value(acquire).is_err());
    start().await.unwrap().stop().await.unwrap();
}
