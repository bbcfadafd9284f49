//! Declaring states, and initializing.

use std::pin::pin;

use argentsea::journal::{Format, Shared};
use argentsea::{DurableList, DurableMap, Journal, JournalId};

use crate::disk::{Disk, Fate, Op, open};
use crate::{fails, is_pending, settle};

type Items = DurableMap<String, u32>;

#[tokio::test]
async fn get_or_add_shares_one_instance_for_each_name() {
    let journal = Disk::new().journal();
    assert!(journal.try_get::<Items>("items").unwrap().is_none());
    let first: Shared<Items> = journal.get_or_add("items", Journal::map).unwrap();
    let second: Shared<Items> = journal.get_or_add("items", |_, _| unreachable!()).unwrap();
    let other: Shared<Items> = journal.get_or_add("Items", Journal::map).unwrap();
    fails(
        journal.get_or_add("items", Journal::list::<u32>),
        "is not a",
    );
    fails(
        journal.try_get::<DurableMap<String, u64>>("items"),
        "is not a",
    );
    fails(journal.get_or_add("", Journal::list::<u32>), "empty");
    fails(
        journal.get_or_add("none", |_, _| Ok(1)),
        "not given a state",
    );
    journal.initialize().await.unwrap();

    first.lock().set("tea".into(), 2).unwrap();
    assert_eq!(second.lock().get("tea"), Some(&2));
    assert!(other.lock().is_empty());
}

#[tokio::test]
async fn an_owned_state_is_declared_once() {
    let journal = Disk::new().journal();
    let _list = journal.list::<u32>("list").unwrap();
    fails(journal.list::<u32>("list"), "already declared");
    fails(journal.list::<u32>(""), "empty");
}

#[tokio::test]
async fn get_or_add_finds_a_state_that_one_owner_declared() -> Result<(), argentsea::Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let mut map: Items = journal.map("map")?;
    let (list, queue) = (journal.list::<u32>("list")?, journal.queue::<u32>("queue")?);
    let (set, value) = (journal.set::<u32>("set")?, journal.value::<u32>("value")?);
    let (record, promise) = (
        journal.record::<u32>("record")?,
        journal.promise::<u32>("promise")?,
    );
    let shared: Shared<Items> = journal.get_or_add("map", Journal::map)?;
    fails(journal.get_or_add("list", Journal::list::<u8>), "is not a");
    journal.initialize().await?;

    map.set("tea".into(), 1)?;
    let before = &map["tea"];
    assert_eq!(shared.lock().set("tea".into(), 2)?, Some(1));
    assert_eq!((*before, map["tea"]), (1, 2));
    map.set("rum".into(), 3)?;
    assert_eq!(shared.lock()["rum"], 3);

    let sum = || {
        let items = list.iter().chain(&queue).chain(&set).chain(value.get());
        items.sum::<u32>() + record.state()
    };
    for number in 1..40 {
        assert_eq!(sum(), 3 * (0..number).sum::<u32>() + 2 * (number - 1));
        journal
            .get_or_add("list", Journal::list)?
            .lock()
            .push(number)?;
        journal
            .get_or_add("queue", Journal::queue)?
            .lock()
            .enqueue(number)?;
        journal
            .get_or_add("set", Journal::set)?
            .lock()
            .add(number)?;
        journal
            .get_or_add("value", Journal::value)?
            .lock()
            .set(number)?;
        journal
            .get_or_add("record", Journal::record)?
            .lock()
            .set(number)?;
    }
    journal
        .get_or_add("promise", Journal::promise)?
        .lock()
        .resolve(7_u32)?;
    assert!(promise.is_settled());
    journal.write().await?;
    assert_eq!(crate::disk::recovered(&disk).await, *list);

    journal.delete().await?;
    assert!(map.is_empty() && shared.lock().is_empty());
    Ok(())
}

#[tokio::test]
async fn contents_are_copied_only_while_another_handle_may_refer_to_them()
-> Result<(), argentsea::Error> {
    let journal = Disk::new().journal();
    let mut list = journal.list::<String>("list")?;
    let shared = journal.try_get::<DurableList<String>>("list")?.unwrap();
    journal.initialize().await?;
    list.push("x".repeat(64))?;
    let address = shared.lock()[0].as_ptr();
    list.push("y".into())?;
    shared.lock().push("z".into())?;
    assert_eq!(list[0].as_ptr(), address);
    shared.lock().remove(2)?;
    assert_ne!(list[0].as_ptr(), address);
    Ok(())
}

