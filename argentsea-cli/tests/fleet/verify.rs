//! Drift between live databases and the scripts.

use std::process::Command;

use serde_json::{Value, json};

use crate::app::{App, NOTES, Printed};

const SCHEMA: &str = include_str!("drift/schema.psql");
const CHANGES: &str = include_str!("drift/changes.psql");

/// Leaves a database as release 0.1 would have.
const FORGET: &str = "DROP TABLE argentsea_meta.reference";

const REOPENED: &str = "the database: grant of CONNECT to PUBLIC is not in the scripts";

/// The first line of each difference in one shard.
#[track_caller]
pub fn drift(app: &App, arguments: &str) -> Vec<String> {
    let output = app.command(&format!("verify --json {arguments}")).output();
    let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let database = &report["databases"][0];
    assert_eq!(database["error"], Value::Null);
    let lines = database["drift"].as_array().unwrap().iter();
    Vec::from_iter(lines.map(|it| it.as_str().unwrap().lines().next().unwrap().to_owned()))
}

#[test]
fn each_kind_of_drift_is_named_for_its_tenant_alone() {
    let app = App::new(&[1, 2]);
    app.script("1.sql", SCHEMA);
    app.succeeds("migrate --create --shard 1,2");
    app.sql(
        1,
        "CREATE TABLE ws.log_rest PARTITION OF ws.log DEFAULT; SELECT nextval('ws.ticket')",
    );
    app.sql(2, CHANGES);
    (app.fails("verify --shard 1,2"))
        .says("1 up to date, 1 drifted")
        .says(
            "  function ws.find(bigint, public.citext): body differs
      SELECT 'one'
    -     UNION SELECT 'two'
    +     UNION SELECT 'three'\n",
        );
    let found = drift(&app, "--shard 2");
    let expected = Vec::from_iter(CHANGES.lines().filter_map(|it| it.strip_prefix("--: ")));
    for line in &expected {
        assert!(
            found.iter().any(|it| it.ends_with(line)),
            "no `{line}` in {found:#?}"
        );
    }
    assert_eq!(found.len(), expected.len(), "{found:#?}");

    let output = app.command("verify --json --shard 2").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let (database, difference) = (
        &report["databases"][0],
        json!({ "object": "sequence ws.ticket", "part": "increment", "expected": "2", "found": "3" }),
    );
    assert_eq!(
        (&database["shard"], &database["status"]),
        (&json!(2), &json!("drifted"))
    );
    assert!(
        database["differences"]
            .as_array()
            .unwrap()
            .contains(&difference)
    );

    // Without a reference, the scripts give the same answer, before a migration and after it. Only
    // the owner is taken as it is.
    let found = Vec::from_iter(found.into_iter().filter(|it| !it.contains(": owner ")));
    for shard in [1, 2] {
        app.sql(shard, FORGET);
    }
    assert_eq!(drift(&app, "--shard 2"), found);
    app.succeeds("migrate --shard 1,2")
        .says("it differs from the scripts");
    assert_eq!(drift(&app, "--shard 2"), found);
    app.succeeds("verify --shard 1");

    app.script("2.sql", "UPDATE ws.sale SET total = 1");
    assert_eq!(
        drift(&app, "--shard 1"),
        ["sql/postgres/tenant/2.sql has not been applied"]
    );
}

#[test]
fn text_search_operator_classes_servers_and_publications_are_compared() {
    let app = App::new(&[1]);
    app.script(
        "1.sql",
        "CREATE TABLE sale (id integer PRIMARY KEY);
        CREATE TEXT SEARCH DICTIONARY words (TEMPLATE = simple, STOPWORDS = english);
        CREATE TEXT SEARCH CONFIGURATION prose (COPY = english);
        CREATE OPERATOR CLASS backwards FOR TYPE integer USING btree AS OPERATOR 1 >, FUNCTION 1 btint4cmp(integer, integer);
        CREATE FOREIGN DATA WRAPPER nowhere;
        CREATE SERVER archive FOREIGN DATA WRAPPER nowhere OPTIONS (token 'first');
        CREATE PUBLICATION feed FOR TABLE sale;",
    );
    app.succeeds("migrate --create --shard 1");
    app.sql(1, "CREATE PUBLICATION of_another_tool FOR TABLE sale");
    app.succeeds("verify --shard 1");
    app.sql(
        1,
        "ALTER TEXT SEARCH DICTIONARY words (STOPWORDS = german);
        ALTER TEXT SEARCH CONFIGURATION prose ALTER MAPPING FOR asciiword WITH words;
        ALTER OPERATOR FAMILY backwards USING btree ADD OPERATOR 5 < (integer, integer);
        ALTER SERVER archive OPTIONS (SET token 'second');
        ALTER PUBLICATION feed DROP TABLE sale;",
    );
    let found = drift(&app, "--shard 1");
    for name in ["words", "prose", "backwards", "archive", "feed"] {
        assert!(found.iter().any(|it| it.contains(name)), "{found:#?}");
    }
    assert_eq!(found.len(), 5, "{found:#?}");
}

