//! The built-in states.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;

use argentsea::journal::Settlement;
use argentsea::{DurableMap, DurablePromise, DurableRecord, Error, Journal};

use crate::disk::{Disk, Fate, Op, open, recovered};
use crate::{fails, is_pending, settle};

/// A recovered journal with one state, `it`.
pub async fn with<S>(disk: &Disk, declare: fn(&Journal, &str) -> Result<S, Error>) -> (Journal, S) {
    let journal = disk.journal();
    let state = declare(&journal, "it").unwrap();
    journal.initialize().await.unwrap();
    (journal, state)
}

#[tokio::test]
async fn a_map_reads_as_a_btree_map() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut map): (_, DurableMap<String, u32>) = with(&disk, Journal::map).await;
    map.set("gone".into(), 0)?;
    map.clear()?;
    assert_eq!(map.set("tea".into(), 1)?, None);
    assert_eq!(map.set("tea".into(), 2)?, Some(1));
    map.add("jam".into(), 3)?;
    map.add("oil".into(), 4)?;
    fails(map.add("jam".into(), 5), "already has");
    assert_eq!(map.remove("oil")?, Some(4));
    assert_eq!((map.get("tea"), map["jam"], map.len()), (Some(&2), 3, 2));
    assert_eq!((&map).into_iter().map(|(_, count)| count).sum::<u32>(), 5);

    // A borrow may last across a write.
    let tea = map.get("tea");
    journal.write().await?;
    assert_eq!(tea, Some(&2));
    let expected = BTreeMap::from([("jam".to_owned(), 3), ("tea".to_owned(), 2)]);
    assert_eq!(*with(&disk, Journal::map).await.1, expected);
    Ok(())
}

#[tokio::test]
async fn a_list_checks_its_indexes() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut list) = open(&disk).await;
    list.push(9)?;
    list.clear()?;
    list.extend([1, 2, 3, 2])?;
    assert_eq!(list.set(0, 4)?, 1);
    list.insert(4, 5)?;
    list.insert(0, 6)?;
    assert_eq!(list.remove(3)?, 3);
    assert!(list.remove_item(&2)?);
    fails(list.set(4, 0), "index 4 is outside a list of 4");
    fails(list.insert(5, 0), "outside");
    fails(list.remove(4), "outside");
    journal.write().await?;
    assert_eq!(*list, [6, 4, 2, 5]);
    assert_eq!(recovered(&disk).await, [6, 4, 2, 5]);
    Ok(())
}

#[tokio::test]
async fn a_queue_is_first_in_first_out() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut queue) = with(&disk, Journal::queue).await;
    queue.enqueue(9)?;
    queue.clear()?;
    (1..4).try_for_each(|item| queue.enqueue(item))?;
    assert_eq!((queue.dequeue()?, queue.front()), (Some(1), Some(&2)));
    journal.write().await?;
    assert_eq!(*with(&disk, Journal::queue::<u8>).await.1, [2, 3]);
    Ok(())
}

#[tokio::test]
async fn a_set_has_its_algebra() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut set) = with(&disk, Journal::set).await;
    set.add(0)?;
    set.clear()?;
    set.union_with(1..=6)?;
    assert!(set.add(7)? && set.remove(&1)?);
    set.difference_with([2, 99])?;
    set.intersect_with([3, 4, 5, 6, 98])?;
    set.symmetric_difference_with([3, 3, 8, 8])?;
    journal.write().await?;
    assert_eq!(*set, BTreeSet::from([4, 5, 6, 8]));
    assert_eq!(*with(&disk, Journal::set::<u8>).await.1, *set);
    Ok(())
}

#[tokio::test]
async fn what_changes_nothing_logs_nothing() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let (mut map, mut list) = (journal.map::<u8, u8>("m")?, journal.list::<u8>("l")?);
    let (mut queue, mut set) = (journal.queue::<u8>("q")?, journal.set("s")?);
    let _unassigned = journal.value::<u8>("v")?;
    journal.initialize().await?;
    set.add(1)?;
    journal.write().await?;

    assert!(map.remove(&1)?.is_none() && queue.dequeue()?.is_none() && !list.remove_item(&1)?);
    assert!(!set.add(1)? && !set.remove(&2)?);
    journal.write().await?;
    assert_eq!(disk.changes(), [Op::Append]);
    Ok(())
}

