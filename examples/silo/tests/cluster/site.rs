//! The database servers, Restate's nodes and the silos' processes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::sync::Arc;

use argentsea::migrate::scripts;
use argentsea::tenants::MoveTo;
use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, Config};
use argentsea_silo::Grains;

use crate::balancer::Balancer;
use crate::http::RUNTIME;
use crate::process::Process;
use crate::restate::Restate;
use crate::{CRATE_DIR, Result, TENANTS, new_address, wait_for};

const COUNT: usize = 3;
const MOVER: i16 = TENANTS[2];

#[derive(Clone, Copy, Debug)]
pub enum Part {
    Silo,
    Node,
}

pub struct Site {
    silos: Vec<(SocketAddr, Process)>,
    pub balancer: Arc<Balancer>,
    pub restate: Restate,
    /// All databases begin on the first.
    pub servers: [Postgres; 2],
    has_moved: bool,
    cluster: Cluster,
}

impl Site {
    pub fn start() -> Result<Self> {
        let restate = Restate::start(COUNT)?;
        let start = || Postgres::builder().setting("wal_level", "logical").start();
        let servers = [start()?, start()?];
        let cluster = servers[0].cluster(CRATE_DIR, &TENANTS)?;
        servers[1].execute(
            "postgres",
            "CREATE ROLE orleans_writer; CREATE ROLE orleans_client",
        )?;
        let password = servers[0].password();
        let logins = format!(
            "CREATE ROLE shop LOGIN PASSWORD '{password}' IN ROLE orleans_writer;
             CREATE ROLE visitor LOGIN PASSWORD '{password}' IN ROLE orleans_client;
             CREATE ROLE keeper LOGIN PASSWORD '{password}' SUPERUSER;"
        );
        for server in &servers {
            server.execute("postgres", &logins)?;
        }
        let mut site = Self {
            silos: Vec::from([(); COUNT].map(|()| (new_address(), Process::default()))),
            balancer: Arc::default(),
            restate,
            servers,
            has_moved: false,
            cluster,
        };
        site.open().inspect_err(|_| site.restate.keep_folder())?;
        Ok(site)
    }

    fn open(&mut self) -> Result {
        let (balancer, address) = Balancer::start(&self.client()?)?;
        self.balancer = balancer;
        (0..COUNT).try_for_each(|silo| self.launch(Part::Silo, silo))?;
        self.await_whole()?;
        self.restate.register(address, false)
    }

    /// It knows only the common database, and has only the client's role there.
    fn client(&self) -> Result<Client> {
        let _runtime = RUNTIME.enter();
        let builder = Config::builder().set("PgDbConnections:0:DatabaseKey", "Common");
        let settings = self.settings("visitor").into_iter();
        let builder = settings.fold(builder, |builder, (key, value)| builder.set(key, value));
        Ok(Client::new(builder.build()?)?)
    }

    pub fn grains(&self) -> Result<Grains> {
        Ok(RUNTIME.block_on(Grains::connect(&self.client()?))?)
    }

    fn settings(&self, user: &str) -> Vec<(String, String)> {
        let first = &self.servers[0];
        let login = [
            ("PgGlobalSettings:Host", first.host()),
            ("PgGlobalSettings:Port", &first.port().to_string()),
            ("PgGlobalSettings:UserName", user),
            ("PgGlobalSettings:Password", first.password()),
            ("PgDbConnections:0:Database", self.cluster.common()),
        ];
        let login = login.map(|(key, value)| (key.to_owned(), value.to_owned()));
        [Vec::from(login), self.restate.settings()].concat()
    }

    /// What goes over the example's `appsettings.json`.
    fn overrides(&self, user: &str) -> Vec<(String, String)> {
        let tenants = TENANTS.iter().enumerate().map(|(index, &tenant)| {
            let key = format!("PgShardSets:0:Shards:{index}:Database");
            (key, self.cluster.tenant(tenant).to_owned())
        });
        let servers = self.servers.iter().enumerate().flat_map(|(index, server)| {
            let key = |name| format!("PgShardSets:0:Servers:{index}:{name}");
            let port = server.port().to_string();
            [(key("ServerKey"), format!("s{index}")), (key("Port"), port)]
        });
        Vec::from_iter(tenants.chain(servers).chain(self.settings(user)))
    }

