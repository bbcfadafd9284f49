//! Orders of events that a database cannot be made to produce on demand.

use std::time::UNIX_EPOCH;

use super::*;
use crate::reminders::table::draft;

fn at(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds)
}

fn reminder(name: &str, start: u64, period: u64, missed: MissedTicks) -> Reminder {
    let grain = GrainId::new("g", "k").unwrap();
    draft(&grain, name, at(start), Duration::from_secs(period), missed).unwrap()
}

/// Ends a load that began at `began` and read `reminders`.
fn finish_load(schedule: &mut Schedule, began: u64, reminders: &[&Reminder]) {
    let load = Load {
        only: None,
        owned: Arc::new(Hashes::of([(0, 0)])),
        began: at(began),
        from: at(began),
        until: at(began + 600),
        previous: None,
    };
    let rows = reminders.iter().map(|reminder| Row {
        reminder: Reminder::clone(reminder),
        ticked_at: None,
    });
    schedule.finish_load(&load, rows.collect(), at(began));
}

fn fire_all(schedule: &mut Schedule, now: u64) -> Vec<Reminder> {
    let fired = Vec::from_iter(std::iter::from_fn(|| schedule.fire(at(now))));
    for (reminder, _) in &fired {
        schedule.finish(reminder, at(now), at(now));
    }
    Vec::from_iter(fired.iter().map(|(one, _)| Reminder::clone(one)))
}

#[test]
fn a_slow_load_undoes_no_registration_or_removal() {
    let [old, new, removed, added, postponed] =
        ["a", "a", "b", "c", "d"].map(|name| reminder(name, 60, 60, MissedTicks::Skip));
    let mut schedule = Schedule::new(Duration::from_secs(600));
    schedule.begin_load();
    schedule.register(new.clone(), at(0));
    schedule.register(added.clone(), at(0));
    schedule.register(reminder("d", 9000, 60, MissedTicks::Skip), at(0));
    schedule.unregister(&key_of(&removed));
    finish_load(&mut schedule, 0, &[&old, &removed, &postponed]);
    assert_eq!(fire_all(&mut schedule, 60), [new, added]);
}

#[test]
fn a_load_repeats_no_tick_that_fired_after_its_rows_were_read() {
    for (missed, later_load) in [(MissedTicks::Skip, 60), (MissedTicks::DeliverOne, 400)] {
        let daily = reminder("a", 60, 86_400, missed);
        let mut schedule = Schedule::new(Duration::from_secs(600));
        schedule.register(daily.clone(), at(0));
        assert_eq!(fire_all(&mut schedule, 60).len(), 1);
        for began in [60, later_load, later_load] {
            schedule.begin_load();
            finish_load(&mut schedule, began, &[&daily]);
            assert_eq!(fire_all(&mut schedule, began), []);
        }
    }
}

#[test]
fn a_registration_that_a_load_met_first_fires_once() {
    let daily = reminder("a", 0, 86_400, MissedTicks::Skip);
    let mut schedule = Schedule::new(Duration::from_secs(600));
    schedule.begin_load();
    finish_load(&mut schedule, 0, &[&daily]);
    assert_eq!(fire_all(&mut schedule, 0).len(), 1);
    schedule.register(daily, at(0));
    assert_eq!(fire_all(&mut schedule, 0), []);
}
