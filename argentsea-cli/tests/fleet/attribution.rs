//! Changes that are made by hand while `migrate` runs.

use std::process::Stdio;

use crate::app::{App, Printed};
use crate::verify::{drift, give_to_an_owner};

const FIRST: &str = "CREATE TABLE a (n int); CREATE TABLE b (n int CONSTRAINT k UNIQUE);
    CREATE TABLE c (n int); CREATE INDEX old ON c (n); CREATE TABLE gate ();
    CREATE FUNCTION f() RETURNS int RETURN 1; CREATE FUNCTION g() RETURNS int RETURN 1";

/// Stops until the table `gate` has a row, except in a scratch database.
const WAIT: &str = "DO $$ BEGIN
    WHILE NOT EXISTS (TABLE gate) AND current_database() !~ 'scratch' LOOP PERFORM pg_sleep(0.02); END LOOP;
END $$;";

const NO_TRANSACTION: &str = "-- argentsea: no-transaction\n";

/// Runs `by_hand` while one of the scripts waits, and returns what `verify` then finds.
fn meanwhile(may_create_databases: bool, scripts: &[&str], by_hand: &str) -> Vec<String> {
    let app = App::new(&[1]);
    let as_owner = give_to_an_owner(&app);
    if may_create_databases {
        app.on_server(&format!("ALTER ROLE {} CREATEDB", app.name("owner")));
    }
    app.script("1.sql", FIRST);
    app.succeeds("migrate --shard 1");
    for (number, script) in (2..).zip(scripts) {
        app.script(&format!("{number}.sql"), script);
    }
    let mut run = app.command("migrate --shard 1");
    let run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    app.pid_at_gate(1);
    let by_hand = by_hand.replace("DATABASE_NAME", &app.name(1));
    app.sql(
        1,
        &format!("{as_owner} {by_hand}; INSERT INTO gate DEFAULT VALUES"),
    );
    Printed::of(run.unwrap().wait_with_output().unwrap(), 0);
    drift(&app, "--shard 1")
}

#[test]
fn what_only_others_wrote_to_is_drift_whatever_the_scripts_name() {
    let own = "DROP TABLE IF EXISTS missing CASCADE; COMMENT ON TABLE b IS 'k f stray';
        ALTER TABLE a ADD m serial UNIQUE; DROP INDEX old;
        DO $$ BEGIN EXECUTE 'CREATE TABLE ma' || 'de ()'; EXCEPTION WHEN others THEN RAISE; END $$;";
    let by_hand = "ALTER TABLE b DROP CONSTRAINT k; DROP FUNCTION g; CREATE TABLE stray ();
        CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 2; ALTER DATABASE DATABASE_NAME SET work_mem = '5MB'";
    for mark in ["", NO_TRANSACTION] {
        assert_eq!(
            meanwhile(false, &[&format!("{mark}{WAIT} {own}")], by_hand),
            [
                "setting work_mem is not in the scripts",
                "table public.b: constraint k is missing",
                "function public.f(): body differs",
                "function public.g() is missing",
                "table public.stray is not in the scripts",
            ]
        );
    }
}

#[test]
fn what_both_wrote_to_takes_a_scratch_database() {
    // The script's own write replaces the catalog's row that the other session wrote.
    let script = format!("{WAIT} ALTER FUNCTION f STABLE; ALTER TABLE b ADD m int");
    let by_hand = "ALTER FUNCTION f SECURITY DEFINER; ALTER TABLE b DROP CONSTRAINT k";
    assert_eq!(
        meanwhile(true, &[&script], by_hand),
        [
            "table public.b: constraint k is missing",
            "function public.f(): security is not in the scripts",
        ]
    );
    assert_eq!(
        meanwhile(false, &[&script], by_hand),
        [
            "function public.f(): security is unconfirmed",
            "function public.f(): volatility is unconfirmed",
            "table public.b: column m is unconfirmed",
            "table public.b: constraint k is unconfirmed",
        ]
    );
}

#[test]
fn undoing_a_scripts_work_does_not_go_unnoticed() {
    let scripts = ["CREATE TABLE new (); CREATE INDEX quick ON a (n)", WAIT];
    let by_hand = "DROP TABLE new; DROP INDEX quick";
    assert_eq!(
        meanwhile(true, &scripts, by_hand),
        [
            "table public.a: index quick is missing",
            "table public.new is missing"
        ]
    );
    assert_eq!(
        meanwhile(false, &scripts, by_hand),
        [
            "an object that is gone is unconfirmed",
            "table public.a is unconfirmed"
        ]
    );
}

#[test]
fn a_statement_that_commits_as_it_goes_takes_a_scratch_database() {
    let wait = WAIT.replace("BEGIN", "BEGIN CREATE TABLE own (); COMMIT;");
    let script = format!("{NO_TRANSACTION}{wait}");
    assert_eq!(
        meanwhile(true, &[&script], "CREATE TABLE stray ()"),
        ["table public.stray is not in the scripts"]
    );
    assert_eq!(
        meanwhile(false, &[&script], "CREATE TABLE stray ()"),
        [
            "table public.own is unconfirmed",
            "table public.stray is unconfirmed"
        ]
    );
}

#[test]
fn ordinary_scripts_need_no_scratch_database() {
    let without = format!(
        "{NO_TRANSACTION}CREATE INDEX CONCURRENTLY IF NOT EXISTS quick ON a (n);
        CREATE UNIQUE INDEX CONCURRENTLY ON a (m); DROP INDEX CONCURRENTLY IF EXISTS public.old;
        BEGIN; ALTER TABLE a ADD o int; SAVEPOINT s; DROP TABLE b; ROLLBACK TO s; COMMIT;
        BEGIN; DROP TABLE b; ROLLBACK;
        ALTER TYPE e ADD VALUE 'y'; UPDATE a SET o = 1; VACUUM ANALYZE a; REINDEX TABLE CONCURRENTLY b;
        CREATE FUNCTION pg_temp.help() RETURNS int RETURN 1; ALTER TABLE c ADD e e DEFAULT 'y'"
    );
    let first = "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; CREATE TYPE e AS ENUM ('x');
        ALTER TABLE a ADD m int; DROP FUNCTION g; CREATE VIEW v AS TABLE c; ALTER TABLE c RENAME n TO z;
        ALTER DATABASE :\"DBNAME\" SET work_mem = '5MB'; GRANT CONNECT ON DATABASE :\"DBNAME\" TO pg_monitor";
    // What an application does in the ordinary way.
    let by_hand = "CREATE TEMP TABLE t (n int PRIMARY KEY); ANALYZE; TRUNCATE b";
    assert_eq!(meanwhile(false, &[first, WAIT, &without], by_hand), [""; 0]);
}
