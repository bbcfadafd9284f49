//! Spreads faults evenly over the operations.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use conformance::{Loss, Proxy, eventually, kill_and_restart};
use fastrand::Rng;

use crate::Soak;
use crate::history::History;
use crate::jobs::Silo;

/// The soak ends when it has had both.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub operations: u64,
    pub faults: u64,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Fault {
    LostRequest,
    TornRequest,
    /// Some for longer than the command time-out.
    DelayedRequest,
    /// It arrives after its connection was cut, and so perhaps after its own retry.
    LateRequest,
    CutAfterCommit,
    LostReply,
    EveryConnectionCut,
    ConnectionsRefused,
    SiloCrashed,
    ServerKilled,
}

/// How often each comes up in 50 faults.
const DECK: [(Fault, usize); 10] = [
    (Fault::LostRequest, 6),
    (Fault::TornRequest, 6),
    (Fault::DelayedRequest, 6),
    (Fault::LateRequest, 8),
    (Fault::CutAfterCommit, 12),
    (Fault::LostReply, 6),
    (Fault::EveryConnectionCut, 2),
    (Fault::ConnectionsRefused, 1),
    (Fault::SiloCrashed, 2),
    (Fault::ServerKilled, 1),
];

/// Texts by which to aim at a kind of request.
const TARGETS: [&str; 15] = [
    "batch_write_member",
    "checked_",
    "orleans_etag_claim",
    "COMMIT",
    "lock_timeout",
    "write_account",
    "orleans_journal_append",
    "orleans_journal_replace",
    "orleans_journal_set_properties",
    "orleans_cluster_write",
    "orleans_reminder",
    "orleans_job",
    "orleans_unit_begin",
    "note_v1",
    "_read",
];

/// Gives how many there were of each.
pub async fn run(
    soak: &Soak,
    silo: &Silo,
    history: &History,
    plan: Plan,
    mut random: Rng,
) -> BTreeMap<Fault, u64> {
    let (mut deck, mut counts) = (Vec::new(), BTreeMap::new());
    for number in 0..plan.faults {
        reach(history, plan.operations * number / plan.faults).await;
        if deck.is_empty() {
            deck.extend(DECK.iter().flat_map(|&(fault, count)| vec![fault; count]));
            random.shuffle(&mut deck);
        }
        let fault = deck.pop().unwrap();
        inject(fault, soak, silo, &mut random).await;
        *counts.entry(fault).or_default() += 1;
    }
    reach(history, plan.operations).await;
    counts
}

async fn reach(history: &History, operations: u64) {
    while let now = history.operations()
        && now < operations
    {
        eventually("another operation", async || history.operations() > now).await;
    }
}

async fn inject(fault: Fault, soak: &Soak, silo: &Silo, random: &mut Rng) {
    let (proxy, delay) = (&soak.proxy, Duration::from_millis(random.u64(..1_500)));
    let loss = match fault {
        Fault::LostRequest => Loss::Request,
        Fault::TornRequest => Loss::Tail(random.usize(1..100)),
        Fault::DelayedRequest => Loss::Time(delay),
        Fault::LateRequest => Loss::Sender(delay),
        Fault::CutAfterCommit => Loss::Tail(100),
        Fault::LostReply => Loss::Reply,
        Fault::EveryConnectionCut => return proxy.cut(),
        Fault::ConnectionsRefused => {
            proxy.refuse(true);
            proxy.cut();
            tokio::time::sleep(delay / 3).await;
            return proxy.refuse(false);
        }
        Fault::SiloCrashed => return silo.crash(),
        Fault::ServerKilled => return kill_and_restart(soak.server).await,
    };
    strike(proxy, loss, TARGETS[random.usize(..TARGETS.len())]).await;
}

/// Returns once a request has suffered the loss: one with `target`, or else any to a shipped routine.
async fn strike(proxy: &Proxy, loss: Loss, target: &str) {
    let (before, start) = (proxy.losses(), Instant::now());
    proxy.lose(loss, target.into());
    eventually("a request to lose", async || {
        if start.elapsed() > Duration::from_millis(200) {
            proxy.retarget(b"orleans_".into());
        }
        proxy.losses() > before
    })
    .await;
}
