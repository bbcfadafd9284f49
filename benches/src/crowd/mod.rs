//! The workload with ten times as many tenants as connections, where logins set the pace.

mod bounced;
mod capped;
mod ideal;
mod round;

use std::sync::Arc;
use std::time::Duration;

use crate::Result;
use crate::contender::{Who, turns};
use crate::options::Options;
use crate::report::figures::Figures;
use crate::report::{Row, Table, progress};
use crate::server::{APP, DIRECT, Plan, Server, TRUSTED};
use crate::stores::argentsea::ArgentSea;
use crate::stores::statements::Sql;
use crate::workload::Shape;
use bounced::Bounced;
use capped::{Pools, Shared};
use ideal::Ideal;
use round::{Callers, Load};

pub const TENANTS: usize = 1000;
pub const CALLERS: usize = 256;
pub const CONNECTIONS: usize = 100;

/// What the peers open. They cannot tell when the server has freed the slot of a connection that they closed.
const CAP: usize = CONNECTIONS - 4;

/// The settings that a trial chooses from. `--quick` tries the first two.
const IDLE_MS: [u64; 3] = [450, 300, 600];
const CALLS_AT_ONCE: [u64; 3] = [CALLERS as u64, 32, 8];

const ROUND: Duration = Duration::from_secs(5);
const QUICK_ROUND: Duration = Duration::from_millis(2500);

/// The share of the slowest client's calls a second at which the waits are compared.
const PACE: f64 = 0.8;

const CONTENDERS: [Who; 8] = [
    Who::Ours,
    Who::Deadpool,
    Who::Pgbouncer,
    Who::Pipelined,
    Who::NoRoutines,
    Who::Blob,
    Who::Ideal,
    Who::IdealNoRoutines,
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
    // Without routines a login is quicker, and so another time-out may suit.
    let bare_idle_ms = crowd.best(Who::Blob, &IDLE_MS).await?;
    let setting = |who| match who {
        Who::Pgbouncer => at_once,
        Who::NoRoutines | Who::Blob => bare_idle_ms,
        _ => idle_ms,
    };

    let rows = |takes_part: fn(Who) -> bool| {
        let all = CONTENDERS.into_iter().filter(|who| takes_part(*who));
        let row = |who| (Row::new(who, describe(who, setting(who))), setting(who));
        Vec::from_iter(all.filter(|who| options.includes(*who)).map(row))
    };
    let table = crowd.compare(name, rows(|_| true), None).await?;

    // At their limits the clients carry different loads, so their waits are also compared under one.
    let clients = table.rows.iter().filter(|row| row.who.is_client());
    if let Some(slowest) = clients.map(Row::speed).reduce(f64::min) {
        let pace = Some((PACE * slowest).round().max(1.0));
        crowd.compare(name, rows(Who::is_client), pace).await?;
    }
    Ok(table)
}

fn describe(who: Who, setting: u64) -> String {
    match who {
        Who::Ours => "default".into(),
        Who::Pgbouncer => format!("{setting} calls at once"),
        Who::Ideal | Who::IdealNoRoutines => "no password".into(),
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
    /// Each row comes with its contender's setting.
    async fn compare(
        &mut self,
        name: &'static str,
        mut rows: Vec<(Row, u64)>,
        pace: Option<f64>,
    ) -> Result<Table> {
        let quick = self.options.quick;
        let rounds = (self.options.rounds).unwrap_or(if quick && pace.is_some() { 2 } else { 3 });
        let length = (self.options.seconds).unwrap_or(if quick { QUICK_ROUND } else { ROUND });
        for seed in 1..=rounds {
            for place in turns(rows.len(), seed - 1) {
                let (row, setting) = &mut rows[place];
                // No ratio rests on the baselines and limits, so `--quick` gives them one round.
                if quick && seed > 1 && !row.who.is_client() {
                    continue;
                }
                let who = row.who.name();
                progress(format_args!("{name}: round {seed} of {rounds}, {who}"));
                let load = Load { seed, length, pace };
                row.rounds.push(self.round(row.who, *setting, load).await?);
            }
        }
        let rows = Vec::from_iter(rows.into_iter().map(|(row, _)| row));
        let shape = Shape::Crowd { pace };
        let table = Table { name, shape, rows };
        table.print();
        Ok(table)
    }

    async fn best(&mut self, who: Who, settings: &[u64; 3]) -> Result<u64> {
        let mut best = (0.0, settings[0]);
        if self.options.includes(who) {
            for &setting in &settings[..if self.options.quick { 2 } else { 3 }] {
                let load = Load {
                    seed: 0,
                    length: QUICK_ROUND,
                    pace: None,
                };
                let speed = self.round(who, setting, load).await?.per_second;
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

    /// It starts and ends with no connection to the server.
    async fn round(&mut self, who: Who, setting: u64, load: Load) -> Result<Figures> {
        let (server, idle) = (&self.server, Duration::from_millis(setting));
        let urls = |login| server.urls(login, server.port(), TENANTS);
        let pools = |login, sql| Pools::new(&urls(login), idle, sql);
        let callers = if who == Who::Blob {
            &mut self.blobs
        } else {
            &mut self.states
        };
        let round = callers.round(server, load);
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
            Who::Ideal => {
                round
                    .run(Ideal::new(&urls(TRUSTED), Sql::Routines).await?)
                    .await?
            }
            Who::IdealNoRoutines => {
                round
                    .run(Ideal::new(&urls(TRUSTED), Sql::Tables).await?)
                    .await?
            }
            Who::Sqlx | Who::Diesel => {
                return Err("it takes no part in the crowd".into());
            }
        };
        server.await_no_sessions().await?;
        Ok(figures)
    }
}
