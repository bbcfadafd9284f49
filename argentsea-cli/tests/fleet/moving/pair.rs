//! An application with the servers `eu` and `us`, and a tenant that starts on `eu` as shard 1.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use argentsea::migrate::Scripts;
use argentsea::tenants::{Manager, Progress, Step};
use argentsea::testing::{Postgres, PostgresBuilder};
use argentsea::{Client, Config, ConfigBuilder};
use argentsea_schema::__private::Project;
use serde_json::json;

use crate::app::{Folder, Printed};

pub const KEYS: [&str; 2] = ["eu", "us"];
pub const EU: usize = 0;
pub const US: usize = 1;

pub const NOTES: &str = "CREATE TABLE note (id serial PRIMARY KEY, body text); INSERT INTO note (body) VALUES ('first');";

const ADMIN_PASSWORD: &str = "the-admins-secret";

pub fn logical() -> PostgresBuilder {
    Postgres::builder().setting("wal_level", "logical")
}

/// Two servers, and the login that administers both.
#[derive(Clone)]
pub struct Servers(Arc<[Postgres; 2]>);

impl Servers {
    pub fn start(builders: [PostgresBuilder; 2], attributes: &str) -> Self {
        let servers = builders.map(|builder| builder.start().unwrap());
        for server in &servers {
            let admin = format!("CREATE ROLE admin LOGIN {attributes} PASSWORD '{ADMIN_PASSWORD}'");
            server.execute("postgres", &admin).unwrap();
        }
        Self(Arc::new(servers))
    }

    pub fn shared() -> Self {
        static SHARED: LazyLock<Servers> =
            LazyLock::new(|| Servers::start([logical(), logical()], "SUPERUSER"));
        SHARED.clone()
    }
}

#[derive(Clone)]
pub struct Pair {
    pub folder: Arc<Folder>,
    pub servers: Arc<[Postgres; 2]>,
    /// The tenant's name, with which every other name of this test starts.
    pub name: String,
    scripts: PathBuf,
}

impl Pair {
    /// `NAME` in the script stands for the tenant's name.
    pub fn new(script: &str) -> Self {
        let pair = Self::empty(Servers::shared(), None);
        pair.script("1.sql", script);
        pair.create();
        pair
    }

    /// It has only the common database. `scripts` is another crate's folder.
    pub fn empty(servers: Servers, scripts: Option<&Path>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let folder = Folder::new();
        let pair = Self {
            scripts: scripts.unwrap_or(folder.0.path()).to_owned(),
            folder: Arc::new(folder),
            servers: servers.0,
            name: format!("t{}x", COUNT.fetch_add(1, Ordering::Relaxed)),
        };
        let server = |at: usize| {
            json!({
                "ServerKey": KEYS[at], "Port": pair.servers[at].port(),
                "UserName": "{database}_app", "Password": format!("{}-secret", KEYS[at]),
            })
        };
        let config = json!({
            "PgGlobalSettings": { "Host": pair.servers[EU].host(), "Timeout": 60 },
            "PgDbConnections": [{
                "DatabaseKey": "Common", "Database": pair.common(), "Port": pair.servers[EU].port(),
                "UserName": "admin", "Password": ADMIN_PASSWORD,
            }],
            "PgShardSets": [{ "Servers": [server(EU), server(US)] }],
        });
        pair.folder.write("appsettings.json", config.to_string());
        pair.folder.write("sql/postgres/README", "");
        pair.succeeds("migrate --create");
        pair
    }

    pub fn create(&self) {
        let name = &self.name;
        self.succeeds(&format!(
            "tenant create --shard 1 --server eu --name {name}"
        ));
    }

    pub fn common(&self) -> String {
        format!("common_of_{}", self.name)
    }

