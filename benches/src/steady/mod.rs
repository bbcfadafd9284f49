//! The workloads in which the server has room for every connection, so that logins are not timed.

mod ideal;
mod round;

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Runtime;

use crate::Result;
use crate::contender::{Who, turns};
use crate::options::Options;
use crate::report::figures::Figures;
use crate::report::{Row, Table, progress};
use crate::server::delay::Relay;
use crate::server::{APP, DIRECT, Plan, Server};
use crate::stores::argentsea::ArgentSea;
use crate::stores::deadpool::Deadpool;
use crate::stores::diesel::Diesel;
use crate::stores::pipelined::Pipelined;
use crate::stores::sqlx::Sqlx;
use crate::stores::statements::Sql;
use crate::workload::{Call, Shape, Work};
use ideal::Ideal;
use round::{Contender, RECORDS};

const ROUND: Duration = Duration::from_millis(300);
const WARM_UP: Duration = Duration::from_millis(80);
const TRIAL: Duration = Duration::from_millis(200);

const CONTENDERS: [Who; 9] = [
    Who::Ours,
    Who::Deadpool,
    Who::Sqlx,
    Who::Diesel,
    Who::Pipelined,
    Who::NoRoutines,
    Who::Blob,
    Who::Ideal,
    Who::IdealNoRoutines,
];

