//! Concurrent use of the membership table must be explicable as one operation after another.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use argentsea::Etag;
use argentsea::membership::{
    MembershipTable, SiloAddress, SiloEntry, SiloStatus, Snapshot, TableVersion, Vote,
};
use conformance::{Backend, on_every_backend};

use super::{at, entry, table_of};

on_every_backend![a_concurrent_history_matches_a_sequential_model];

#[expect(clippy::large_enum_variant, reason = "there are few")]
enum Operation {
    Read(Snapshot),
    Beat(SiloAddress, u64),
    Write {
        entry: SiloEntry,
        row_etag: Option<Etag>,
        from: TableVersion,
        to: Option<TableVersion>,
    },
}

/// An operation, between two counts of a clock that all workers share.
struct Event {
    began: u64,
    operation: Operation,
    ended: u64,
}

async fn work(table: MembershipTable, seed: u64, counter: Arc<AtomicU64>) -> Vec<Event> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut seen = table.read_all().await.unwrap();
    let mut events = Vec::new();
    for step in 0..80 {
        let mut entry = entry(random.u16(1..=5), SiloStatus::Active);
        let known = seen.get(entry.address).map(|member| member.etag);
        let began = counter.fetch_add(1, SeqCst);
        let operation = match random.u8(..10) {
            0..4 => {
                seen = table.read_all().await.unwrap();
                Operation::Read(seen.clone())
            }
            4..6 if known.is_some() => {
                let time = random.u64(..1000);
                table.heartbeat(entry.address, at(time)).await.unwrap();
                Operation::Beat(entry.address, time)
            }
            _ => {
                entry.silo_name = format!("{seed}.{step}");
                entry.heartbeat_at = at(random.u64(..1000));
                entry.votes = vec![Vote::new(entry.address, at(step)); random.usize(..3)];
                let from = seen.version;
                let row_etag = match random.u8(..8) {
                    0 => None,
                    1 => Some(from.etag),
                    _ => known,
                };
                let outcome = match row_etag {
                    Some(etag) => table.update(&entry, etag, from).await,
                    None => table.insert(&entry, from).await,
                };
                let to = outcome
                    .inspect_err(|e| assert!(e.is_conflict(), "{e}"))
                    .ok();
                Operation::Write {
                    entry,
                    row_etag,
                    from,
                    to,
                }
            }
        };
        let ended = counter.fetch_add(1, SeqCst);
        events.push(Event {
            began,
            operation,
            ended,
        });
    }
    events
}

/// The table at one version, and when the write that made it ran.
#[derive(Clone)]
struct State {
    version: TableVersion,
    rows: BTreeMap<SiloAddress, (SiloEntry, Etag)>,
    began: u64,
    ended: u64,
}

/// Applies the successful writes in the order of their versions. Each must have been allowed.
fn replay(zero: TableVersion, events: &[Event]) -> Vec<State> {
    let mut writes = Vec::from_iter(events.iter().filter_map(|event| match &event.operation {
        Operation::Write {
            entry,
            row_etag,
            from,
            to,
        } => Some(((*to)?, from, entry, row_etag, event)),
        _ => None,
    }));
    writes.sort_by_key(|write| write.0.number);
    let mut states = vec![State {
        version: zero,
        rows: BTreeMap::new(),
        began: 0,
        ended: 0,
    }];
    for (to, from, entry, row_etag, event) in writes {
        let mut state = states.last().unwrap().clone();
        assert_eq!(*from, state.version, "two writes won one version");
        let old = state.rows.remove(&entry.address);
        assert_eq!(old.as_ref().map(|old| old.1), *row_etag);
        let mut entry = entry.clone();
        if let Some((old, _)) = old {
            entry.heartbeat_at = entry.heartbeat_at.max(old.heartbeat_at);
        }
        state.rows.insert(entry.address, (entry, to.etag));
        (state.version, state.began, state.ended) = (to, event.began, event.ended);
        states.push(state);
    }
    states
}

fn check_read(read: &Snapshot, event: &Event, states: &[State], events: &[Event]) {
    let number = read.version.number as usize;
    let (state, next) = (&states[number], states.get(number + 1));
    assert!(next.is_none_or(|next| next.ended > event.began), "stale");
    assert_eq!(
        (read.version, read.members.len()),
        (state.version, state.rows.len())
    );
    for (member, (entry, etag)) in read.members.iter().zip(state.rows.values()) {
        let latest_beat = |counts: &dyn Fn(&Event) -> bool| {
            let beats = events.iter().filter_map(|other| match other.operation {
                Operation::Beat(silo, time) if silo == entry.address && counts(other) => {
                    Some(at(time))
                }
                _ => None,
            });
            beats.fold(entry.heartbeat_at, Ord::max)
        };
        let certain = latest_beat(&|beat| beat.ended < event.began);
        let possible = latest_beat(&|beat| beat.began < event.ended);
        let mut entry = entry.clone();
        entry.heartbeat_at = member.entry.heartbeat_at.clamp(certain, possible);
        assert_eq!((&member.entry, member.etag), (&entry, *etag));
    }
}

async fn a_concurrent_history_matches_a_sequential_model(backend: Backend) {
    let table = table_of(&backend.client()).await;
    let zero = table.read_all().await.unwrap().version;
    let counter = Arc::new(AtomicU64::new(1));
    let spawn = |seed| tokio::spawn(work(table.clone(), seed, counter.clone()));
    let mut events = Vec::new();
    for worker in Vec::from_iter((1..=6).map(spawn)) {
        events.extend(worker.await.unwrap());
    }
    events.push(Event {
        began: u64::MAX,
        operation: Operation::Read(table.read_all().await.unwrap()),
        ended: u64::MAX,
    });

    let states = replay(zero, &events);
    let mut conflicts = 0;
    for event in &events {
        match &event.operation {
            Operation::Read(read) => check_read(read, event, &states, &events),
            Operation::Write {
                entry,
                row_etag,
                from,
                to: None,
            } => {
                let number = from.number as usize;
                let was_overtaken = states
                    .get(number + 1)
                    .is_some_and(|next| next.began < event.ended);
                let row = states[number].rows.get(&entry.address).map(|row| row.1);
                assert!(
                    was_overtaken || row != *row_etag,
                    "a conflict without cause"
                );
                conflicts += 1;
            }
            _ => {}
        }
    }
    assert!(
        states.len() > 10 && conflicts > 10,
        "the history is too tame"
    );
}
