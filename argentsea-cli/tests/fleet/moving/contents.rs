//! What a move carries, by each method and as each kind of administrator.

use std::sync::{Arc, Mutex};

use argentsea::tenants::Step;
use argentsea::testing::Postgres;

use super::pair::{EU, KEYS, NOTES, Pair, Servers, US, logical};

const ROLES: &str = "SET ROLE admin;
    CREATE ROLE NAME_owner; GRANT NAME_owner TO admin; CREATE ROLE NAME_readers;
    CREATE ROLE NAME_analyst LOGIN PASSWORD 'analysts-secret' CONNECTION LIMIT 3 IN ROLE NAME_readers;
    ALTER ROLE NAME_analyst SET search_path = 'Odd: schema', public";

const PROPERTIES: &str = "ALTER DATABASE NAME SET search_path = '$user', public, 'Odd: schema';
    ALTER DATABASE NAME SET DateStyle = 'SQL, DMY'; ALTER DATABASE NAME SET TimeZone = 'Asia/Kolkata';
    ALTER DATABASE NAME SET extra_float_digits = -5; ALTER DATABASE NAME CONNECTION LIMIT 90;
    ALTER ROLE NAME_analyst IN DATABASE NAME SET statement_timeout = '5s';
    COMMENT ON DATABASE NAME IS 'It''s a tenant.'; SET ROLE admin; GRANT CONNECT ON DATABASE NAME TO NAME_analyst";

/// The event trigger would add rows to the copy, if it fired there.
const OF_SUPERUSER: &str = "CREATE TABLE command (id serial PRIMARY KEY, tag text);
    CREATE FUNCTION command() RETURNS event_trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO public.command (tag) VALUES (tg_tag); END';
    CREATE EVENT TRIGGER command ON ddl_command_end WHEN TAG IN ('GRANT') EXECUTE FUNCTION command();
    CREATE STATISTICS related ON code, mood FROM parent; CREATE PUBLICATION feed FOR TABLE command";

