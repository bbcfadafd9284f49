//! Units of work.

mod faults;
mod grains;
mod journals;
mod receipts;
mod retries;
mod states;

use argentsea::{Call, Client, GrainState, Persistent, ShardKey};
use conformance::states::{Counter, Member};

/// Adds a row to `ws.audit`.
#[derive(Call)]
#[argentsea(tenant, routine = "ws.note_v1")]
struct Note {
    action: &'static str,
}

const NOTE: Note = Note { action: "note" };

async fn load<S>(client: &Client, shard: i16, id: i32) -> Persistent<S>
where
    S: GrainState<Key = ShardKey<i32>>,
{
    let storage = client.storage("Tenant").unwrap();
    storage.load(ShardKey::new(shard, id)).await.unwrap()
}

/// A generated state of tenant 1, with its name changed.
async fn member(client: &Client, id: i32, name: &str) -> Persistent<Member> {
    let mut member = load::<Member>(client, 1, id).await;
    member.state_mut().name = name.into();
    member
}

/// A hand-written state of tenant 1, with its total raised.
async fn counter(client: &Client, id: i32, more: i64) -> Persistent<Counter> {
    let mut counter = load::<Counter>(client, 1, id).await;
    counter.state_mut().total += more;
    counter
}

/// What is stored of member 1 and counter 1.
async fn stored(client: &Client) -> (String, i64) {
    let name = load::<Member>(client, 1, 1).await.into_state().name;
    (name, load::<Counter>(client, 1, 1).await.state().total)
}
