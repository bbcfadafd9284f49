//! A grain with every kind of state, and the traits that users implement.

use argentsea::jobs::{Job, JobHost, JobOutcome};
use argentsea::journal::{Capture, Durable, Entry, Pending};
use argentsea::reminders::Tick;
use argentsea::{
    Context, DurableList, DurableMap, DurablePromise, DurableQueue, DurableRecord, DurableSet,
    DurableValue, Error, Grain, Journal, JournalState, Setup, ShardKey,
};
use tokio::sync::mpsc::UnboundedSender;

pub struct Basket {
    pub map: DurableMap<String, u32>,
    pub list: DurableList<i64>,
    pub queue: DurableQueue<bool>,
    pub set: DurableSet<char>,
    pub value: DurableValue<String>,
    pub record: DurableRecord<Vec<u8>>,
    pub promise: DurablePromise<u8>,
    pub tally: Durable<Tally>,
    pub journal: Journal,
}

impl Grain for Basket {
    const TYPE: &'static str = "basket";
    type Key = ShardKey<String>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            map: s.map("map")?,
            list: s.list("list")?,
            queue: s.queue("queue")?,
            set: s.set("set")?,
            value: s.value("value")?,
            record: s.record("record")?,
            promise: s.promise("promise")?,
            tally: s.custom("tally", |pending| Tally { total: 0, pending })?,
            journal: s.journal(),
        })
    }

    async fn on_activate(&mut self, _: &Context) -> Result<(), Error> {
        Ok(())
    }

    async fn on_deactivate(&mut self, _: &Context) -> Result<(), Error> {
        self.journal.write().await
    }

    async fn on_reminder(&mut self, tick: &Tick, _: &Context) -> Result<(), Error> {
        self.value.set(tick.name.clone()).map(drop)
    }

    async fn on_job(&mut self, _: &Job, cx: &Context) -> Result<JobOutcome, Error> {
        cx.deactivate();
        Ok(JobOutcome::Completed)
    }
}

pub struct Tally {
    pub total: i64,
    pending: Pending,
}

impl Tally {
    pub fn add(&mut self, amount: i64) -> Result<(), Error> {
        self.pending.push("add", (&amount,))?;
        self.total += amount;
        Ok(())
    }
}

impl JournalState for Tally {
    fn reset(&mut self) {
        self.total = 0;
        self.pending.clear();
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "add" => (entry.operands()).map(|(amount,): (i64,)| self.total += amount),
            _ => Err(entry.unknown_verb()),
        }
    }

    fn write_pending(&mut self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.take(&mut self.pending)
    }

    fn write_snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.push("add", (&self.total,))
    }
}

/// Passes each job on.
pub struct Host(pub UnboundedSender<Job>);

impl JobHost for Host {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        self.0
            .send(job.clone())
            .map_err(|_| Error::other("nobody listens"))?;
        Ok(JobOutcome::Completed)
    }
}
