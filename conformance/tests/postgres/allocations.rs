//! Generated code allocates nothing, on real rows and into the real driver's buffers.

use argentsea::{Call, Json, Model, ShardKey};
use chrono::{DateTime, Utc};
use conformance::Backend;
use conformance::states::{Address, Phone};
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::marks::{Mark, allocations};
use crate::types::Mood;
use crate::writer;

#[derive(Debug, Model, PartialEq)]
struct Record {
    first: Mark,
    #[argentsea(key = "id", shard = "shard")]
    key: ShardKey<i64>,
    name: String,
    mood: Mood,
    price: Decimal,
    seen: Option<DateTime<Utc>>,
    token: Uuid,
    blob: Vec<u8>,
    scores: Vec<i32>,
    #[argentsea(flatten, prefix = "home_")]
    home: Option<Address>,
    #[argentsea(children)]
    phones: Vec<Phone>,
    last: Mark,
}

fn record(text: &str) -> Record {
    let phone = || Phone {
        number: text.into(),
        extension: Some(1),
    };
    Record {
        first: Mark,
        key: ShardKey::new(1, 2),
        name: text.into(),
        mood: Mood::Glad,
        price: Decimal::new(1234, 2),
        seen: Some(DateTime::UNIX_EPOCH),
        token: Uuid::max(),
        blob: text.into(),
        scores: vec![1, 2, 3],
        home: Some(Address {
            city: text.into(),
            zip: Some(text.into()),
        }),
        phones: vec![phone(), phone()],
        last: Mark,
    }
}

#[derive(Call)]
#[argentsea(postgres(routine = "t.repeat"), returns = Vec<Record>)]
struct Repeat {
    #[argentsea(flatten)]
    record: Record,
    times: i32,
    extra: Json<i32>,
}

fn repeat(text: &str) -> Repeat {
    Repeat {
        record: record(text),
        times: 3,
        extra: Json(1),
    }
}

#[tokio::test]
async fn binding_and_refilling_allocate_nothing() {
    let db = writer(&Backend::postgres());
    let mut rows = db.query(&repeat("the longer text")).await.unwrap();
    let owned = allocations();
    // New rows need only their own three strings, two lists of values, and list of two strings.
    assert_eq!(owned[1..], [8, 8, 8]);

    db.query_into(&repeat("short"), &mut rows).await.unwrap();
    assert_eq!(allocations(), [0; 4]);
    assert_eq!(rows, [record("short"), record("short"), record("short")]);
}

#[tokio::test]
async fn borrowed_rows_allocate_nothing() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.repeat"), returns = Vec<View<'_>>)]
    #[argentsea(ignore = ["id", "shard", "seen", "token", "scores", "phones_number", "phones_extension", "home_city"])]
    struct RepeatViews {
        #[argentsea(flatten)]
        record: Record,
        times: i32,
        extra: Json<i32>,
    }
    #[derive(Model)]
    struct View<'row> {
        #[argentsea(rename = "first")]
        _first: Mark,
        name: &'row str,
        mood: Mood,
        price: Decimal,
        blob: &'row [u8],
        home_zip: Option<&'row str>,
        #[argentsea(rename = "last")]
        _last: Mark,
    }
    let call = RepeatViews {
        record: record("text"),
        times: 3,
        extra: Json(1),
    };
    let check = |view: View<'_>| {
        assert_eq!(
            (view.name, view.blob, view.home_zip),
            ("text", &b"text"[..], Some("text"))
        );
        assert_eq!((view.mood, view.price), (Mood::Glad, Decimal::new(1234, 2)));
    };
    writer(&Backend::postgres())
        .for_each(&call, check)
        .await
        .unwrap();
    assert_eq!(allocations()[1..], [0; 3]);
}
