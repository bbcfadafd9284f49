//! Reminders in units of work.

use argentsea::memory::{Fault, Service};
use argentsea::reminders::{Cron, MissedTicks};
use argentsea::{
    Activation, Client, Clock, Context, Error, ErrorKind, Grain, Persistent, Setup, ShardKey,
};
use conformance::states::Counter;
use conformance::{Backend, assert_fails, on_every_backend};

use super::rig::Rig;
use super::{DAY, at, client_on, grain, seconds};

on_every_backend![
    reminders_commit_with_a_state_or_not_at_all,
    a_replaced_reminder_undoes_its_unit,
    a_bad_reminder_fails_the_commit,
    a_grains_turn_commits_a_cron_reminder_that_another_silo_fires,
];

/// Tenant 1's counter, with its total raised by one.
async fn counter(client: &Client) -> Persistent<Counter> {
    let storage = client.storage("Tenant").unwrap();
    let mut counter: Persistent<Counter> = storage.load(ShardKey::new(1, 1)).await.unwrap();
    counter.state_mut().total += 1;
    counter
}

/// The counter's total, and the names of grain 1's reminders.
async fn stored(client: &Client) -> (i64, String) {
    let reminders = client.reminders(grain(1, 1)).list().await.unwrap();
    let names = Vec::from_iter(reminders.into_iter().map(|it| it.name));
    (counter(client).await.state().total - 1, names.join(" "))
}

async fn reminders_commit_with_a_state_or_not_at_all(backend: Backend) {
    let rig = Rig::start(&client_on(&backend, backend.config(), &Clock::manual()), 1).await;
    let (client, day) = (&rig.client, seconds(DAY));
    let reminders = client.reminders(grain(1, 1));
    let old = reminders.register("old", seconds(10), day).await.unwrap();
    reminders.register("kept", seconds(10), day).await.unwrap();
    let commit = async |counter: &mut Persistent<Counter>| {
        let mut work = client.unit_of_work();
        let mut reminders = work.reminders(&grain(1, 1));
        reminders.unregister(&old);
        reminders.register("new", seconds(5), day);
        reminders.ensure("kept", seconds(1), day);
        reminders.ensure("ensured", seconds(7), day);
        work.write(counter);
        work.commit().await
    };

    let mut stale = counter(client).await;
    counter(client).await.write().await.unwrap();
    assert!(assert_fails!(commit(&mut stale).await).is_conflict());
    assert_eq!(stored(client).await, (1, "kept old".into()));

    commit(&mut counter(client).await).await.unwrap();
    assert_eq!(stored(client).await, (2, "ensured kept new".into()));
    let ticks = [("ensured", 7), ("kept", 10), ("new", 5)];
    rig.at(10).fires(&ticks).await;
    rig.end().await;

    // What is gone already is no conflict.
    commit(&mut counter(client).await).await.unwrap();
}

async fn a_replaced_reminder_undoes_its_unit(backend: Backend) {
    let (client, day) = (backend.client(), seconds(DAY));
    let reminders = client.reminders(grain(1, 1));
    let stale = reminders.register("a", day, day).await.unwrap();
    let current = reminders.register("a", day, day).await.unwrap();
    let mut counter = counter(&client).await;
    let mut work = client.unit_of_work();
    work.write(&mut counter);
    work.reminders(&grain(1, 1)).register("b", day, day);
    work.reminders(&grain(1, 1)).unregister(&stale);
    let error = assert_fails!(work.commit().await, "the reminder `a`");
    let key = format!("{}/a", grain(1, 1));
    assert_eq!(error.record(), Some(("reminder", &*key)));
    assert_eq!(stored(&client).await.0, 0);
    assert_eq!(reminders.list().await.unwrap(), [current]);
}

async fn a_bad_reminder_fails_the_commit(backend: Backend) {
    let (client, day) = (backend.client(), seconds(DAY));
    for (shard, name, period, problem) in [
        (1, "a", seconds(1), "at least"),
        (1, "", day, "must not be empty"),
        (1, "a\0", day, "NUL"),
        (1, "good", day, "same record"),
        (2, "a", day, "one database"),
    ] {
        let mut counter = counter(&client).await;
        let mut work = client.unit_of_work();
        work.write(&mut counter);
        work.reminders(&grain(1, 1)).register("good", day, day);
        work.reminders(&grain(shard, 1)).register(name, day, period);
        let error = assert_fails!(work.commit().await).to_string();
        assert!(error.contains(problem), "{error}");
    }
    let reminders = client.reminders(grain(1, 2));
    let foreign = reminders.register("a", day, day).await.unwrap();
    let mut work = client.unit_of_work();
    work.reminders(&grain(1, 1)).unregister(&foreign);
    assert_eq!(assert_fails!(work.commit().await).kind(), ErrorKind::Usage);
    assert_eq!(stored(&client).await, (0, String::new()));
}

struct Alarm(Persistent<Counter>);

impl Grain for Alarm {
    const TYPE: &'static str = "alarm";
    type Key = ShardKey<i32>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self(s.persistent("Tenant")?))
    }

    async fn on_activate(&mut self, cx: &Context) -> Result<(), Error> {
        let cron = |expression| Cron::new(expression, "Asia/Kolkata");
        cx.reminders()
            .ensure_cron("alone", &cron("31 5 * * *")?)
            .await?;
        self.0.state_mut().total += 1;
        let mut work = cx.unit_of_work();
        work.write(&mut self.0);
        let mut late = (work.reminders(cx.id())).with_missed_ticks(MissedTicks::DeliverOne);
        late.register_cron("in a unit", &cron("32 5 * * *")?);
        work.commit().await
    }
}

async fn a_grains_turn_commits_a_cron_reminder_that_another_silo_fires(backend: Backend) {
    let clock = Clock::manual();
    let rig = Rig::start(&client_on(&backend, backend.config(), &clock), 1).await;
    let client = client_on(&backend, backend.config(), &clock);
    let alarm = Activation::<Alarm>::start(&client, ShardKey::new(1, 1)).await;
    let reminders = alarm.unwrap().context().reminders();
    assert_eq!(stored(&client).await, (1, "alone in a unit".into()));
    let late = reminders.get("in a unit").await.unwrap().unwrap();
    assert_eq!(
        (late.start, late.missed_ticks),
        (at(120), MissedTicks::DeliverOne)
    );
    rig.at(120)
        .fires(&[("alone", 60), ("in a unit", 120)])
        .await;
    rig.end().await;
}

#[tokio::test]
async fn a_unit_whose_outcome_is_unknown_still_has_its_reminder_fired() {
    let client = Client::in_memory();
    let (memory, day) = (client.memory().unwrap(), seconds(DAY));
    let rig = Rig::start(&memory.client(), 1).await;
    for (name, fault) in [
        ("undone", Fault::before_commit(Service::Reminders)),
        ("committed", Fault::after_commit(Service::Reminders)),
    ] {
        let mut counter = counter(&client).await;
        memory.inject(fault.times(1));
        let mut work = client.unit_of_work();
        work.write(&mut counter);
        work.reminders(&grain(1, 1)).register(name, seconds(5), day);
        let error = assert_fails!(work.commit().await);
        assert_eq!(error.may_have_committed(), name == "committed");
    }
    assert_eq!(stored(&client).await, (1, "committed".into()));
    rig.at(5).fires(&[("committed", 5)]).await;
    rig.end().await;
}
