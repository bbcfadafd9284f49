//! Changes that other clients make, and the notes that tell of them. The clock never reaches a
//! reload, so only a note can explain a tick.

use argentsea::memory::Service;
use argentsea::reminders::{MissedTicks, Reminders};
use argentsea::{Client, Clock, Config};
use conformance::{Backend, Db, eventually, on_every_backend};
use futures_util::{StreamExt, stream};

use super::rig::Rig;
use super::{DAY, Outage, at, client_on, grain, lose_notes, seconds};

on_every_backend![
    what_is_added_or_changed_elsewhere_is_on_time,
    what_is_removed_or_replaced_elsewhere_never_fires_even_without_notes;
    needing_sql:
    an_idle_silo_asks_only_the_common_database,
    writers_of_one_tenant_share_a_note,
    a_note_follows_when_the_common_database_is_back,
    a_silo_that_could_not_read_notes_reloads,
];

/// A silo, and another client.
async fn two_clients(backend: &Backend) -> (Rig, Client) {
    let clock = Clock::manual();
    let rig = Rig::start(&client_on(backend, backend.config(), &clock), 1).await;
    (rig, client_on(backend, backend.config(), &clock))
}

async fn daily(reminders: &Reminders, name: &str, delay: u64) {
    let registered = reminders.register(name, seconds(delay), seconds(DAY));
    registered.await.unwrap();
}

async fn what_is_added_or_changed_elsewhere_is_on_time(backend: Backend) {
    let (rig, client) = two_clients(&backend).await;
    let reminders = client.reminders(grain(2, 1));
    // The note of a distant reminder must not stand for a near one.
    daily(&reminders, "distant", DAY).await;
    daily(&reminders, "now", 0).await;
    rig.fires(&[("now", 0)]).await;

    daily(&reminders, "moved", 100).await;
    rig.holds(1).await;
    daily(&reminders, "moved", 5).await;
    daily(&reminders, "distant", 5).await;
    rig.at(5).fires(&[("distant", 5), ("moved", 5)]).await;

    let (table, other) = (client.reminder_table().unwrap(), grain(1, 1));
    let upsert = table.upsert(&other, "raw", at(100), seconds(DAY), MissedTicks::Skip);
    upsert.await.unwrap();
    rig.at(100).fires(&[("raw", 100)]).await;
    assert_eq!(rig.service.tenants()[&2].loaded_at, Some(at(0)));
    rig.end().await;
}

async fn what_is_removed_or_replaced_elsewhere_never_fires_even_without_notes(backend: Backend) {
    lose_notes(&backend).await;
    let clock = Clock::manual();
    let reminders = client_on(&backend, backend.config(), &clock).reminders(grain(1, 1));
    // Babelfish's OPENJSON leaves escapes in.
    let kept = backend.either("kept \"é\"", "kept é");
    for name in [kept, "removed", "replaced"] {
        daily(&reminders, name, 10).await;
    }
    let rig = Rig::start(&client_on(&backend, backend.config(), &clock), 1).await;
    let removed = reminders.get("removed").await.unwrap().unwrap();
    reminders.unregister(&removed).await.unwrap();
    daily(&reminders, "replaced", 20).await;
    assert_eq!(rig.scheduled(), 3);
    rig.at(10).fires(&[(kept, 10)]).await;
    rig.at(20).fires(&[("replaced", 20)]).await;
    rig.end().await;
}

async fn an_idle_silo_asks_only_the_common_database(backend: Backend) {
    let common = Outage::of(&backend, Db::Common, backend.config()).await;
    let tenant = Outage::of(&backend, Db::Tenant(1), common.config()).await;
    let clock = Clock::manual();
    let rig = Rig::start(&client_on(&backend, tenant.config(), &clock), 1).await;
    let (polls, reads) = (common.round_trips(), tenant.round_trips());
    let client = client_on(&backend, backend.config(), &clock);
    // Neither of these is a reason to look at tenant 1.
    daily(&client.reminders(grain(1, 1)), "distant", DAY).await;
    daily(&client.reminders(grain(2, 1)), "now", 0).await;
    rig.fires(&[("now", 0)]).await;
    eventually("polls", async || common.round_trips() >= polls + 3).await;
    assert_eq!(tenant.round_trips(), reads);
}

#[tokio::test]
async fn one_note_among_a_thousand_tenants_costs_two_reads() {
    let (client, clock) = (Client::in_memory(), Clock::manual());
    let memory = client.memory().unwrap();
    for shard in 1..=1000 {
        daily(&client.reminders(grain(shard, 1)), "distant", DAY).await;
    }
    let rig = Rig::start(&memory.client().with_clock(clock.clone()), 1).await;
    let before = memory.requests(Service::Reminders);
    daily(&client.reminders(grain(500, 1)), "soon", 299).await;
    rig.holds(1).await;
    rig.at(299).fires(&[("soon", 299)]).await;
    // The write, the read of the changes, and the check before the tick.
    assert_eq!(memory.requests(Service::Reminders) - before, 3);
}