#[tokio::test]
async fn the_copies_that_a_reading_owner_holds_are_bounded() -> Result<(), argentsea::Error> {
    /// Large in memory, and quick to encode.
    #[derive(Debug, serde::Deserialize, serde::Serialize)]
    struct Page(u8, #[serde(skip)] [[[u8; 32]; 32]; 16]);

    let journal = Disk::new().journal();
    let mut list = journal.list::<Page>("list")?;
    let shared = journal.try_get::<DurableList<Page>>("list")?.unwrap();
    journal.initialize().await?;
    let page = || Page(0, Default::default());
    let read_and_push = |_| {
        assert!(list.iter().all(|page| page.0 == page.1[0][0][0]));
        shared.lock().push(page())
    };
    fails(
        (0..200).try_for_each(read_and_push),
        "too many earlier copies",
    );
    list.push(page())?;
    assert!(list.len() > 50);
    shared.lock().push(page())
}

#[tokio::test]
async fn names_are_closed_once_initialization_begins() {
    let disk = Disk::new();
    let journal = disk.journal();
    journal.get_or_add("old", Journal::list::<u32>).unwrap();
    disk.hold();
    let initialize = journal.initialize();
    fails(journal.list::<u32>("new"), "already begun");
    disk.release(Fate::FailBefore).await;
    initialize.await.unwrap_err();

    fails(
        journal.get_or_add("new", Journal::list::<u32>),
        "already begun",
    );
    assert!(
        journal
            .try_get::<DurableList<u32>>("new")
            .unwrap()
            .is_none()
    );
    journal.get_or_add("old", Journal::list::<u32>).unwrap();
}

#[tokio::test]
async fn nothing_changes_before_initialization_succeeds() {
    let disk = Disk::new();
    let journal = disk.journal();
    let mut list = journal.list("list").unwrap();
    disk.hold();
    for _ in 0..2 {
        fails(list.push(1), "not been initialized");
        fails(journal.write().await, "not been initialized");
        fails(journal.delete().await, "not been initialized");
        drop(journal.initialize());
    }
    assert!(journal.failure().is_none());
}

#[tokio::test]
async fn initializers_share_one_attempt_that_outlives_their_futures() {
    let disk = Disk::holding(
        Format::JsonLines,
        "[0,[\"set\",\"list\",8]]\n[8,[\"push\",1]]\n",
    );
    let journal = disk.journal();
    let list = journal.list::<u32>("list").unwrap();
    disk.hold();
    let first = journal.initialize();
    settle().await;
    let mut second = pin!(journal.initialize());
    drop(first);
    assert!(is_pending(&mut second).await);

    disk.release(Fate::Succeed).await;
    second.await.unwrap();
    journal.initialize().await.unwrap();
    assert_eq!(*list, [1]);
    assert_eq!(disk.controls().events.len(), 1);
}

#[tokio::test]
async fn a_failed_initialization_is_retried_only_by_a_call_and_from_the_start() {
    let disk = Disk::new();
    let (writer, mut list) = open(&disk).await;
    list.extend(0..20).unwrap();
    writer.write().await.unwrap();

    let journal = disk.journal();
    let list = journal.list::<u32>("list").unwrap();
    disk.hold();
    let waiters = [journal.initialize(), journal.initialize()];
    disk.release(Fate::FailBefore).await;
    for waiter in waiters {
        assert!(fails(waiter.await, "broke off").is_unavailable());
    }
    assert!(list.is_empty() && journal.failure().is_none() && disk.controls().held.is_empty());

    let again = journal.initialize();
    disk.release(Fate::Succeed).await;
    again.await.unwrap();
    assert_eq!(*list, Vec::from_iter(0..20));
    assert_eq!(disk.changes(), [Op::Append]);
}

#[test]
fn initializing_outside_a_runtime_is_an_error() {
    let initialize = Disk::new().journal().initialize();
    fails(
        futures_util::FutureExt::now_or_never(initialize).unwrap(),
        "runtime",
    );
}

#[test]
fn ids_are_checked_and_escaped() {
    let id = JournalId::from_segments(["a/b", "50% é", "x.y_~-"]).unwrap();
    assert_eq!(id.as_str(), "a%2Fb/50%25%20%C3%A9/x.y_~-");
    for segment in ["", " \t", ".", "..", "a\0"] {
        fails(JournalId::from_segments(["a", segment]), "segment");
    }
    fails(JournalId::from_segments([""; 0]), "blank");
    fails(JournalId::new(" "), "blank");
    fails(JournalId::new("a\0"), "NUL");
    fails(JournalId::new("é".repeat(1_001)), "2000 bytes");
}
