//! The reminders of registered tenants.

use argentsea::Clock;
use argentsea::reminders::MissedTicks;
use conformance::{Backend, eventually, fresh_name, manager, on_every_backend};

use super::rig::Rig;
use super::{DAY, at, client_on, grain, seconds};

on_every_backend![
    a_new_tenants_first_tick_fires_though_the_silo_learns_of_it_late;
    needing_sql: a_held_tenants_reminders_wait_until_it_is_resumed,
];

async fn a_new_tenants_first_tick_fires_though_the_silo_learns_of_it_late(backend: Backend) {
    let clock = Clock::manual();
    let [silo, other] =
        [(); 2].map(|()| client_on(&backend, backend.config_with_servers(), &clock));
    let rig = Rig::start(&silo, 1).await;
    rig.at(10);
    let tenant = manager(&other).create(&*fresh_name()).await.unwrap().shard;
    let reminders = other.reminders(grain(tenant, 1));
    let registered = reminders.register("welcome", seconds(0), seconds(DAY));
    registered.await.unwrap();
    rig.at(12).fires(&[("welcome", 10)]).await;

    manager(&other).suspend(tenant).await.unwrap();
    eventually("the silo lets it go", async || {
        !rig.service.tenants().contains_key(&tenant)
    })
    .await;
    rig.at(DAY + 10).end().await;
}

async fn a_held_tenants_reminders_wait_until_it_is_resumed(backend: Backend) {
    let client = client_on(&backend, backend.config_with_servers(), &Clock::manual());
    manager(&backend.client_with_servers())
        .register(2, "trial")
        .await
        .unwrap();
    (backend.set_in_registry(2, "is_held = true", "IsHeld = 1")).await;
    let table = client.reminder_table().unwrap();
    let owed = (grain(2, 1), MissedTicks::DeliverOne);
    (table
        .upsert(&owed.0, "owed", at(0), seconds(DAY), owed.1)
        .await)
        .unwrap();

    let rig = Rig::start(&client, 1).await;
    for (shard, name) in [(2, "held"), (1, "running")] {
        let reminders = client.reminders(grain(shard, 2));
        (reminders.register(name, seconds(1), seconds(DAY)).await).unwrap();
    }
    rig.at(1).fires(&[("running", 1)]).await;
    eventually("the silo lets it go", async || {
        !rig.service.tenants().contains_key(&2)
    })
    .await;

    rig.at(100);
    manager(&client).resume(2).await.unwrap();
    rig.fires(&[("owed", 0)]).await;
    rig.end().await;
}