#[test]
fn a_dump_and_restore_is_no_drift() {
    let app = App::new(&[1]);
    app.script("1.sql", SCHEMA);
    app.succeeds("migrate --create --shard 1");
    let programs = app.on_server("SELECT setting FROM pg_config WHERE name = 'BINDIR'");
    let mut dump = Command::new(format!("{programs}/pg_dump"));
    let dump = dump.arg(app.server.url(&app.name(1))).output().unwrap();
    app.write("dump.sql", dump.stdout);
    app.create(2);
    let file = app.0.path().join("dump.sql");
    app.server.execute_file(&app.name(2), file).unwrap();
    let check = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'state'";
    assert_ne!(app.sql(1, check), app.sql(2, check));

    app.configure([json!({ "ShardId": 1, "Database": app.name(2) })]);
    let settings = format!(
        "ALTER DATABASE {0} SET TimeZone = 'Asia/Tokyo'; ALTER DATABASE {0} SET search_path = ws;
        ALTER DATABASE {0} SET quote_all_identifiers = on; ALTER DATABASE {0} SET DateStyle = German",
        app.name(2)
    );
    app.on_server(&settings);
    let ignored = "verify.ignore = ['timezone', 'search_path', 'quote_*', 'datestyle']";
    app.write("argentsea.toml", ignored);
    // A dump does not say who may connect.
    assert_eq!(drift(&app, "--shard 1"), [REOPENED]);
    app.on_server(&format!(
        "REVOKE CONNECT ON DATABASE {} FROM PUBLIC",
        app.name(2)
    ));
    app.succeeds("verify --shard 1");
    app.script("2.sql", "ALTER TABLE ws.sale RENAME state TO phase");
    app.succeeds("migrate --shard 1");
    app.succeeds("verify --shard 1");
    app.sql(2, FORGET);
    app.succeeds("verify --shard 1");
}

/// On a later server this is an upgrade. It also holds the reference to its stored format.
#[test]
fn a_database_from_postgresql_14_has_not_drifted() {
    let app = App::new(&[1]);
    app.write("argentsea.toml", "shipped = false");
    app.script(
        "1.sql",
        SCHEMA.replace("orleans_writer", "pg_read_all_stats"),
    );
    app.create(1);
    app.sql(1, include_str!("drift/from_14.psql"));
    app.succeeds("verify --shard 1");
    app.sql(1, "ALTER TABLE ws.spare OWNER TO pg_monitor");
    // Only the recorded reference knows owners.
    assert_eq!(
        drift(&app, "--shard 1"),
        ["table ws.spare: owner is not in the scripts"]
    );
    app.sql(1, FORGET);
    app.succeeds("verify --shard 1");
}