    pub fn script(&self, file: &str, sql: &str) {
        let path = format!("sql/postgres/tenant/{file}");
        self.folder.write(&path, sql.replace("NAME", &self.name));
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.folder.command(&arguments.replace("NAME", &self.name));
        command
            .args(["--user", "admin", "--dir"])
            .arg(&self.scripts);
        command.env("ARGENTSEA_PASSWORD", ADMIN_PASSWORD);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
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

    pub fn config(&self) -> ConfigBuilder {
        Config::builder().file(self.folder.0.path().join("appsettings.json"))
    }

    pub fn client(&self) -> Client {
        Client::new(self.config().build().unwrap()).unwrap()
    }

    pub fn manager_of(&self, client: &Client) -> Manager {
        let bundle = Project::load(&self.scripts).unwrap().bundle().to_bytes();
        let registry = client.tenants("Default").unwrap();
        let manager = registry.manager(Scripts::__from_bundle(&bundle.unwrap()));
        manager.admin("admin", Some(ADMIN_PASSWORD))
    }

    /// A manager that stops before each step, until `hook` has returned.
    pub fn hooked(&self, hook: impl Fn(&Self, Step) + Send + Sync + 'static) -> Manager {
        let pair = self.clone();
        self.manager_of(&self.client())
            .on_progress(move |progress| {
                if let Progress::Step(step) = progress {
                    hook(&pair, step);
                }
            })
    }

    /// Every value that SQL gives to a superuser, with spaces between.
    #[track_caller]
    pub fn sql_in(&self, server: usize, database: &str, sql: &str) -> String {
        let [database, sql] = [database, sql].map(|it| it.replace("NAME", &self.name));
        let rows = self.servers[server].query(&database, &sql).unwrap();
        Vec::from_iter(rows.into_iter().flatten().map(Option::unwrap_or_default)).join(" ")
    }

    #[track_caller]
    pub fn sql(&self, server: usize, sql: &str) -> String {
        self.sql_in(server, &self.name, sql)
    }

    #[track_caller]
    pub fn on_server(&self, server: usize, sql: &str) -> String {
        self.sql_in(server, "postgres", sql)
    }

    #[track_caller]
    pub fn in_registry(&self, columns: &str) -> String {
        let sql = format!("SELECT {columns} FROM orleans.tenant ORDER BY shard_id");
        self.sql_in(EU, &self.common(), &sql)
    }

    /// The database that is being filled, if the registry has one.
    pub fn staging(&self) -> String {
        let names = self.in_registry("substring(work FROM 'argentsea_incoming_[0-9a-f]+')");
        names.trim().to_owned()
    }

    pub fn has_database(&self, server: usize, name: &str) -> bool {
        let sql = format!("SELECT count(*) FROM pg_database WHERE datname = '{name}'");
        self.on_server(server, &sql) == "1"
    }

    /// Adds a note to each copy that takes one from a superuser who insists, and returns their servers.
    pub fn write_anywhere(&self) -> Vec<usize> {
        let sql = "SET default_transaction_read_only = off;
            INSERT INTO note (body) VALUES ('insisted')";
        let takes_it = |at: &usize| self.servers[*at].execute(&self.name, sql).is_ok();
        [EU, US].into_iter().filter(takes_it).collect()
    }

    /// The tenant is in service on that server alone, and nothing of a move is left.
    #[track_caller]
    pub fn is_settled_on(&self, server: usize) {
        let state = self.in_registry("server_key, is_paused, work ~ 'transfer|incoming'");
        assert_eq!(state, format!("{} f f", KEYS[server]));
        assert_eq!(self.write_anywhere(), [server]);
        self.sql(
            server,
            "DELETE FROM note WHERE id = (SELECT max(id) FROM note)",
        );
        self.has_no_slots();
    }

    pub fn has_no_slots(&self) {
        let slots = "SELECT count(*) FROM pg_replication_slots WHERE database = 'NAME'";
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
        while [EU, US].iter().any(|&at| self.on_server(at, slots) != "0") {
            assert!(std::time::Instant::now() < deadline, "a slot is left");
        }
    }

    /// The sorted lines of what `pg_dump` itself makes of a database, with its owners and settings.
    pub fn dump(&self, server: usize) -> Vec<String> {
        let programs = std::env::var_os("ARGENTSEA_PG_BIN").map(PathBuf::from);
        let mut pg_dump = Command::new(programs.unwrap_or_default().join("pg_dump"));
        // That table has the ids of objects, and is checked by itself.
        pg_dump.args(["--create", "--exclude-table-data=argentsea_meta.rights"]);
        pg_dump.args(["--encoding=UTF8", &self.servers[server].url(&self.name)]);
        let dump = pg_dump.output().unwrap();
        assert!(dump.status.success(), "{dump:?}");
        let text = String::from_utf8(dump.stdout).unwrap();
        let lines = text.lines().filter(|it| !it.contains("restrict "));
        let mut lines = Vec::from_iter(lines.map(str::to_owned));
        lines.sort();
        lines
    }

    #[track_caller]
    pub fn has_dump(&self, server: usize, expected: &[String]) {
        let actual = self.dump(server);
        let only_in = |one: &[String], other: &[String]| {
            let lines = one.iter().filter(|it| other.binary_search(it).is_err());
            Vec::from_iter(lines.take(20).map(|it| format!("{it:.200}")))
        };
        let (missing, extra) = (only_in(expected, &actual), only_in(&actual, expected));
        assert!(
            actual == expected,
            "missing: {missing:#?}\nextra: {extra:#?}"
        );
    }
}
