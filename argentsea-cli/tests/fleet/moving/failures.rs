//! Moves that are refused, fail, are killed or are overtaken.

use std::process::Child;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use argentsea::Client;
use argentsea::tenants::{MoveTo, Step};
use conformance::{Pooler, assert_fails};
use tokio_postgres::{Config, NoTls};

use super::pair::{EU, KEYS, NOTES, Pair, Servers, US};
use crate::app::Printed;

/// Ends the task that runs an operation. As with a killed process, its connections close and none
/// of its code runs again.
pub fn die() {
    std::panic::resume_unwind(Box::new(()));
}

#[tokio::test]
async fn a_move_that_dies_before_any_step_is_finished_or_undone() {
    let pair = Pair::new(NOTES);
    let (mut home, mut notes) = (EU, 1);
    for is_paused in [false, true] {
        let to = MoveTo::server(KEYS[1 - home]).paused(is_paused);
        let mut fatal_steps = Vec::new();
        while pair.in_registry("server_key") == KEYS[home] {
            let (last, steps) = (Arc::new(Mutex::new(None)), AtomicUsize::new(0));
            let (fatal, survived) = (last.clone(), fatal_steps.len());
            let manager = pair.hooked(move |_, step| {
                if step != Step::Settling && steps.fetch_add(1, Ordering::Relaxed) == survived {
                    *fatal.lock().unwrap() = Some(step);
                    die();
                }
            });
            let abandoned = pair.staging();
            manager.move_to(1, to.clone()).await.unwrap_err();
            fatal_steps.push(last.lock().unwrap().unwrap());
            assert!(!pair.has_database(1 - home, &abandoned));
            pair.has_no_slots();
            let writable = pair.write_anywhere();
            assert!(writable.iter().all(|at| *at == home), "{fatal_steps:?}");
            notes += writable.len();
        }
        assert_eq!(
            fatal_steps.len(),
            [10, 7][usize::from(is_paused)],
            "{fatal_steps:?}"
        );
        home = 1 - home;
        assert_eq!(pair.in_registry("is_paused"), "t");
        pair.succeeds(&format!("tenant move --shard 1 --to {}", KEYS[home]));
        pair.is_settled_on(home);
        assert_eq!(
            pair.sql(home, "SELECT count(*) FROM note"),
            notes.to_string()
        );
    }
}

/// A restore of this waits while the role `NAME_gate` exists.
const GATED: &str = "CREATE FUNCTION gate() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
        WHILE EXISTS (SELECT FROM pg_roles WHERE rolname = 'NAME_gate') LOOP PERFORM pg_sleep(0.02); END LOOP;
        RETURN true;
    END $$;
    REVOKE ALL ON FUNCTION gate FROM PUBLIC;
    CREATE MATERIALIZED VIEW gated AS SELECT public.gate();";

/// Starts a command, and returns once its `pg_restore` is at the gate on `us`.
pub fn start_until_gate(pair: &Pair, arguments: &str) -> Child {
    pair.on_server(US, "CREATE ROLE NAME_gate");
    let mut child = pair.command(arguments).spawn().unwrap();
    let sleeping = |staging| {
        format!(
            "SELECT 1 FROM pg_stat_activity WHERE datname = '{staging}' AND wait_event = 'PgSleep'"
        )
    };
    while pair.on_server(US, &sleeping(pair.staging())).is_empty() {
        assert!(
            child.try_wait().unwrap().is_none(),
            "{:?}",
            child.wait_with_output()
        );
    }
    child
}

#[test]
fn an_interrupted_command_brings_the_tenant_back_into_service() {
    let pair = Pair::new(&format!("{NOTES} {GATED}"));
    let child = start_until_gate(&pair, "tenant move --shard 1 --to us --paused");
    let mut kill = std::process::Command::new("kill");
    kill.args(["-INT", &child.id().to_string()])
        .status()
        .unwrap();
    Printed::of(child.wait_with_output().unwrap(), 1).says("is active on `eu`");
    pair.is_settled_on(EU);
}

#[test]
fn a_move_checks_its_secret_and_carries_the_tenants_logins_both_ways() {
    let pair = Pair::new(NOTES);
    let mut mistaken = pair.command("tenant move --shard 1 --to us");
    mistaken.env("PgShardSets__0__Servers__0__Password", "another");
    Printed::of(mistaken.output().unwrap(), 1).says("refuses this configuration's password");

    // As `tenant register` leaves a login that the shard had before.
    pair.sql(
        EU,
        "CREATE ROLE NAME_old LOGIN; GRANT CONNECT ON DATABASE NAME TO NAME_old",
    );
    let former =
        r#"UPDATE orleans.tenant SET work = '{"logins": [{"server": "eu", "name": "NAME_old"}]}'"#;
    pair.sql_in(EU, &pair.common(), former);
    pair.on_server(EU, "ALTER ROLE NAME_app SET work_mem = '9MB'");
    pair.succeeds("tenant move --shard 1 --to us");
    pair.on_server(
        US,
        "ALTER ROLE NAME_app RESET ALL; ALTER ROLE NAME_app SET lock_timeout = '1s'",
    );
    pair.succeeds("tenant move --shard 1 --to eu");
    let settings = "SELECT rolconfig FROM pg_roles WHERE rolname = 'NAME_app'";
    assert_eq!(pair.on_server(EU, settings), "{lock_timeout=1s}");

    let logins = |server| {
        pair.on_server(
            server,
            "SELECT count(*) FROM pg_roles WHERE rolname ~ '^NAME_'",
        )
    };
    assert_eq!([EU, US].map(logins), ["2", "2"]);
    pair.succeeds("tenant delete --shard 1 --confirm NAME");
    assert_eq!([EU, US].map(logins), ["0", "0"]);
}

