//! Exports, imports and copies.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use argentsea::tenants::{NewTenant, Status, Step};
use argentsea::{GrainId, ShardKey};

use super::failures::die;
use super::pair::{EU, NOTES, Pair, Servers, US};
use crate::app::Printed;

const LINKS: &str = "CREATE TABLE link (shard_id smallint); INSERT INTO link VALUES (1);";

/// What is left of the original's login in a database, and whether its own has taken its place.
const LOGINS: &str = "SELECT count(*) FILTER (WHERE rolname = 'NAME_app'), count(*) > 0,
        has_table_privilege(current_database() || '_app', 'link', 'SELECT'),
        (SELECT polroles::regrole[]::text = '{' || current_database() || '_app}' FROM pg_policy),
        (SELECT count(*) FROM argentsea_meta.rights WHERE grantee = 'NAME_app'),
        has_database_privilege('public', current_database(), 'CONNECT')
    FROM pg_shdepend JOIN pg_roles AS r ON r.oid = refobjid JOIN pg_database AS d ON d.oid IN (dbid, objid)
    WHERE datname = current_database()";

#[tokio::test]
async fn a_copy_and_an_import_are_other_tenants_with_held_jobs() {
    let pair = Pair::new(&format!("{NOTES} {LINKS}"));
    pair.sql(
        EU,
        "GRANT SELECT ON link TO NAME_app; CREATE POLICY own ON link TO NAME_app USING (true)",
    );
    let client = pair.client();
    let grain = |shard| GrainId::of("cart", &ShardKey::new(shard, 5_i64)).unwrap();
    (client
        .jobs()
        .schedule(&grain(1), "charge", client.clock().now(), &[])
        .await)
        .unwrap();

    pair.succeeds("tenant export --shard 1 acme.archive");
    pair.sql(EU, "INSERT INTO note (body) VALUES ('later')");
    pair.script("2.sql", "ALTER TABLE note ADD newer integer DEFAULT 7");
    let import = "tenant import --shard 2 --name NAME_two --server us acme.archive";
    pair.succeeds(import).says("is held on `us`");
    pair.succeeds(import).says("nothing was copied");
    (pair.succeeds("tenant copy --shard 1 --as 3 --name NAME_three --server eu"))
        .says("is held on `eu`");
    (pair.fails("tenant import --shard 1 --name NAME acme.archive")).says("is taken");
    (pair.fails("tenant copy --shard 1 --as 1 --name NAME")).says("is taken");

    for (server, name, expected) in [(US, "NAME_two", "2 1 7"), (EU, "NAME_three", "3 2 14")] {
        let contents = "TABLE link; SELECT count(*), sum(newer) FROM note";
        assert_eq!(pair.sql_in(server, name, contents), expected);
        assert_eq!(pair.sql_in(server, name, LOGINS), "0 t t t 0 f");
    }
    assert_eq!(pair.on_server(US, "SELECT to_regrole('NAME_app')"), "");
    for shard in [2, 3] {
        let jobs = client
            .jobs()
            .list(shard, argentsea::jobs::JobStatus::Waiting, 10)
            .await;
        assert_eq!(
            Vec::from_iter(jobs.unwrap().into_iter().map(|it| it.job.grain)),
            [grain(shard)]
        );
    }
}