async fn writers_of_one_tenant_share_a_note(backend: Backend) {
    let common = Outage::of(&backend, Db::Common, backend.config()).await;
    let client = client_on(&backend, common.config(), &Clock::manual());
    let register = async |id| daily(&client.reminders(grain(1, id)), "a", 10).await;
    stream::iter(0..300).for_each_concurrent(8, register).await;
    assert!(common.round_trips() < 50, "{}", common.round_trips());
    assert_eq!(backend.count(Db::Common, "orleans.note").await, 1);
}

async fn a_note_follows_when_the_common_database_is_back(backend: Backend) {
    let (rig, _) = two_clients(&backend).await;
    let common = Outage::of(&backend, Db::Common, backend.config()).await;
    let client = client_on(&backend, common.config(), rig.client.clock());
    let reminders = client.reminders(grain(1, 1));
    // It takes connections and never answers. If each write waited, these would take minutes.
    common.proxy.as_ref().unwrap().ignore(true);
    let writes = async {
        for _ in 0..100 {
            daily(&reminders, "a", 0).await;
        }
    };
    tokio::time::timeout(seconds(60), writes).await.unwrap();
    assert_eq!(backend.count(Db::Common, "orleans.note").await, 0);

    common.proxy.as_ref().unwrap().ignore(false);
    common.end();
    rig.fires(&[("a", 0)]).await;
    rig.end().await;
}

async fn a_silo_that_could_not_read_notes_reloads(backend: Backend) {
    lose_notes(&backend).await;
    let common = Outage::of(&backend, Db::Common, backend.config()).await;
    let (clock, config) = (Clock::manual(), common.config());
    let config = config.set(backend.global("RetryCount"), 0);
    let rig = Rig::start(&client_on(&backend, config, &clock), 1).await;
    let client = client_on(&backend, backend.config(), &clock);
    daily(&client.reminders(grain(1, 1)), "a", 0).await;
    let proxy = common.proxy.as_ref().unwrap();
    proxy.lose_request(backend.on_the_wire(backend.either("note_read", "NoteRead")));
    // A prepared statement is named only on a new connection.
    proxy.cut();
    rig.fires(&[("a", 0)]).await;
    rig.end().await;
}

#[tokio::test]
async fn a_client_without_a_common_database_registers() {
    let backend = Backend::postgres();
    let Backend::Postgres(server, _) = &backend else {
        unreachable!()
    };
    let config = Config::builder()
        .set("PgShardSets:0:ShardSetName", "Default")
        .set("PgShardSets:0:Host", server.host())
        .set("PgShardSets:0:Port", server.port())
        .set("PgShardSets:0:UserName", server.user())
        .set("PgShardSets:0:Password", server.password())
        .set("PgShardSets:0:Shards:0:ShardId", 1)
        .set(
            "PgShardSets:0:Shards:0:Database",
            backend.database(Db::Tenant(1)),
        );
    let (rig, _) = two_clients(&backend).await;
    let client = client_on(&backend, config, rig.client.clock());
    daily(&client.reminders(grain(1, 1)), "a", 10).await;
    rig.at(300).fires(&[("a", 10)]).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn on_postgres_a_commit_that_outlasts_its_note_leaves_another() {
    let backend = Backend::postgres();
    let (rig, client) = two_clients(&backend).await;
    let sql = async |sql| backend.execute(Db::Tenant(1), sql).await;
    sql("CREATE TABLE gate (); INSERT INTO gate DEFAULT VALUES;
        CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            WHILE EXISTS (SELECT FROM public.gate) LOOP PERFORM pg_sleep(0.02); END LOOP;
            RETURN NULL;
        END $$;
        CREATE TRIGGER wait AFTER INSERT ON orleans.reminder FOR EACH ROW EXECUTE FUNCTION wait()")
    .await;
    let reminders = client.reminders(grain(1, 1));
    tokio::join!(daily(&reminders, "a", 0), async {
        // It was left before the commit, and the silo has heard the last of it.
        let closed = "orleans.note WHERE open_until < now() - interval '1.5 seconds'";
        eventually("the note's end", async || {
            backend.count(Db::Common, closed).await == 1
        })
        .await;
        sql("DELETE FROM gate").await;
    });
    drop((reminders, client));
    rig.fires(&[("a", 0)]).await;
    rig.end().await;
}
