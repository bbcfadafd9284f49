//! Orders of events that a database cannot be made to produce on demand.

use std::time::UNIX_EPOCH;

use super::*;
use crate::reminders::draft::periodic;

fn at(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds)
}

fn reminder(name: &str, start: u64, period: u64, missed: MissedTicks) -> Reminder {
    let grain = GrainId::new("g", "k").unwrap();
    periodic(&grain, name, at(start), Duration::from_secs(period), missed).unwrap()
}

/// Ends a load that began at `began` and read `reminders`.
fn finish_load(schedule: &mut Schedule, began: u64, reminders: &[&Reminder]) {
    let load = Load {
        scope: Scope::All,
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
    let due = schedule.due(at(now), usize::MAX);
    for reminder in &due {
        schedule.fire(reminder, at(now)).unwrap();
        schedule.finish(reminder, at(now), at(now));
    }
    Vec::from_iter(due.iter().map(|one| Reminder::clone(one)))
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

#[test]
fn a_first_tick_that_commits_just_after_a_full_load_fires_once() {
    let mut schedule = Schedule::new(Duration::from_secs(600));
    let daily = reminder("a", 299, 86_400, MissedTicks::Skip);
    let (mut previous, mut ticks) = (None, Vec::new());
    let news = Scope::Since(at(0));
    for (began, scope) in [
        (0, Scope::All),
        (300, Scope::All),
        (301, news.clone()),
        (302, Scope::All),
        (303, news),
    ] {
        let load = Load {
            scope,
            owned: Arc::new(Hashes::of([(0, 0)])),
            began: at(began),
            from: at(began),
            until: at(began + 600),
            previous: previous.clone(),
        };
        let row = (began > 300).then(|| Row {
            reminder: daily.clone(),
            ticked_at: None,
        });
        schedule.finish_load(&load, Vec::from_iter(row), at(began));
        if let Scope::All = load.scope {
            previous = Some(load.watch());
        }
        ticks.push(fire_all(&mut schedule, began).len());
    }
    assert_eq!(ticks, [0, 0, 1, 0, 0]);
}
