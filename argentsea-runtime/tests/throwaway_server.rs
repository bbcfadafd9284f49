//! The `testing` feature's PostgreSQL server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use argentsea::testing::Postgres;

fn value(server: &Postgres, database: &str, sql: &str) -> String {
    server
        .query(database, sql)
        .unwrap()
        .remove(0)
        .remove(0)
        .unwrap()
}

fn folder_of(server: &Postgres) -> PathBuf {
    Path::new(&value(server, "postgres", "SHOW data_directory"))
        .parent()
        .unwrap()
        .to_owned()
}

fn crate_with(scripts: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, script) in scripts {
        let path = folder.path().join("sql/postgres").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, script).unwrap();
    }
    folder
}

#[test]
fn rows_keep_nulls_empty_strings_and_line_breaks_apart() {
    let server = Postgres::shared().unwrap();
    let name = "odd \"name\" = é";
    server.create_database(name).unwrap();
    let rows = server
        .query(name, r"VALUES (NULL, ''), (E'a|b\n', current_database())")
        .unwrap();
    let text = |text: &str| Some(text.to_owned());
    assert_eq!(rows, [[None, text("")], [text("a|b\n"), text(name)]]);
    assert_eq!(server.query(name, "SELECT ''").unwrap(), [[text("")]]);
    assert_eq!(server.query(name, "SELECT 1 WHERE false").unwrap().len(), 0);
}

#[test]
fn the_url_works_and_the_password_is_needed() {
    let server = Postgres::shared().unwrap();
    server.create_database("a/b?c").unwrap();
    let connect = |url: &str| server.execute("postgres", &format!(r"\connect {url}"));
    connect(&server.url("a/b?c")).unwrap();
    let refusal = connect(&server.url("a/b?c").replace(server.password(), "wrong")).unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("password authentication failed"),
        "{refusal}"
    );
}

#[test]
fn clusters_hold_the_scripts_in_natural_order_and_stay_apart() {
    let server = Postgres::shared().unwrap();
    let scripts = crate_with(&[
        (
            "common/roles.psql",
            "CREATE ROLE made_once; CREATE TABLE plan ()",
        ),
        (
            "tenant/2_table.sql",
            "\u{feff}CREATE TABLE note (n int);\r\n",
        ),
        (
            "tenant/010_data/rows.SQL",
            "INSERT INTO note SELECT count(*) FROM orleans.grain_etag",
        ),
        (
            "tenant/11_settings.pgsql",
            r#"ALTER DATABASE :"DBNAME" SET work_mem = '5MB'"#,
        ),
        ("tenant/README.md", "not SQL"),
        ("tenant/.2_table.sql", "an editor's copy"),
    ]);
    let first = server.cluster(&scripts, &[1, -2]).unwrap();
    server.execute(first.tenant(1), "DELETE FROM note").unwrap();
    let second = server.cluster(&scripts, &[1]).unwrap();

    let notes = |database| value(server, database, "SELECT count(*) FROM note");
    assert_eq!(
        [first.tenant(1), first.tenant(-2), second.tenant(1)].map(notes),
        ["0", "1", "1"]
    );
    assert_eq!(value(server, second.tenant(1), "SHOW work_mem"), "5MB");
    assert_eq!(
        value(server, second.common(), "SELECT count(*) FROM plan"),
        "0"
    );
}

#[test]
fn clusters_follow_argentsea_toml() {
    let scripts = crate_with(&[
        ("db/by_hand.sql", "SELECT 1 / 0"),
        ("db/notes.sql", "CREATE SCHEMA app; CREATE TABLE @name@ ()"),
    ]);
    let settings = "variables = { '@name@' = 'note' }\n[postgres]\nsearch_path = ['app']\n\
        tenant = ['sql/postgres/db']\ncheck_only = ['sql/postgres/db/by_hand.sql']";
    fs::write(scripts.path().join("argentsea.toml"), settings).unwrap();
    let server = Postgres::shared().unwrap();
    let cluster = server.cluster(&scripts, &[1]).unwrap();
    let notes = value(server, cluster.tenant(1), "SELECT count(*) FROM app.note");
    assert_eq!(notes, "0");
}

