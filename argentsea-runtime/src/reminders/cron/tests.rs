//! Ticks around changes of the clocks. The dates are past, so no new rule can move them.

use super::*;

/// A minute in UTC, as `2024-03-31T01:00`.
fn utc(minute: &str) -> SystemTime {
    system_time(format!("{minute}:00Z").parse().unwrap()).unwrap()
}

/// Asserts the ticks after `from`, and that a search in either direction finds them from any minute between.
#[track_caller]
fn assert_ticks(expression: &str, zone: &str, from: &str, expected: &[&str]) {
    let cron = Cron::new(expression, zone).unwrap();
    let expected = Vec::from_iter(expected.iter().map(|minute| utc(minute)));
    let mut time = utc(from);
    while let Some(next) = expected.iter().find(|tick| **tick > time) {
        let last = expected.iter().rfind(|tick| **tick <= time);
        for time in [time, time + Duration::from_millis(59_999)] {
            let shown = whole_second(time).unwrap();
            assert_eq!(cron.next_after(time), Some(*next), "after {shown}");
            if let Some(last) = last {
                assert_eq!(cron.last_until(time), Some(*last), "until {shown}");
            }
        }
        time += Duration::from_mins(5);
    }
}

const BERLIN: &str = "Europe/Berlin";

#[test]
fn a_fixed_time_keeps_to_the_wall_clock() {
    let weekdays = ["2024-03-08T14:00", "2024-03-11T13:00", "2024-03-12T13:00"];
    assert_ticks(
        "0 9 * * MON-FRI",
        "America/New_York",
        "2024-03-08T00:00",
        &weekdays,
    );
}

// Berlin's clocks went from 02:00 to 03:00 at 01:00 UTC.
#[test]
fn a_skipped_hour_gives_fixed_times_one_tick_and_intervals_none() {
    let daily = ["2024-03-30T01:30", "2024-03-31T01:00", "2024-04-01T00:30"];
    assert_ticks("30 2 * * *", BERLIN, "2024-03-30T00:00", &daily);
    let merged = ["2024-03-31T01:00", "2024-03-31T01:30", "2024-04-01T00:00"];
    assert_ticks("0,30 2,3 * * *", BERLIN, "2024-03-31T00:00", &merged);
    let hourly = ["2024-03-31T00:30", "2024-03-31T01:30", "2024-03-31T02:30"];
    assert_ticks("30 * * * *", BERLIN, "2024-03-31T00:00", &hourly);
    let none = ["2024-03-30T01:30", "2024-04-01T00:00"];
    assert_ticks("*/30 2 * * *", BERLIN, "2024-03-30T01:10", &none);
}

// They went from 03:00 back to 02:00 at 01:00 UTC.
#[test]
fn a_repeated_hour_ticks_once_for_fixed_times_and_twice_for_intervals() {
    let daily = ["2024-10-26T00:30", "2024-10-27T00:30", "2024-10-28T01:30"];
    assert_ticks("30 2 * * *", BERLIN, "2024-10-26T00:00", &daily);
    let listed = ["2024-10-27T00:10", "2024-10-27T00:50", "2024-10-28T01:10"];
    assert_ticks("10,50 2 * * *", BERLIN, "2024-10-27T00:00", &listed);
    let hourly = ["2024-10-27T00:30", "2024-10-27T01:30", "2024-10-27T02:30"];
    assert_ticks("30 * * * *", BERLIN, "2024-10-27T00:00", &hourly);
    let both = [
        "2024-10-27T00:30",
        "2024-10-27T01:00",
        "2024-10-27T01:30",
        "2024-10-28T01:00",
    ];
    assert_ticks("*/30 2 * * *", BERLIN, "2024-10-27T00:10", &both);
}

#[test]
fn changes_at_midnight_and_of_half_an_hour_lose_no_tick() {
    // Nuuk's Saturday ended at 23:00.
    let weekly = ["2024-03-31T01:00", "2024-04-07T00:30"];
    assert_ticks("30 23 * * SAT", "America/Nuuk", "2024-03-30T00:00", &weekly);
    // Lord Howe's clocks went from 02:00 to 02:30.
    let daily = ["2024-10-04T15:45", "2024-10-05T15:30", "2024-10-06T15:15"];
    assert_ticks(
        "15 2 * * *",
        "Australia/Lord_Howe",
        "2024-10-04T00:00",
        &daily,
    );
}

#[test]
fn bad_expressions_and_zones_are_refused() {
    for expression in [
        "",
        "* * * *",
        "* * * * * *",
        "60 * * * *",
        "*/0 * * * *",
        "* * * * 8",
        "* * * * MON#9",
        "é * * * L",
        "99999999999999999999 * * * *",
        "@reboot",
        "* * * * *\0",
    ] {
        let error = Cron::new(expression, "UTC").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidValue, "{expression}");
    }
    for zone in ["", "Berlin", "+02:00", "Etc/Unknown"] {
        let error = Cron::new("@daily", zone).unwrap_err();
        assert!(error.to_string().contains("not a time zone"), "{error}");
    }
    let daily = Cron::new("@daily", "UTC").unwrap();
    assert_eq!(
        daily.next_after(UNIX_EPOCH + Duration::from_secs(1 << 39)),
        None
    );
}
