//! Reminders that go by the calendar.

use std::time::Duration;

use argentsea::Clock;
use argentsea::reminders::{Cron, MissedTicks};
use conformance::{Backend, assert_fails, on_every_backend};

use super::rig::Rig;
use super::{DAY, at, client_on, grain, seconds};

on_every_backend![
    cron_ticks_keep_to_the_wall_clock,
    a_cron_schedule_is_stored_replaced_and_checked,
];

const HOUR: u64 = 3600;

/// Berlin's clocks go forward on day 89 of 2030 and back on day 299, both at 01:00 UTC.
async fn cron_ticks_keep_to_the_wall_clock(backend: Backend) {
    let clock = Clock::manual_at(at(88 * DAY));
    let reminders = client_on(&backend, backend.config(), &clock).reminders(grain(1, 1));
    let nightly = Cron::new("30 2 * * *", "Europe/Berlin").unwrap();
    let late = reminders.with_missed_ticks(MissedTicks::DeliverOne);
    let stored = late.register_cron("a", &nightly).await.unwrap();
    assert_eq!(stored.start, at(88 * DAY + 5400));

    let rig = Rig::start(&client_on(&backend, backend.config(), &clock), 1).await;
    let ticks = async |now, due, period| {
        let ticks = rig.at(now).take(1).await;
        let ticks = Vec::from_iter(ticks.iter().map(|tick| (tick.due, tick.period)));
        assert_eq!(ticks, [(at(due), seconds(period))]);
        rig.runs(0).await;
    };
    let on_time = async |due, period| {
        rig.at(due - 1).loaded().await;
        ticks(due, due, period).await;
    };
    on_time(88 * DAY + 5400, DAY - 1800).await;
    on_time(89 * DAY + HOUR, DAY - 1800).await;
    on_time(90 * DAY + 1800, DAY).await;
    // One late tick stands for the summer's.
    ticks(298 * DAY + HOUR, 298 * DAY + 1800, DAY).await;
    on_time(299 * DAY + 1800, DAY + HOUR).await;
    rig.at(299 * DAY + 5400).loaded().await;
    on_time(300 * DAY + 5400, DAY).await;
    rig.end().await;
}

async fn a_cron_schedule_is_stored_replaced_and_checked(backend: Backend) {
    let config = (backend.config()).set("Orleans:Reminders:MinimumReminderPeriod", "00:10:00");
    let config = config.set(
        "Orleans:Reminders:ProviderType",
        backend.either("ArgentSeaPg", "ArgentSeaSql"),
    );
    let reminders = client_on(&backend, config, &Clock::manual()).reminders(grain(1, 1));
    let cron = |expression| Cron::new(expression, "Asia/Tokyo").unwrap();
    let stored = reminders
        .ensure_cron("a", &cron("0 10 * * *"))
        .await
        .unwrap();
    assert_eq!(
        (stored.start, stored.period, &stored.cron),
        (at(HOUR), Duration::ZERO, &Some(cron("0 10 * * *")))
    );
    let kept = reminders.ensure_cron("a", &cron("*/10 * * * *")).await;
    assert_eq!(kept.unwrap(), stored);
    assert_eq!(reminders.list().await.unwrap(), [stored]);

    let periodic = reminders
        .register("a", seconds(1), seconds(HOUR))
        .await
        .unwrap();
    assert_eq!((periodic.period, &periodic.cron), (seconds(HOUR), &None));
    assert_fails!(
        reminders.register_cron("a", &cron("0,55 * * * *")).await,
        "at least 600s"
    );
    assert_fails!(
        reminders.register_cron("a", &cron("0 0 30 2 *")).await,
        "never ticks"
    );
    assert_eq!(reminders.list().await.unwrap(), [periodic]);
}
