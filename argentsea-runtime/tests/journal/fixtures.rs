//! Journals that users have stored. Every later version must open them: add files, never edit them.

use std::collections::{BTreeMap, BTreeSet};

use argentsea::Error;
use argentsea::journal::{Format, Settlement};
use serde::{Deserialize, Serialize};

use crate::disk::Disk;

const STORED: [(&str, &[u8]); 2] = [
    ("json-lines", include_bytes!("fixtures/v1.jsonl")),
    ("binary", include_bytes!("fixtures/v1.bin")),
];

#[derive(Debug, Default, Deserialize, PartialEq, Serialize)]
struct Order {
    from: Option<std::net::IpAddr>,
    price: f64,
    note: Option<String>,
    status: Status,
}

#[derive(Debug, Default, Deserialize, PartialEq, Serialize)]
enum Status {
    #[default]
    Open,
    Shipped {
        parcels: Vec<u16>,
    },
}

fn order() -> Order {
    Order {
        from: Some([192, 0, 2, 1].into()),
        price: 0.1 + 0.2,
        note: Some("thé\n\"vert\" 🍵".into()),
        status: Status::Shipped {
            parcels: vec![1, 300],
        },
    }
}

/// Opens a journal in `format`, checks every state, and writes.
async fn check(disk: &Disk, format: Format) -> Result<(), Error> {
    let journal = disk.journal_in(format);
    let (map, list) = (journal.map("map")?, journal.list::<i64>("list")?);
    let (queue, set) = (journal.queue::<bool>("queue")?, journal.set("set")?);
    let (value, record) = (journal.value("value")?, journal.record::<Order>("record")?);
    let promises = ["resolved", "rejected", "cancelled"].map(|name| journal.promise(name).unwrap());
    let retired = journal.list::<u8>("retired")?;
    let revived = journal.list::<u8>("revived")?;
    journal.initialize().await?;

    assert_eq!(*map, BTreeMap::from([((1, "a".to_owned()), order())]));
    assert_eq!(*list, [i64::MIN, 20, 3]);
    assert_eq!(*queue, [false]);
    assert_eq!(*set, BTreeSet::from(['b']));
    assert_eq!(value.get(), Some(&u64::MAX));
    assert_eq!((record.state(), record.version()), (&order(), 2));
    assert_eq!(promises[0].wait().await?, Settlement::Value(7));
    assert_eq!(
        promises[1].wait().await?,
        Settlement::Error("no stock".into())
    );
    assert_eq!(promises[2].wait().await?, Settlement::Cancelled);
    assert_eq!((&retired[..], &revived[..]), (&[1][..], &[2][..]));
    journal.write().await
}

#[tokio::test]
async fn stored_journals_open_in_chunks_of_any_size_and_migrate() -> Result<(), Error> {
    for (name, bytes) in STORED {
        for chunk in (0..40).chain([100, 500]) {
            let disk = Disk::new();
            disk.put(name, bytes);
            disk.controls().chunk = chunk;
            for format in [Format::Binary, Format::JsonLines, Format::Binary] {
                check(&disk, format).await?;
            }
        }
    }
    Ok(())
}

#[tokio::test]
async fn damage_to_any_byte_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, bytes) in STORED {
        let mut refusals = 0;
        for place in 0..bytes.len() {
            let mut damaged = bytes.to_vec();
            damaged[place] ^= random.u8(1..);
            let disk = Disk::new();
            disk.put(name, &damaged);
            let journal = disk.journal();
            journal.map::<(u8, String), Order>("map").unwrap();
            journal.list::<i64>("list").unwrap();
            journal.record::<Order>("record").unwrap();
            refusals += usize::from(journal.initialize().await.is_err());
            // A panic in the manager's task would have fenced it.
            assert!(journal.failure().is_none() && disk.changes().is_empty());
        }
        assert!(refusals > bytes.len() / 2, "{refusals} of {}", bytes.len());
    }
}
