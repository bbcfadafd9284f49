//! Measures an embedded silo beside `Activation`s that are called directly, and its memory under
//! many distinct grains.
//!
//! `./x silo [SECONDS [GRAINS]]`. Each figure is the median of five rounds of SECONDS, in which the
//! two ways take turns. The GRAINS are in memory, and each recovers an empty journal.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use argentsea::testing::Postgres;
use argentsea::{
    Activation, Client, DurableValue, Error, Grain, Journal, Persistent, Setup, ShardKey,
};
use argentsea_silo::{Grains, SiloBuilder, messages};
use conformance::states::Member;
use futures_util::future::try_join_all;

const ROUNDS: usize = 5;
const CALLERS: i32 = 64;

type Key = ShardKey<i32>;

struct InTable(Persistent<Member>);

impl Grain for InTable {
    const TYPE: &'static str = "table";
    type Key = Key;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self(s.persistent("Tenant")?))
    }
}

#[messages]
impl InTable {
    async fn put(&mut self, number: u64) -> Result<(), Error> {
        self.0.state_mut().name = number.to_string();
        self.0.write().await
    }
}

struct Journaled(DurableValue<u64>, Journal);

impl Grain for Journaled {
    const TYPE: &'static str = "journaled";
    type Key = Key;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self(s.value("number")?, s.journal()))
    }
}

#[messages]
impl Journaled {
    async fn put(&mut self, number: u64) -> Result<(), Error> {
        self.0.set(number)?;
        self.1.write().await
    }

    fn get(&self) -> Option<u64> {
        self.0.get().copied()
    }
}

#[derive(Clone, Copy)]
enum Work {
    Table,
    Journal,
    KeyedJournal,
    Read,
}

#[allow(clippy::large_enum_variant, reason = "each lasts a round")]
enum Caller {
    Table(Activation<InTable>),
    Journal(Activation<Journaled>),
    Silo(Grains, Work, Key),
}

impl Caller {
    async fn direct(client: &Client, work: Work, key: Key) -> Result<Self, Error> {
        Ok(match work {
            Work::Table => Self::Table(Activation::start(client, key).await?),
            _ => Self::Journal(Activation::start(client, key).await?),
        })
    }

    /// Gives how many calls it made.
    async fn call_until(mut self, end: Instant) -> Result<u64, Error> {
        let mut calls = 0;
        while Instant::now() < end {
            calls += 1;
            match &mut self {
                Self::Table(it) => it.call(async move |it, _| it.put(calls).await).await?,
                Self::Journal(it) => it.call(async move |it, _| it.put(calls).await).await?,
                Self::Silo(grains, Work::Table, key) => {
                    grains.get::<InTable>(*key).put(calls).await?
                }
                Self::Silo(grains, work, key) => {
                    let grain = grains.get::<Journaled>(*key);
                    match work {
                        Work::Read => _ = grain.get().await?,
                        Work::KeyedJournal => {
                            let request = fastrand::u64(..).to_string();
                            grain.put(calls).idempotency_key(request).await?;
                        }
                        _ => grain.put(calls).await?,
                    }
                }
            }
        }
        Ok(calls)
    }
}

async fn rate(callers: impl IntoIterator<Item = Caller>, length: Duration) -> Result<f64, Error> {
    let start = Instant::now();
    let tasks = (callers.into_iter()).map(|it| tokio::spawn(it.call_until(start + length)));
    let counts = try_join_all(tasks).await.map_err(Error::other)?;
    let calls = counts.into_iter().sum::<Result<u64, _>>()?;
    Ok(calls as f64 / start.elapsed().as_secs_f64())
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let length = Duration::from_secs_f64(env::args().nth(1).map_or(Ok(1.5), |it| it.parse())?);
    let grains = env::args().nth(2).map_or(Ok(10_000_000), |it| it.parse())?;
    if !length.is_zero() {
        let server = Postgres::builder().setting("fsync", "on").start()?;
        let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &[1])?;
        let config = cluster.config().with_shard_storage("Tenant", "Default");
        calls(&Client::new(config)?, length).await?;
    }
    memory(grains).await
}

async fn calls(client: &Client, length: Duration) -> Result<(), Error> {
    let silo = SiloBuilder::new(client.clone()).grain(InTable::messages);
    let silo = silo.grain(Journaled::messages).start().await?;
    let hosted = |work, id| Caller::Silo(silo.grains().clone(), work, ShardKey::new(1, id));

    println!(
        "| Calls a second, each caller with its own grain | Callers | `Activation` | Silo | Share |"
    );
    println!("|---|--:|--:|--:|--:|");
    for (name, work) in [
        ("Write a generated table", Work::Table),
        ("Write a journal", Work::Journal),
    ] {
        for callers in [1, CALLERS] {
            let (mut direct, mut in_silo) = (Vec::new(), Vec::new());
            for _ in 0..ROUNDS {
                let own =
                    (1..=callers).map(|id| Caller::direct(client, work, ShardKey::new(1, -id)));
                direct.push(rate(try_join_all(own).await?, length).await?);
                in_silo.push(rate((1..=callers).map(|id| hosted(work, id)), length).await?);
            }
            let (direct, in_silo) = (median(direct), median(in_silo));
            let share = 100.0 * in_silo / direct;
            println!("| {name} | {callers} | {direct:.0} | {in_silo:.0} | {share:.0}% |");
        }
    }

    println!("\n| Calls a second to one journaled grain | 1 caller | {CALLERS} callers | Gain |");
    println!("|---|--:|--:|--:|");
    let kinds = [
        ("Write", Work::Journal),
        ("Write with an idempotency key", Work::KeyedJournal),
        ("Read", Work::Read),
    ];
    for (name, work) in kinds {
        let (mut one, mut many) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            one.push(rate([hosted(work, 0)], length).await?);
            many.push(rate((0..CALLERS).map(|_| hosted(work, 0)), length).await?);
        }
        let (one, many) = (median(one), median(many));
        println!("| {name} | {one:.0} | {many:.0} | {:.1}x |", many / one);
    }
    silo.stop().await
}

async fn memory(count: i32) -> Result<(), Box<dyn std::error::Error>> {
    let silo = SiloBuilder::new(Client::in_memory()).grain(Journaled::messages);
    let (silo, start, mut done) = (Arc::new(silo.start().await?), Instant::now(), 0);
    println!("\n| Distinct grains called | Resident memory | Time |\n|--:|--:|--:|");
    for end in [0, count / 100, count / 10, count / 2, count] {
        let caller = |first| {
            let silo = silo.clone();
            tokio::spawn(async move {
                for id in (done + first..end).step_by(CALLERS as usize) {
                    let grain = silo.grains().get::<Journaled>(ShardKey::new(1, id));
                    grain.get().await?;
                }
                Ok::<_, Error>(())
            })
        };
        Result::<(), _>::from_iter(try_join_all((0..CALLERS).map(caller)).await?)?;
        done = end;
        let status = fs::read_to_string("/proc/self/status")?;
        let line = status.lines().find_map(|it| it.strip_prefix("VmRSS:"));
        let kilobytes: u64 = line.unwrap_or("").trim_end_matches("kB").trim().parse()?;
        println!(
            "| {end} | {} MB | {:.0?} |",
            kilobytes / 1000,
            start.elapsed()
        );
    }
    Ok(())
}
