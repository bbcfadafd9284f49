//! Callers that recover journals and append to them, sometimes to the same one at once.

use std::collections::HashSet;

use argentsea::{Client, DurableList, Error, Journal, JournalId};

use crate::check::Applied;
use crate::history::{Caller, Effect, Expects, History, Id, Outcome, Place};

const SERVICE: &str = "journal";
const JOURNALS: u64 = 40;
/// Fresh journals take over after this many operations, since short ones are compacted most often.
const ERA: u64 = 5_000;

async fn recover(client: &Client, place: &Place) -> Result<(Journal, DurableList<Id>), Error> {
    let journals = client.journals(place.tenant.unwrap())?;
    let id = JournalId::new(&place.key)?;
    let journal = Journal::new(journals.compact_after(3, u64::MAX), id);
    let ids = journal.list("ids")?;
    journal.initialize().await?;
    Ok((journal, ids))
}

pub async fn work(mut caller: Caller) {
    let (client, history) = (caller.client.clone(), caller.history.clone());
    while history.goes_on() {
        let number = history.operations() / ERA * JOURNALS + caller.random.u64(..JOURNALS);
        let place = Place::new(SERVICE, Some(caller.tenant()), number);
        let saw = history.begin_read(&place);
        let Some(Ok((journal, mut ids))) = caller.attempt(recover(&client, &place)).await else {
            continue;
        };
        saw(ids.last().copied());
        for _ in 0..caller.random.u8(..12) {
            let (id, expects) = (history.next_id(), Expects::Read(ids.last().copied()));
            ids.push(id).unwrap();
            let outcome = Outcome::of(&caller.attempt(journal.write()).await);
            history.change(&place, Effect::Put(id), expects, outcome);
            if outcome != Outcome::Acknowledged {
                break;
            }
        }
        if caller.random.bool() {
            journal.abort();
        }
    }
}

/// Each journal that was asked for, in every tenant.
pub async fn recover_all(client: &Client, history: &History) -> Applied {
    let places = Vec::from_iter(history.records().changes.iter().map(|it| it.place.clone()));
    let keys = places.into_iter().filter(|place| place.service == SERVICE);
    let mut applied = Applied::new();
    for key in HashSet::<_>::from_iter(keys.map(|place| place.key)) {
        for place in crate::TENANTS.map(|tenant| Place::new(SERVICE, Some(tenant), &key)) {
            let (_, ids) = recover(client, &place).await.unwrap();
            applied.insert(place, Vec::from_iter(ids.iter().copied().map(Effect::Put)));
        }
    }
    applied
}
