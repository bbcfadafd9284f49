//! A grain that does what it is told, and notes what happens to it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, io};

use argentsea::jobs::{Job, JobOutcome};
use argentsea::reminders::Tick;
use argentsea::{Call, Context, DurableValue, Error, Grain, Journal, Persistent, Setup, ShardKey};
use argentsea_silo::{GrainCall, Grains, Handler, Message};
use conformance::eventually;
use conformance::library::Writer;
use conformance::states::{Account, Counter, Member};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

pub type Key = ShardKey<i32>;

pub struct Probe {
    key: Key,
    tally: Persistent<Counter>,
    member: Persistent<Member>,
    writer: Persistent<Writer>,
    account: Persistent<Account>,
    noted: DurableValue<i64>,
    journal: Journal,
    notes: Arc<Notes>,
}

#[derive(Call)]
#[argentsea(tenant, routine = "ws.note_v1")]
struct Audit<'a> {
    action: &'a str,
}

/// What outlasts a grain's activations.
pub struct Notes {
    events: Mutex<Vec<String>>,
    gate: Semaphore,
}

pub fn notes(key: Key) -> Arc<Notes> {
    static ALL: Mutex<BTreeMap<i32, Arc<Notes>>> = Mutex::new(BTreeMap::new());
    let blank = || {
        let (events, gate) = (Mutex::default(), Semaphore::new(0));
        Arc::new(Notes { events, gate })
    };
    ALL.lock()
        .unwrap()
        .entry(*key.id())
        .or_insert_with(blank)
        .clone()
}

impl Notes {
    fn add(&self, event: impl Into<String>) {
        self.events.lock().unwrap().push(event.into());
    }

    pub fn events(&self) -> Vec<String> {
        self.events.lock().unwrap().clone()
    }

    pub async fn reach(&self, event: &str) {
        eventually(event, async || self.count(event) > 0).await;
    }

    pub fn count(&self, event: &str) -> usize {
        self.events().iter().filter(|own| *own == event).count()
    }

    pub fn open_gate(&self) {
        self.gate.close();
    }
}

