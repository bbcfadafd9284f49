//! A client that dies behind PgBouncer leaves the next one neither its reply nor its session.
//!
//! PgBouncer passes a dead client's session on only if the server last said that it was idle. So a
//! relay stops the server's replies right after that, and the client is cut off there.

use std::net::Ipv4Addr;
use std::sync::Arc;

use argentsea::testing::Postgres;
use argentsea::{Call, Common, Endpoint, Error, Isolation};
use conformance::{Pooler, Proxy, assert_fails};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::rig::{Rig, writer};

#[derive(Call)]
#[argentsea(postgres(routine = "app.leftovers"), returns = Vec<String>)]
struct Leftovers;

#[derive(Call)]
#[argentsea(postgres(routine = "app.account_name"), returns = String)]
struct AccountName;

#[derive(Call)]
#[argentsea(postgres(routine = "app.litter_and_commit"))]
struct LitterAndCommit {
    then_fail: bool,
}

#[derive(Call)]
#[argentsea(postgres(routine = "app.log_event"))]
struct Event {
    what: &'static str,
}

#[derive(Call)]
#[argentsea(postgres(routine = "app.go_off_duty"))]
struct GoOffDuty {
    who: &'static str,
}

const IDLE: &[u8] = b"Z\0\0\0\x05I";

#[derive(Clone, Copy, PartialEq)]
enum Gate {
    Open,
    /// It shuts when the server next reports that it is idle.
    Armed,
    /// It opens when the pooler next sends something, or hangs up.
    Shut,
}

async fn relay(mut pooler: TcpStream, gate: Arc<watch::Sender<Gate>>) -> std::io::Result<()> {
    let port = Postgres::shared().unwrap().port();
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    let (mut request, mut reply, mut held) = (vec![0; 65_536], vec![0; 65_536], None::<Vec<u8>>);
    loop {
        tokio::select! {
            read = pooler.read(&mut request) => {
                let request = &request[..read?];
                if request.is_empty() {
                    return Ok(());
                }
                if let Some(held) = held.take() {
                    pooler.write_all(&held).await?;
                }
                server.write_all(request).await?;
            }
            read = server.read(&mut reply), if held.is_none() => {
                let mut reply = &reply[..read?];
                if reply.is_empty() {
                    return Ok(());
                }
                let idle = reply.windows(IDLE.len()).position(|it| it == IDLE);
                if let Some(at) = idle.filter(|_| *gate.borrow() == Gate::Armed) {
                    held = Some(reply.split_off(at + IDLE.len()..).unwrap().to_vec());
                    gate.send_replace(Gate::Shut);
                }
                pooler.write_all(reply).await?;
            }
        }
    }
}

/// A pooler with one session, a client that is to die, and the next one.
struct Scene {
    rig: Rig,
    gate: Arc<watch::Sender<Gate>>,
    network: Proxy,
    victim: Endpoint<Common>,
    next: Endpoint<Common>,
    _pooler: Pooler,
}

impl Scene {
    async fn new() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let gate = Arc::new(watch::Sender::new(Gate::Open));
        let for_relay = gate.clone();
        tokio::spawn(async move {
            while let Ok((pooler, _)) = listener.accept().await {
                tokio::spawn(relay(pooler, for_relay.clone()));
            }
        });
        let settings = "default_pool_size = 1\nserver_tls_sslmode = disable";
        let pooler = Pooler::start_through(Postgres::shared().unwrap(), port, settings).await;
        let (rig, network) = (Rig::direct(), Proxy::start(pooler.port()).await);
        let [victim, next] = [network.port(), pooler.port()].map(|port| {
            let config = rig.config().set("PgGlobalSettings:Port", port);
            writer(config.set("PgGlobalSettings:RetryCount", 0))
        });
        for client in [&victim, &next] {
            client.query(&AccountName).await.unwrap();
            client.query(&Leftovers).await.unwrap();
        }
        Self {
            rig,
            gate,
            network,
            victim,
            next,
            _pooler: pooler,
        }
    }

    /// Cuts the victim off when the server first reports that it is idle, or else after the call.
    async fn die_in(&self, call: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
        self.gate.send_replace(Gate::Armed);
        let mut call = std::pin::pin!(call);
        let mut gate = self.gate.subscribe();
        let outcome = tokio::select! {
            outcome = &mut call => Some(outcome),
            _ = gate.wait_for(|gate| *gate == Gate::Shut) => None,
        };
        if outcome.is_none() {
            // The pooler has seen the report once it has passed it on.
            let has_passed = async || self.network.last_reply().ends_with(IDLE);
            conformance::eventually("the report", has_passed).await;
        }
        self.network.cut();
        self.gate.send_replace(Gate::Open);
        match outcome {
            Some(outcome) => outcome,
            None => call.await,
        }
    }

    async fn assert_next_is_served(&self) {
        assert_eq!(self.next.query(&AccountName).await.unwrap(), "of app");
        assert_eq!(self.next.query(&Leftovers).await.unwrap(), [""; 0]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn at_a_commit_or_a_deferred_check_that_fails() {
    let scene = Scene::new().await;
    for what in ["taken", "refused"] {
        scene.victim.query(&AccountName).await.ok();
        scene.victim.query(&AccountName).await.unwrap();
        let _ = scene.die_in(scene.victim.execute(&Event { what })).await;
        scene.assert_next_is_served().await;
    }
    assert_eq!(scene.rig.column("TABLE app.event"), ["taken"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn at_a_commit_that_cannot_be_serialized() {
    let scene = Scene::new().await;
    let mut transactions = Vec::new();
    for (client, who) in [(&scene.victim, "ada"), (&scene.rig.writer(), "bo")] {
        let mut transaction = client.begin_with(Isolation::Serializable).await.unwrap();
        transaction.execute(&GoOffDuty { who }).await.unwrap();
        transactions.push(transaction);
    }
    transactions.pop().unwrap().commit().await.unwrap();
    let commit = transactions.pop().unwrap().commit();
    let error = assert_fails!(scene.die_in(commit).await, "could not serialize");
    assert!(error.is_transient() && !error.may_have_committed() && !error.is_unavailable());
    scene.assert_next_is_served().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn in_a_procedure_that_commits() {
    let scene = Scene::new().await;
    let call = LitterAndCommit { then_fail: false };
    let _ = scene.die_in(scene.victim.execute(&call)).await;
    scene.assert_next_is_served().await;
}

/// The server itself reports such a session idle, so the pooler may pass it on as it is closing.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn in_a_procedure_that_commits_and_fails() {
    let scene = Scene::new().await;
    let call = LitterAndCommit { then_fail: true };
    assert!(scene.die_in(scene.victim.execute(&call)).await.is_err());
    match scene.next.query(&Leftovers).await {
        Ok(found) => assert_eq!(found, [""; 0]),
        Err(error) => assert!(error.is_unavailable() && error.is_transient(), "{error}"),
    }
    scene.assert_next_is_served().await;
}
