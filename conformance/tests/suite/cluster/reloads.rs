//! How a service keeps up with the table.

use argentsea::Clock;
use argentsea::membership::SiloOptions;
use argentsea::reminders::{ReminderOptions, ReminderService};
use conformance::{Backend, Db, assert_fails, eventually, on_every_backend};

use super::rig::Rig;
use super::{DAY, Outage, at, client_on, endpoint, grain, lose_notes, seconds};

on_every_backend![
    a_reload_finds_what_changed_elsewhere,
    only_reminders_that_are_due_soon_are_held,
    a_failed_reload_is_retried_and_ticks_wait_for_their_tenant,
    a_hanging_reload_holds_up_nothing;
    needing_sql:
    tenants_come_and_go_with_the_configuration,
];

async fn a_reload_finds_what_changed_elsewhere(backend: Backend) {
    lose_notes(&backend).await;
    let clock = Clock::manual();
    let elsewhere = client_on(&backend, backend.config(), &clock).reminders(grain(1, 1));
    let register = async |name, delay| {
        elsewhere
            .register(name, seconds(delay), seconds(DAY))
            .await
            .unwrap()
    };
    register("kept", 400).await;
    register("moved", 400).await;
    let deleted = register("deleted", 400).await;
    let rig = Rig::start(&client_on(&backend, backend.config(), &clock), 1).await;
    assert_eq!(rig.scheduled(), 3);

    register("moved", 450).await;
    register("new", 400).await;
    register("soon", 10).await;
    elsewhere.unregister(&deleted).await.unwrap();
    rig.at(299);
    elsewhere.list().await.unwrap();
    assert_eq!(rig.service.tenants()[&1].loaded_at, Some(at(0)));
    // Its first tick fell before the owner could know of it.
    rig.at(300).fires(&[("soon", 10)]).await;
    rig.loaded().await;
    rig.at(400).fires(&[("kept", 400), ("new", 400)]).await;
    rig.at(450).fires(&[("moved", 450)]).await;

    register("forwarded", 0).await;
    rig.at(451).service.reload_grain(&grain(1, 1));
    rig.fires(&[("forwarded", 450)]).await;
    for time in [600, 900] {
        rig.at(time).loaded().await;
    }
    rig.end().await;
}

async fn only_reminders_that_are_due_soon_are_held(backend: Backend) {
    let client = client_on(&backend, backend.config(), &Clock::manual());
    let reminders = client.reminders(grain(1, 1));
    let register = async |name, delay| {
        reminders
            .register(name, seconds(delay), seconds(700))
            .await
            .unwrap()
    };
    register("a", 600).await;
    register("b", 601).await;
    let rig = Rig::start(&client, 1).await;
    assert_eq!(rig.scheduled(), 1);
    register("c", 601).await;
    register("d", 0).await;
    rig.fires(&[("d", 0)]).await;
    assert_eq!(rig.scheduled(), 1);

    rig.at(300).loaded().await;
    assert_eq!(rig.scheduled(), 4);
    rig.at(601)
        .fires(&[("a", 600), ("b", 601), ("c", 601)])
        .await;
    rig.holds(1).await;
    rig.end().await;

    let silo = client.join(SiloOptions::new(endpoint(2))).await.unwrap();
    let narrow = ReminderOptions::default().window(seconds(299));
    let started = ReminderService::start(&client, &silo, |_| async { Ok(()) }, narrow);
    assert_fails!(started, "at least the reload interval");
}

async fn a_failed_reload_is_retried_and_ticks_wait_for_their_tenant(backend: Backend) {
    lose_notes(&backend).await;
    let (clock, outage) = (
        Clock::manual(),
        Outage::of(&backend, Db::Tenant(1), backend.config()).await,
    );
    let elsewhere = client_on(&backend, backend.config(), &clock).reminders(grain(1, 1));
    elsewhere
        .register("old", seconds(310), seconds(60))
        .await
        .unwrap();
    let rig = Rig::start(&client_on(&backend, outage.config(), &clock), 1).await;
    elsewhere
        .register("new", seconds(380), seconds(DAY))
        .await
        .unwrap();

    outage.begin();
    let failures = async |count| {
        eventually("a failure", async || {
            rig.service.tenants()[&1].failures == count
        })
        .await;
    };
    // The pauses double. Had the try at 306 been made, that at 307 would not be.
    for (time, count) in [(300, 1), (301, 2), (302, 2), (303, 3), (306, 3), (307, 4)] {
        rig.at(time);
        failures(count).await;
    }
    rig.at(370);
    failures(5).await;
    // The silo cannot tell whether the reminder has been removed.
    rig.starts(&[]).await;
    assert!(rig.service.tenants()[&1].error.is_some());
    assert_eq!(rig.service.tenants()[&2].error, None);

    outage.end();
    rig.at(386);
    eventually("the load", async || rig.service.tenants()[&1].failures == 0).await;
    rig.at(400).fires(&[("new", 380), ("old", 370)]).await;
    let healed = &rig.service.tenants()[&1];
    assert_eq!((healed.failures, &healed.error), (0, &None));
    rig.end().await;
}

