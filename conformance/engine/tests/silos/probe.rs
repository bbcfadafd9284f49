//! A grain that does what it is told, and notes what happens to it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use argentsea::jobs::{Job, JobOutcome};
use argentsea::reminders::Tick;
use argentsea::{
    Context, DurableValue, Error, Grain, GrainState, Journal, Persistent, Setup, ShardKey,
};
use argentsea_coactor::{Grains, Handler, Message};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use crate::rig::until;

pub type Key = ShardKey<i64>;

#[derive(GrainState)]
#[argentsea(
    read = "ws.read_tally_v1",
    write = "ws.write_tally_v1",
    clear = "ws.clear_tally_v1"
)]
pub struct Tally {
    #[argentsea(key = "id")]
    key: Key,
    pub total: i64,
}

pub struct Probe {
    key: Key,
    tally: Persistent<Tally>,
    noted: DurableValue<i64>,
    journal: Journal,
    notes: Arc<Notes>,
}

/// What outlasts a grain's activations.
pub struct Notes {
    events: Mutex<Vec<String>>,
    gate: Semaphore,
}

pub fn notes(key: Key) -> Arc<Notes> {
    static ALL: Mutex<BTreeMap<i64, Arc<Notes>>> = Mutex::new(BTreeMap::new());
    let blank = || {
        let (events, gate) = (Mutex::default(), Semaphore::new(0));
        Arc::new(Notes { events, gate })
    };
    ALL.lock().entry(*key.id()).or_insert_with(blank).clone()
}

impl Notes {
    fn add(&self, event: impl Into<String>) {
        self.events.lock().push(event.into());
    }

    pub fn events(&self) -> Vec<String> {
        self.events.lock().clone()
    }

    pub async fn reach(&self, event: &str) {
        until(async || self.events().iter().any(|own| own == event)).await;
    }

    pub fn open_gate(&self) {
        self.gate.close();
    }
}

impl Grain for Probe {
    // No name of the engine's could hold it.
    const TYPE: &'static str = "Test.Probe";
    type Key = Key;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            key: *s.key(),
            tally: s.persistent("Tenant")?,
            noted: s.value("noted")?,
            journal: s.journal(),
            notes: notes(*s.key()),
        })
    }

    async fn on_activate(&mut self, _: &Context) -> Result<(), Error> {
        self.notes.add("activated");
        Ok(())
    }

    async fn on_deactivate(&mut self, _: &Context) -> Result<(), Error> {
        self.notes.add("deactivated");
        Ok(())
    }

    async fn on_reminder(&mut self, tick: &Tick, _: &Context) -> Result<(), Error> {
        assert_eq!(tick.grain.shard(), Some(self.key.shard()));
        self.notes
            .add(format!("tick {} {:?}", tick.name, tick.period));
        Ok(())
    }

    async fn on_job(&mut self, job: &Job, cx: &Context) -> Result<JobOutcome, Error> {
        let event = format!("job {} {:?}", job.handle, job.metadata);
        let is_first = !self.notes.events().contains(&event);
        self.notes.add(event);
        Ok(match is_first {
            true => JobOutcome::Reschedule(cx.clock().now()),
            false => JobOutcome::Completed,
        })
    }
}

/// Steps to take in one turn. The reply is the result of the last.
#[derive(Deserialize, Serialize)]
pub struct Do(pub Vec<Step>);

impl Message for Do {
    const NAME: &'static str = "do";
    type Reply = String;
}

#[derive(Clone, Deserialize, Serialize)]
pub enum Step {
    /// Adds to the state in a table.
    Tally(i64),
    /// Adds to the state in the journal.
    Note(i64),
    Call(Key, Vec<Step>),
    AwaitGate,
    Deactivate,
    Remind,
    Repeat(String, usize),
    Fail,
    Panic,
}

impl Handler<Do> for Probe {
    async fn handle(&mut self, Do(steps): Do, cx: &Context) -> Result<String, Error> {
        let mut reply = String::new();
        for step in steps {
            match step {
                Step::Tally(more) => {
                    self.tally.state_mut().total += more;
                    self.tally.write().await?;
                    reply = self.tally.state().total.to_string();
                }
                Step::Note(more) => {
                    let total = self.noted.get().unwrap_or(&0) + more;
                    self.noted.set(total)?;
                    self.journal.write().await?;
                    reply = total.to_string();
                }
                Step::Call(key, steps) => reply = ask(&Grains::current()?, key, &steps).await?,
                Step::AwaitGate => {
                    self.notes.add("waiting");
                    let _ = self.notes.gate.acquire().await;
                }
                Step::Deactivate => cx.deactivate(),
                Step::Remind => {
                    let hour = Duration::from_hours(1);
                    cx.reminders()
                        .register("wake", Duration::from_secs(1), hour)
                        .await?;
                }
                Step::Repeat(text, times) => reply = text.repeat(times),
                Step::Fail => {
                    return Err(Error::other(OutOfTea(io::Error::other("the tin is empty"))));
                }
                Step::Panic => panic!("as it was told"),
            }
        }
        Ok(reply)
    }
}

pub async fn ask(grains: &Grains, key: Key, steps: &[Step]) -> Result<String, Error> {
    grains.get::<Probe>(key).call(Do(steps.to_vec())).await
}

/// Starts a turn, and returns once that waits at its gate.
pub async fn hold(
    grains: &Grains,
    key: Key,
    then: &[Step],
) -> tokio::task::JoinHandle<Result<String, Error>> {
    let (grains, steps) = (grains.clone(), [&[Step::AwaitGate], then].concat());
    let turn = tokio::spawn(async move { ask(&grains, key, &steps).await });
    notes(key).reach("waiting").await;
    turn
}

#[derive(Debug)]
struct OutOfTea(io::Error);

impl fmt::Display for OutOfTea {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("out of tea")
    }
}

impl std::error::Error for OutOfTea {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}
