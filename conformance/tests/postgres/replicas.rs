//! Standbys, read-only databases, and addresses that lead to another shard's database.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use argentsea::migrate::{Migrator, scripts};
use argentsea::testing::{Cluster, Postgres};
use argentsea::{BreakerState, Call, Client, ConfigBuilder, Error, Persistent, ShardKey};
use conformance::states::Subscriber;
use conformance::{Backend, Db, Proxy, assert_fails, eventually};

#[derive(Call)]
#[argentsea(tenant, routine = "ws.name_of_v1", returns = Option<String>)]
struct NameOf {
    subscriber_id: i32,
}

#[derive(Call)]
#[argentsea(postgres(routine = "t.raise"))]
struct Raise {
    code: &'static str,
    after_seconds: f64,
}

#[derive(Call)]
#[argentsea(postgres(routine = "t.sleep"))]
struct Sleep {
    seconds: f64,
}

fn client(config: ConfigBuilder) -> Client {
    let config = config.set("PgGlobalSettings:RetryInterval", 5).build();
    Client::new(config.unwrap().with_shard_storage("Tenant", "Default")).unwrap()
}

async fn load(client: &Client, shard: i16) -> Result<Persistent<Subscriber>, Error> {
    client
        .storage("Tenant")?
        .load(ShardKey::new(shard, 1))
        .await
}

async fn write(client: &Client, shard: i16, name: &str) -> Result<(), Error> {
    let mut subscriber = load(client, shard).await?;
    subscriber.state_mut().name = name.into();
    subscriber.write().await
}

async fn read(client: &Client, shard: i16) -> Result<Option<String>, Error> {
    let reader = client.shard_set("Default")?.shard(shard)?.reader();
    reader.query(&NameOf { subscriber_id: 1 }).await
}

fn primary() -> (Postgres, Cluster) {
    let server = Postgres::start().unwrap();
    let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &[1, 2]).unwrap();
    (server, cluster)
}

fn folder(server: &Postgres) -> PathBuf {
    let rows = server.query("postgres", "SHOW data_directory").unwrap();
    rows[0][0].as_ref().unwrap().into()
}

/// A server on a copy of the primary's files. As a standby, it streams from the primary.
fn copy_of(primary: &Postgres, is_standby: bool) -> Postgres {
    let copy = Postgres::start().unwrap();
    let (from, to) = (folder(primary), folder(&copy));
    primary.stop().unwrap();
    copy.stop().unwrap();
    fs::remove_dir_all(&to).unwrap();
    assert!(
        Command::new("cp")
            .arg("-a")
            .args([&from, &to])
            .status()
            .unwrap()
            .success()
    );
    fs::write(to.join("pg_hba.conf"), "host all all 127.0.0.1/32 trust").unwrap();
    if is_standby {
        let source = format!("primary_conninfo = '{}'", primary.url("postgres"));
        fs::write(to.join("postgresql.auto.conf"), source).unwrap();
        fs::write(to.join("standby.signal"), "").unwrap();
    }
    primary.restart().unwrap();
    copy.restart().unwrap();
    copy
}

