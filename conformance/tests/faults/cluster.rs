//! Callers that change the membership table and the reminder tables.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, SystemTime};

use argentsea::membership::{MembershipTable, SiloAddress, SiloEntry, SiloStatus};
use argentsea::reminders::{MissedTicks, Reminder};
use argentsea::{Client, GrainId, ShardKey};

use crate::check::Applied;
use crate::history::{Caller, Effect, Expects, Id, Outcome, Place};

const CLUSTER: &str = "soak";

fn members(client: &Client) -> (MembershipTable, Place) {
    let table = client.membership_table().unwrap().for_cluster(CLUSTER);
    (table.unwrap(), Place::new("membership", None, CLUSTER))
}

pub async fn initialize(client: &Client) {
    let table = members(client).0;
    conformance::eventually("a cluster", async || table.initialize().await.is_ok()).await;
}

/// The table's value is the name of the silo that was written last.
pub async fn change_members(mut caller: Caller) {
    let (history, (table, place)) = (caller.history.clone(), members(&caller.client));
    while history.goes_on() {
        let saw = history.begin_read(&place);
        let Some(Ok(read)) = caller.attempt(table.read_all()).await else {
            continue;
        };
        let last = read.members.iter().find(|it| it.etag == read.version.etag);
        let value = last.map(|member| member.entry.silo_name.parse().unwrap());
        saw(value);

        let endpoint = SocketAddr::from((Ipv4Addr::LOCALHOST, caller.random.u16(1..10)));
        let (id, silo) = (history.next_id(), SiloAddress::new(endpoint, 1));
        let mut entry = SiloEntry::new(silo, SiloStatus::Active, SystemTime::now());
        entry.silo_name = id.to_string();
        let write = async {
            match read.get(silo) {
                Some(member) => table.update(&entry, member.etag, read.version).await,
                None => table.insert(&entry, read.version).await,
            }
        };
        let outcome = Outcome::of(&caller.attempt(write).await);
        history.change(&place, Effect::Put(id), Expects::Read(value), outcome);
    }
}

pub async fn check_version(client: &Client, applied: &Applied) {
    let (table, place) = members(client);
    let version = table.read_all().await.unwrap().version.number;
    assert_eq!(version, applied[&place].len() as u64);
}

/// A reminder's value is its period.
pub async fn change_reminders(mut caller: Caller) {
    let (history, table) = (caller.history.clone(), caller.client.reminder_table());
    let table = table.unwrap();
    let value = |reminder: &Reminder| reminder.period.as_millis() as Id;
    while history.goes_on() {
        let tenant = caller.tenant();
        let grain = GrainId::of("soak", &ShardKey::new(tenant, 1)).unwrap();
        let place = Place::new("reminder", Some(tenant), caller.random.u8(..5));
        let (name, saw) = (&place.key, history.begin_read(&place));
        let Some(Ok(found)) = caller.attempt(table.read_row(&grain, name)).await else {
            continue;
        };
        saw(found.as_ref().map(value));

        let id = history.next_id();
        let (effect, outcome) = match found.filter(|_| caller.random.bool()) {
            Some(old) => {
                let outcome = match caller.attempt(table.remove(&grain, name, old.etag)).await {
                    Some(Ok(false)) => Outcome::Refused,
                    answer => Outcome::of(&answer),
                };
                (Effect::Remove(value(&old)), outcome)
            }
            None => {
                let (start, period) = (SystemTime::now(), Duration::from_millis(id));
                let upsert = table.upsert(&grain, name, start, period, MissedTicks::Skip);
                (Effect::Put(id), Outcome::of(&caller.attempt(upsert).await))
            }
        };
        history.change(&place, effect, Expects::Anything, outcome);
    }
}