#[test]
fn what_migrate_gives_to_logins_is_no_drift_and_what_others_give_is() {
    let app = App::new(&[]);
    let (login, admin) = (app.name("login"), app.server.user());
    let shard = json!({
        "ShardId": 1, "Database": app.name(1), "UserName": login, "Password": app.server.password(),
    });
    app.configure([shard]);
    let as_admin = |command: &str, code| {
        let mut command = app.command(&format!("{command} --shard 1 --user {admin}"));
        command.env("ARGENTSEA_PASSWORD", app.server.password());
        Printed::of(command.output().unwrap(), code)
    };
    let function =
        "CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM note'";
    app.script("1.sql", format!("{NOTES} {function}"));
    app.write("Cargo.toml", "package.name = 'shop'");
    app.write("src/lib.rs", r#"#[argentsea(routine = "total")] struct C;"#);
    as_admin("migrate --create --logins", 0);
    // This changes its privileges, though no script runs.
    app.write(
        "sql/postgres/statements/add.sql",
        "INSERT INTO note VALUES (2)",
    );
    as_admin("migrate", 0).says("granted");
    as_admin("verify", 0);
    app.script(
        "2.sql",
        format!("ALTER TABLE note ADD m int; GRANT INSERT ON note TO {login}"),
    );
    as_admin("migrate", 0);
    as_admin("verify", 0);

    app.sql(
        1,
        &format!("GRANT DELETE ON note TO {login}; GRANT EXECUTE ON FUNCTION total TO PUBLIC"),
    );
    for sql in ["SELECT", FORGET] {
        app.sql(1, sql);
        (as_admin("verify", 1).says("2 differences"))
            .says(&format!("grant of DELETE to {login} is not in the scripts"))
            .says("PUBLIC has EXECUTE on public.total()");
    }
}

/// Configures shard 1 with an owner who may not create databases. Returns SQL that becomes it.
pub fn give_to_an_owner(app: &App) -> String {
    let (owner, database) = (app.name("owner"), app.name(1));
    let password = app.server.password();
    app.on_server(&format!("CREATE ROLE {owner} LOGIN PASSWORD '{password}'"));
    app.on_server(&format!("CREATE DATABASE {database} OWNER {owner}"));
    app.configure([json!({ "ShardId": 1, "Database": database, "UserName": owner })]);
    app.write("argentsea.toml", "shipped = false");
    format!("SET ROLE {owner};")
}

#[test]
fn a_later_migration_does_not_bless_drift() {
    for may_create_databases in [true, false] {
        let app = App::new(&[1]);
        let as_owner = if may_create_databases {
            String::new()
        } else {
            give_to_an_owner(&app)
        };
        let function = |n| format!("CREATE OR REPLACE FUNCTION f() RETURNS int RETURN {n};");
        app.script("1.sql", "CREATE TABLE a (n int CONSTRAINT k PRIMARY KEY, m int, o int CONSTRAINT c CHECK (o > 0));
            CREATE TYPE e AS ENUM ('x'); CREATE FUNCTION g() RETURNS int RETURN 1");
        app.script("R__f.sql", function(1));
        app.succeeds("migrate --create --shard 1");
        app.sql(
            1,
            &format!(
            "{as_owner} ALTER TABLE a DROP CONSTRAINT k, ALTER m TYPE bigint, DROP CONSTRAINT c,
                ADD CONSTRAINT c CHECK (o > 1);
            CREATE TABLE rogue (); ALTER TYPE e ADD VALUE 'rogue' BEFORE 'x';
            ALTER FUNCTION g SECURITY DEFINER; {}", function(7)
        ),
        );
        app.script(
            "2.sql",
            "ALTER TABLE a RENAME TO b; ALTER TABLE b RENAME m TO p; ALTER TABLE b RENAME o TO q;
            ALTER TABLE b ADD r int; ALTER TYPE e ADD VALUE 'y'; ALTER FUNCTION g STABLE;
            GRANT SELECT ON ALL TABLES IN SCHEMA public TO pg_monitor",
        );
        app.script("3.sql", "SELECT 1 / 0");
        app.fails("migrate --shard 1");
        app.script("3.sql", "SELECT 1");
        // This defines the function anew, and so mends it.
        app.script("R__f.sql", function(2));
        app.succeeds("migrate --shard 1")
            .says("it differs from the scripts");
        let expected = [
            "table public.b: column p differs",
            "table public.b: constraint c differs",
            "table public.b: constraint k is missing",
            "type public.e: label 'rogue' is not in the scripts",
            "type public.e: label 'x' differs",
            "function public.g(): security is not in the scripts",
            "table public.rogue is not in the scripts",
        ];
        assert_eq!(drift(&app, "--shard 1"), expected);

        app.script("3.sql", "SELECT 2");
        app.sql(
            1,
            "UPDATE argentsea_meta.ledger SET sha256 = 'old' WHERE shipped_in IS NOT NULL",
        );
        app.succeeds("migrate --shard 1 --accept-edit 3.sql --adopt");
        let edit = "the edit of sql/postgres/tenant/3.sql is unconfirmed";
        let edit = Some(edit).filter(|_| !may_create_databases);
        assert_eq!(
            drift(&app, "--shard 1"),
            Vec::from_iter(edit.into_iter().chain(expected))
        );

        (app.succeeds("migrate --shard 1 --accept-drift")).says("accepted: table public.rogue");
        app.succeeds("verify --shard 1");
    }
}

#[test]
fn a_stopped_run_does_not_bless_drift() {
    let app = App::new(&[1]);
    let as_owner = give_to_an_owner(&app);
    app.script("1.sql", NOTES);
    app.succeeds("migrate --shard 1");
    app.sql(1, &format!("{as_owner} ALTER TABLE note ADD rogue int"));
    app.script("2.sql", "ALTER TABLE note ADD m int");
    app.script("3.sql", "SELECT pg_terminate_backend(pg_backend_pid())");
    app.fails("migrate --shard 1");
    app.remove("3.sql");
    app.succeeds("migrate --shard 1")
        .says("not confirmed as the scripts' work");
    assert_eq!(
        drift(&app, "--shard 1"),
        [
            "table public.note: column m is unconfirmed",
            "table public.note: column rogue is unconfirmed",
            "the work of a run that was stopped is unconfirmed",
        ]
    );
    // A login that can make a scratch database tells them apart.
    let owner = app.name("owner");
    app.on_server(&format!("ALTER ROLE {owner} CREATEDB"));
    let rogue = ["table public.note: column rogue is not in the scripts"];
    assert_eq!(drift(&app, "--shard 1"), rogue);
    app.succeeds("migrate --shard 1");
    app.on_server(&format!("ALTER ROLE {owner} NOCREATEDB"));
    assert_eq!(drift(&app, "--shard 1"), rogue);

    // Nor is a database without a reference taken on trust.
    app.sql(1, FORGET);
    app.succeeds("migrate --shard 1")
        .says("it has no reference");
    app.fails("verify --shard 1")
        .says("permission denied to create database")
        .says("--accept-drift");
}

#[test]
fn a_fix_made_by_hand_and_then_scripted_is_no_drift() {
    let app = App::new(&[1]);
    app.script("1.sql", NOTES);
    app.succeeds("migrate --create --shard 1");
    let fix = "CREATE INDEX CONCURRENTLY IF NOT EXISTS quick ON note (n)";
    app.sql(1, fix);
    app.fails("verify --shard 1");
    app.script("2.sql", fix);
    app.succeeds("migrate --shard 1");
    app.succeeds("verify --shard 1");

    app.script("1.sql", format!("{NOTES} ALTER TABLE note ADD m int"));
    app.succeeds("migrate --shard 1 --accept-edit 1.sql");
    assert_eq!(
        drift(&app, "--shard 1"),
        ["table public.note: column m is missing"]
    );
}

#[test]
fn other_tools_objects_can_be_ignored() {
    let app = App::new(&[1]);
    app.script("0.sql", "CREATE TABLE by_hand ()");
    app.script("1.sql", NOTES);
    let settings = "postgres.check_only = ['sql/postgres/tenant/0.sql']\n";
    app.write("argentsea.toml", settings);
    app.succeeds("migrate --create --shard 1");
    app.sql(
        1,
        "CREATE TABLE by_hand (); CREATE TABLE history (id serial); CREATE TABLE tool_history (); CREATE SCHEMA audit;
        CREATE TABLE audit.log (); CREATE INDEX auto_1 ON note (n); CREATE INDEX mine ON note (n);
        GRANT SELECT ON note TO pg_monitor",
    );
    assert_eq!(drift(&app, "--shard 1").len(), 8);
    let ignored = "[verify]\nignore = ['tool_*', 'history', 'audit.*', '*.*.auto_*']\nignore_roles = ['pg_monitor']";
    app.write("argentsea.toml", format!("{settings}{ignored}"));
    assert_eq!(
        drift(&app, "--shard 1"),
        ["table public.note: index mine is not in the scripts"]
    );
}

#[test]
fn a_database_made_by_hand_is_judged_by_its_objects_and_nothing_is_changed() {
    let app = App::new(&[1]);
    let [old, new] = ["old", "new"].map(|it| app.name(it));
    let script = "CREATE TYPE e AS ENUM ('a'); CREATE TABLE note (n int)";
    app.write("argentsea.toml", "shipped = false");
    app.script("1.sql", script);
    app.script("2.sql", format!(
        "CREATE ROLE {old}; DO $$ BEGIN ALTER ROLE {old} CONNECTION LIMIT 3; END $$; ALTER TYPE e ADD VALUE 'b'"
    ));
    let column = "ALTER TABLE note ADD e e DEFAULT 'b'";
    app.script(
        "3.sql",
        format!("{column}; CREATE ROLE {new}; GRANT SELECT ON note TO {new}"),
    );
    app.create(1);
    app.on_server(&format!("CREATE ROLE {old}"));
    app.fails("verify --shard 1")
        .says("table public.note is missing");
    for sql in [script, "ALTER TYPE e ADD VALUE 'b'", column] {
        app.sql(1, sql);
    }
    app.succeeds("verify --shard 1").says("no ledger");
    let traces = format!(
        "SELECT to_regnamespace('argentsea_meta'), to_regrole('{new}'), rolconnlimit FROM pg_roles WHERE rolname = '{old}'"
    );
    assert_eq!(app.sql(1, &traces), "NULL NULL -1");
}

#[test]
fn adoption_compares_first() {
    let app = App::new(&[1]);
    let first = "CREATE TABLE note (n int); CREATE TABLE draft ()";
    app.script("1.sql", first);
    app.create(1);
    app.sql(
        1,
        &format!("{first}; CREATE TABLE flyway_schema_history ()"),
    );
    for (behind, difference) in [
        (
            "CREATE UNIQUE INDEX one ON note (n)",
            "index one is missing",
        ),
        (
            "DROP TABLE draft",
            "table public.draft is not in the scripts",
        ),
    ] {
        app.script("2.sql", behind);
        for flags in ["--adopt", "--adopt --dry-run"] {
            (app.fails(&format!("migrate --shard 1 {flags}"))
                .says(difference))
            .says("say `--adopt-through sql/postgres/tenant/1.sql`");
        }
    }
    assert_eq!(
        app.sql(1, "SELECT to_regnamespace('argentsea_meta')"),
        "NULL"
    );
    app.succeeds("migrate --shard 1 --adopt-through 1.sql")
        .says("applied sql/postgres/tenant/2.sql");
    assert_eq!(
        drift(&app, "--shard 1"),
        ["table public.flyway_schema_history is not in the scripts"]
    );
}

#[test]
fn what_only_later_servers_have_is_no_drift() {
    let app = App::new(&[1]);
    let is_18 = app.on_server("SELECT current_setting('server_version_num')::int >= 180000") == "t";
    let (script, change) = match is_18 {
        true => (
            "GRANT MAINTAIN ON t TO pg_monitor; ALTER TABLE t DROP CONSTRAINT filled, ADD NOT NULL b NOT VALID",
            "REVOKE MAINTAIN ON t FROM pg_monitor; ALTER TABLE t DROP CONSTRAINT t_c_not_null, ADD NOT NULL c NOT VALID",
        ),
        false => (
            "GRANT TRIGGER ON t TO pg_monitor; ALTER TABLE t ALTER a DROP NOT NULL",
            "REVOKE TRIGGER ON t FROM pg_monitor; ALTER TABLE t ALTER c DROP NOT NULL",
        ),
    };
    app.script(
        "1.sql",
        format!(
            "CREATE TABLE t (a int CONSTRAINT filled NOT NULL, b int, c int NOT NULL); {script}"
        ),
    );
    app.succeeds("migrate --create --shard 1");
    app.succeeds("verify --shard 1");
    app.sql(1, change);
    let printed = app.fails("verify --shard 1");
    printed
        .says("2 differences")
        .says("nullability of column c")
        .says("to pg_monitor is missing");
}

#[test]
fn the_databases_own_settings_and_who_may_connect_are_compared() {
    let app = App::new(&[1]);
    let (database, stranger) = (app.name(1), app.name("stranger"));
    let script = "ALTER DATABASE :\"DBNAME\" SET TimeZone = 'UTC'; ALTER DATABASE :\"DBNAME\" SET app.key = 'one';
        ALTER ROLE CURRENT_USER IN DATABASE :\"DBNAME\" SET work_mem = '5MB'";
    app.script("1.sql", script);
    app.succeeds("migrate --create --shard 1");
    app.succeeds("verify --shard 1");
    app.on_server(&format!(
        "CREATE ROLE {stranger} LOGIN; GRANT CONNECT ON DATABASE {database} TO {stranger}, PUBLIC;
        ALTER DATABASE {database} RESET TimeZone; ALTER DATABASE {database} SET app.key = 'secret';
        ALTER DATABASE {database} SET synchronous_commit = off;
        ALTER ROLE {stranger} IN DATABASE {database} SET row_security = off"
    ));
    let expected = [
        REOPENED,
        &format!("the database: grant of CONNECT to {stranger} is not in the scripts"),
        &format!("setting row_security for {stranger} is not in the scripts"),
        "setting synchronous_commit is not in the scripts",
        "setting timezone is missing",
        "setting app.key: value differs",
    ];
    assert_eq!(drift(&app, "--shard 1"), expected);
    assert!(!app.fails("verify --shard 1").0.contains("secret"));
    app.script("2.sql", NOTES);
    app.succeeds("migrate --shard 1");
    assert_eq!(drift(&app, "--shard 1"), expected);

    // The scripts show the settings, but not whether the database was closed.
    app.sql(1, FORGET);
    assert_eq!(drift(&app, "--shard 1"), expected[2..]);
    app.write(
        "argentsea.toml",
        format!("verify.ignore_roles = ['{stranger}']"),
    );
    assert_eq!(drift(&app, "--shard 1"), expected[3..]);
}

#[test]
fn the_order_of_columns_is_compared_where_code_relies_on_it() {
    let app = App::new(&[1]);
    let tables = "CREATE TABLE by_name (a int, b int); CREATE TABLE by_place (a int, b int);
        CREATE FUNCTION add() RETURNS void LANGUAGE sql
        AS 'INSERT INTO by_place VALUES (1, 2); INSERT INTO by_name (a, b) VALUES (1, 2)'";
    app.script("1.sql", tables);
    app.script("4.sql", "ALTER TABLE by_place ADD d int");
    app.succeeds("migrate --create --shard 1");
    // A new database would have `c` before `d`.
    app.script("3.sql", "ALTER TABLE by_place ADD c int");
    app.succeeds("migrate --shard 1 --out-of-order");
    app.succeeds("verify --shard 1");

    app.sql(
        1,
        "ALTER TABLE by_name DROP a, ADD a int; ALTER TABLE by_place DROP a, ADD a int",
    );
    (app.fails("verify --shard 1").says("1 difference"))
        .says("by_place: order of columns differs\n    - a, b, d, c\n    + b, d, c, a");
    app.script(
        "5.sql",
        "ALTER TABLE by_place ADD e int, ALTER a TYPE bigint; ALTER TABLE by_place RENAME b TO z",
    );
    app.succeeds("migrate --shard 1");
    (app.fails("verify --shard 1").says("1 difference")).says("- a, z, d, c, e");
}

#[test]
fn a_scratch_database_does_nothing_that_cannot_be_undone() {
    let app = App::new(&[1]);
    app.write("argentsea.toml", "shipped = false");
    let file = std::env::temp_dir().join(format!("{}-{}", app.name("copy"), std::process::id()));
    app.script(
        "1.sql",
        format!("{NOTES} COPY note TO '{}'", file.display()),
    );
    app.succeeds("migrate --create --shard 1");
    std::fs::remove_file(&file).unwrap();
    app.sql(1, FORGET);
    app.succeeds("verify --shard 1");
    assert!(!file.exists());

    app.script(
        "2.sql",
        "DO $$ BEGIN IF false THEN PERFORM dblink_exec('', ''); END IF; END $$",
    );
    app.succeeds("migrate --shard 1");
    (app.fails("verify --shard 1")).says("2.sql:1 uses `dblink_exec`, which cannot be undone");
}
