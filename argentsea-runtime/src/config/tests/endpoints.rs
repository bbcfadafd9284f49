use std::time::Duration;

use super::{base, endpoint, refusal};
use crate::config::{ConfigBuilder, TlsMode};

fn sql_server(data_source: &str) -> ConfigBuilder {
    let database =
        "SqlDbConnections = [{ DatabaseKey = 'S', InitialCatalog = 's', UserName = 'u' }]";
    base()
        .toml(database)
        .set("SqlGlobalSettings:DataSource", data_source)
}

fn seconds(count: u64) -> Option<Duration> {
    Some(Duration::from_secs(count))
}

#[test]
fn each_level_overrides_those_below_it_for_its_own_role() {
    let levels = [
        ("PgGlobalSettings", ["0", "0"]),
        ("PgShardSets:0", ["1", "1"]),
        ("PgShardSets:0:Read", ["2", "1"]),
        ("PgShardSets:0:Write", ["2", "3"]),
        ("PgShardSets:0:Shards:1", ["4", "4"]),
        ("PgShardSets:0:Shards:1:WriteConnection", ["4", "5"]),
        ("PgShardSets:0:Shards:1:ReadConnection", ["6", "5"]),
    ];
    for top in 0..levels.len() {
        // The lowest level is the last source, so the order of sources cannot be what decides.
        let builder = (0..=top).rev().fold(base(), |builder, level| {
            builder.set(format!("{}:Host", levels[level].0), level)
        });
        let config = builder.build().unwrap();
        let [three, seven] = &config.shard_sets()[0].shards[..] else {
            panic!()
        };
        assert_eq!((three.id, three.read.database.as_str()), (3, "three"));
        assert_eq!([&three.read.host, &three.write.host], levels[top].1);
        assert_eq!([&seven.read.host, &seven.write.host], levels[top.min(3)].1);
        assert_eq!(config.databases()[0].read.host, "0");
    }
}

#[test]
fn a_databases_endpoints_do_not_inherit_from_each_other() {
    let builder = base().set("PgDbConnections:0:WriteConnection:UserName", "writer");
    let config = builder.build().unwrap();
    let database = &config.databases()[0];
    assert_eq!(
        [&database.read.user, &database.write.user],
        ["app", "writer"]
    );
}

#[test]
fn defaults_follow_the_dialect() {
    let (postgres, sql) = (endpoint(base()), endpoint(sql_server("db")));
    assert_eq!([postgres.port, sql.port], [5432, 1433]);
    assert_eq!(
        [postgres.connect_timeout, sql.connect_timeout],
        [seconds(2), seconds(5)]
    );
    assert_eq!(
        [postgres.connection_lifetime, sql.connection_lifetime],
        [seconds(3600), None]
    );
    assert_eq!(
        [postgres.tls.mode, sql.tls.mode],
        [TlsMode::Prefer, TlsMode::VerifyFull]
    );
    for endpoint in [postgres, sql] {
        assert_eq!(
            (endpoint.command_timeout, endpoint.idle_lifetime),
            (seconds(30), seconds(300))
        );
        assert_eq!(
            (
                endpoint.pooling,
                endpoint.min_pool_size,
                endpoint.max_pool_size
            ),
            (true, 0, 100)
        );
        let breaker = endpoint.breaker.unwrap();
        assert_eq!(
            (breaker.failure_count, Some(breaker.test_interval)),
            (20, seconds(5))
        );
    }
}

#[test]
fn zero_turns_limits_off() {
    let endpoint =
        endpoint(base().toml("PgGlobalSettings = { Timeout = 0, CircuitBreakerFailureCount = 0 }"));
    assert_eq!((endpoint.connect_timeout, endpoint.breaker), (None, None));
}

#[test]
fn retry_delays_lengthen() {
    for (names, delays) in [
        (&["Linear", "0"][..], [250, 500, 750, 1000, 1250, 1500]),
        (
            &["", "lengthening", "Fibonacci", "1"],
            [250, 750, 1250, 1750, 2250, 2750],
        ),
        (&["HalfSquare", "2"], [0, 500, 1000, 2000, 3000, 4500]),
        (&["Squaring", "3"], [250, 500, 1000, 2000, 4000, 8000]),
    ] {
        for name in names {
            let retry = endpoint(base().set("PgGlobalSettings:RetryLengthening", name)).retry;
            assert_eq!(
                Vec::from_iter((1..=retry.count).map(|n| retry.delay(n).as_millis())),
                delays
            );
            assert!(retry.delay(u32::MAX) > retry.delay(6));
        }
    }
}