#[test]
fn a_killed_command_is_undone_although_its_restore_lives_on() {
    let pair = Pair::new(&format!("{NOTES} {GATED}"));
    pair.on_server(
        EU,
        "ALTER DATABASE NAME SET default_transaction_read_only = off",
    );
    let before = pair.dump(EU);
    let mut child = start_until_gate(&pair, "tenant move --shard 1 --to us --paused");
    assert_eq!(pair.sql(EU, "SELECT body FROM note"), "first");
    assert_eq!(pair.write_anywhere(), [0_usize; 0]);
    child.kill().unwrap();
    child.wait().unwrap();

    let staging = pair.staging();
    pair.succeeds("tenant list").says("moving");
    (pair.succeeds("tenant move --shard 1 --to eu")).says("is active on `eu`");
    assert!(!pair.has_database(US, &staging));
    pair.has_dump(EU, &before);
    pair.is_settled_on(EU);
}

#[test]
fn a_migration_and_a_second_operator_wait_for_a_move() {
    let pair = Pair::new(&format!("{NOTES} {GATED}"));
    let first = start_until_gate(&pair, "tenant move --shard 1 --to us");
    pair.script("2.sql", "ALTER TABLE note ADD later integer DEFAULT 7");
    let mut others =
        ["tenant move --shard 1 --to us", "migrate"].map(|it| pair.command(it).spawn().unwrap());
    for other in &mut others {
        let mut said = [0; 1];
        std::io::Read::read_exact(other.stderr.as_mut().unwrap(), &mut said).unwrap();
    }
    pair.on_server(US, "DROP ROLE NAME_gate");
    Printed::of(first.wait_with_output().unwrap(), 0).says("writes paused for");
    let [second, migration] = others.map(|it| it.wait_with_output().unwrap());
    assert!(!Printed::of(second, 0).says("on `us`").0.contains("copying"));
    Printed::of(migration, 0).says("2.sql");
    assert_eq!(pair.sql(US, "SELECT later FROM note"), "7");
}

#[tokio::test]
async fn an_operator_that_has_lost_its_turn_changes_nothing() {
    let pair = Pair::new(NOTES);
    // The other operator undoes the move, or makes it. The first goes on as if it had not.
    for (lost_at, other) in [
        (Step::Switching, EU),
        (Step::Pausing, EU),
        (Step::Finishing, US),
    ] {
        let manager = pair.hooked(move |pair, step| {
            if step == lost_at {
                let end_turn = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'
                    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
                assert_eq!(pair.sql_in(EU, &pair.common(), end_turn), "t");
                pair.succeeds(&format!("tenant move --shard 1 --to {}", KEYS[other]));
                assert_eq!(pair.write_anywhere(), [other]);
            }
        });
        assert_eq!(manager.move_to(1, "us").await.is_ok(), other == US);
        pair.is_settled_on(other);
    }
    assert_eq!(pair.sql(US, "SELECT count(*) FROM note"), "4");
}

#[tokio::test]
async fn a_copy_that_differs_is_never_switched_to() {
    let pair = Pair::new(NOTES);
    for (is_paused, damage, message) in [
        (
            false,
            "UPDATE note SET body = 'firsT'",
            "public.note has other values",
        ),
        (
            true,
            "DELETE FROM note",
            "public.note has 0 rows instead of 1",
        ),
    ] {
        let manager = pair.hooked(move |pair, step| {
            if step == Step::Comparing {
                let staging = pair.staging();
                pair.on_server(
                    US,
                    &format!("ALTER DATABASE {staging} ALLOW_CONNECTIONS true"),
                );
                pair.sql_in(US, &staging, damage);
            }
        });
        let moved = manager.move_to(1, MoveTo::server("us").paused(is_paused));
        assert_fails!(moved.await, "was not moved", message);
        pair.is_settled_on(EU);
    }
}

