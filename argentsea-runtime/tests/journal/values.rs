//! A value is accepted only if it will be recovered the same.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;

use argentsea::journal::Format::{Binary, JsonLines};
use argentsea::journal::{Format, Storable};
use argentsea::{Error, Journal};
use serde::{Deserialize, Serialize};

use crate::disk::Disk;
use crate::fails;
use crate::states::with;

/// Checks that a value is recovered in the formats given, and refused without trace in the other.
async fn stored_in<T: Storable + Debug + PartialEq>(formats: &[Format], make: impl Fn() -> T) {
    for format in [JsonLines, Binary] {
        let disk = Disk::new();
        let journal = disk.journal_in(format);
        let mut list = journal.list("it").unwrap();
        journal.initialize().await.unwrap();
        let pushed = list.push(make());
        journal.write().await.unwrap();
        if formats.contains(&format) {
            pushed.unwrap();
            assert_eq!(*with(&disk, Journal::list::<T>).await.1, [make()]);
        } else {
            let error = fails(pushed, "cannot be stored");
            assert!(!error.to_string().contains("secret"), "{error}");
            assert!(list.is_empty() && disk.changes().is_empty());
        }
    }
}

#[derive(Debug, Default, Deserialize, PartialEq, Serialize)]
struct Sparse {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    first: Option<u8>,
    id: u32,
    #[serde(flatten)]
    rest: BTreeMap<String, std::net::Ipv4Addr>,
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(untagged)]
enum Loose {
    Small(u8),
    Large(u64),
    Text { text: String },
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
enum Shape {
    Dot,
    Circle(f32),
    Line(i8, i8),
    Box { side: u8 },
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Lopsided {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<u8>,
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Misread(#[serde(deserialize_with = "as_number")] String);

fn as_number<'de, D: serde::Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    u8::deserialize(from).map(|number| number.to_string())
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Nest(Vec<Nest>);

fn nest(depth: usize) -> Nest {
    (0..depth).fold(Nest(vec![]), |inner, _| Nest(vec![inner]))
}

#[tokio::test]
async fn ordinary_values_are_stored_in_both_formats() {
    let both = &[JsonLines, Binary];
    let rest = || [("host".into(), [10, 0, 0, 1].into())].into();
    stored_in(both, || Sparse {
        rest: rest(),
        ..Sparse::default()
    })
    .await;
    stored_in(both, || {
        [
            Loose::Large(300),
            Loose::Text {
                text: "a\n\0é".into(),
            },
        ]
    })
    .await;
    stored_in(both, || {
        [
            Shape::Dot,
            Shape::Circle(0.1),
            Shape::Line(-1, 1),
            Shape::Box { side: 2 },
        ]
    })
    .await;
    stored_in(both, || {
        (0.1 + 0.2, 5e-324, -0.0, u128::MAX, i64::MIN, 'x', ())
    })
    .await;
    stored_in(both, || {
        HashMap::<u8, _>::from_iter((0..50).map(|key| (key, Some(key))))
    })
    .await;
    stored_in(both, || HashSet::<u8>::from_iter(0..50)).await;
    stored_in(both, || serde_json::json!({ "a": [1, -1, 1.5, null] })).await;
    stored_in(both, || nest(100)).await;
}

#[tokio::test]
async fn what_json_cannot_hold_is_refused_there() {
    stored_in(&[Binary], || f64::INFINITY).await;
    stored_in(&[Binary], || Some(f32::NEG_INFINITY)).await;
    stored_in(&[Binary], || {
        BTreeMap::from([((1, 2), "secret".to_owned())])
    })
    .await;
}

#[tokio::test]
async fn what_would_come_back_changed_is_refused() {
    stored_in(&[], || Some(None::<u8>)).await;
    stored_in(&[], || Loose::Large(1)).await;
    stored_in(&[], || Lopsided { items: vec![] }).await;
    stored_in(&[], || Misread("secret".into())).await;
    stored_in(&[], || nest(200)).await;
    stored_in(&[], || nest(1_000)).await;
}

/// Serde cannot see the second part.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct Key(u8, #[serde(skip)] u8);

#[tokio::test]
async fn a_bulk_change_fails_by_item_or_as_a_whole() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let (mut set, mut map) = (journal.set("it")?, journal.map("map")?);
    let mut list = journal.list("list")?;
    journal.initialize().await?;

    fails(map.set(Key(1, 1), 0), "another key");
    list.extend([1.0, f64::NAN, 3.0]).unwrap_err();
    set.union_with([Key(1, 0), Key(2, 1), Key(3, 0)])
        .unwrap_err();
    (set.symmetric_difference_with([Key(1, 0), Key(4, 0), Key(5, 1)])).unwrap_err();
    journal.write().await?;
    assert_eq!((&list[..], map.len()), (&[1.0][..], 0));
    assert_eq!(*set, [Key(1, 0)].into());
    assert_eq!(*with(&disk, Journal::set::<Key>).await.1, *set);
    Ok(())
}