impl Grain for Probe {
    const TYPE: &'static str = "Test.Probe";
    type Key = Key;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            key: *s.key(),
            tally: s.persistent("Tenant")?,
            member: s.persistent("Tenant")?,
            writer: s.persistent("Tenant")?,
            account: s.persistent_at("Common", ("shared".to_owned(), 1))?,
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
        if self.tally.is_changed() {
            self.tally.write().await?;
        }
        self.journal.write().await
    }

    async fn on_reminder(&mut self, tick: &Tick, _: &Context) -> Result<(), Error> {
        assert_eq!(tick.grain.shard(), Some(self.key.shard()));
        self.notes
            .add(format!("tick {} {:?}", tick.name, tick.period));
        Ok(())
    }

    /// A job adds to the journal, and asks for a second round.
    async fn on_job(&mut self, job: &Job, cx: &Context) -> Result<JobOutcome, Error> {
        let total = self.step(Step::Note(1), cx).await?;
        self.notes
            .add(format!("job {} {:?}", job.name, job.metadata));
        Ok(match &*total {
            "1" => JobOutcome::Reschedule(cx.clock().now()),
            _ => JobOutcome::Completed,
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
    /// Adds to the state that has hand-written routines.
    Tally(i64),
    ClearTally,
    /// Appends to a list in generated tables.
    Score(i64),
    ClearScores,
    /// Adds to the state in the journal.
    Note(i64),
    /// Changes the tally and the journal, and writes neither.
    Scribble,
    /// Writes a state whose check refuses an empty text.
    Email(String),
    /// Adds to the common database's record that all probes share, by `update` or by `write`.
    Deposit {
        cents: i64,
        retries: bool,
    },
    /// Commits a unit with another member, a call of a routine, and the journal.
    Unit(Key),
    /// Replies with the tally, the scores and the journal's value.
    Read,
    Reload,
    Commit,
    /// Replies with the message of the step's error.
    Try(Box<Step>),
    Call(Key, Vec<Step>),
    Send(Key, Vec<Step>),
    /// As `Call`, or with `true` as `Send`, from a task that the turn waits for.
    Spawn(Key, Vec<Step>, bool),
    /// Adds to another's tally how often this step has run.
    CallWithCount(Key),
    Schedule,
    /// Stores a job outside the turn, and cancels it through the context.
    Cancel,
    Remind(u64),
    Forget,
    Reminders,
    AwaitGate,
    Log(String),
    Deactivate,
    Repeat(String, usize),
    Fail,
    /// Fails the first time that the grain gets there.
    FailOnce,
    Panic,
}

impl Handler<Do> for Probe {
    async fn handle(&mut self, Do(steps): Do, cx: &Context) -> Result<String, Error> {
        let mut reply = String::new();
        for step in steps {
            reply = match step {
                Step::Try(step) => (self.step(*step, cx).await).unwrap_or_else(|it| it.to_string()),
                step => self.step(step, cx).await?,
            };
        }
        Ok(reply)
    }
}

impl Probe {
    async fn step(&mut self, step: Step, cx: &Context) -> Result<String, Error> {
        match step {
            Step::Tally(more) => {
                self.tally.state_mut().total += more;
                self.tally.write().await?;
                return Ok(self.tally.state().total.to_string());
            }
            Step::ClearTally => self.tally.clear().await?,
            Step::Score(score) => self.member.update(|it| it.scores.push(score)).await?,
            Step::ClearScores => self.member.clear().await?,
            Step::Note(more) => {
                let total = self.noted.get().unwrap_or(&0) + more;
                self.noted.set(total)?;
                self.journal.write().await?;
                return Ok(total.to_string());
            }
            Step::Scribble => {
                self.tally.state_mut().total += 100;
                self.noted.set(self.noted.get().unwrap_or(&0) + 100)?;
            }
            Step::Email(email) => {
                let writer = self.writer.state_mut();
                (writer.nick, writer.email) = (Some(self.key.id().to_string()), email);
                self.writer.write().await?;
            }
            Step::Deposit { cents, retries } => {
                if retries {
                    self.account.update(|it| it.balance += cents).await?;
                } else {
                    self.account.state_mut().balance += cents;
                    self.account.write().await?;
                }
                return Ok(self.account.state().balance.to_string());
            }
            Step::Unit(other) => {
                let mut other = cx.client().storage("Tenant")?.load::<Member>(other).await?;
                other.state_mut().scores.push(7);
                self.noted.set(7)?;
                let action = String::from("unit");
                let (mut work, audit) = (cx.unit_of_work(), Audit { action: &action });
                work.write(&mut other);
                if cx.client().memory().is_none() {
                    work.execute(&audit);
                }
                work.commit().await?;
            }
            Step::Read => {
                let (tally, scores) = (self.tally.state().total, &self.member.state().scores);
                return Ok(format!(
                    "{tally} {scores:?} {}",
                    self.noted.get().unwrap_or(&0)
                ));
            }
            Step::Reload => self.tally.reload().await?,
            Step::Commit => cx.commit().await?,
            Step::Try(_) => unreachable!("tries do not nest"),
            Step::Call(key, steps) => return ask(&Grains::current()?, key, &steps).await,
            Step::Send(key, steps) => ask(&Grains::current()?, key, &steps).send().await?,
            Step::Spawn(key, steps, sends) => {
                let call = ask(&Grains::current()?, key, &steps);
                let task = async move {
                    if sends {
                        call.send().await
                    } else {
                        call.await.map(drop)
                    }
                };
                tokio::spawn(task).await.unwrap()?;
            }
            Step::CallWithCount(key) => {
                self.notes.add("counted");
                let tally = Step::Tally(self.notes.count("counted") as i64);
                return ask(&Grains::current()?, key, &[tally]).await;
            }
            Step::Schedule => {
                let (jobs, tomorrow) = (cx.jobs(), cx.clock().now() + Duration::from_hours(24));
                jobs.schedule(cx.id(), "later", tomorrow, &[]).await?;
            }
            Step::Cancel => {
                let tomorrow = cx.clock().now() + Duration::from_hours(24);
                let jobs = cx.client().jobs();
                let job = jobs.schedule(cx.id(), "never", tomorrow, &[]).await?;
                self.notes.add("cancelling");
                return Ok(cx.jobs().cancel(job).await?.to_string());
            }
            Step::Remind(hours) => {
                let (reminders, period) = (cx.reminders(), Duration::from_hours(hours));
                reminders
                    .ensure("wake", Duration::from_secs(1), period)
                    .await?;
            }
            Step::Forget => {
                let reminder = cx.reminders().get("wake").await?.unwrap();
                cx.reminders().unregister(&reminder).await?;
            }
            Step::Reminders => {
                let all = cx.reminders().list().await?;
                return Ok(format!(
                    "{:?}",
                    Vec::from_iter(all.iter().map(|it| it.period))
                ));
            }
            Step::AwaitGate => {
                self.notes.add("waiting");
                let _ = self.notes.gate.acquire().await;
            }
            Step::Log(event) => self.notes.add(event),
            Step::Deactivate => cx.deactivate(),
            Step::Repeat(text, times) => return Ok(text.repeat(times)),
            Step::FailOnce if self.notes.count("failed") > 0 => {}
            Step::Fail | Step::FailOnce => {
                self.notes.add("failed");
                return Err(Error::other(OutOfTea(io::Error::other("the tin is empty"))));
            }
            Step::Panic => panic!("as it was told"),
        }
        Ok(String::new())
    }
}

pub fn ask(grains: &Grains, key: Key, steps: &[Step]) -> GrainCall<String> {
    grains.get::<Probe>(key).call(Do(steps.to_vec()))
}

/// What a fresh activation reads.
pub async fn stored(grains: &Grains, key: Key) -> String {
    ask(grains, key, &[Step::Deactivate]).await.unwrap();
    ask(grains, key, &[Step::Read]).await.unwrap()
}

/// Starts a turn, and returns once that waits at its gate.
pub async fn hold(
    grains: &Grains,
    key: Key,
    then: &[Step],
) -> tokio::task::JoinHandle<Result<String, Error>> {
    let turn = tokio::spawn(ask(grains, key, &[&[Step::AwaitGate], then].concat()));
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