async fn a_hanging_reload_holds_up_nothing(backend: Backend) {
    lose_notes(&backend).await;
    let (clock, outage) = (
        Clock::manual(),
        Outage::of(&backend, Db::Tenant(1), backend.config()).await,
    );
    // The outage's end cuts idle connections too, and a retry may take one before that shows.
    let config = outage.config().set(backend.global("RetryCount"), 5);
    let rig = Rig::start(&client_on(&backend, config, &clock), 1).await;
    let reminders = rig.client.reminders(grain(1, 1));
    let register = async |name, delay| {
        reminders
            .register(name, seconds(delay), seconds(60))
            .await
            .unwrap()
    };
    // Through another client, whose notes cannot start the read that is to hang.
    let early = client_on(&backend, backend.config(), &clock).reminders(grain(1, 1));
    let register_early = async |name| early.register(name, seconds(310), seconds(60)).await;
    register_early("kept").await.unwrap();
    let removed = register_early("removed").await.unwrap();
    rig.service.reload_grain(&grain(1, 1));
    rig.holds(2).await;
    let neighbour = client_on(&backend, backend.config(), &clock).reminders(grain(2, 1));
    neighbour
        .register("neighbour", seconds(310), seconds(DAY))
        .await
        .unwrap();

    outage.stall_a_reload();
    rig.at(300).holds(3).await;
    outage.has_stalled().await;
    register("added", 10).await;
    reminders.unregister(&removed).await.unwrap();
    rig.at(310)
        .fires(&[("added", 310), ("kept", 310), ("neighbour", 310)])
        .await;
    assert_eq!(rig.service.tenants()[&1].loaded_at, Some(at(0)));

    outage.end();
    eventually("the load", async || {
        rig.service.tenants()[&1].loaded_at > Some(at(0))
    })
    .await;
    rig.at(370).fires(&[("added", 370), ("kept", 370)]).await;
    rig.end().await;
}

async fn tenants_come_and_go_with_the_configuration(backend: Backend) {
    let clock = Clock::manual();
    let reminders = client_on(&backend, backend.config(), &clock).reminders(grain(2, 1));
    reminders
        .register("a", seconds(10), seconds(60))
        .await
        .unwrap();
    let second = format!("{}ShardSets:0:Shards:1", backend.either("Pg", "Sql"));
    let database = format!("{second}:{}", backend.either("Database", "InitialCatalog"));
    // A shard 3 stands in the place of shard 2.
    let without = (backend.config())
        .set(format!("{second}:ShardId"), 3)
        .set(database, "absent");
    let client = client_on(&backend, without.clone(), &clock);
    let silo = client.join(SiloOptions::new(endpoint(1))).await.unwrap();
    let rig = Rig::on(&client, silo, ReminderOptions::default());
    let shards = || Vec::from_iter(rig.service.tenants().into_keys());
    assert_eq!(shards(), [1, 3]);

    client.reload(backend.config().build().unwrap()).unwrap();
    rig.holds(1).await;
    assert_eq!(shards(), [1, 2]);
    rig.at(10).fires(&[("a", 10)]).await;
    client.reload(without.build().unwrap()).unwrap();
    eventually("the removal", async || shards() == [1, 3]).await;
    rig.at(70).end().await;
}

/// The rows are read before the changes, and arrive after them.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn on_postgres_stale_rows_undo_no_later_change() {
    let (backend, clock) = (Backend::postgres(), Clock::manual());
    let rig = Rig::start(&client_on(&backend, backend.config(), &clock), 1).await;
    let sql = async |sql| backend.execute(Db::Tenant(1), sql).await;
    sql("CREATE TABLE gate ();
        ALTER FUNCTION rdr.orleans_reminder_read_ranges_v2 RENAME TO prompt;
        CREATE FUNCTION rdr.orleans_reminder_read_ranges_v2(service_id text, ranges text)
        RETURNS TABLE (grain_id text, name text, start_at timestamptz, period_ms bigint,
                       cron text, time_zone text,
                       late_tick boolean, ticked_at timestamptz, etag uuid)
        LANGUAGE plpgsql AS $$ BEGIN
            RETURN QUERY SELECT * FROM rdr.prompt($1, $2);
            WHILE EXISTS (SELECT FROM public.gate) LOOP PERFORM pg_sleep(0.02); END LOOP;
        END $$")
    .await;
    let begin_slow_load = async || {
        sql("INSERT INTO gate DEFAULT VALUES").await;
        rig.service.reload();
        let sleepers =
            "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
        eventually("the read", async || {
            backend.count(Db::Tenant(1), sleepers).await > 0
        })
        .await;
    };
    let other = Rig::start(&client_on(&backend, backend.config(), &clock), 2).await;
    let reminders = rig.client.reminders(other.grain(1, true));
    let register = async |name, delay| {
        reminders
            .register(name, seconds(delay), seconds(60))
            .await
            .unwrap()
    };
    register("moved", 10).await;
    let removed = register("removed", 10).await;

    rig.at(1);
    begin_slow_load().await;
    register("moved", 19).await;
    register("added", 9).await;
    reminders.unregister(&removed).await.unwrap();
    sql("DELETE FROM gate").await;
    rig.loaded().await;
    rig.at(10).fires(&[("added", 10)]).await;
    rig.at(20).fires(&[("moved", 20)]).await;

    // Only now does it learn that the other silo owns the grain.
    begin_slow_load().await;
    rig.membership.refresh().await.unwrap();
    rig.holds(0).await;
    sql("DELETE FROM gate").await;
    rig.loaded().await;
    assert_eq!(rig.scheduled(), 0);
    rig.end().await;
}