#[test]
fn a_failing_script_is_named_with_its_line() {
    let server = Postgres::shared().unwrap();
    let scripts = crate_with(&[("tenant/1.sql", "SELECT 1;\nSELECT * FROM absent;")]);
    let error = server.cluster(&scripts, &[1]).unwrap_err().to_string();
    assert!(
        error.contains(r#"1.sql:2: relation "absent" does not"#),
        "{error}"
    );
    let error = server
        .cluster(scripts.path().join("absent"), &[1])
        .unwrap_err()
        .to_string();
    assert!(error.contains("cannot read"), "{error}");
}

#[test]
fn a_server_keeps_its_settings_and_data_until_it_is_dropped() {
    let server = Postgres::builder()
        .setting("timezone", "Asia/Kathmandu")
        .setting("cluster_name", r"it's a \ name")
        .initdb_arg("--auth=scram-sha-256")
        .start()
        .unwrap();
    server
        .execute("postgres", "CREATE TABLE kept AS SELECT 7")
        .unwrap();
    server.stop().unwrap();
    assert!(server.execute("postgres", "SELECT").is_err());
    server.restart().unwrap();
    server.restart().unwrap();

    let show = |sql| value(&server, "postgres", sql);
    assert_eq!(show("TABLE kept"), "7");
    assert_eq!(show("SHOW timezone"), "Asia/Kathmandu");
    assert_eq!(show("SHOW cluster_name"), r"it's a \ name");
    assert_eq!(
        show("SELECT auth_method FROM pg_hba_file_rules"),
        "scram-sha-256"
    );

    let folder = folder_of(&server);
    let mut session = TcpStream::connect((server.host(), server.port())).unwrap();
    // Asking for TLS and reading the answer shows that a backend serves the session.
    session.write_all(&[0, 0, 0, 8, 4, 210, 22, 47]).unwrap();
    session.read_exact(&mut [0]).unwrap();
    drop(server);
    assert!(!folder.exists());
    // Ends, with or without a reset, only because the server has gone.
    session
        .set_read_timeout(Some(Duration::from_secs(30)))
        .unwrap();
    let ended = std::io::copy(&mut session, &mut std::io::sink());
    assert!(!ended.is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock));
}

#[test]
fn a_bad_setting_is_reported_in_the_servers_words() {
    let error = Postgres::builder()
        .setting("no_such_setting", 1)
        .start()
        .unwrap_err()
        .to_string();
    assert!(
        error.contains(r#"unrecognized configuration parameter "no_such_setting""#),
        "{error}"
    );
}

/// Runs itself again as the process to kill.
#[test]
fn a_killed_test_leaves_nothing_behind() {
    const VICTIM: &str = "ARGENTSEA_TEST_VICTIM";
    if env::var_os(VICTIM).is_some() {
        eprintln!("{}", folder_of(Postgres::shared().unwrap()).display());
        std::io::stdin().lines().next();
        return;
    }
    let mut victim = Command::new(env::current_exe().unwrap())
        .args([
            "--exact",
            "a_killed_test_leaves_nothing_behind",
            "--nocapture",
        ])
        .env(VICTIM, "1")
        // The server must be reached in spite of this.
        .env("PGSERVICE", "absent")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let folder = BufReader::new(victim.stderr.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert!(
        Path::new(&folder).join("data/postmaster.pid").exists(),
        "{folder}"
    );
    victim.kill().unwrap();
    victim.wait().unwrap();

    let deadline = Instant::now() + Duration::from_secs(60);
    while Path::new(&folder).exists() {
        assert!(Instant::now() < deadline, "{folder} was left behind");
        thread::sleep(Duration::from_millis(20));
    }
}
