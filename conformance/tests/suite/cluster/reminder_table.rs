//! The reminder table, and a grain's view of it.

use std::collections::HashSet;
use std::time::Duration;

use argentsea::reminders::{MissedTicks, Reminder, ReminderTable};
use argentsea::{Clock, GrainId};
use conformance::{Backend, Db, assert_fails, on_every_backend};
use futures_util::future::join_all;

use super::{DAY, Outage, at, client_on, grain, seconds};

on_every_backend![
    keys_round_trip_or_are_refused,
    every_upsert_has_a_new_etag_and_a_removal_needs_it,
    parallel_upserts_all_succeed,
    ranges_are_unsigned_and_wrap,
    reminders_live_in_their_tenants_which_fail_apart,
    a_grain_manages_its_reminders,
];

async fn put(table: &ReminderTable, grain: &GrainId, name: &str) -> Reminder {
    let upsert = table.upsert(grain, name, at(5), seconds(60), MissedTicks::Skip);
    upsert.await.unwrap()
}

async fn keys_round_trip_or_are_refused(backend: Backend) {
    let table = backend.client().reminder_table().unwrap();
    // Random, since PostgreSQL would compress a repetitive key to fit its index.
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = |len| String::from_iter((0..len).map(|_| random.alphanumeric()));
    let table = table.for_service(&text(150)).unwrap();
    let long = text(1497);
    let (longest, twin) = (format!("{long}a"), format!("{long}b"));
    let kilobyte = text(1024);
    let keys = [
        r"a/\#?'%_",
        "é😀",
        "k",
        "K",
        "k ",
        "",
        &kilobyte,
        &longest,
        &twin,
    ];
    let mut names = [r"/\#?", "N", "n", "n ", &text(255)].map(str::to_owned);
    names.sort();
    let start = at(0) + Duration::from_millis(123);
    let period = Duration::from_millis(i64::MAX as u64);
    for key in keys {
        let grain = GrainId::new("t", key).unwrap();
        assert_eq!(table.read_grain(&grain).await.unwrap(), []);
        let mut all = Vec::new();
        for name in &names {
            assert_eq!(table.read_row(&grain, name).await.unwrap(), None);
            let put = table.upsert(&grain, name, start, period, MissedTicks::DeliverOne);
            let put = put.await.unwrap();
            assert_eq!((put.grain.key(), &put.name), (key, name));
            assert_eq!((put.start, put.period), (start, period));
            assert_eq!(put.missed_ticks, MissedTicks::DeliverOne);
            assert_eq!(
                table.read_row(&grain, name).await.unwrap().as_ref(),
                Some(&put)
            );
            all.push(put);
        }
        assert_eq!(table.read_grain(&grain).await.unwrap(), all);
    }

    for (key, name, start, period, problem) in [
        (
            format!("{longest}x"),
            "n",
            start,
            period,
            "the limit is 1500",
        ),
        ("k".into(), &text(256), start, period, "the limit is 255"),
        ("k\0".into(), "n", start, period, "NUL"),
        ("k".into(), "n", at(3_000_000 * DAY), period, "9999"),
        ("k".into(), "n", start, Duration::MAX, "period"),
        ("k".into(), "n", start, Duration::from_micros(999), "period"),
    ] {
        let grain = GrainId::new("t", &key).unwrap();
        let put = table.upsert(&grain, name, start, period, MissedTicks::Skip);
        assert_fails!(put.await, problem);
    }
    assert_eq!(table.read_tenant_range(1, 0, 0).await.unwrap().len(), 45);
}

async fn every_upsert_has_a_new_etag_and_a_removal_needs_it(backend: Backend) {
    let table = backend.client().reminder_table().unwrap();
    let (other, grain) = (table.for_service("Default").unwrap(), grain(2, 1));
    let kept = put(&other, &grain, "a").await;
    let (first, second) = (
        put(&table, &grain, "a").await,
        put(&table, &grain, "a").await,
    );
    assert!(!table.remove(&grain, "a", first.etag).await.unwrap());
    assert!(!table.remove(&grain, "b", second.etag).await.unwrap());
    assert!(!other.remove(&grain, "a", second.etag).await.unwrap());
    assert_eq!(
        table.read_row(&grain, "a").await.unwrap().as_ref(),
        Some(&second)
    );
    assert!(table.remove(&grain, "a", second.etag).await.unwrap());
    assert!(!table.remove(&grain, "a", second.etag).await.unwrap());
    let third = put(&table, &grain, "a").await;
    assert_eq!(
        HashSet::from([first.etag, second.etag, third.etag]).len(),
        3
    );

    table.stop();
    assert_fails!(table.clone().read_grain(&grain).await, "stopped");
    assert_fails!(table.remove(&grain, "a", third.etag).await, "stopped");
    table.start();
    assert_eq!(table.read_tenant_range(2, 0, 0).await.unwrap(), [third]);
    table.clear().await.unwrap();
    assert_eq!(table.read_grain(&grain).await.unwrap(), []);
    assert_eq!(other.read_grain(&grain).await.unwrap(), [kept]);
}

