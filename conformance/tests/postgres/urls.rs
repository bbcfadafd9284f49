//! URLs lead where they lead `psql`.

use std::path::PathBuf;
use std::process::Command;

use argentsea::testing::Postgres;
use argentsea::{Client, Config, Persistent, ShardKey};
use conformance::states::Subscriber;

const SETUP: &str = r#"
    CREATE USER "a@b" PASSWORD 'p:w?#+ é/%';
    CREATE USER plain PASSWORD 'a:b?c#d+e';
    CREATE DATABASE plain;
    CREATE DATABASE "d/é+#";"#;

/// `PORT` and `FOLDER` stand for the server's.
const URLS: &[&str] = &[
    "postgres://plain:a:b?c#d+e@127.0.0.1:PORT",
    "postgresql://plain:a:b?c#d+e@localhost:PORT/?",
    "postgres://a%40b:p%3Aw%3F%23%2B%20%C3%A9%2F%25@127.0.0.1:PORT/d%2F%c3%a9+#",
    "postgres://a%40b:p:w?#+%20é%2F%25@127.0.0.1:PORT/d/é+#?application_name=x+y%20z&",
    "postgres:///?host=127.0.0.1&port=PORT&user=plain&password=a:b?c#d+e&dbname=postgres",
    "postgres://x:y@127.0.0.1:none/z?port=PORT&us%65r=plain&password=a:b?c#d+e&dbname=plain",
    "postgres://LOGIN@[127.0.0.1]:PORT/postgres?application_name=a&application_name=b",
    "postgres://LOGIN@[::ffff:127.0.0.1]:PORT/postgres",
    "postgres://LOGIN@FOLDER:PORT/postgres?fallback_application_name=f",
    "postgres://LOGIN@:PORT/postgres?host=FOLDER",
    "postgres://LOGIN@FOLDER%2Fabsent:PORT,127.0.0.1:PORT/?target_session_attrs=read-write",
    "postgres://LOGIN@/?host=FOLDER%2Fabsent,FOLDER&port=PORT&target_session_attrs=prefer-standby",
    "postgres://LOGIN@127.0.0.1:PORT?options=-c%20application_name%3Da%5C%20b&sslmode=disable",
    "postgres://LOGIN@127.0.0.1:PORT?keepalives=1&keepalives_idle=9&gssencmode=disable",
    // Both refuse these.
    "postgres://LOGIN@127.0.0.1:PORT?target_session_attrs=standby",
    "postgres://LOGIN@127.0.0.1:PORT?ssl=true",
    "postgres://LOGIN@127.0.0.1:PORT?channel_binding=require",
    "postgres://LOGIN@127.0.0.1:PORT?pgbouncer=true",
    "postgres://LOGIN@127.0.0.1:PORT?SSLMODE=disable",
    "postgres://LOGIN@127.0.0.1:PORT?sslmode",
    "postgres://LOGIN@127.0.0.1:PORT?application_name=a=b",
    "postgres://LOGIN@127.0.0.1:PORT?application_name=%2",
    "postgres://LOGIN@127.0.0.1:PORT?application_name=%00",
    "postgres://LOGIN@127.0.0.1:PORT?&sslmode=disable",
    "postgres://LOGIN@127.0.0.1?port=PORT,PORT",
    "postgres://LOGIN@[127.0.0.1]x:PORT",
    "postgres://plain:wrong@127.0.0.1:PORT",
];
const ACCEPTED: usize = 14;

/// The session that has a transaction open, or else the one that asks.
const SESSION: &str = "SELECT concat_ws('|', usename, datname, client_addr, application_name)
    FROM pg_stat_activity WHERE pid = pg_backend_pid() OR state = 'idle in transaction'
    ORDER BY state DESC, backend_start DESC LIMIT 1";

fn psql(server: &Postgres, url: &str) -> Option<String> {
    let bin = "SELECT setting FROM pg_config WHERE name = 'BINDIR'";
    let bin = server.query("postgres", bin).unwrap().remove(0).remove(0);
    let beside_server = PathBuf::from(bin.unwrap()).join("psql");
    let mut psql = Command::new(beside_server);
    psql.env_clear().env("PGCLIENTENCODING", "UTF8");
    let output = psql.args(["-XwAt", "-c", SESSION, url]).output().unwrap();
    let session = String::from_utf8(output.stdout).unwrap();
    output.status.success().then(|| session.trim().to_owned())
}

async fn ours(server: &Postgres, url: &str) -> Option<String> {
    let config = (Config::builder().url(url))
        .set("PgGlobalSettings:RetryCount", 0)
        .set("PgGlobalSettings:Timeout", 60);
    let client = Client::new(config.build().ok()?).unwrap();
    let reader = client.database("Common").unwrap().reader();
    let transaction = reader.begin().await.ok()?;
    let session = server.query("postgres", SESSION).unwrap().remove(0);
    transaction.commit().await.unwrap();
    session[0].clone()
}

#[tokio::test]
async fn a_url_is_read_as_libpq_reads_it() {
    let server = Postgres::builder().setting("unix_socket_directories", ".");
    let server = server.start().unwrap();
    server.execute("postgres", SETUP).unwrap();
    let folder = server.query("postgres", "SHOW data_directory").unwrap();
    let folder = folder[0][0].as_ref().unwrap().replace('/', "%2F");
    for (index, url) in URLS.iter().enumerate() {
        let url = (url.replace("LOGIN", "plain:a:b?c#d+e"))
            .replace("PORT", &server.port().to_string())
            .replace("FOLDER", &folder);
        let (theirs, ours) = (psql(&server, &url), ours(&server, &url).await);
        assert_eq!(theirs.is_some(), index < ACCEPTED, "{url}");
        assert_eq!(ours.is_some(), index < ACCEPTED, "{url}");
        let [theirs, ours] = [theirs, ours].map(Option::unwrap_or_default);
        // `psql` gives its own name as the fallback, which outranks `options` and the URL's.
        match theirs.strip_suffix("psql") {
            Some(rest) => assert!(ours.starts_with(rest), "{url}: {ours}, not {theirs}"),
            None => assert_eq!(ours, theirs, "{url}"),
        }
    }
}

#[tokio::test]
async fn one_url_is_enough_to_store_states() {
    let server = Postgres::shared().unwrap();
    let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &[1]).unwrap();
    let url = server.url(cluster.tenant(1)) + "?connect_timeout=60";
    let client = Client::new(Config::from_url(&url).unwrap()).unwrap();
    let load = async || -> Persistent<Subscriber> {
        let storage = client.storage("Tenant").unwrap();
        storage.load(ShardKey::new(1, 42)).await.unwrap()
    };
    let mut subscriber = load().await;
    subscriber.state_mut().name = "Ada".into();
    subscriber.write().await.unwrap();
    assert_eq!(load().await.state().name, "Ada");
    assert!(client.check_health().await.iter().all(|it| it.is_healthy()));
}
