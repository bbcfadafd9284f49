//! Types that share their bytes with one that the vectors cover.

use std::fmt::Debug;

use argentsea::{KeyPart, ShardKey};
use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta};
use rust_decimal::Decimal;

#[track_caller]
fn assert_alike<T: KeyPart + Debug + PartialEq>(part: T, known: impl KeyPart) {
    let (key, text) = (ShardKey::new(7, part), ShardKey::new(7, known).to_text());
    assert_eq!(key.to_text(), text);
    if let Ok(text) = text {
        assert_eq!(text.parse(), Ok(key));
    }
}

#[test]
fn a_u64_is_a_decimal_without_places() {
    for number in [0, 1 << 32, u64::MAX] {
        assert_alike(number, Decimal::from(number));
    }
    for other in ["-1", "1.0", "18446744073709551616"] {
        let key = ShardKey::new(7, other.parse::<Decimal>().unwrap());
        let error = key.to_string().parse::<ShardKey<u64>>().unwrap_err();
        assert!(error.to_string().contains("not a `u64`"), "{error}");
    }
}

#[test]
fn jiff_and_time_are_keyed_as_chrono_is() {
    let before_year_1 = -62_135_596_801;
    for (seconds, nanos) in [
        (0, 0),
        (-1, 999_999_900),
        (1_900_000_000, 100),
        (1, 50),
        (before_year_1 + 1, 0),
        (before_year_1, 999_999_900),
    ] {
        let known = DateTime::from_timestamp(seconds, nanos).unwrap();
        let (naive, day): (NaiveDateTime, NaiveDate) = (known.naive_utc(), known.date_naive());
        let delta = TimeDelta::new(seconds, nanos).unwrap();

        let instant = jiff::Timestamp::new(seconds, nanos as i32).unwrap();
        let civil = jiff::tz::Offset::UTC.to_datetime(instant);
        assert_alike(instant, known);
        assert_alike(civil, naive);
        assert_alike(civil.date(), day);
        assert_alike(instant.as_duration(), delta);

        let instant = time::Timestamp::new(seconds, nanos).unwrap();
        assert_alike(instant, known);
        assert_alike(instant.to_utc(), known);
        assert_alike(instant.date().with_time(instant.time()), naive);
        assert_alike(instant.date(), day);
        assert_alike(time::Duration::new(seconds, nanos as i32), delta);
    }
}