#[tokio::test]
async fn a_change_that_the_log_lacks_undoes_the_move() {
    let pair = Pair::new(NOTES);
    for change in [
        "ALTER TABLE note ALTER body TYPE text USING upper(body)",
        "GRANT SELECT ON note TO PUBLIC",
        "ALTER DATABASE NAME SET work_mem = '5MB'",
        "SELECT lo_create(0)",
    ] {
        let manager = pair.hooked(move |pair, step| {
            if step == Step::Pausing {
                pair.sql(EU, change);
            }
        });
        assert_fails!(manager.move_to(1, "us").await, "changed during the move");
        pair.is_settled_on(EU);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn open_sessions_and_poolers_cannot_write_to_the_old_copy() {
    let pair = Pair::new(NOTES);
    let pooler = Pooler::start(&pair.servers[EU]).await;
    let connect = async |port: u16| {
        let mut config = Config::new();
        config.host("127.0.0.1").port(port).dbname(&pair.name);
        config
            .user("postgres")
            .password(pair.servers[EU].password());
        let (client, connection) = config.connect(NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    };
    let direct = pair.servers[EU].port();
    let sessions = [
        connect(direct).await,
        connect(pooler.port()).await,
        connect(direct).await,
    ];
    let write = "INSERT INTO note (body) VALUES ('direct')";
    for session in &sessions {
        session.batch_execute(write).await.unwrap();
    }
    sessions[2]
        .batch_execute("BEGIN; SELECT FROM note")
        .await
        .unwrap();

    let pooled = (pair.config()).set("PgShardSets:0:Servers:0:Port", pooler.port().to_string());
    let pooled = pair.manager_of(&Client::new(pooled.build().unwrap()).unwrap());
    let pooled = pooled.admin("postgres", Some(pair.servers[EU].password()));
    assert_fails!(
        pooled.export(1, Vec::new()).await,
        "a pooler in transaction mode"
    );

    pair.hooked(|_, _| ()).move_to(1, "us").await.unwrap();
    for session in [&sessions[0], &sessions[2]] {
        session.batch_execute(write).await.unwrap_err();
    }
    // The pooler may refuse, or may keep its client waiting for a session.
    let patience = std::time::Duration::from_millis(500);
    let pooled = tokio::time::timeout(patience, sessions[1].batch_execute(write)).await;
    assert!(!matches!(pooled, Ok(Ok(()))));
    pair.is_settled_on(US);
    assert_eq!(pair.sql(US, "SELECT count(*) FROM note"), "4");
}

#[test]
fn what_cannot_work_is_refused_before_anything_changes() {
    let pair = Pair::new(NOTES);
    let move_to = |rest: &str| format!("tenant move --shard 1 --to {rest}");
    pair.fails(&move_to("mars")).says("no server `mars`");
    (pair.fails(&move_to("us --paused --max-pause 0.5"))).says("would be longer than 500ms");
    pair.on_server(US, "CREATE DATABASE NAME ALLOW_CONNECTIONS false");
    pair.fails(&move_to("us")).says("another database named");
    pair.on_server(US, "DROP DATABASE NAME; CREATE ROLE NAME_app");
    pair.fails(&move_to("us")).says("another login named");
    pair.on_server(US, "DROP ROLE NAME_app");
    let mut without_programs = pair.command(&move_to("us"));
    without_programs.env("ARGENTSEA_PG_BIN", pair.folder.0.path());
    Printed::of(without_programs.output().unwrap(), 1).says("takes pg_dump and pg_restore");
    pair.is_settled_on(EU);

    pair.succeeds("tenant suspend --shard 1");
    pair.succeeds(&move_to("us")).says("is suspended on `us`");
    pair.on_server(EU, "ALTER DATABASE NAME ALLOW_CONNECTIONS true");
    pair.fails(&move_to("eu")).says("has been opened again");
}

#[test]
fn a_deletion_spares_a_database_that_has_taken_an_old_copys_name() {
    let pair = Pair::new(NOTES);
    pair.succeeds("tenant move --shard 1 --to us");
    pair.on_server(EU, "DROP DATABASE NAME");
    pair.on_server(EU, "CREATE DATABASE NAME");
    (pair.succeeds("tenant delete --shard 1 --confirm NAME")).says("so it stays");
    let left = [EU, US].map(|at| pair.has_database(at, &pair.name));
    assert_eq!(left, [true, false]);
}

#[tokio::test]
async fn an_operation_on_shard_0_holds_up_no_unit_in_the_common_database() {
    let pair = Pair::empty(Servers::shared(), None);
    pair.succeeds("tenant create --shard 0 --name NAME");
    let manager = pair.hooked(|pair, _| {
        let unit = "SET lock_timeout = '10s';
            SELECT wtr.orleans_unit_begin_v1(gen_random_uuid(), NULL, NULL, 0, '0123abcd', false)";
        pair.sql_in(EU, &pair.common(), unit);
    });
    manager.export(0, Vec::new()).await.unwrap();
    let units = "SELECT count(*) > 0 FROM orleans.receipt";
    assert_eq!(pair.sql_in(EU, &pair.common(), units), "t");
}