/// Changes of every kind. `#` is a number that differs each time.
const CHANGES: &str = r#"
    INSERT INTO parent (code, large) VALUES ('new #', repeat('é', 5000));
    UPDATE parent SET mood = 'cross' WHERE id = 20 - #;
    UPDATE parent SET code = CASE code WHEN '9' THEN '10' ELSE '9' END WHERE code IN ('9', '10');
    DELETE FROM parent WHERE id = #;
    UPDATE child SET place = place + 1 WHERE parent = 11;
    INSERT INTO "Odd: schema"."it's ""odd""" VALUES (E'it''s\n\\ "key" #', B'101', now(), '{"a b",NULL}', 1.0);
    UPDATE "Odd: schema"."it's ""odd""" SET "a[b]: c" = upper("a[b]: c"), amount = 1.00 WHERE "a[b]: c" NOT LIKE '%#';
    UPDATE by_index SET code = code || '#';
    UPDATE by_all SET id = id + 1;
    UPDATE event SET id = CASE WHEN id < 100 THEN 100 ELSE 10 END + # WHERE n = 1;
    TRUNCATE emptied; INSERT INTO emptied VALUES (#);
    UPDATE many SET rank = 6001 - rank WHERE # % 2 = 0;
    INSERT INTO nothing DEFAULT VALUES;
    INSERT INTO scratch VALUES (#);
    SELECT nextval('ticket');
    REFRESH MATERIALIZED VIEW total;
    CREATE TEMPORARY TABLE passing (id serial PRIMARY KEY);
    BEGIN; DELETE FROM child; ROLLBACK;
    VACUUM ANALYZE parent;
    SELECT pg_logical_emit_message(true, 'other', E'\\xff00'::bytea)"#;

/// The rows of the record of privileges whose id is not their object's.
const STALE_IDS: &str = "SELECT count(*) FILTER (WHERE substring(server_id FROM '[0-9]+')::oid
        <> CASE WHEN securable ^@ 'SCHEMA ' THEN substr(securable, 8)::regnamespace::oid
            WHEN securable ^@ 'ROUTINE ' THEN substr(securable, 9)::regprocedure::oid END), count(*) > 0
    FROM argentsea_meta.rights WHERE server_id <> ''";

fn furnished(pair: Pair) -> Pair {
    pair.on_server(EU, ROLES);
    pair.script("1.sql", NOTES);
    pair.script("2.sql", include_str!("own.psql"));
    pair.create();
    pair.on_server(EU, PROPERTIES);
    pair.succeeds("migrate --accept-drift");
    pair
}

/// Moves the tenant while it changes before each step, and compares what `pg_dump` sees on both sides.
async fn move_while_changing(pair: &Pair, from: usize, is_live: bool) {
    let to = KEYS[1 - from];
    let forecast = pair.hooked(|_, _| ()).forecast(1, to).await.unwrap();
    assert_eq!(forecast.is_live(), is_live, "{forecast}");
    let last = Arc::new(Mutex::new(Vec::new()));
    let dump = last.clone();
    let manager = pair.hooked(move |pair, step| {
        if pair.in_registry("is_paused") == "f" {
            let number = pair.sql(from, "SELECT count(*) + 1 FROM nothing");
            pair.sql(from, &CHANGES.replace('#', &number));
        }
        if step == Step::Pausing {
            *dump.lock().unwrap() = pair.dump(from);
        }
    });
    manager.move_to(1, to).await.unwrap();
    pair.has_dump(1 - from, &last.lock().unwrap());
    let fresh = "SELECT parents = (SELECT count(*) FROM parent) FROM total";
    assert_eq!(pair.sql(1 - from, fresh), "t");
    assert_eq!(pair.sql(1 - from, STALE_IDS), "0 t");
    pair.is_settled_on(1 - from);
    pair.succeeds("verify");
}

const ANALYST: &str = "SELECT rolcanlogin, rolconnlimit, pg_has_role(a.oid, 'NAME_readers', 'USAGE'), setconfig
    FROM pg_authid AS a JOIN pg_db_role_setting ON (setrole, setdatabase) = (a.oid, 0) WHERE rolname = 'NAME_analyst'";

#[tokio::test]
async fn all_that_a_database_has_moves_there_live_and_back_paused() {
    let pair = furnished(Pair::empty(Servers::shared(), None));
    pair.sql(EU, OF_SUPERUSER);
    pair.succeeds("migrate --accept-drift");
    move_while_changing(&pair, EU, true).await;
    let password = "SELECT rolpassword FROM pg_authid WHERE rolname = 'NAME_analyst'";
    for sql in [ANALYST, password] {
        assert_eq!(pair.on_server(US, sql), pair.on_server(EU, sql));
    }

    pair.sql(
        US,
        "SELECT lo_from_bytea(0, convert_to(repeat('large', 300000), 'UTF8'))",
    );
    (pair.succeeds("tenant move --shard 1 --to eu --dry-run"))
        .says("pause for the whole copy, for about 2 s, since it has large objects");
    move_while_changing(&pair, US, false).await;

    pair.succeeds("tenant delete --shard 1 --confirm NAME");
    let left = "SELECT datname FROM pg_database WHERE datname = 'NAME'
        UNION ALL SELECT rolname FROM pg_roles WHERE rolname = 'NAME_app'";
    assert_eq!([EU, US].map(|at| pair.on_server(at, left)), ["", ""]);
}

#[tokio::test]
async fn a_hosts_administrator_moves_and_copies_to_a_server_of_another_encoding() {
    let eu = logical().initdb_arg("--encoding=LATIN1");
    let us = Postgres::builder().setting("log_statement", "all");
    let pair = furnished(Pair::empty(
        Servers::start([eu, us], "CREATEDB CREATEROLE"),
        None,
    ));
    let logged = pair.servers[US].log().unwrap().len();
    let dry_run = |to: &str| pair.succeeds(&format!("tenant move --shard 1 --dry-run --to {to}"));
    dry_run("us").says("since `admin` may not set session_replication_role");
    let is_14 = pair.on_server(US, "SHOW server_version").starts_with("14");
    if !is_14 {
        pair.on_server(
            US,
            "GRANT SET ON PARAMETER session_replication_role TO admin",
        );
        dry_run("us").says("since its changes cannot be read");
        pair.on_server(EU, "ALTER ROLE admin REPLICATION");
    }

    // Its session can only be ended by a member of its login.
    let mut analyst: tokio_postgres::Config = pair.servers[EU].url(&pair.name).parse().unwrap();
    analyst
        .user(format!("{}_analyst", pair.name))
        .password("analysts-secret");
    let (analyst, connection) = analyst.connect(tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    move_while_changing(&pair, EU, !is_14).await;
    assert!(analyst.batch_execute("SELECT 1").await.is_err());
    assert_eq!(pair.on_server(US, ANALYST), pair.on_server(EU, ANALYST));
    assert_eq!(
        pair.on_server(EU, "SELECT pg_has_role('admin', 'NAME_analyst', 'USAGE')"),
        "f"
    );
    let log = pair.servers[US].log().unwrap().split_off(logged);
    assert!(log.contains("CREATE ROLE") && !log.contains("-secret") && !log.contains("As1-"));

    dry_run("eu").says("since the old server's wal_level is not logical");
    move_while_changing(&pair, US, false).await;
    pair.succeeds("tenant copy --shard 1 --as 2 --name NAME_trial --server us");
    assert_eq!(
        pair.sql_in(
            US,
            "NAME_trial",
            "SHOW server_encoding; SELECT count(*) FROM many"
        ),
        "LATIN1 6000"
    );
    pair.succeeds("tenant delete --shard 1 --confirm NAME");
    assert!(!pair.has_database(US, &pair.name));
}