    /// Moves a tenant to the second server, and tells no silo.
    pub fn move_tenant(&mut self) -> Result {
        let builder = Config::builder().file(format!("{CRATE_DIR}/appsettings.json"));
        let settings = self.overrides("keeper").into_iter();
        let builder = settings.fold(builder, |builder, (key, value)| builder.set(key, value));
        RUNTIME.block_on(async {
            let client = Client::new(builder.build()?)?;
            let manager = client.tenants("Default")?.manager(scripts!());
            manager.register(MOVER, "orbit").await?;
            match manager.move_to(MOVER, "s1").await {
                // A busy machine cannot keep up with the writes.
                Err(error) if error.is_overloaded() => {
                    println!("The move has to pause writes for the whole copy.");
                    (manager.move_to(MOVER, MoveTo::server("s1").paused(true))).await?
                }
                moved => moved?,
            };
            self.has_moved = true;
            Ok(())
        })
    }

    fn server_of(&self, tenant: i16) -> &Postgres {
        &self.servers[usize::from(self.has_moved && tenant == MOVER)]
    }

    fn command(&self, user: &str) -> Command {
        let settings = self.overrides(user).into_iter();
        let mut command = Command::new(env!("CARGO_BIN_EXE_silo"));
        command.envs(settings.map(|(key, value)| (key.replace(':', "__"), value)));
        command.current_dir(CRATE_DIR);
        command
    }

    pub fn process(&mut self, part: Part, index: usize) -> &mut Process {
        match part {
            Part::Silo => &mut self.silos[index].1,
            Part::Node => &mut self.restate.nodes[index].process,
        }
    }

    /// Starts it at the addresses that it had before. A silo is waited for until it serves.
    pub fn launch(&mut self, part: Part, index: usize) -> Result {
        if let Part::Node = part {
            return self.restate.launch(index);
        }
        let log = self.restate.folder().join(format!("silo-{index}.log"));
        let log = File::options().create(true).append(true).open(log)?;
        let mut command = self.command("shop");
        let (endpoint, process) = &mut self.silos[index];
        command.args(["serve", &endpoint.to_string()]);
        let child = (process.0).insert(command.stdout(Stdio::piped()).stderr(log).spawn()?);
        let mut line = String::new();
        BufReader::new(child.stdout.take().ok_or("no pipe")?).read_line(&mut line)?;
        match line.starts_with("serving") {
            true => Ok(()),
            false => Err("a silo did not start".into()),
        }
    }

    pub fn stop(&mut self, part: Part, index: usize) -> Result {
        match (self.process(part, index).end("TERM")?, part) {
            (false, Part::Silo) => Err("a silo did not stop cleanly".into()),
            _ => Ok(()),
        }
    }

    pub fn stop_silos(&mut self) -> Result {
        (0..COUNT).try_for_each(|silo| self.stop(Part::Silo, silo))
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

    /// Waits until every node is up, and every silo is on the gateway list.
    pub fn await_whole(&self) -> Result {
        self.restate.await_whole()?;
        wait_for("every silo to be back", || {
            Ok((self.balancer.silos().len() == COUNT).then_some(()))
        })
    }

    pub fn execute(&self, tenant: i16, script: &str) -> Result {
        Ok(self
            .server_of(tenant)
            .execute(self.cluster.tenant(tenant), script)?)
    }

    pub fn row(&self, tenant: i16, sql: &str) -> Result<Vec<String>> {
        let rows = self
            .server_of(tenant)
            .query(self.cluster.tenant(tenant), sql)?;
        let row = rows.into_iter().next().ok_or("the query gave no row")?;
        Ok(row.into_iter().map(Option::unwrap_or_default).collect())
    }

    pub fn value(&self, tenant: i16, sql: &str) -> Result<String> {
        Ok(self.row(tenant, sql)?.swap_remove(0))
    }
}
