//! The workload with ten times as many tenants as connections, where logins set the pace.

mod bounced;
mod capped;
mod round;

use std::sync::Arc;
use std::time::Duration;

use crate::Result;
use crate::contender::{Who, turns};
use crate::options::Options;
use crate::report::figures::Figures;
use crate::report::{Row, Table, progress};
use crate::server::{APP, DIRECT, Plan, Server};
use crate::stores::argentsea::ArgentSea;
use crate::stores::statements::Sql;
use crate::workload::Shape;
use bounced::Bounced;
use capped::{Pools, Shared};
use round::Callers;

pub const TENANTS: usize = 1000;
pub const CALLERS: usize = 256;
pub const CONNECTIONS: usize = 100;

/// What the peers open. They cannot tell when the server has freed the slot of a connection that they closed.
const CAP: usize = CONNECTIONS - 4;

/// The settings that a trial chooses from. `--quick` tries the first two.
const IDLE_MS: [u64; 3] = [600, 300, 1000];
const CALLS_AT_ONCE: [u64; 3] = [CALLERS as u64, 32, 8];

const ROUND: Duration = Duration::from_secs(5);
const QUICK_ROUND: Duration = Duration::from_millis(2500);

const CONTENDERS: [Who; 6] = [
    Who::Ours,
    Who::Deadpool,
    Who::Pgbouncer,
    Who::Pipelined,
    Who::NoRoutines,
    Who::Blob,
];

pub async fn run(options: &Options, name: &'static str) -> Result<Table> {
    let plan = Plan {
        tenants: TENANTS,
        records: CALLERS as i32,
        has_children: false,
        connections: CONNECTIONS,
    };
    let mut crowd = Crowd {
        options,
        bounced: None,
        server: Server::start(plan).await?,
        states: Callers::new(),
        blobs: Callers::new(),
    };
    let idle_ms = crowd.best(Who::Deadpool, &IDLE_MS).await?;
    let at_once = crowd.best(Who::Pgbouncer, &CALLS_AT_ONCE).await?;
    let setting = |who| {
        if who == Who::Pgbouncer {
            at_once
        } else {
            idle_ms
        }
    };

    let contenders = CONTENDERS.into_iter().filter(|who| options.includes(*who));
    let mut rows = Vec::from_iter(contenders.map(|who| Row::new(who, describe(who, setting(who)))));
    let rounds = options.rounds.unwrap_or(3);
    let length = (options.seconds).unwrap_or(if options.quick { QUICK_ROUND } else { ROUND });
    for round in 0..rounds {
        for place in turns(rows.len(), round) {
            let who = rows[place].who;
            // No ratio rests on the baselines, so `--quick` saves their third round.
            if options.quick && round >= 2 && who != Who::Ours && !who.is_peer() {
                continue;
            }
            progress(format_args!(
                "{name}: round {} of {rounds}, {}",
                round + 1,
                who.name()
            ));
            let figures = crowd.round(who, setting(who), round + 1, length).await?;
            rows[place].rounds.push(figures);
        }
    }
    let table = Table {
        name,
        shape: Shape::Crowd,
        rows,
    };
    table.print();
    Ok(table)
}

fn describe(who: Who, setting: u64) -> String {
    match who {
        Who::Ours => "default".into(),
        Who::Pgbouncer => format!("{setting} calls at once"),
        _ => format!("idle {setting} ms"),
    }
}

struct Crowd<'a> {
    options: &'a Options,
    /// Kept between rounds, as a program keeps its connections to a pooler.
    bounced: Option<Bounced>,
    server: Server,
    states: Callers,
    blobs: Callers,
}

impl Crowd<'_> {
    async fn best(&mut self, who: Who, settings: &[u64; 3]) -> Result<u64> {
        let mut best = (0.0, settings[0]);
        if self.options.includes(who) {
            for &setting in &settings[..if self.options.quick { 2 } else { 3 }] {
                let speed = self.round(who, setting, 0, QUICK_ROUND).await?.per_second;
                let (name, tried) = (who.name(), describe(who, setting));
                progress(format_args!(
                    "trial of {name}, {tried}: {speed:.0} calls a second"
                ));
                if speed > best.0 {
                    best = (speed, setting);
                }
            }
        }
        Ok(best.1)
    }

    /// It starts and ends with no connection to the server. Rounds with one `seed` call the same tenants.
    async fn round(
        &mut self,
        who: Who,
        setting: u64,
        seed: u16,
        length: Duration,
    ) -> Result<Figures> {
        let (server, idle) = (&self.server, Duration::from_millis(setting));
        let urls = |login| server.urls(login, server.port(), TENANTS);
        let pools = |login, sql| Pools::new(&urls(login), idle, sql);
        let callers = if who == Who::Blob {
            &mut self.blobs
        } else {
            &mut self.states
        };
        let round = callers.round(server, seed, length);
        let figures = match who {
            Who::Ours => {
                let config = (server.config(server.port()))
                    .set("PgGlobalSettings:MaxServerConnections", CONNECTIONS);
                round
                    .run(Arc::new(ArgentSea::new(self.options.adjust(config))?))
                    .await?
            }
            Who::Deadpool => round.run(pools(APP, Sql::Routines)?).await?,
            Who::Pgbouncer => {
                let bounced = match &mut self.bounced {
                    Some(bounced) => bounced,
                    empty => empty.insert(Bounced::start(server).await?),
                };
                let figures = round.run(bounced.limited_to(setting as usize)).await?;
                bounced.pooler.leave_server().await?;
                figures
            }
            Who::Pipelined => round.run(Shared::new(&urls(APP), idle)?).await?,
            Who::NoRoutines => round.run(pools(DIRECT, Sql::Tables)?).await?,
            Who::Blob => round.run(pools(DIRECT, Sql::Blob)?).await?,
            Who::Sqlx | Who::Diesel | Who::Ideal | Who::IdealNoRoutines => {
                return Err("it takes no part in the crowd".into());
            }
        };
        server.await_no_sessions().await?;
        Ok(figures)
    }
}
