//! Runs that meet other runs, other sessions and the server's limits, also behind PgBouncer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::thread;

use conformance::Pooler;
use serde_json::{Value, json};

use crate::app::{AT_GATE, App, NOTES, Printed};

const MARK: &str = "-- argentsea: no-transaction\n";

/// An application whose shard 1 is reached through a pooler with two sessions, used in turn.
fn pooled() -> (App, Pooler) {
    let app = App::new(&[1]);
    app.create(1);
    behind_a_pooler(app, "default_pool_size = 2\nmin_pool_size = 2")
}

fn behind_a_pooler(app: App, settings: &str) -> (App, Pooler) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let starting = Pooler::start_with(app.server, settings);
    let pooler = runtime.enable_all().build().unwrap().block_on(starting);
    let mut shard: Value = app.shard(1);
    (shard["Host"], shard["Port"]) = (json!("127.0.0.1"), json!(pooler.port()));
    app.configure([shard]);
    (app, pooler)
}

fn start(app: &App, more: &str) -> Child {
    let mut command = app.command(&format!("migrate --shard 1{more}"));
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// Reads until the run has said `part`, and returns that line.
fn hear(run: &mut Child, part: &str) -> String {
    let mut lines = BufReader::new(run.stderr.as_mut().unwrap()).lines();
    let line = lines.find(|line| line.as_ref().unwrap().contains(part));
    line.expect("the run should say why it waits").unwrap()
}

fn finish(run: Child) -> Printed {
    Printed::of(run.wait_with_output().unwrap(), 0)
}

const LOCKS: &str = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

#[test]
fn behind_a_pooler_runs_exclude_each_other_and_a_killed_one_leaves_nothing() {
    let (app, pooler) = pooled();
    app.script("1.sql", NOTES);
    // With its `COMMIT`, it cannot run in a transaction.
    let committing = AT_GATE.replace("BEGIN", "BEGIN COMMIT;");
    let outside = format!(
        "{MARK}SET work_mem = '77MB'; CREATE TEMP TABLE own (n int);
        {committing}
        CREATE INDEX CONCURRENTLY IF NOT EXISTS one ON note (n);
        BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; INSERT INTO note VALUES (9); ROLLBACK;
        COPY own FROM stdin;\n2\n\\.\n
        INSERT INTO note SELECT n FROM own WHERE current_setting('work_mem') = '77MB';"
    );
    app.script("2.sql", outside);

    let mut victim = start(&app, "");
    let holder = format!(
        "waiting for another run, in session {} (",
        app.pid_at_gate(1)
    );
    let mut others = [start(&app, ""), start(&app, "")];
    for run in &mut others {
        assert!(hear(run, "another run").contains(&holder));
    }
    victim.kill().unwrap();
    victim.wait().unwrap();
    app.sql(1, "CREATE TABLE gate ()");
    let applied = others.map(|run| finish(run).0.contains("applied sql/postgres/tenant/2.sql"));
    assert_ne!(applied[0], applied[1]);
    assert_eq!(app.sql(1, "TABLE note ORDER BY n"), "1 2");
    assert_eq!(app.sql(1, LOCKS), "0");

    // A run that fails leaves nothing either.
    app.script(
        "3.sql",
        format!("{MARK}SET work_mem = '77MB'; SELECT 1 / 0;"),
    );
    app.fails("migrate --shard 1").says("division by zero");
    let twice = "CREATE UNIQUE INDEX CONCURRENTLY two ON note ((n * 0))";
    app.script("3.sql", format!("{MARK}SET work_mem = '77MB'; {twice};"));
    app.fails("migrate --shard 1").says("23505");
    let deferred =
        "CREATE TABLE late (n int UNIQUE INITIALLY DEFERRED); INSERT INTO late VALUES (1), (1)";
    app.script("3.sql", deferred);
    app.fails("migrate --shard 1").says("23505");
    assert_eq!(app.sql(1, LOCKS), "0");
    for _ in 0..4 {
        let left = "SELECT count(*) FROM pg_settings WHERE source = 'session'
            AND name NOT IN ('application_name', 'client_encoding')";
        assert_eq!(through(&app, pooler.port(), left), "0");
    }
}

/// Passes connections on to a port. Once the server has said `dirty`, it hangs up whenever the
/// session is reported idle, which is the worst time for a run to be killed.
fn hanging_up_when_idle(port: u16) -> u16 {
    fn replies(mut server: &TcpStream, mut client: &TcpStream) -> io::Result<()> {
        let mut is_dirty = false;
        loop {
            let mut message = vec![0; 5];
            server.read_exact(&mut message)?;
            let len = u32::from_be_bytes(message[1..].try_into().unwrap());
            server.take(u64::from(len) - 4).read_to_end(&mut message)?;
            is_dirty |= message[0] == b'N' && message.windows(6).any(|it| it == b"Mdirty");
            if is_dirty && message == b"Z\0\0\0\x05I" {
                return Ok(());
            }
            client.write_all(&message)?;
        }
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().port();
    let relay = move |client: TcpStream| {
        let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let _ = [&client, &server].map(|it| it.set_nodelay(true));
        let hang_up = || [&client, &server].map(|it| it.shutdown(Shutdown::Both));
        thread::scope(|scope| {
            scope.spawn(|| (io::copy(&mut &client, &mut &server), hang_up()));
            let _ = (replies(&server, &client), hang_up());
        });
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(client));
        }
    });
    own
}

