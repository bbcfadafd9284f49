//! `argentsea tenant create`, `list`, `suspend` and `delete`, and `migrate` beside them.

use std::process::Stdio;

use argentsea::testing::Postgres;
use argentsea::{Client, Config};
use serde_json::{Value, json};

use crate::app::{AT_GATE, App, NOTES, Printed};

/// An application with a migrated common database, and the server `eu` with these properties.
fn with_server(mut properties: Value) -> App {
    let app = App::new(&[]);
    let text = std::fs::read(app.0.path().join("appsettings.json")).unwrap();
    let mut config: Value = serde_json::from_slice(&text).unwrap();
    properties["ServerKey"] = "eu".into();
    config["PgShardSets"] = json!([{ "Servers": [properties] }]);
    app.write("appsettings.json", config.to_string());
    app.script("1_notes.sql", NOTES);
    app
}

fn create(app: &App, shard: i16) -> String {
    format!("tenant create --shard {shard} --name {}", app.name(shard))
}

fn list(app: &App) -> Value {
    serde_json::from_str(&app.succeeds("tenant list --json").0).unwrap()
}

fn leftovers(app: &App, shard: i16) -> String {
    let name = app.name(shard);
    app.on_server(&format!(
        "SELECT datname FROM pg_database WHERE datname ~ '^{name}' UNION ALL
        SELECT rolname FROM pg_roles WHERE rolname ~ '^{name}'"
    ))
}

#[test]
fn registered_tenants_are_listed_and_migrated() {
    let app = with_server(json!({}));
    app.server.create_database(&app.name("common")).unwrap();
    app.fails(&create(&app, 7)).says("run `argentsea migrate`");
    app.succeeds("migrate");
    for _ in 0..2 {
        app.succeeds(&create(&app, 7)).says("is active on `eu`");
    }
    assert_eq!(app.sql(7, "SELECT n FROM note"), "1");

    app.script("2_more.sql", "INSERT INTO note VALUES (2);");
    app.succeeds("tenant suspend --shard 7")
        .says("is suspended");
    let listed = &list(&app)[0];
    assert_eq!([&listed["status"], &listed["server"]], ["suspended", "eu"]);
    assert!(listed["bytes"].as_u64() > Some(1_000_000), "{listed}");
    assert!(
        listed["pending_scripts"][0]
            .as_str()
            .unwrap()
            .ends_with("2_more.sql")
    );
    app.succeeds("tenant list").says("MiB  1");
    app.succeeds("migrate").says("shard 7");
    app.succeeds("verify --shard 7");
    assert_eq!(app.sql(7, "SELECT sum(n) FROM note"), "3");

    // An empty database in its place would hide the loss.
    app.on_server(&format!("DROP DATABASE {}", app.name(7)));
    app.fails("migrate --create").says("does not exist");
    assert_eq!(leftovers(&app, 7), "");
    assert!(list(&app)[0]["error"].is_string());

    // The configuration may name the wrong server.
    let delete = format!("tenant delete --shard 7 --confirm {}", app.name(7));
    app.fails(&delete).says("nothing was deleted");
    app.create(7);
    app.succeeds(&delete);
    app.fails("tenant list --dir sql/postgres")
        .says("with --dir");
}

#[test]
fn a_configured_shard_changes_to_its_servers_login_and_its_own_goes_with_it() {
    let app = with_server(json!({ "UserName": "{database}_new", "Password": "p" }));
    let as_admin = |arguments: &str, code| {
        app.run_as(app.server.user(), app.server.password(), arguments, code)
    };
    let path = app.0.path().join("appsettings.json");
    let mut config: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    config["PgDbConnections"][0]["UserName"] = app.name("common").into();
    config["PgShardSets"][0]["Shards"] = json!([
        { "ShardId": 1, "Database": app.name(1), "UserName": app.name("1_old") },
        { "ShardId": 2, "Database": app.name("common"), "UserName": app.name("common") },
    ]);
    app.write("appsettings.json", config.to_string());
    as_admin("migrate --create --logins", 0);

    as_admin("tenant register --shard 2 --name small", 1).says("also the common database");
    as_admin("tenant register --shard 1 --name acme", 0).says("is active on `eu`");
    let name = app.name(1);
    let may_connect = format!("SELECT has_database_privilege('{name}_new', '{name}', 'CONNECT')");
    assert_eq!(app.on_server(&may_connect), "t");
    as_admin("tenant delete --shard 1 --confirm acme", 0);
    assert_eq!(leftovers(&app, 1), "");
    as_admin("migrate --create", 0);
    assert_eq!(leftovers(&app, 1), "");
}

#[test]
fn a_shard_in_the_common_database_keeps_the_privileges_of_both() {
    let (app, server) = (App::new(&[]), Postgres::shared().unwrap());
    let (login, url) = (app.name("one"), server.url(&app.name(1)));
    let (_, address) = url.split_once('@').unwrap();
    app.write("Cargo.toml", "package.name = 'shop'");
    app.write(
        "src/lib.rs",
        r#"#[argentsea(routine = "t.add")] struct T; #[argentsea(routine = "c.add")] struct C;"#,
    );
    for (scope, schema) in [("tenant", "t"), ("common", "c")] {
        let script = format!(
            "CREATE SCHEMA {schema}; CREATE TABLE {schema}.log (n int);
            CREATE FUNCTION {schema}.add() RETURNS void LANGUAGE sql AS 'INSERT INTO {schema}.log VALUES (1)';"
        );
        app.write(&format!("sql/postgres/{scope}/1.sql"), script);
    }
    let config = json!({
        "PgGlobalSettings": { "Url": format!("postgres://{login}:p@{address}"), "Timeout": 60 },
        "PgDbConnections": [{ "DatabaseKey": "Common" }],
        "PgShardSets": [{ "Shards": [{ "ShardId": 1 }], "Servers": [{ "ServerKey": "eu" }] }],
    });
    app.write("appsettings.json", config.to_string());
    let as_admin = |arguments: &str| app.run_as(server.user(), server.password(), arguments, 0).0;
    for arguments in [
        "migrate --create --logins",
        "migrate",
        "migrate --shard 1",
        "migrate --database Common",
    ] {
        let printed = as_admin(arguments);
        assert!(!printed.contains("waiting for another"), "{printed}");
        assert_eq!(
            printed.contains("granted"),
            arguments.contains("--create"),
            "{printed}"
        );
        app.attempt(&login, "p", 1, "SELECT t.add(), c.add()")
            .unwrap();
    }
    as_admin("verify");
    app.fails(&create(&app, 2)).says("connect as that (--user)");
}

