//! When one service fires, and when it does not.

use std::pin::pin;

use argentsea::membership::SiloOptions;
use argentsea::reminders::{MissedTicks, ReminderOptions, ReminderService, Tick, TickHandler};
use argentsea::{Activation, Client, Clock, Context, Error, Grain, GrainKey, Setup, ShardKey};
use conformance::{Backend, eventually, on_every_backend};
use futures_util::FutureExt;

use super::rig::Rig;
use super::{DAY, client_on, endpoint, grain, seconds};

on_every_backend![
    ticks_fall_on_the_schedule_whatever_the_handler_does,
    a_slow_handler_is_not_overlapped_and_is_awaited,
    ticks_missed_in_downtime_are_skipped_or_delivered_once,
    one_tenants_hung_handlers_hold_up_no_other,
    a_long_delay_and_period_work,
    a_tick_activates_its_grain,
];

fn client(backend: &Backend) -> Client {
    client_on(backend, backend.config(), &Clock::manual())
}

async fn ticks_fall_on_the_schedule_whatever_the_handler_does(backend: Backend) {
    let rig = Rig::start(&client(&backend), 1).await;
    let reminders = rig.client.reminders(grain(2, 1));
    let register = async |name, delay| {
        reminders
            .register(name, seconds(delay), seconds(60))
            .await
            .unwrap()
    };
    let first = register("a", 10).await;
    let tick = rig.at(13).take(1).await.remove(0);
    assert_eq!(
        (&tick.grain, &*tick.name, tick.period),
        (&first.grain, "a", first.period)
    );
    assert_eq!(
        (tick.start, tick.due, tick.now),
        (first.start, first.start, rig.client.clock().now())
    );

    register("fails", 0).await;
    register("panics", 0).await;
    rig.fires(&[("fails", 13), ("panics", 13)]).await;
    rig.at(70).fires(&[("a", 70)]).await;
    rig.at(73).fires(&[("fails", 73), ("panics", 73)]).await;

    register("a", 67).await;
    reminders
        .ensure("fails", seconds(0), seconds(60))
        .await
        .unwrap();
    let panics = reminders.get("panics").await.unwrap().unwrap();
    reminders.unregister(&panics).await.unwrap();
    rig.at(133).fires(&[("fails", 133)]).await;
    rig.at(140).fires(&[("a", 140)]).await;
    rig.end().await;
}

async fn a_slow_handler_is_not_overlapped_and_is_awaited(backend: Backend) {
    let rig = Rig::with(
        &client(&backend),
        1,
        ReminderOptions::default().max_concurrent(2),
    )
    .await;
    let skipping = rig.client.reminders(grain(1, 1));
    let late = skipping.with_missed_ticks(MissedTicks::DeliverOne);
    let minute = seconds(60);
    skipping.register("slow", seconds(0), minute).await.unwrap();
    late.register("slow, late", seconds(0), minute)
        .await
        .unwrap();
    rig.starts(&[("slow", 0), ("slow, late", 0)]).await;

    // It waits for room, and is then the only one that may start.
    let third = skipping
        .register("third", seconds(0), seconds(DAY))
        .await
        .unwrap();
    rig.holds(3).await;
    assert_eq!(rig.total(|tenant| tenant.running), 2);
    rig.at(200).gate.add_permits(3);
    rig.fires(&[("slow, late", 180), ("third", 0)]).await;
    skipping.unregister(&third).await.unwrap();
    let late_one = late.get("slow, late").await.unwrap().unwrap();
    late.unregister(&late_one).await.unwrap();
    rig.at(240).starts(&[("slow", 240)]).await;

    // Neither a later tick nor a new version of it starts beside the running one.
    rig.at(300).loaded().await;
    skipping.register("slow", seconds(1), minute).await.unwrap();
    skipping
        .register("witness", seconds(2), minute)
        .await
        .unwrap();
    rig.at(302).starts(&[("witness", 302)]).await;
    rig.runs(1).await;
    rig.gate.add_permits(1);
    rig.starts(&[("slow", 301)]).await;

    let mut stop = pin!(rig.service.stop());
    assert!(stop.as_mut().now_or_never().is_none());
    rig.at(500);
    skipping.list().await.unwrap();
    assert!(stop.as_mut().now_or_never().is_none());
    rig.gate.add_permits(9);
    stop.await;
    assert_eq!(rig.gate.available_permits(), 8);
    rig.end().await;
}

