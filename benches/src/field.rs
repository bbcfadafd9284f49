//! The server with its records, and the contestants at their best settings.

use std::sync::Arc;
use std::time::Duration;

use argentsea::testing::{Cluster, Postgres};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::Runtime;

use crate::Result;
use crate::delay::Relay;
use crate::measure::{Contestant, RECORDS, Work};
use crate::model::Key;
use crate::rows::ROWS;
use crate::stores::argentsea::ArgentSea;
use crate::stores::diesel::Diesel;
use crate::stores::sqlx::Sqlx;
use crate::stores::tokio_postgres::{Blob, Pipelined, Pooled};

const TRIAL: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Who {
    Ours,
    OursNamed,
    Deadpool,
    Sqlx,
    Diesel,
    Pipelined,
    PlainSql,
    Blob,
}

impl Who {
    pub const PEERS: [Self; 3] = [Self::Deadpool, Self::Sqlx, Self::Diesel];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ours => "ArgentSea",
            Self::OursNamed => "ArgentSea, named statements",
            Self::Deadpool => "tokio-postgres + deadpool",
            Self::Sqlx => "sqlx",
            Self::Diesel => "diesel-async",
            Self::Pipelined => "baseline: pipelined, no pool",
            Self::PlainSql => "baseline: no routines",
            Self::Blob => "baseline: JSON blob",
        }
    }

    /// The numbers of connections for each tenant that are worth a trial.
    fn sizes(self, tenants: usize) -> &'static [usize] {
        match (self, tenants) {
            (Self::Ours | Self::OursNamed, 1) => &[16],
            (Self::Pipelined, 1) => &[1, 2, 4, 16, 64],
            (_, 1) => &[4, 8, 16, 32, 64],
            _ => &[1, 2, 4],
        }
    }
}

pub struct Field {
    pub runtime: Runtime,
    relay: Relay,
    cluster: Cluster,
    server: Postgres,
}

impl Field {
    pub fn new(runtime: Runtime, tenants: usize) -> Result<Self> {
        let settings = [
            ("fsync", "on"),
            ("full_page_writes", "on"),
            ("max_connections", "900"),
            ("shared_buffers", "1GB"),
            ("max_wal_size", "8GB"),
            ("checkpoint_timeout", "1h"),
        ];
        let set = |builder: argentsea::testing::PostgresBuilder, (name, value)| {
            builder.setting(name, value)
        };
        let server = settings
            .into_iter()
            .fold(Postgres::builder(), set)
            .start()?;
        let shards = Vec::from_iter(0..tenants as i16);
        let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &shards)?;

        let store = ArgentSea::new(cluster.config_builder())?;
        for (tenant, shard) in shards.into_iter().enumerate() {
            let count = |has_children: bool| {
                if tenant == 0 && !has_children {
                    ROWS
                } else {
                    RECORDS
                }
            };
            let keys = [false, true].into_iter().flat_map(|has_children| {
                (0..count(has_children)).map(move |id| Key {
                    tenant,
                    id,
                    has_children,
                })
            });
            let creations = stream::iter(keys).map(|key| store.create(key));
            runtime.block_on(creations.buffer_unordered(256).try_collect::<()>())?;
            server.execute(
                cluster.tenant(shard),
                &format!("{}; VACUUM ANALYZE;", Blob::FILL),
            )?;
        }
        server.execute("postgres", "CHECKPOINT")?;
        Ok(Self {
            runtime,
            relay: Relay::start(server.port())?,
            cluster,
            server,
        })
    }

    pub fn url(&self, tenant: usize) -> String {
        self.server.url(self.cluster.tenant(tenant as i16))
    }

    fn enter(&self, who: Who, work: Work, size: usize) -> Result<Box<dyn Contestant>> {
        let direct = self.server.port();
        let port = if work.is_distant {
            self.relay.port
        } else {
            direct
        };
        let url = |tenant| (self.url(tenant)).replace(&format!(":{direct}/"), &format!(":{port}/"));
        let urls = Vec::from_iter((0..work.tenants).map(url));
        let config = (self.cluster.config_builder())
            .set("PgGlobalSettings:Port", port)
            .set("PgGlobalSettings:Timeout", 60)
            .set("PgGlobalSettings:MaxPoolSize", size);
        Ok(match who {
            Who::Ours => Box::new(Arc::new(ArgentSea::new(config)?)),
            Who::OursNamed => {
                let config = config.set("PgGlobalSettings:MaxAutoPrepare", 20);
                Box::new(Arc::new(ArgentSea::new(config)?))
            }
            Who::Deadpool => Box::new(Arc::new(Pooled::with_routines(&urls, size)?)),
            Who::Sqlx => Box::new(Arc::new(Sqlx::new(&urls, size)?)),
            Who::Diesel => Box::new(Arc::new(Diesel::new(&urls, size)?)),
            Who::Pipelined => Box::new(Arc::new(
                self.runtime.block_on(Pipelined::new(&urls, size))?,
            )),
            Who::PlainSql => Box::new(Arc::new(Pooled::with_plain_sql(&urls, size)?)),
            Who::Blob => Box::new(Arc::new(Blob::new(&urls, size)?)),
        })
    }

    /// The contestant with the number of connections that serves `work` fastest, and that number.
    pub fn best(&self, who: Who, work: Work) -> Result<(Box<dyn Contestant>, usize)> {
        let mut best: Option<(f64, _)> = None;
        for &size in who.sizes(work.tenants) {
            let contestant = self.enter(who, work, size)?;
            contestant.run(&self.runtime, work, TRIAL / 2)?;
            let speed = contestant.run(&self.runtime, work, TRIAL)?.per_second;
            if best.as_ref().is_none_or(|(record, _)| speed > *record) {
                best = Some((speed, (contestant, size)));
            }
        }
        Ok(best.ok_or("no size was tried")?.1)
    }
}
