//! An application's folder, with a configuration and scripts.

use std::fs;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};

use argentsea::testing::Postgres;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const NOTES: &str = "CREATE TABLE note (n int); INSERT INTO note VALUES (1);";

/// Stops until the table `gate` is there, except in a scratch database.
pub const AT_GATE: &str = "DO $$ BEGIN
    WHILE NOT EXISTS (SELECT FROM pg_class WHERE relname = 'gate') AND current_database() !~ 'scratch'
    LOOP PERFORM pg_sleep(0.02); END LOOP;
END $$;";

pub struct Folder(pub TempDir);

/// What a command printed, on both streams.
pub struct Printed(pub String);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_argentsea"));
        command.current_dir(&self.0).args(arguments.split(' '));
        command.args(["--config", "appsettings.json"]);
        command
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> Printed {
        Printed::of(self.command(arguments).output().unwrap(), 0)
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str) -> Printed {
        Printed::of(self.command(arguments).output().unwrap(), 1)
    }
}

impl Printed {
    #[track_caller]
    pub fn of(output: Output, code: i32) -> Self {
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{text}");
        Self(text)
    }

    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        assert!(self.0.contains(part), "expected `{part}` in:\n{}", self.0);
        self
    }
}

/// An application on the shared PostgreSQL. Its databases do not exist at first.
pub struct App {
    pub folder: Folder,
    pub server: &'static Postgres,
    prefix: String,
}

impl std::ops::Deref for App {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl App {
    pub fn new(shards: &[i16]) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let app = Self {
            folder: Folder::new(),
            server: Postgres::shared().unwrap(),
            prefix: format!("app{}", COUNT.fetch_add(1, Ordering::Relaxed)),
        };
        app.configure(shards.iter().map(|&id| app.shard(id)));
        app.write("sql/postgres/README", "");
        app
    }

    /// A name that no other test has, for a database or a role.
    pub fn name(&self, own: impl std::fmt::Display) -> String {
        format!("{}_{own}", self.prefix)
    }

    pub fn shard(&self, id: i16) -> Value {
        json!({ "ShardId": id, "Database": self.name(id) })
    }

    pub fn configure(&self, shards: impl IntoIterator<Item = Value>) {
        let server = self.server;
        let config = json!({
            "PgGlobalSettings": {
                "Host": server.host(), "Port": server.port(), "Timeout": 60, "RetryInterval": 1,
                "UserName": server.user(), "Password": server.password(),
            },
            "PgDbConnections": [{ "DatabaseKey": "Common", "Database": self.name("common") }],
            "PgShardSets": [{ "Shards": Vec::from_iter(shards) }],
        });
        self.write("appsettings.json", config.to_string());
    }

    pub fn script(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.write(&format!("sql/postgres/tenant/{name}"), contents);
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.0.path().join("sql/postgres/tenant").join(name)).unwrap();
    }

    pub fn create(&self, shard: i16) {
        self.server.create_database(&self.name(shard)).unwrap();
    }

    /// Every value that SQL gives in a shard's database, with spaces between.
    #[track_caller]
    pub fn sql(&self, shard: i16, sql: &str) -> String {
        joined(self.server.query(&self.name(shard), sql).unwrap())
    }

    #[track_caller]
    pub fn on_server(&self, sql: &str) -> String {
        joined(self.server.query("postgres", sql).unwrap())
    }

    /// The session that has stopped at the gate in a shard's database.
    pub fn pid_at_gate(&self, shard: i16) -> String {
        let sleeping = format!(
            "FROM pg_stat_activity WHERE datname = '{}' AND wait_event = 'PgSleep'",
            self.name(shard)
        );
        loop {
            let pid = self.on_server(&format!("SELECT pid {sleeping}"));
            if !pid.is_empty() {
                return pid;
            }
        }
    }

    /// Waits until a query of the server gives `t`.
    pub fn wait_until(&self, sql: &str) {
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(900);
        while self.on_server(sql) != "t" {
            assert!(std::time::Instant::now() < deadline, "never true: {sql}");
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    }
}

fn joined(rows: Vec<Vec<Option<String>>>) -> String {
    let values = rows.into_iter().flatten();
    Vec::from_iter(values.map(|value| value.unwrap_or("NULL".into()))).join(" ")
}