async fn ticks_missed_in_downtime_are_skipped_or_delivered_once(backend: Backend) {
    let client = client(&backend);
    let skipping = client.reminders(grain(1, 1));
    let late = skipping.with_missed_ticks(MissedTicks::DeliverOne);
    skipping
        .register("a", seconds(10), seconds(1000))
        .await
        .unwrap();
    late.register("late", seconds(10), seconds(1000))
        .await
        .unwrap();

    client.clock().advance(seconds(3500));
    let rig = Rig::start(&client, 1).await;
    rig.fires(&[("late", 3010)]).await;
    rig.end().await;

    // The next owner knows that the tick was delivered.
    let rig = Rig::start(&client, 1).await;
    rig.at(4010).fires(&[("a", 4010), ("late", 4010)]).await;
    rig.end().await;
}

async fn one_tenants_hung_handlers_hold_up_no_other(backend: Backend) {
    let options = ReminderOptions::default().max_concurrent(3);
    let rig = Rig::with(&client(&backend), 1, options).await;
    let register = async |grain, name| {
        let reminders = rig.client.reminders(grain);
        reminders
            .register(name, seconds(0), seconds(60))
            .await
            .unwrap();
    };
    for id in 0..5 {
        register(grain(1, id), "slow").await;
    }
    rig.starts(&[("slow", 0); 3]).await;
    register(grain(2, 1), "a").await;
    rig.starts(&[("a", 0)]).await;
    rig.runs(3).await;
    rig.at(60).starts(&[("a", 60)]).await;
}

async fn a_long_delay_and_period_work(backend: Backend) {
    let rig = Rig::start(&client(&backend), 1).await;
    let reminders = rig.client.reminders(grain(1, 1));
    reminders
        .register("a", seconds(60 * DAY), seconds(400 * DAY))
        .await
        .unwrap();
    for due in [60 * DAY, 460 * DAY] {
        rig.at(due - 100).loaded().await;
        rig.at(due).fires(&[("a", due)]).await;
        rig.holds(0).await;
    }
    rig.end().await;
}

/// Sets a reminder when it is activated, and removes it at its first tick.
struct Alarm;

impl Grain for Alarm {
    const TYPE: &'static str = "alarm";
    type Key = ShardKey<i32>;

    fn setup(_: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self)
    }

    async fn on_activate(&mut self, cx: &Context) -> Result<(), Error> {
        let reminders = cx.reminders();
        reminders
            .ensure("ring", seconds(5), seconds(60))
            .await
            .map(drop)
    }

    async fn on_reminder(&mut self, tick: &Tick, cx: &Context) -> Result<(), Error> {
        let reminder = cx.reminders().get(&tick.name).await?;
        cx.reminders().unregister(&reminder.unwrap()).await
    }
}

struct Engine(Client);

impl TickHandler for Engine {
    async fn on_tick(&self, tick: Tick) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let key = GrainKey::from_key_text(tick.grain.key())?;
        let mut alarm = Activation::<Alarm>::start(&self.0, key).await?;
        alarm.deliver_reminder(&tick).await?;
        Ok(alarm.stop().await?)
    }
}

async fn a_tick_activates_its_grain(backend: Backend) {
    let client = client(&backend);
    let silo = client.join(SiloOptions::new(endpoint(1))).await.unwrap();
    let engine = Engine(client.clone());
    let _service = ReminderService::start(&client, &silo, engine, ReminderOptions::new()).unwrap();
    let alarm = Activation::<Alarm>::start(&client, ShardKey::new(2, 7)).await;
    alarm.unwrap().stop().await.unwrap();
    let reminders = client.reminders(grain(2, 7));
    assert_eq!(reminders.list().await.unwrap().len(), 1);
    client.clock().advance(seconds(5));
    eventually("the tick", async || {
        reminders.list().await.unwrap().is_empty()
    })
    .await;
}
