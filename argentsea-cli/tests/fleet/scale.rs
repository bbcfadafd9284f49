//! Many tenants, a run that is killed, and two at once. `./x fleet` runs it with 200.

use std::env;
use std::process::Stdio;
use std::time::Instant;

use crate::app::{App, NOTES, Printed};

#[test]
fn a_killed_run_is_finished_by_two_at_once() {
    let tenants: i16 = env::var("ARGENTSEA_TEST_TENANTS").map_or(12, |it| it.parse().unwrap());
    let shards = Vec::from_iter(1..=tenants);
    let app = App::new(&shards);
    let gate = app.name("gate");
    app.on_server(&format!("CREATE ROLE {gate}"));
    app.script("1.sql", NOTES);
    // While the role exists, the second half of the tenants stop inside this script.
    let half = tenants / 2;
    let second = format!(
        "INSERT INTO note VALUES (2);
        DO $$ BEGIN
            WHILE substring(current_database() FROM '^app[0-9]+_([0-9]+)')::int > {half}
                AND EXISTS (SELECT FROM pg_roles WHERE rolname = '{gate}')
            LOOP PERFORM pg_sleep(0.05); END LOOP;
        END $$;
        INSERT INTO note VALUES (3);"
    );
    app.script("2.sql", second);
    let start = || {
        app.command("migrate --create")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let timed = |what: &str, work: &dyn Fn()| {
        let began = Instant::now();
        work();
        println!("{:6.1} s  {what}", began.elapsed().as_secs_f64());
    };

    println!("\n{tenants} tenants and the common database:");
    timed("create and migrate half, then kill -9", &|| {
        let mut victim = start();
        app.wait_until(&format!(
            "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname ^@ '{}' AND wait_event = 'PgSleep'",
            app.name("")
        ));
        victim.kill().unwrap();
        assert_eq!(victim.wait().unwrap().code(), None);
    });
    app.on_server(&format!("DROP ROLE {gate}"));
    timed("finish with two runs at once", &|| {
        let runs = [start(), start()].map(|run| Printed::of(run.wait_with_output().unwrap(), 0));
        assert!(
            runs.iter()
                .any(|run| run.0.contains("applied sql/postgres/tenant/2.sql"))
        );
    });

    app.script(
        "3.sql",
        "ALTER TABLE note ADD m int; INSERT INTO note VALUES (4)",
    );
    let (migrated, all) = (
        format!("{tenants} migrated"),
        format!("{} up to date", tenants + 1),
    );
    timed("apply one more script", &|| {
        _ = app.succeeds("migrate").says(&migrated)
    });
    timed("find nothing to do", &|| {
        _ = app.succeeds("migrate").says(&all)
    });
    timed("verify", &|| _ = app.succeeds("verify").says(&all));

    let check = "SELECT n FROM note ORDER BY n; SELECT count(*) FROM argentsea_meta.ledger;";
    let each = shards
        .iter()
        .map(|&id| format!("\\connect {}\n{check}\n", app.name(id)));
    let once_each = vec!["1 2 3 4 4"; shards.len()].join(" ");
    assert_eq!(app.on_server(&String::from_iter(each)), once_each);
}