async fn parallel_upserts_all_succeed(backend: Backend) {
    // Without retries, a deadlock would be an error.
    let config = backend.config().set(backend.global("RetryCount"), 0);
    let client = client_on(&backend, config, &Clock::manual());
    let table = client.reminder_table().unwrap();
    let work = async |seed| {
        let (mut random, mut etags) = (fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..20 {
            let (grain, name) = (grain(1, random.i32(0..2)), ["a", "b"][random.usize(..2)]);
            let etag = put(&table, &grain, name).await.etag;
            match random.u8(..3) {
                0 => drop(table.remove(&grain, name, etag).await.unwrap()),
                1 => drop(table.read_tenant_range(1, 0, 0).await.unwrap()),
                _ => drop(
                    client
                        .reminders(grain)
                        .ensure(name, seconds(1), seconds(60))
                        .await
                        .unwrap(),
                ),
            }
            etags.push(etag);
        }
        etags
    };
    let etags = join_all((0..20).map(work)).await.concat();
    assert_eq!(HashSet::<_>::from_iter(etags).len(), 400);

    let reminders = client.reminders(grain(2, 1));
    let racers = (0..20).map(|delay| reminders.ensure("once", seconds(delay), seconds(60)));
    let etags = join_all(racers)
        .await
        .into_iter()
        .map(|one| one.unwrap().etag);
    assert_eq!(HashSet::<_>::from_iter(etags).len(), 1);
}

async fn ranges_are_unsigned_and_wrap(backend: Backend) {
    let table = backend.client().reminder_table().unwrap();
    let mut hashes = Vec::new();
    for id in 0..12 {
        hashes.push(put(&table, &grain(1, id), "a").await.grain.stable_hash());
    }
    hashes.sort_unstable();
    let [low, high] = [hashes[2], hashes[9]];
    assert!(low < 1 << 31 && high > 1 << 31);
    let outside = [&hashes[..3], &hashes[10..]].concat();
    for (begin, end, expected) in [
        (low, high, &hashes[3..10]),
        (low - 1, high - 1, &hashes[2..9]),
        (high, low, &outside),
        (low, low, &hashes),
        (0, 0, &hashes),
        (u32::MAX, u32::MAX, &hashes),
        (u32::MAX, low, &hashes[..3]),
        (high, 0, &hashes[10..]),
        (low, low + 1, &[]),
    ] {
        let read = table.read_tenant_range(1, begin, end).await.unwrap();
        let mut read = Vec::from_iter(read.iter().map(|one| one.grain.stable_hash()));
        read.sort_unstable();
        assert_eq!(read, expected, "({begin}, {end}]");
    }
}

async fn reminders_live_in_their_tenants_which_fail_apart(backend: Backend) {
    let prefix = backend.either("Pg", "Sql");
    let config = backend
        .config()
        .set(format!("{prefix}ShardSets:0:DefaultShardId"), 2);
    let outage = Outage::of(&backend, Db::Tenant(1), config).await;
    let client = client_on(&backend, outage.config(), &Clock::manual());
    let table = client.reminder_table().unwrap();
    let one = put(&table, &grain(1, 1), "a").await;
    let mut two = Vec::new();
    // The number's text reads as a key of shard 7.
    let keyless = [
        GrainId::of("t", &0x1C7_2000_0000_i64),
        GrainId::new("t", "alice"),
    ];
    for grain in [grain(2, 1)].into_iter().chain(keyless.map(Result::unwrap)) {
        two.push(put(&table, &grain, "a").await);
    }
    let all = table.read_range(0, 0).await.unwrap();
    let all = Vec::from_iter(all.into_iter().map(|(shard, rows)| (shard, rows.unwrap())));
    assert_eq!(all, [(1, vec![one]), (2, two.clone())]);
    let read = &all[1].1[1];
    assert_eq!(table.read_grain(&read.grain).await.unwrap(), two[1..2]);
    if backend.has_sql() {
        assert_eq!(backend.count(Db::Tenant(1), "orleans.reminder").await, 1);
        assert_eq!(backend.count(Db::Tenant(2), "orleans.reminder").await, 3);
    }
    assert_fails!(table.read_grain(&grain(9, 1)).await, "no shard 9");

    outage.begin();
    let all = table.read_range(0, 0).await.unwrap();
    assert!(all[&1].as_ref().unwrap_err().is_unavailable());
    assert_eq!(all[&2].as_ref().unwrap(), &two);
}

async fn a_grain_manages_its_reminders(backend: Backend) {
    let client = client_on(&backend, backend.config(), &Clock::manual());
    let reminders = client.reminders(grain(1, 1));
    let (long, minute) = (seconds(400 * DAY), seconds(60));
    let first = reminders.ensure("a", long, long).await.unwrap();
    assert_eq!((first.start, first.period), (at(400 * DAY), long));
    client.clock().advance(seconds(7));
    assert_eq!(reminders.ensure("a", minute, minute).await.unwrap(), first);
    let second = reminders.register("a", seconds(0), minute).await.unwrap();
    assert_eq!((second.start, second.period), (at(7), minute));
    let other = reminders.register("b", minute, minute).await.unwrap();
    assert_eq!(reminders.get("a").await.unwrap().as_ref(), Some(&second));

    assert_fails!(reminders.register("", minute, minute).await, "empty");
    assert_fails!(
        reminders.register("a", Duration::MAX, minute).await,
        "too long"
    );
    for short in [0, 59].map(seconds) {
        assert_fails!(reminders.register("a", minute, short).await, "at least 60s");
        assert_fails!(reminders.ensure("c", minute, short).await, "at least 60s");
    }
    assert!(assert_fails!(reminders.unregister(&first).await, "replaced").is_conflict());
    let strangers = client.reminders(grain(1, 2));
    assert_fails!(strangers.unregister(&second).await, "another grain's");
    assert_eq!(
        reminders.list().await.unwrap(),
        [second.clone(), other.clone()]
    );

    reminders.unregister(&second).await.unwrap();
    reminders.unregister(&second).await.unwrap();
    assert_eq!(reminders.get("a").await.unwrap(), None);
    assert_eq!(reminders.list().await.unwrap(), [other]);

    let lenient = backend
        .config()
        .set("Orleans:Reminders:MinimumReminderPeriod", "00:00:01");
    let lenient = client_on(&backend, lenient, client.clock()).reminders(grain(1, 1));
    lenient.register("c", minute, seconds(1)).await.unwrap();
}
