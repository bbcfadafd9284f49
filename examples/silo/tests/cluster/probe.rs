//! A grain that does what it is told.

use std::collections::BTreeMap;
use std::time::Duration;

use argentsea::{Context, DurableValue, Error, Grain, Journal, Setup, ShardKey};
use argentsea_silo::{Grains, Handler, Message};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub type Key = ShardKey<String>;

/// How many turns each grain has begun, in any silo of this process.
static TURNS: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

pub fn key(name: &str) -> Key {
    ShardKey::new(1, name.to_owned())
}

pub fn forget_turns() {
    TURNS.lock().clear();
}

pub fn turns(name: &str) -> usize {
    TURNS.lock().get(name).copied().unwrap_or(0)
}

pub struct Probe {
    name: String,
    total: DurableValue<i64>,
    journal: Journal,
}

impl Grain for Probe {
    const TYPE: &'static str = "secret-type";
    type Key = Key;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            name: s.key().id().clone(),
            total: s.value("total")?,
            journal: s.journal(),
        })
    }
}

/// Steps to take in one turn. The reply is the result of the last.
#[derive(Deserialize, Serialize)]
pub struct Do(pub Vec<Step>);

impl Message for Do {
    const NAME: &'static str = "secret-message";
    type Reply = String;
}

#[derive(Clone, Deserialize, Serialize)]
pub enum Step {
    Add(i64),
    /// Fails if the total is lower.
    Require(i64),
    /// Subtracts, or replies that the total is too low.
    Take(i64),
    Read,
    Repeat(String, usize),
    Call(String, Vec<Step>),
    /// Waits until the named grain has begun a turn.
    Await(String),
    Fail,
    Panic,
}

impl Probe {
    async fn store(&mut self, total: i64) -> Result<String, Error> {
        self.total.set(total)?;
        self.journal.write().await?;
        Ok(total.to_string())
    }
}

impl Handler<Do> for Probe {
    async fn handle(&mut self, Do(steps): Do, _: &Context) -> Result<String, Error> {
        *TURNS.lock().entry(self.name.clone()).or_default() += 1;
        let mut result = String::new();
        for step in steps {
            let total = *self.total.get().unwrap_or(&0);
            match step {
                Step::Add(more) => result = self.store(total + more).await?,
                Step::Require(least) if total < least => return Err(Error::other("too low")),
                Step::Require(_) => {}
                Step::Take(some) if total < some => result = "too low".to_owned(),
                Step::Take(some) => result = self.store(total - some).await?,
                Step::Read => result = total.to_string(),
                Step::Repeat(text, count) => result = text.repeat(count),
                Step::Call(name, steps) => {
                    let other = Grains::current()?.get::<Probe>(key(&name));
                    result = other.call(Do(steps)).await?;
                }
                Step::Await(name) => {
                    while turns(&name) == 0 {
                        tokio::time::sleep(Duration::from_millis(20)).await;
                    }
                }
                Step::Fail => return Err(Error::other("secret-error")),
                Step::Panic => panic!("as it was told"),
            }
        }
        Ok(result)
    }
}