#[test]
fn tls_modes() {
    let mode = |builder: ConfigBuilder, key, value| endpoint(builder.set(key, value)).tls.mode;
    assert_eq!(
        mode(base(), "PgGlobalSettings:SslMode", "VerifyCA"),
        TlsMode::VerifyCa
    );
    assert_eq!(
        mode(base(), "PgGlobalSettings:SslMode", "verify-full"),
        TlsMode::VerifyFull
    );
    assert_eq!(
        mode(sql_server("db"), "SqlGlobalSettings:Encrypt", "False"),
        TlsMode::Allow
    );
    let trust = "SqlGlobalSettings:TrustServerCertificate";
    assert_eq!(mode(sql_server("db"), trust, "true"), TlsMode::Require);
}

#[test]
fn a_root_certificate_means_verified_tls() {
    let postgres = || base().set("PgGlobalSettings:RootCertificate", "root.pem");
    for name in ["", "Allow", "Prefer", "Require", "VerifyCA"] {
        let tls = endpoint(postgres().set("PgGlobalSettings:SslMode", name)).tls;
        assert_eq!(tls.mode, TlsMode::VerifyCa);
    }
    let sql_server = || sql_server("db").set("SqlGlobalSettings:RootCertificate", "root.pem");
    assert_eq!(endpoint(sql_server()).tls.mode, TlsMode::VerifyFull);
    for contrary in [
        postgres().set("PgShardSets:0:Read:SslMode", "Disable"),
        postgres().set("PgGlobalSettings:TrustServerCertificate", true),
        sql_server().set("SqlGlobalSettings:Encrypt", false),
        sql_server().set("SqlGlobalSettings:TrustServerCertificate", true),
    ] {
        assert!(refusal(contrary).contains("has a RootCertificate, which asks for verified TLS"));
    }
}

#[test]
fn postgres_addresses() {
    let with_host = |host| {
        base()
            .set("PgGlobalSettings:Port", 1)
            .set("PgGlobalSettings:Host", host)
    };
    for (written, host, port) in [
        ("db:2", "db", 2),
        ("::1", "::1", 1),
        ("[::1]:2", "::1", 2),
        ("/run/a:b", "/run/a:b", 1),
    ] {
        let endpoint = endpoint(with_host(written));
        assert_eq!((endpoint.host.as_str(), endpoint.port), (host, port));
    }
    for written in [
        "a,,b",
        "db:",
        "db:70000",
        "postgresql://u:p@db/x",
        "Host=db;Password=p",
    ] {
        assert!(
            refusal(with_host(written)).contains("Host: must be one server"),
            "{written}"
        );
    }
}

#[test]
fn sql_server_addresses() {
    for (written, host, port, instance) in [
        (".", "localhost", 1433, None),
        (r"(local)\SQLEXPRESS", "localhost", 1433, Some("SQLEXPRESS")),
        ("tcp:db.example.com, 1500", "db.example.com", 1500, None),
        (r"db\named,1500", "db", 1500, None),
    ] {
        let endpoint = endpoint(sql_server(written));
        let found = (
            endpoint.host.as_str(),
            endpoint.port,
            endpoint.sql_server.instance.as_deref(),
        );
        assert_eq!(found, (host, port, instance));
    }
    for written in [
        r"np:\\db\pipe\sql",
        r"(localdb)\mssqllocaldb",
        "db:1433",
        "db,x",
    ] {
        assert!(
            refusal(sql_server(written)).contains("reached by TCP"),
            "{written}"
        );
    }
}

#[test]
fn the_default_shard_is_the_named_one_or_shard_zero() {
    let default = |builder: ConfigBuilder| builder.build().unwrap().shard_sets()[0].default_shard;
    assert_eq!(default(base()), None);
    assert_eq!(
        default(base().set("PgShardSets:0:DefaultShardId", 7)),
        Some(7)
    );
    assert_eq!(
        default(base().set("PgShardSets:0:Shards:2:Database", "zero")),
        Some(0)
    );
}