#[track_caller]
fn assert_unavailable<T>(result: Result<T, Error>) {
    let error = assert_fails!(result, "25006");
    assert!(error.is_unavailable() && error.is_transient(), "{error}");
    assert!(!error.may_have_committed(), "{error}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_standby_serves_reads_and_is_no_write_endpoint_until_it_is_promoted() {
    let (primary, cluster) = primary();
    let standby = copy_of(&primary, true);
    write(&client(cluster.config_builder()), 1, "Ada")
        .await
        .unwrap();

    let config = cluster
        .config_builder()
        .set("PgGlobalSettings:Port", standby.port());
    let on_standby = client(
        config
            .clone()
            .set("PgGlobalSettings:CircuitBreakerFailureCount", 2),
    );
    eventually("replication", async || {
        read(&on_standby, 1).await.unwrap().is_some()
    })
    .await;
    assert_unavailable(load(&on_standby, 1).await);
    let writer = on_standby
        .shard_set("Default")
        .unwrap()
        .shard(1)
        .unwrap()
        .writer();
    assert_unavailable(writer.begin().await);
    let health = &on_standby.check_health().await[1];
    assert_ne!(health.write.breaker, BreakerState::Closed);
    assert_eq!(health.read.last_failure, None);
    assert_eq!(read(&on_standby, 1).await.unwrap().unwrap(), "Ada");

    // A write through the read endpoint is a mistake, and no outage.
    let reader = on_standby.database("Common").unwrap().reader();
    let raise = Raise {
        code: "P0001",
        after_seconds: 0.0,
    };
    let error = assert_fails!(reader.execute(&raise).await, "25006");
    assert!(!error.is_unavailable() && !error.is_transient());

    let migrator = Migrator::new(&config.build().unwrap(), scripts!()).shard(1);
    assert_fails!(migrator.run().await.unwrap().into_result(), "standby");

    let patient = client(config.set("PgGlobalSettings:RetryCount", 1000));
    read(&patient, 1).await.unwrap();
    let promote = async { standby.execute("postgres", "SELECT pg_promote()").unwrap() };
    tokio::join!(biased; write(&patient, 1, "Grace"), promote)
        .0
        .unwrap();
    assert_eq!(read(&patient, 1).await.unwrap().unwrap(), "Grace");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn of_several_hosts_the_writable_one_is_used_before_and_after_a_failover() {
    let (primary, cluster) = primary();
    let standby = copy_of(&primary, true);
    let (silent, dead) = (
        Proxy::start(primary.port()).await,
        Proxy::start(primary.port()).await,
    );
    silent.ignore(true);
    dead.refuse(true);
    let ports = [silent.port(), dead.port(), standby.port(), primary.port()];
    let hosts = ports.map(|port| format!("127.0.0.1:{port}")).join(",");
    // Only the primary asks for a password, and only its line has one.
    let passfile = folder(&primary).join("passfile");
    let line = format!("127.0.0.1:{}:*:*:{}", primary.port(), primary.password());
    fs::write(&passfile, line).unwrap();
    let url = format!("postgres://{hosts}/?passfile={}", passfile.display());
    let config = (cluster.config_builder())
        .set("PgGlobalSettings:Password", "")
        .set("PgGlobalSettings:Url", url);
    let migrate = async |database: &str, is_dry: bool| {
        let new = (config.clone())
            .set("PgShardSets:0:Shards:2:ShardId", 3)
            .set("PgShardSets:0:Shards:2:Database", database);
        let migrator = Migrator::new(&new.build().unwrap(), scripts!()).shard(3);
        migrator
            .create(true)
            .dry_run(is_dry)
            .run()
            .await
            .unwrap()
            .into_result()
            .unwrap();
    };
    let sessions = |server: &Postgres, condition: &str| {
        let sql = format!("SELECT 1 FROM pg_stat_activity WHERE {condition}");
        server.query("postgres", &sql).unwrap().len()
    };

    let patient = client(config.clone().set("PgGlobalSettings:RetryCount", 1000));
    write(&patient, 1, "Ada").await.unwrap();
    assert_eq!(read(&patient, 1).await.unwrap().unwrap(), "Ada");
    migrate("before", true).await;

    // A cancellation goes to the host that has the session.
    let writer = patient.database("Common").unwrap().writer();
    let is_asleep = || sessions(&primary, "wait_event = 'PgSleep'") > 0;
    tokio::select! {
        ended = writer.execute(&Sleep { seconds: 600.0 }) => panic!("{ended:?}"),
        () = eventually("the sleep", async || is_asleep()) => {}
    }
    eventually("the cancellation", async || !is_asleep()).await;

    let spread = client(
        (config.clone())
            .set("PgGlobalSettings:TargetSessionAttributes", "PreferStandby")
            .set("PgGlobalSettings:ApplicationName", "spread"),
    );
    write(&spread, 2, "Linus").await.unwrap();
    let is_replicated = async || read(&spread, 2).await.unwrap().is_some();
    eventually("replication", is_replicated).await;
    assert_eq!(sessions(&standby, "application_name = 'spread'"), 1);

    primary.stop().unwrap();
    let answering = hosts.split_once(',').unwrap().1;
    let hasty = (config.clone())
        .set("PgGlobalSettings:Host", answering)
        .set("PgGlobalSettings:RetryCount", 0);
    let error = assert_fails!(load(&client(hasty), 1).await, "it is a standby");
    assert!(error.is_unavailable() && !error.may_have_committed());

    let promote = async { standby.execute("postgres", "SELECT pg_promote()").unwrap() };
    let (written, ()) = tokio::join!(biased; write(&patient, 1, "Grace"), promote);
    written.unwrap();
    assert_eq!(read(&patient, 1).await.unwrap().unwrap(), "Grace");
    assert_eq!(read(&patient, 2).await.unwrap().unwrap(), "Linus");
    migrate("after", false).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_write_that_meets_a_demoted_server_is_unavailable() {
    let (server, cluster) = primary();
    let set_read_only = async |value: &str| {
        let set = format!(
            "ALTER SYSTEM SET default_transaction_read_only = {value}; SELECT pg_reload_conf()"
        );
        server.execute("postgres", &set).unwrap();
        let shown = || {
            server
                .query("postgres", "SHOW transaction_read_only")
                .unwrap()
        };
        eventually("the reload", async || shown() == [[Some(value.to_owned())]]).await;
    };
    let client = client(
        cluster
            .config_builder()
            .set("PgGlobalSettings:RetryCount", 0),
    );
    let mut ada = load(&client, 1).await.unwrap();
    set_read_only("on").await;
    assert_unavailable(ada.write().await);
    assert_unavailable(load(&client, 1).await);
    set_read_only("off").await;
    ada.write().await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn another_address_for_a_shards_database_is_refused() {
    let (server, cluster) = primary();
    let alias = Proxy::start(server.port()).await;
    let mistaken = (cluster.config_builder())
        .set("PgShardSets:0:Shards:1:Port", alias.port())
        .set("PgShardSets:0:Shards:1:Database", cluster.tenant(1))
        .set("PgShardSets:0:Shards:1:SearchPath", "two");
    let client = client(mistaken.clone());
    write(&client, 1, "Ada").await.unwrap();
    let refused = async || {
        let error = assert_fails!(
            write(&client, 2, "Eve").await,
            "shard 2",
            "database of shard 1"
        );
        assert!(!error.is_transient());
        assert_fails!(read(&client, 2).await, "database of shard 1");
    };
    refused().await;

    let reload = |config: ConfigBuilder| {
        let config = config
            .build()
            .unwrap()
            .with_shard_storage("Tenant", "Default");
        client.reload(config).unwrap();
    };
    server.restart().unwrap();
    reload(mistaken.set("PgGlobalSettings:ApplicationName", "new"));
    refused().await;
    assert_eq!(read(&client, 1).await.unwrap().unwrap(), "Ada");

    reload(cluster.config_builder());
    write(&client, 2, "Eve").await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_read_endpoint_on_another_shards_standby_is_refused() {
    // Each shard has a server of its own, with a database of the same name.
    let ((first, cluster), (second, other)) = (primary(), primary());
    let rename = format!(
        "ALTER DATABASE {} RENAME TO {}",
        other.tenant(2),
        cluster.tenant(1)
    );
    second.execute("postgres", &rename).unwrap();
    let standby = copy_of(&first, true);
    let client = client(
        (cluster.config_builder())
            .set("PgShardSets:0:Shards:1:Database", cluster.tenant(1))
            .set("PgShardSets:0:Shards:1:Port", second.port())
            .set("PgShardSets:0:Shards:1:Password", second.password())
            .set("PgShardSets:0:Shards:1:ReadConnection:Port", standby.port()),
    );
    // Until the write endpoints are known, it could be shard 2's own.
    assert_eq!(read(&client, 2).await.unwrap(), None);
    write(&client, 2, "Linus").await.unwrap();
    write(&client, 1, "Ada").await.unwrap();
    assert_fails!(read(&client, 2).await, "database of shard 1");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn cloned_servers_are_different_databases() {
    let (original, cluster) = primary();
    let clone = copy_of(&original, false);
    let client = client(
        (cluster.config_builder())
            .set("PgShardSets:0:Shards:1:Database", cluster.tenant(1))
            .set("PgShardSets:0:Shards:1:Port", clone.port()),
    );
    write(&client, 1, "Ada").await.unwrap();
    assert_eq!(read(&client, 2).await.unwrap(), None);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_common_database_may_be_a_shards() {
    let backend = Backend::postgres();
    let shared = backend.database(Db::Tenant(1));
    let client = client(backend.config().set("PgDbConnections:0:Database", shared));
    assert!(client.check_health().await.iter().all(|it| it.is_healthy()));
}
