//! States of the application's own.

use std::panic::{AssertUnwindSafe, catch_unwind};

use argentsea::journal::{Capture, Durable, Entry, Format, Pending, WriteId};
use argentsea::{Error, Journal, JournalState};

use crate::disk::{Disk, Fate, Op, open, recovered};
use crate::{fails, settle};

/// A counter that notes each call.
struct Counter {
    total: i64,
    pending: Pending,
    calls: Vec<String>,
    is_broken: bool,
}

impl JournalState for Counter {
    fn reset(&mut self) {
        self.total = 0;
        self.pending.clear();
        self.calls.push("reset".into());
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        self.calls.push(format!("replay {}", entry.format()));
        match entry.verb() {
            "add" => entry
                .operands()
                .map(|(amount,): (i64,)| self.total += amount),
            _ => Err(entry.unknown_verb()),
        }
    }

    fn write_pending(&mut self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.take(&mut self.pending)?;
        match self.is_broken {
            true => Err(Error::other("the counter is broken")),
            false => Ok(()),
        }
    }

    fn write_snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.push("add", (&self.total,))
    }

    fn on_recovered(&mut self) {
        self.calls.push("recovered".into());
    }

    fn on_write_completed(&mut self, _: WriteId) {
        self.calls.push("completed".into());
    }
}

async fn counter(journal: &Journal) -> Durable<Counter> {
    let counter = journal.custom("counter", |pending| Counter {
        total: 0,
        calls: vec![format!("writes {}", pending.format())],
        pending,
        is_broken: false,
    });
    journal.initialize().await.unwrap();
    counter.unwrap()
}

fn add(counter: &mut Durable<Counter>, amount: i64) {
    let add = |counter: &mut Counter| {
        counter.pending.push("add", (&amount,))?;
        counter.total += amount;
        Ok(())
    };
    counter.update(add).unwrap();
}

fn calls(counter: &Durable<Counter>) -> String {
    counter.read(|counter| counter.calls.join(", "))
}

#[tokio::test]
async fn a_state_writes_one_format_and_replays_the_stored_one() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal_in(Format::Binary);
    let mut old = counter(&journal).await;
    assert_eq!(calls(&old), "writes binary, reset, recovered");
    add(&mut old, 2);
    journal.write().await?;

    let journal = disk.journal();
    let mut new = counter(&journal).await;
    assert_eq!(
        calls(&new),
        "writes json-lines, reset, replay binary, recovered"
    );
    add(&mut new, 3);
    journal.write().await?;
    journal.write().await?;
    assert_eq!(disk.lines()[1..], [r#"[8,["add",5]]"#]);
    Ok(())
}

#[tokio::test]
async fn completion_comes_once_for_each_acknowledged_write() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let mut counter = counter(&journal).await;
    journal.write().await?;
    disk.hold();
    for _ in 0..3 {
        add(&mut counter, 1);
        drop(journal.write());
    }
    settle().await;
    let empty = journal.write();
    disk.release(Fate::Succeed).await;
    empty.await?;
    add(&mut counter, 1);
    drop(journal.write());
    disk.release(Fate::FailAfter).await;
    assert!(calls(&counter).ends_with("recovered, completed"));
    Ok(())
}

#[tokio::test]
async fn captured_writes_keep_their_results_when_a_later_capture_fails() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let mut counter = counter(&journal).await;
    disk.hold();
    add(&mut counter, 1);
    let running = journal.write();
    settle().await;
    add(&mut counter, 2);
    let waiting = journal.write();
    add(&mut counter, 4);
    counter.update(|counter| Ok(std::mem::replace(&mut counter.is_broken, true)))?;
    fails(
        journal.write().await,
        "state `counter`: the counter is broken",
    );
    fails(journal.write().await, "fenced");

    let shutdown = journal.shutdown();
    disk.release(Fate::Succeed).await;
    disk.release(Fate::Succeed).await;
    tokio::try_join!(running, waiting)?;
    shutdown.await;
    assert!(calls(&counter).ends_with("recovered, completed, completed"));
    assert_eq!(disk.lines()[1..], [r#"[8,["add",1]]"#, r#"[8,["add",2]]"#]);
    Ok(())
}

#[tokio::test]
async fn a_state_cannot_write_from_inside_a_change() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let mut counter = counter(&journal).await;
    fails(
        counter.update(|_| Ok(journal.write()))?.await,
        "its own code",
    );
    add(&mut counter, 1);
    journal.write().await?;
    assert_eq!(disk.changes(), [Op::Append]);
    Ok(())
}

#[tokio::test]
async fn half_a_change_is_never_written_after_a_panic() {
    let disk = Disk::new();
    let (journal, mut list) = open(&disk).await;
    let change = || {
        list.push(1).unwrap();
        panic!("halfway");
    };
    catch_unwind(AssertUnwindSafe(|| journal.atomically(change))).unwrap_err();
    fails(journal.write().await, "a panic");
    assert_eq!((list.len(), recovered(&disk).await.len()), (1, 0));
}