#[test]
fn a_killed_create_is_finished_or_undone() {
    let app = with_server(json!({}));
    app.succeeds("migrate --create");
    app.script("2_gate.sql", AT_GATE);
    for shard in [1, 2] {
        let mut child = app
            .command(&create(&app, shard))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        app.pid_at_gate(shard);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(list(&app)[1]["status"], "creating");
    app.succeeds("migrate").says("1 database in");

    app.sql(1, "CREATE TABLE gate ()");
    app.succeeds(&create(&app, 1)).says("is active");
    assert_eq!(app.sql(1, "SELECT n FROM note"), "1");
    app.succeeds(&format!(
        "tenant delete --shard 2 --confirm {}",
        app.name(2)
    ));
    assert_eq!(leftovers(&app, 2), "");
    assert_eq!(list(&app).as_array().unwrap().len(), 1);
}

#[test]
fn a_running_migration_takes_in_new_tenants_and_lets_deleted_ones_go() {
    let app = with_server(json!({}));
    app.succeeds("migrate --create");
    app.succeeds(&create(&app, 1));
    let gate = format!("{AT_GATE} CREATE TABLE later ();").replace("'scratch'", "'scratch|_2$'");
    app.script("2_gate.sql", gate);
    let mut migrate = app.command("migrate");
    let migrate = migrate
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    app.pid_at_gate(1);

    // A node of the older release signs a tenant up.
    app.remove("2_gate.sql");
    app.succeeds(&create(&app, 2));
    app.succeeds(&format!(
        "tenant delete --shard 1 --confirm {}",
        app.name(1)
    ));
    Printed::of(migrate.wait_with_output().unwrap(), 0).says("shard 2");
    assert_eq!(app.sql(2, "SELECT count(*) FROM later"), "0");
}

#[tokio::test]
async fn a_tenants_own_login_is_made_confined_and_dropped() {
    let app = with_server(json!({ "UserName": "{database}_app", "Password": "one-secret" }));
    let admin = app.name("admin");
    app.succeeds("migrate --create --database Common");
    app.on_server(&format!("DROP DATABASE {}", app.name("common")));
    app.on_server(&format!(
        "CREATE ROLE {admin} LOGIN CREATEDB CREATEROLE PASSWORD 'p';
        GRANT orleans_reader, orleans_writer TO {admin} WITH ADMIN OPTION"
    ));
    let as_admin = |arguments: &str, code| app.run_as(&admin, "p", arguments, code);
    as_admin("migrate --create", 0);
    app.fails(&create(&app, 1)).says("--user");
    as_admin(&create(&app, 1), 0);
    as_admin(&create(&app, 2), 0);
    as_admin("verify", 0);
    app.on_server(&format!("CREATE ROLE {}_app", app.name(3)));
    as_admin(&create(&app, 3), 1).says("there is a login");

    let client = |secret: &str, database: &str| {
        let config = Config::builder().file(app.0.path().join("appsettings.json"));
        let config = (config.set("PgShardSets:0:Servers:0:Password", secret)).set(
            "PgShardSets:0:Servers:0:UserName",
            format!("{database}_app"),
        );
        Client::new(config.build().unwrap()).unwrap()
    };
    let healthy = async |client: &Client| {
        Vec::from_iter(client.check_health().await.iter().map(|it| it.is_healthy()))
    };
    let running = client("one-secret", "{database}");
    assert_eq!(healthy(&running).await, [true; 3]);
    // The secret itself is no login's password.
    assert_eq!(
        healthy(&client("one-secret", &app.name(1))).await,
        [true, false, false]
    );
    let may_connect = format!(
        "SELECT has_database_privilege('{}_app', '{}', 'CONNECT')",
        app.name(1),
        app.name(2)
    );
    assert_eq!(app.on_server(&may_connect), "f");

    // The login of shard 1 still has a session.
    as_admin(
        &format!("tenant delete --shard 1 --confirm {}", app.name(1)),
        0,
    );
    assert_eq!(leftovers(&app, 1), "");
    let row = "SELECT tenant::text FROM orleans.tenant WHERE shard_id = 1";
    let row = app.server.query(&app.name("common"), row).unwrap();
    assert!(!format!("{row:?}").contains(&app.name(1)), "{row:?}");

    let text = std::fs::read_to_string(app.0.path().join("appsettings.json")).unwrap();
    app.write("appsettings.json", text.replace("one-secret", "another"));
    as_admin("migrate --logins --shard 2", 0);
    assert_eq!(healthy(&client("another", "{database}")).await, [true; 2]);
    assert_eq!(
        healthy(&client("one-secret", "{database}")).await,
        [true, false]
    );
    assert!(!app.server.log().unwrap().contains("As1-"));
}