#[test]
fn the_programs_get_the_password_and_tls_settings_in_their_environment() {
    let pair = Pair::new(NOTES);
    let folder = pair.folder.0.path();
    let mock = "#!/bin/sh
        [ $1 = --version ] && echo 'pg_dump (PostgreSQL) 99.1' && exit
        echo \"$@\" > arguments; env > environment
        printf 'pg_dump: error: it broke\\npg_dump: detail: a stored value\\n' >&2; exit 1";
    for program in ["pg_dump", "pg_restore"] {
        pair.folder.write(program, mock);
        fs::set_permissions(folder.join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut export = pair.command("tenant export --shard 1 archive");
    export
        .env("ARGENTSEA_PG_BIN", folder)
        .env("PGSERVICE", "another");
    export.env("PgGlobalSettings__SslMode", "Disable");
    let printed = Printed::of(export.output().unwrap(), 1);
    assert!(
        !printed
            .says("pg_dump failed: it broke")
            .0
            .contains("a stored value")
    );
    assert!(!folder.join("archive").exists());

    let [arguments, environment] =
        ["arguments", "environment"].map(|it| fs::read_to_string(folder.join(it)).unwrap());
    assert!(!arguments.contains("secret") && !environment.contains("PGSERVICE"));
    (Printed(environment).says("PGPASSWORD=the-admins-secret")).says("PGSSLMODE=disable");
}

#[test]
fn a_database_that_is_also_the_common_one_is_not_exported() {
    let pair = Pair::new(NOTES);
    pair.sql(
        EU,
        "ALTER TYPE argentsea_meta.shard_identity ADD VALUE 'common'",
    );
    (pair.fails("tenant export --shard 1 archive")).says("holds the common database");
}

#[test]
fn copies_and_imports_verify() {
    let pair = Pair::new(NOTES);
    pair.succeeds("tenant copy --shard 1 --name NAME_two --server us");
    pair.succeeds("verify").says("3 up to date");

    // Into another installation, as the same shard and through a pipe.
    let other = Pair::empty(Servers::shared(), None);
    other.script("1.sql", NOTES);
    let mut export = pair.command("tenant export --shard 1 -").spawn().unwrap();
    let mut import = other.command("tenant import --shard 1 --name NAME -");
    let imported = import
        .stdin(export.stdout.take().unwrap())
        .output()
        .unwrap();
    assert!(
        imported.status.success() && export.wait().unwrap().success(),
        "{imported:?}"
    );
    other.succeeds("verify").says("2 up to date");
    other.succeeds("tenant resume --shard 1").says("is active");
}

#[tokio::test]
async fn an_import_that_fails_or_dies_leaves_nothing_and_can_be_run_again() {
    let pair = Pair::new(NOTES);
    pair.folder.write("whole.partial-left", "by a killed run");
    pair.succeeds("tenant export --shard 1 whole");
    assert!(!pair.folder.0.path().join("whole.partial-left").exists());
    let whole = fs::read(pair.folder.0.path().join("whole")).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() - 100] ^= 1;
    for (bytes, message) in [
        (
            &b"PGDMP, which is some other kind of file"[..],
            "no archive of a tenant",
        ),
        (b"ArgentSea tenant archive 2\n", "a newer release"),
        (&whole[..whole.len() - 8], "cut short"),
        (&damaged, "a checksum is wrong"),
    ] {
        pair.folder.write("bad", bytes);
        (pair.fails("tenant import --shard 2 --name NAME_two --server us bad")).says(message);
        assert_eq!(pair.staging(), "");
    }

    let name = format!("{}_two", pair.name);
    let new = || NewTenant::named(&name).shard(2);
    for fatal in [
        Step::Creating,
        Step::Copying,
        Step::Migrating,
        Step::Opening,
        Step::Switching,
    ] {
        let manager = pair.hooked(move |_, step| (step == fatal).then(die).unwrap_or(()));
        let (abandoned, archive, new) = (pair.staging(), whole.clone(), new());
        let died = tokio::spawn(async move { manager.import(&archive[..], new).await });
        assert!(died.await.unwrap_err().is_panic());
        assert!(!pair.has_database(US, &abandoned));
        assert_eq!(pair.in_registry("status"), "active creating");
    }
    let made = pair
        .hooked(|_, _| ())
        .import(&whole[..], new())
        .await
        .unwrap();
    assert_eq!(made.status, Status::Held);
    assert_eq!(pair.sql_in(US, &name, "SELECT body FROM note"), "first");

    let manager = pair.hooked(|_, step| (step == Step::Migrating).then(die).unwrap_or(()));
    let name = format!("{}_three", pair.name);
    let died =
        tokio::spawn(async move { manager.copy(1, NewTenant::named(&name).server("us")).await });
    assert!(died.await.unwrap_err().is_panic());
    let staging = pair.staging();
    assert!(pair.has_database(US, &staging));
    pair.succeeds("tenant delete --shard 3 --confirm NAME_three");
    assert!(!pair.has_database(US, &staging));
    assert_eq!(
        pair.on_server(US, "SELECT to_regrole('NAME_three_app')"),
        ""
    );
}
