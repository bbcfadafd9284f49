//! The database server and the silos' processes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, Config};
use tempfile::TempDir;

use crate::{Result, TENANTS, wait_for};

const CRATE_DIR: &str = env!("CARGO_MANIFEST_DIR");
const SILOS: usize = 3;

pub struct Site {
    silos: Vec<Process>,
    logs: TempDir,
    pub server: Postgres,
    pub cluster: Cluster,
}

struct Process {
    endpoint: String,
    child: Option<Child>,
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Site {
    pub fn start() -> Result<Self> {
        let server = Postgres::start()?;
        let cluster = server.cluster(CRATE_DIR, &TENANTS)?;
        let password = server.password();
        let logins = format!(
            "CREATE ROLE shop LOGIN PASSWORD '{password}' IN ROLE orleans_writer;
             CREATE ROLE visitor LOGIN PASSWORD '{password}' IN ROLE orleans_client;"
        );
        server.execute(cluster.common(), &logins)?;
        let unstarted = |_| Process {
            endpoint: "127.0.0.1:0".to_owned(),
            child: None,
        };
        let mut site = Self {
            silos: (0..SILOS).map(unstarted).collect(),
            logs: TempDir::with_prefix("argentsea-cluster-")?,
            server,
            cluster,
        };
        let launched = (0..SILOS).try_for_each(|silo| site.launch(silo));
        launched.inspect_err(|_| site.keep_logs())?;
        Ok(site)
    }

    /// It knows only the common database, and has only the client's role there.
    pub fn client(&self) -> Result<Client> {
        let builder = Config::builder().set("PgDbConnections:0:DatabaseKey", "Common");
        let settings = self.login("visitor").into_iter();
        let builder = settings.fold(builder, |builder, (key, value)| builder.set(key, value));
        Ok(Client::new(builder.build()?)?)
    }

    fn login(&self, user: &str) -> Vec<(String, String)> {
        let settings = [
            ("PgGlobalSettings:Host", self.server.host()),
            ("PgGlobalSettings:Port", &self.server.port().to_string()),
            ("PgGlobalSettings:UserName", user),
            ("PgGlobalSettings:Password", self.server.password()),
            ("PgDbConnections:0:Database", self.cluster.common()),
        ];
        Vec::from(settings.map(|(key, value)| (key.to_owned(), value.to_owned())))
    }

    fn command(&self, user: &str) -> Command {
        let tenants = TENANTS.iter().enumerate().map(|(index, &tenant)| {
            let key = format!("PgShardSets:0:Shards:{index}:Database");
            (key, self.cluster.tenant(tenant).to_owned())
        });
        let settings = self.login(user).into_iter().chain(tenants);
        let mut command = Command::new(env!("CARGO_BIN_EXE_silo"));
        command.envs(settings.map(|(key, value)| (key.replace(':', "__"), value)));
        command.current_dir(CRATE_DIR);
        command
    }

    /// Starts a silo, at the endpoint that it had before, and waits until it serves.
    pub fn launch(&mut self, silo: usize) -> Result {
        let log = self.logs.path().join(format!("silo-{silo}.log"));
        let log = File::options().create(true).append(true).open(log)?;
        let mut command = self.command("shop");
        let process = &mut self.silos[silo];
        command.args(["serve", &process.endpoint]);
        let child = process
            .child
            .insert(command.stdout(Stdio::piped()).stderr(log).spawn()?);
        let mut line = String::new();
        BufReader::new(child.stdout.take().ok_or("no pipe")?).read_line(&mut line)?;
        let endpoint = line.trim().strip_prefix("serving at ");
        process.endpoint = endpoint.ok_or("a silo did not start")?.to_owned();
        Ok(())
    }

    /// Runs the example's own client, for a subscriber that the load leaves alone.
    pub fn buy(&self) -> Result {
        let mut command = self.command("visitor");
        let output = command.args(["buy", "1", "0", "tea"]).output()?;
        match output.status.success() {
            true => Ok(()),
            false => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    }

    pub fn signal(&self, silo: usize, signal: &str) -> Result {
        let child = self.silos[silo].child.as_ref().ok_or("it is not running")?;
        let script = format!("kill -s {signal} {}", child.id());
        match Command::new("sh").args(["-c", &script]).status()?.success() {
            true => Ok(()),
            false => Err(format!("`{script}` failed").into()),
        }
    }

    pub fn kill(&mut self, silo: usize) -> Result {
        self.end(silo, "KILL").map(drop)
    }

    pub fn stop(&mut self, silo: usize) -> Result {
        match self.end(silo, "TERM")? {
            true => Ok(()),
            false => Err("a silo did not stop cleanly".into()),
        }
    }

    fn end(&mut self, silo: usize, signal: &str) -> Result<bool> {
        self.signal(silo, signal)?;
        let mut child = self.silos[silo].child.take().ok_or("it is not running")?;
        Ok(child.wait()?.success())
    }

    pub fn stop_silos(&mut self) -> Result {
        (0..SILOS).try_for_each(|silo| self.stop(silo))
    }

    /// The silo that holds the most grains, and how many.
    pub fn busiest(&self) -> Result<(usize, u64)> {
        let sql = "SELECT endpoint, count(*) FROM orleans.engine_owner
                   JOIN orleans.engine_lease USING (cluster_id, endpoint, session_id)
                   GROUP BY endpoint ORDER BY count(*) DESC LIMIT 1";
        let rows = self.rows(self.cluster.common(), sql)?;
        let row = rows.first().ok_or("no silo holds a grain")?;
        let silo = self.silos.iter().position(|silo| silo.endpoint == row[0]);
        Ok((silo.ok_or("a stranger holds grains")?, row[1].parse()?))
    }

    /// Waits until every silo is an active member, and holds a lease.
    pub fn await_whole(&self) -> Result {
        let sql = "SELECT count(*) FROM orleans.cluster_silo AS s
                   JOIN orleans.engine_lease AS l ON l.endpoint = s.ip || ':' || s.port
                   WHERE s.status = 3 AND l.expires_at > now()";
        wait_for("every silo to be back", || {
            Ok((self.value(self.cluster.common(), sql)? == SILOS.to_string()).then_some(()))
        })
    }

    pub fn rows(&self, database: &str, sql: &str) -> Result<Vec<Vec<String>>> {
        let text =
            |row: Vec<Option<String>>| row.into_iter().map(Option::unwrap_or_default).collect();
        Ok(self
            .server
            .query(database, sql)?
            .into_iter()
            .map(text)
            .collect())
    }

    pub fn value(&self, database: &str, sql: &str) -> Result<String> {
        let value = self.rows(database, sql)?.into_iter().flatten().next();
        Ok(value.ok_or("the query gave no row")?)
    }

    pub fn keep_logs(&mut self) {
        self.logs.disable_cleanup(true);
        eprintln!("The silos' logs are in {}", self.logs.path().display());
    }
}