pub fn run(
    runtime: &Runtime,
    options: &Options,
    works: &[(&'static str, Work)],
) -> Result<Vec<Table>> {
    let Some(tenants) = works.iter().map(|(_, work)| work.tenants).max() else {
        return Ok(Vec::new());
    };
    let server = &runtime.block_on(Server::start(Plan {
        tenants,
        records: RECORDS,
        has_children: works.iter().any(|(_, work)| work.has_children),
        connections: 1500,
    }))?;
    let table = |&(name, work): &(_, Work)| {
        let relay = work
            .is_distant
            .then(|| Relay::start(server.port()))
            .transpose()?;
        let port = relay.as_ref().map_or(server.port(), |relay| relay.port);
        let table = Comparison {
            runtime,
            options,
            server,
            port,
            work,
        }
        .run(name)?;
        table.print();
        runtime.block_on(server.await_no_sessions())?;
        Ok(table)
    };
    works.iter().map(table).collect()
}

struct Comparison<'a> {
    runtime: &'a Runtime,
    options: &'a Options,
    server: &'a Server,
    port: u16,
    work: Work,
}

impl Comparison<'_> {
    fn run(&self, name: &'static str) -> Result<Table> {
        progress(format_args!(
            "{name}: connecting, and trying the peers' pool sizes"
        ));
        let (mut contenders, mut rows) = (Vec::new(), Vec::new());
        for who in CONTENDERS
            .into_iter()
            .filter(|who| self.options.includes(*who))
            .filter(|who| !who.is_ideal() || self.work.has_plain_batches())
        {
            let (contender, setting) = self.best(who)?;
            contenders.push(contender);
            rows.push(Row::new(who, setting));
        }
        let rounds = (self.options.rounds).unwrap_or(if self.options.quick { 5 } else { 7 });
        let length = self.options.seconds.unwrap_or(ROUND);
        for round in 0..rounds {
            progress(format_args!("{name}: round {} of {rounds}", round + 1));
            for place in turns(rows.len(), round) {
                let figures = self.round(&*contenders[place], length)?;
                rows[place].rounds.push(figures);
            }
        }
        let shape = Shape::Steady(self.work);
        Ok(Table { name, shape, rows })
    }

    fn round(&self, contender: &dyn Contender, length: Duration) -> Result<Figures> {
        let before = self.runtime.block_on(self.server.run_times())?;
        let (mut figures, calls) = contender.run(self.runtime, self.work, length)?;
        let after = self.runtime.block_on(self.server.run_times())?;
        let spent = after
            .iter()
            .map(|(pid, time)| time - before.get(pid).unwrap_or(&0.0));
        figures.server_cpu_us = spent.sum::<f64>() / 1e3 / calls as f64;
        if self.work.call == Call::Unit
            && self
                .runtime
                .block_on(self.server.take_jobs(self.work.tenants))?
                != calls
        {
            return Err("the jobs are not one for each transaction".into());
        }
        if self.options.threads > 1 {
            figures.allocations = f64::NAN;
        }
        Ok(figures)
    }

    fn warm_up(&self, contender: &dyn Contender, length: Duration) -> Result<()> {
        // One call from each caller first, as logging in may take longer than `length`.
        self.round(contender, Duration::ZERO)?;
        self.round(contender, length).map(drop)
    }

    /// The contender, warmed up, with the pool size that a trial finds fastest.
    fn best(&self, who: Who) -> Result<(Box<dyn Contender>, String)> {
        if who == Who::Ours {
            let ours = self.connect(who, 0)?;
            // Its pools grow by steps.
            self.warm_up(&*ours, 12 * WARM_UP)?;
            return Ok((ours, "default".into()));
        }
        let mut best: Option<(f64, _)> = None;
        for &size in self.sizes(who) {
            let contender = self.connect(who, size)?;
            self.warm_up(&*contender, WARM_UP)?;
            let speed = self.round(&*contender, TRIAL)?.per_second;
            if best.as_ref().is_none_or(|(record, _)| speed > *record) {
                best = Some((speed, (contender, format!("pool of {size}"))));
            }
        }
        Ok(best.ok_or("no size was tried")?.1)
    }

    /// The numbers of connections for each tenant that are worth a trial.
    fn sizes(&self, who: Who) -> &'static [usize] {
        let (work, is_pipelined) = (self.work, who == Who::Pipelined);
        match work.callers.div_ceil(work.tenants) {
            1 => &[1],
            ..=4 if who.is_ideal() => &[1],
            _ if who.is_ideal() => &[1, 2, 4],
            // With a connection for each caller, none waits out another's round trip.
            ..=4 if work.is_distant && !is_pipelined => &[4],
            ..=4 => &[1, 2, 4],
            _ if work.tenants > 1 => &[1, 2, 4, 8],
            // Writers share a flush of the log, so they gain from more connections than readers do.
            _ if work.call != Call::Load => &[16, 32, 64],
            _ if is_pipelined => &[1, 2, 4],
            _ => &[4, 8, 16],
        }
    }

    fn connect(&self, who: Who, size: usize) -> Result<Box<dyn Contender>> {
        let urls = |login| self.server.urls(login, self.port, self.work.tenants);
        let deadpool = |login, sql| Deadpool::new(&urls(login), size, sql).map(Arc::new);
        let ideal = |login, sql| {
            let urls = urls(login);
            (self
                .runtime
                .block_on(Ideal::new(&urls, self.work, size, sql)))
            .map(Box::new)
        };
        Ok(match who {
            Who::Ours => {
                let config = self.options.adjust(self.server.config(self.port));
                Box::new(Arc::new(ArgentSea::new(config)?))
            }
            Who::Deadpool => Box::new(deadpool(APP, Sql::Routines)?),
            Who::Sqlx => Box::new(Arc::new(Sqlx::new(&urls(APP), size)?)),
            Who::Diesel => Box::new(Arc::new(Diesel::new(&urls(APP), size)?)),
            Who::Pipelined => {
                let pipelined = self.runtime.block_on(Pipelined::new(&urls(APP), size))?;
                Box::new(Arc::new(pipelined))
            }
            Who::NoRoutines => Box::new(deadpool(DIRECT, Sql::Tables)?),
            Who::Blob => Box::new(deadpool(DIRECT, Sql::Blob)?),
            Who::Ideal => ideal(APP, Sql::Routines)?,
            Who::IdealNoRoutines => ideal(DIRECT, Sql::Tables)?,
            Who::Pgbouncer => return Err("PgBouncer only takes part in the crowd".into()),
        })
    }
}
