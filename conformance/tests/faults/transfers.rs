//! Callers that move amounts between records. Each transfer is a unit of work with a call, a job
//! and a receipt.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use argentsea::{Call, Client, Error, GrainId, ShardKey};
use conformance::states::{Counter, Member};
use conformance::{Backend, Db};
use serde::{Deserialize, Serialize};

use crate::TENANTS;
use crate::check::Applied;
use crate::history::{Caller, Effect, Expects, History, Id, Outcome, Place};

const SERVICE: &str = "transfer";

/// Above the keys of the other callers. The even ones are generated records, and the odd ones
/// hand-written.
const PURSES: std::ops::Range<i32> = 1000..1040;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
struct Transfer {
    from: i32,
    to: i32,
    amount: i64,
}

/// Not idempotent: each run adds a row to `ws.audit`.
#[derive(Call)]
#[argentsea(tenant, routine = "ws.note_v1")]
struct Note {
    action: String,
}

/// Every transfer that was asked for, with its tenant.
#[derive(Clone, Default)]
pub struct Requests(Arc<Mutex<Vec<(i16, Id)>>>);

pub async fn work(mut caller: Caller, requests: Requests) {
    let (history, client) = (caller.history.clone(), caller.client.clone());
    while history.goes_on() {
        let (id, tenant) = (history.next_id(), caller.tenant());
        let [from, to] = [(); 2].map(|()| caller.random.i32(PURSES));
        let amount = caller.random.i64(1..1000);
        let transfer = Transfer { from, to, amount };
        if from == to {
            continue;
        }
        requests.0.lock().unwrap().push((tenant, id));

        // It is repeated now and then whatever its outcome, as a caller who heard nothing would.
        let (mut outcome, mut successes) = (Outcome::Refused, 0);
        loop {
            let answer = caller.attempt(commit(&client, tenant, id, transfer)).await;
            successes += u8::from(matches!(answer, Some(Ok(true))));
            outcome = match (outcome, Outcome::of(&answer)) {
                (Outcome::Acknowledged, _) | (_, Outcome::Refused) => outcome,
                (_, latest) => latest,
            };
            if caller.random.u8(..3) > 0 {
                break;
            }
            history.next_id();
        }
        if successes > 1 {
            history.violation(format!("one request succeeded twice: {id}"));
        }
        let place = Place::new(SERVICE, Some(tenant), id);
        history.change(&place, Effect::Put(id), Expects::Read(None), outcome);
    }
}

/// Returns false if it was done before.
async fn commit(client: &Client, tenant: i16, id: Id, transfer: Transfer) -> Result<bool, Error> {
    let Transfer { from, to, amount } = transfer;
    let change = |purse: &ShardKey<i32>| if *purse.id() == to { amount } else { -amount };
    let keys = |parity| {
        let own = [from, to].into_iter().filter(move |it| it % 2 == parity);
        own.map(|purse| ShardKey::new(tenant, purse))
    };
    let storage = client.storage("Tenant")?;
    let mut members = storage.load_many::<Member>(keys(0)).await?;
    let mut counters = storage.load_many::<Counter>(keys(1)).await?;

    let mut work = client.unit_of_work();
    for member in &mut members {
        let state = member.state_mut();
        state.name = "1".into();
        state.scores = vec![state.scores.iter().sum::<i64>() + change(&state.key)];
        work.write(member);
    }
    for counter in &mut counters {
        counter.state_mut().total += change(counter.key());
        work.write(counter);
    }
    let (name, grain) = (id.to_string(), ShardKey::new(tenant, 1));
    let action = name.clone();
    let note = Note { action };
    work.execute(&note);
    work.schedule(&GrainId::of("soak", &grain)?, &name, SystemTime::now(), &[]);
    work.receipt(&name, &transfer);
    match work.commit().await {
        Err(error) if error.is_duplicate() => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// Gives the runs of the call. The receipts must be of the same transfers, the balances their sums,
/// and the history is told that just their jobs must have been delivered.
pub async fn audit(backend: &Backend, history: &History, requests: &Requests) -> Applied {
    let mut applied = Applied::new();
    for tenant in TENANTS {
        let column = async |sql| backend.column(Db::Tenant(tenant), sql).await;
        let place = |id: Id| Place::new(SERVICE, Some(tenant), id);
        for action in column("SELECT action FROM ws.audit WHERE action ~ '^\\d+$'").await {
            let id = action.parse().unwrap();
            applied.entry(place(id)).or_default().push(Effect::Put(id));
        }

        let mut receipts = HashMap::<Id, Transfer>::new();
        let sql = "SELECT receipt_id || ' ' || reply FROM orleans.receipt WHERE reply IS NOT NULL";
        for line in column(sql).await {
            let (id, reply) = line.split_once(' ').unwrap();
            receipts.insert(id.parse().unwrap(), serde_json::from_str(reply).unwrap());
        }
        check_balances(backend, history, tenant, receipts.values()).await;

        let requests = requests.0.lock().unwrap();
        for &(_, id) in requests.iter().filter(|it| it.0 == tenant) {
            let has_committed = receipts.contains_key(&id);
            if has_committed != applied.contains_key(&place(id)) {
                history.violation(format!("a receipt or a call without the other: {id}"));
            }
            let outcome = match has_committed {
                true => Outcome::Acknowledged,
                false => Outcome::Refused,
            };
            let job = Place::new(crate::jobs::SERVICE, Some(tenant), id);
            history.change(&job, Effect::Put(id), Expects::Anything, outcome);
        }
    }
    applied
}

async fn check_balances(
    backend: &Backend,
    history: &History,
    tenant: i16,
    transfers: impl Iterator<Item = &Transfer>,
) {
    let mut expected = HashMap::<i32, i64>::new();
    for transfer in transfers {
        *expected.entry(transfer.from).or_default() -= transfer.amount;
        *expected.entry(transfer.to).or_default() += transfer.amount;
    }
    let (storage, mut sum) = (backend.client().storage("Tenant").unwrap(), 0);
    for purse in PURSES {
        let key = ShardKey::new(tenant, purse);
        let scores = storage
            .load::<Member>(key)
            .await
            .unwrap()
            .into_state()
            .scores;
        let total = storage.load::<Counter>(key).await.unwrap().state().total;
        let balance = scores.iter().sum::<i64>() + total;
        if balance != expected.get(&purse).copied().unwrap_or_default() {
            history.violation(format!("a balance is not that of the receipts: {key:?}"));
        }
        sum += balance;
    }
    if sum != 0 {
        history.violation(format!("the balances do not add up: tenant {tenant}"));
    }
}
