//! Callers on several threads. Each change moves money between two states, so a capture that split
//! one would store a total other than 0.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use argentsea::journal::Format;
use argentsea::{DurableValue, Journal};

use crate::disk::{Disk, Op};

const TRANSFERS: i64 = 300;

type Account = DurableValue<i64>;

fn transfer(from: &mut Account, to: &mut Account) {
    from.set(from.get().unwrap_or(&0) - 1).unwrap();
    std::thread::yield_now();
    to.set(to.get().unwrap_or(&0) + 1).unwrap();
}

fn disk() -> Disk {
    let mut disk = Disk::new();
    disk.journals = disk.journals.compact_after(5, u64::MAX);
    disk
}

/// Recovers the journal as it was after each operation.
async fn assert_always_balanced(disk: &Disk, transfers: i64) {
    let events = std::mem::take(&mut disk.controls().events);
    let (mut bytes, mut last) = (Vec::new(), 0);
    for event in events {
        if event.op == Op::Replace {
            bytes.clear();
        }
        bytes.extend(event.bytes);
        let journal = Disk::holding(Format::JsonLines, &bytes).journal();
        let accounts: [Account; 2] = ["from", "to"].map(|name| journal.value(name).unwrap());
        journal.initialize().await.unwrap();
        let [from, to] = accounts.map(|account| *account.get().unwrap_or(&0));
        assert!(from + to == 0 && to >= last, "{from} and {to} after {last}");
        last = to;
    }
    assert_eq!(last, transfers);
}

/// Runs `transfer` while another thread writes as fast as it can.
async fn beside_a_writer(journal: &Journal, mut transfer: impl FnMut()) {
    journal.initialize().await.unwrap();
    let is_done = AtomicBool::new(false);
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_done.load(Relaxed) {
                drop(journal.write());
                std::thread::yield_now();
            }
        });
        (0..TRANSFERS).for_each(|_| transfer());
        is_done.store(true, Relaxed);
    });
    journal.write().await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn changes_and_writes_under_the_owners_turn_are_never_split() {
    let disk = disk();
    let journal = disk.journal();
    let accounts = ["from", "to"].map(|name| journal.value(name).unwrap());
    let turn = Arc::new(Mutex::new(accounts));
    journal.initialize().await.unwrap();
    let caller = |_| {
        let (journal, turn) = (journal.clone(), turn.clone());
        tokio::spawn(async move {
            for _ in 0..TRANSFERS / 4 {
                let write = {
                    let [from, to] = &mut *turn.lock().unwrap();
                    transfer(from, to);
                    journal.write()
                };
                write.await.unwrap();
            }
        })
    };
    (futures_util::future::try_join_all((0..4).map(caller)).await).unwrap();
    assert_always_balanced(&disk, TRANSFERS).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn atomically_holds_off_a_writer_on_another_thread() {
    let disk = disk();
    let journal = disk.journal();
    let [mut from, mut to] = ["from", "to"].map(|name| journal.value(name).unwrap());
    beside_a_writer(&journal, || {
        journal.atomically(|| transfer(&mut from, &mut to))
    })
    .await;
    assert_always_balanced(&disk, TRANSFERS).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn so_does_the_guard_of_a_shared_state() {
    let disk = disk();
    let journal = disk.journal();
    let [from, to] = ["from", "to"].map(|name| journal.get_or_add(name, Journal::value).unwrap());
    beside_a_writer(&journal, || transfer(&mut from.lock(), &mut to.lock())).await;
    assert_always_balanced(&disk, TRANSFERS).await;
}
