//! Restate's nodes.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::http::{self, RUNTIME};
use crate::process::Process;
use crate::{Result, new_address, wait_for};

/// For these tests only.
const IDENTITY: &str = "MC4CAQAwBQYDK2VwBCIEIJuR/OkEEdoi2xYqReBlwBRWlSnNVmKWU8RdlKgH4lqh";
const PUBLIC_IDENTITY: &str = "publickeyv1_6uvkwxAWx2aBwjYasfRD4QUD5KiCyBtXsR1XMaZjkPgv";
const NAME_KEY: &str = "bmFtZXMgb2YgdGhlIGdyYWlucyBvZiB0aGUgdGVzdHM=";
pub const KEY: &str = "dGhlIGZpcnN0IGtleSB0aGF0IHNlYWxzIHRlc3RzLi4=";
pub const NEXT_KEY: &str = "dGhlIHNlY29uZCBrZXkgdGhhdCBzZWFscyB0ZXN0cy4=";

pub struct Restate {
    pub nodes: Vec<Node>,
    folder: TempDir,
}

pub struct Node {
    pub process: Process,
    pub ingress: SocketAddr,
    admin: SocketAddr,
    fabric: SocketAddr,
}

impl Restate {
    pub fn start(count: usize) -> Result<Self> {
        let node = |_| Node {
            process: Process::default(),
            ingress: new_address(),
            admin: new_address(),
            fabric: new_address(),
        };
        let mut this = Self {
            nodes: (0..count).map(node).collect(),
            folder: TempDir::with_prefix("argentsea-restate-")?,
        };
        let label = "PRIVATE KEY-----";
        let identity = format!("-----BEGIN {label}\n{IDENTITY}\n-----END {label}\n");
        fs::write(this.folder().join("identity.pem"), identity)?;
        (0..count).try_for_each(|node| this.launch(node))?;
        Ok(this)
    }

    /// It holds the nodes' data and logs.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn keep_folder(&mut self) {
        self.folder.disable_cleanup(true);
        eprintln!("The logs are in {}", self.folder().display());
    }

    /// The section `Orleans:Restate` of silos and callers.
    pub fn settings(&self) -> Vec<(String, String)> {
        let ingress = (self.nodes.iter().enumerate()).map(|(index, node)| {
            (
                format!("Ingress:{index}"),
                format!("http://{}", node.ingress),
            )
        });
        let keys = [
            ("Keys:0", KEY),
            ("NameKey", NAME_KEY),
            ("IdentityKeys:0", PUBLIC_IDENTITY),
        ];
        let all = ingress.chain(keys.map(|(key, value)| (key.to_owned(), value.to_owned())));
        Vec::from_iter(all.map(|(key, value)| (format!("Orleans:Restate:{key}"), value)))
    }

    pub fn launch(&mut self, index: usize) -> Result {
        let program = std::env::var_os("ARGENTSEA_RESTATE").filter(|_| has_only_loopback());
        let program =
            program.ok_or("Restate runs only where there is no network: use ./x cluster")?;
        let file = format!("node-{index}.toml");
        fs::write(self.folder().join(&file), self.configuration(index))?;
        let log = self.folder().join(format!("node-{index}.log"));
        let log = File::options().create(true).append(true).open(log)?;
        let child = Command::new(program)
            .args(["--config-file", &file])
            .env_clear()
            .env("TMPDIR", self.folder())
            .current_dir(self.folder())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        self.nodes[index].process = Process(Some(child));
        Ok(())
    }

    fn configuration(&self, index: usize) -> String {
        let node = &self.nodes[index];
        let [fabric, admin, ingress] = [node.fabric, node.admin, node.ingress].map(|it| it.port());
        let peers = Vec::from_iter(self.nodes.iter().map(|it| format!("http://{}", it.fabric)));
        let (is_first, copies, partitions) = (index == 0, peers.len().min(2), 2 * peers.len());
        format!(
            r#"node-name = "n{index}"
cluster-name = "test"
auto-provision = {is_first}
default-replication = {copies}
default-num-partitions = {partitions}
disable-telemetry = true
log-disable-ansi-codes = true
listen-mode = "tcp"
bind-ip = "127.0.0.1"
advertised-host = "127.0.0.1"
bind-port = {fabric}
# So that what it stores can be searched.
rocksdb-disable-wal-compression = true
rocksdb-total-memory-size = "256 MiB"
[metadata-client]
addresses = {peers:?}
[worker.invoker]
request-identity-private-key-pem-file = "identity.pem"
http2-keep-alive-interval = "1s"
http2-keep-alive-timeout = "3s"
[admin]
bind-port = {admin}
disable-web-ui = true
[ingress]
bind-port = {ingress}
"#
        )
    }

    /// Does what an operator does once.
    pub fn register(&self, silos: SocketAddr, is_http_11: bool) -> Result {
        let request = hyper::Request::post("/deployments")
            .header("content-type", "application/json")
            .body(format!(r#"{{"uri": "http://{silos}", "use_http_11": {is_http_11}}}"#).into())?;
        wait_for("Restate to take the deployment", || {
            let response = RUNTIME.block_on(http::send(self.nodes[0].admin, request.clone()));
            Ok(response
                .is_ok_and(|it| it.status().is_success())
                .then_some(()))
        })
    }

    /// The name that the silos' service has there.
    pub fn service(&self) -> Result<String> {
        let request = hyper::Request::get("/services").body(Default::default())?;
        let response = RUNTIME.block_on(http::send(self.nodes[0].admin, request))?;
        let mut words = str::from_utf8(response.body())?.split('"');
        let name = words.find(|word| word.starts_with("argentsea_"));
        Ok(name.ok_or("no service is registered")?.to_owned())
    }

    /// Waits until each node's ingress is up.
    pub fn await_whole(&self) -> Result {
        let request = hyper::Request::get("/restate/health").body(Default::default())?;
        self.nodes.iter().try_for_each(|node| {
            wait_for("every node of Restate's", || {
                let response = RUNTIME.block_on(http::send(node.ingress, request.clone()));
                Ok(response
                    .is_ok_and(|it| it.status().is_success())
                    .then_some(()))
            })
        })
    }
}

/// The server looks for updates when it starts, and no setting stops that.
fn has_only_loopback() -> bool {
    let devices = fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
    let names = devices.lines().filter_map(|line| line.split_once(':'));
    names.map(|(name, _)| name.trim()).eq(["lo"])
}