#[test]
fn a_pooler_is_never_told_that_a_runs_session_is_idle() {
    let (app, pooler) = pooled();
    let mut shard = app.shard(1);
    shard["Port"] = hanging_up_when_idle(pooler.port()).into();
    (shard["Host"], shard["SslMode"]) = (json!("127.0.0.1"), json!("Disable"));
    app.configure([shard]);
    let dirty = format!("{MARK}SET search_path = app; DO $$ BEGIN RAISE NOTICE 'dirty'; END $$;");
    app.script(
        "1.sql",
        "CREATE SCHEMA app; CREATE TABLE app.note AS SELECT 1 AS n UNION ALL SELECT 1",
    );
    let build = "CREATE INDEX CONCURRENTLY one ON note (n);";
    let commit = "DO $$ BEGIN COMMIT; INSERT INTO note VALUES (2); END $$;";
    app.script("2.sql", format!("{dirty} {build} VACUUM note; {commit}"));
    app.succeeds("migrate --shard 1");
    assert_eq!(app.sql(1, "TABLE app.note"), "1 1 2");

    // After an error the session is given up, and another one tidies up.
    app.script(
        "3.sql",
        format!("{dirty} CREATE UNIQUE INDEX CONCURRENTLY two ON note (n);"),
    );
    app.fails("migrate --shard 1").says("23505");
    let left = "SELECT to_regclass('app.two'), is_finished FROM argentsea_meta.reference";
    assert_eq!(app.sql(1, left), "NULL t");
    assert_eq!(app.sql(1, LOCKS), "0");
}

#[test]
fn a_database_is_created_through_a_pooler() {
    let (app, _pooler) = behind_a_pooler(App::new(&[1]), "server_login_retry = 1");
    app.script("1.sql", NOTES);
    app.succeeds("migrate --shard 1 --create").says("1.sql");
    app.succeeds("verify --shard 1");
}

/// The one value of a query that goes through the pooler.
fn through(app: &App, port: u16, sql: &str) -> String {
    let mut login = tokio_postgres::Config::new();
    login.host("127.0.0.1").port(port).dbname(app.name(1));
    login
        .user(app.server.user())
        .password(app.server.password());
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let (client, connection) = login.connect(tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        let rows = client.query_typed(sql, &[]).await.unwrap();
        rows[0].get::<_, i64>(0).to_string()
    })
}

#[test]
fn a_script_that_waits_for_a_table_names_the_session_that_has_it() {
    let app = App::new(&[1]);
    app.script("1.sql", NOTES);
    app.succeeds("migrate --create --shard 1");
    app.script("2.sql", "ALTER TABLE note ADD m int");
    thread::scope(|scope| {
        scope.spawn(|| app.sql(1, &format!("BEGIN; LOCK note; {AT_GATE} COMMIT;")));
        let pid = app.pid_at_gate(1);
        let mut run = start(&app, " --lock-timeout 0");
        let said = hear(&mut run, "for a lock of");
        app.sql(1, "CREATE TABLE gate ()");
        let expected = format!("2.sql is waiting for a lock of session {pid} (postgres");
        assert!(said.contains(&expected), "{said}");
        finish(run);
    });
}

#[test]
fn the_limits_of_a_database_do_not_hold_for_its_scripts() {
    let app = App::new(&[1]);
    app.create(1);
    let limits = "FROM pg_settings WHERE name IN ('statement_timeout', 'transaction_timeout',
        'idle_in_transaction_session_timeout', 'idle_session_timeout')";
    let (name, count) = (
        app.name(1),
        app.sql(1, &format!("SELECT count(*) {limits}")),
    );
    for limit in app.sql(1, &format!("SELECT name {limits}")).split(' ') {
        app.on_server(&format!("ALTER DATABASE {name} SET {limit} = '1h'"));
    }
    let lifted = format!("SELECT count(*) {limits} AND setting = '0';");
    app.script("1.sql", format!("CREATE TABLE seen AS {lifted}"));
    app.script("2.sql", format!("{MARK}INSERT INTO seen {lifted}"));
    app.succeeds("migrate --shard 1");
    assert_eq!(app.sql(1, "TABLE seen"), format!("{count} {count}"));
}
