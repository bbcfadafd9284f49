//! Membership, gateways, reminders, and the scripts behind them.

mod cron;
mod elsewhere;
mod gateways;
mod history;
mod membership_table;
mod registered;
mod reloads;
mod reminder_table;
mod rig;
mod scripts;
mod sharing;
mod silos;
mod ticks;
mod units;

use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use argentsea::membership::{MembershipTable, SiloAddress, SiloEntry, SiloStatus};
use argentsea::memory::{Fault, Service};
use argentsea::{Client, Clock, ConfigBuilder, GrainId, ShardKey};
use conformance::{Backend, Db, Proxy};

const DAY: u64 = 86_400;

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// So many seconds after a manual clock's start.
fn at(count: u64) -> SystemTime {
    Clock::manual().now() + seconds(count)
}

/// Only ever stored: nothing listens or connects there.
fn endpoint(port: u16) -> SocketAddr {
    ([127, 0, 0, 1], port).into()
}

fn entry(port: u16, status: SiloStatus) -> SiloEntry {
    SiloEntry::new(SiloAddress::new(endpoint(port), 1), status, at(0))
}

fn grain(shard: i16, id: i32) -> GrainId {
    GrainId::of("alarm", &ShardKey::new(shard, id)).unwrap()
}

async fn table_of(client: &Client) -> MembershipTable {
    let table = client.membership_table().unwrap();
    table.initialize().await.unwrap();
    table
}

async fn add(table: &MembershipTable, entry: &SiloEntry) {
    let version = table.read_all().await.unwrap().version;
    table.insert(entry, version).await.unwrap();
}

fn client_on(backend: &Backend, config: ConfigBuilder, clock: &Clock) -> Client {
    let client = backend.client_with(config.build().unwrap());
    client.with_clock(clock.clone())
}

/// From now on, no note reaches another client.
async fn lose_notes(backend: &Backend) {
    if let Backend::Memory(memory) = backend {
        return memory.inject(Fault::outage(Service::Notes));
    }
    let sql = backend.either(
        "CREATE OR REPLACE FUNCTION orleans.note_leave_v1(service_id text, notes text)
         RETURNS void LANGUAGE sql AS ''",
        "ALTER PROCEDURE wtr.OrleansNoteLeaveV1 @ServiceId nvarchar(150), @Notes nvarchar(max) AS RETURN",
    );
    backend.execute(Db::Common, sql).await;
}

/// Takes one database away from the clients that use [`Self::config`]; in memory, from all.
struct Outage<'a> {
    backend: &'a Backend,
    db: Db,
    proxy: Option<Proxy>,
    config: ConfigBuilder,
}

impl<'a> Outage<'a> {
    async fn of(backend: &'a Backend, db: Db, config: ConfigBuilder) -> Self {
        let mut config = config
            .set(backend.global("RetryCount"), 1)
            .set(backend.global("CircuitBreakerFailureCount"), 0);
        let mut proxy = None;
        if backend.has_sql() {
            let port = proxy.insert(backend.proxied().await.0).port();
            let prefix = backend.either("Pg", "Sql");
            let place = match db {
                Db::Common => format!("{prefix}DbConnections:0"),
                Db::Tenant(id) => format!("{prefix}ShardSets:0:Shards:{}", id - 1),
            };
            config = match backend {
                Backend::Postgres(..) => config.set(format!("{place}:Port"), port),
                _ => config
                    .set(format!("{place}:DataSource"), format!("127.0.0.1,{port}"))
                    .set(format!("{place}:Encrypt"), false),
            };
        }
        Self {
            backend,
            db,
            proxy,
            config,
        }
    }

    fn config(&self) -> ConfigBuilder {
        self.config.clone()
    }

    fn round_trips(&self) -> usize {
        self.proxy.as_ref().unwrap().round_trips()
    }

    fn inject(&self, fault: fn(Service) -> Fault) {
        if let Backend::Memory(memory) = self.backend {
            memory.inject(match self.db {
                Db::Common => fault(Service::Membership),
                Db::Tenant(shard) => fault(Service::Reminders).on_shard(shard),
            });
        }
    }

    fn begin(&self) {
        self.inject(Fault::outage);
        if let Some(proxy) = &self.proxy {
            proxy.refuse(true);
            proxy.cut();
        }
    }

    /// The next read of ranges hangs until the outage ends.
    fn stall_a_reload(&self) {
        self.inject(|service| Fault::on_read(service).times(1).stalling());
        if let Some(proxy) = &self.proxy {
            let routine = self.backend.either("read_changes", "ReadChanges");
            proxy.lose_reply_to(self.backend.on_the_wire(routine));
        }
    }

    /// Waits for the read that is to hang. One that came after the outage's end would hang for good.
    async fn has_stalled(&self) {
        if let Some(proxy) = &self.proxy {
            conformance::eventually("the stall", async || proxy.losses() == 1).await;
        }
    }

    fn end(&self) {
        if let Backend::Memory(memory) = self.backend {
            memory.heal();
        }
        if let Some(proxy) = &self.proxy {
            proxy.cut();
            proxy.refuse(false);
        }
    }
}