#[tokio::test]
async fn a_write_stores_only_the_latest_value() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut value) = with(&disk, Journal::value).await;
    assert_eq!((value.set(1.0)?, value.set(2.5)?), (None, Some(1.0)));
    value.set(f64::NAN).unwrap_err();
    journal.write().await?;
    journal.write().await?;
    assert_eq!(disk.lines()[1..], [r#"[8,["set",2.5]]"#]);
    assert_eq!(with(&disk, Journal::value).await.1.get(), Some(&2.5));
    Ok(())
}

#[tokio::test]
async fn a_record_counts_acknowledged_writes() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut record): (_, DurableRecord<u32>) = with(&disk, Journal::record).await;
    assert_eq!((record.exists(), record.etag()), (false, "0".into()));
    disk.hold();
    record.set(1)?;
    let shared = [record.write(), record.write()];
    settle().await;
    record.update(|count| *count += 1)?;
    let later = journal.write();
    assert_eq!((record.version(), record.state()), (0, &2));
    disk.release(Fate::Succeed).await;
    futures_util::future::try_join_all(shared).await?;
    assert_eq!(record.version(), 1);
    disk.release(Fate::Succeed).await;
    later.await?;

    disk.controls().holds = false;
    disk.controls().wants_compaction = true;
    let (_journal, mut record): (_, DurableRecord<u32>) = with(&disk, Journal::record).await;
    assert_eq!((record.version(), record.state()), (2, &2));
    record.write().await?;
    assert_eq!(with(&disk, Journal::record::<u32>).await.1.etag(), "3");
    record.clear().await?;
    assert_eq!((record.exists(), record.state()), (false, &0));
    assert!(!with(&disk, Journal::record::<u32>).await.1.exists());

    record.write().await?;
    drop(record.clear());
    record.write().await?;
    assert_eq!(record.version(), 1);
    assert_eq!(with(&disk, Journal::record::<u32>).await.1.version(), 1);
    Ok(())
}

#[tokio::test]
async fn a_promise_settles_once_and_is_recovered() -> Result<(), Error> {
    type Settle = fn(&mut DurablePromise<u8>) -> Result<bool, Error>;
    let ways: [(Settle, _); 3] = [
        (|it| it.resolve(1), Settlement::Value(1)),
        (|it| it.reject("no"), Settlement::Error("no".into())),
        (|it| it.cancel(), Settlement::Cancelled),
    ];
    for (settle, expected) in &ways {
        let disk = Disk::new();
        let (journal, mut promise) = with(&disk, Journal::promise).await;
        assert!(!promise.is_settled() && settle(&mut promise)? && promise.is_settled());
        assert!(ways.iter().all(|(again, _)| !again(&mut promise).unwrap()));
        journal.write().await?;
        assert_eq!(promise.wait().await?, *expected);

        let journal = disk.journal();
        let early = journal.promise("it")?.wait();
        journal.initialize().await?;
        assert_eq!(early.await?, *expected);
    }
    Ok(())
}

#[tokio::test]
async fn a_promise_wakes_only_with_the_write_that_holds_its_settlement() -> Result<(), Error> {
    for fate in [Fate::Succeed, Fate::FailAfter] {
        let disk = Disk::new();
        let journal = disk.journal();
        let (mut list, mut promise) = (journal.list("list")?, journal.promise("it")?);
        journal.initialize().await?;
        disk.hold();
        list.push(1)?;
        drop(journal.write());
        settle().await;
        promise.resolve(7)?;
        drop(journal.write());

        let mut waiter = pin!(promise.wait());
        disk.release(Fate::Succeed).await;
        assert!(is_pending(&mut waiter).await);
        disk.release(fate).await;
        match fate {
            Fate::Succeed => assert_eq!(waiter.await?, Settlement::Value(7)),
            _ => assert!(fails(waiter.await, "fenced").may_have_committed()),
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_discarded_stream_is_ignored_until_compaction_erases_it() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut list) = with(&disk, Journal::list).await;
    list.push(1)?;
    journal.write().await?;

    with(&disk, Journal::discard).await.0.write().await?;
    assert_eq!(disk.lines().len(), 2);
    disk.controls().wants_compaction = true;
    with(&disk, Journal::discard).await.0.write().await?;
    assert_eq!(disk.lines(), [r#"[0,["set","it",8]]"#]);
    Ok(())
}
