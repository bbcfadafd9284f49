//! Generated code allocates nothing, on real rows and into the real driver's buffers.
//!
//! A struct's first and last fields note the thread's allocation count as they are bound or read,
//! which leaves out what the driver does before and after.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};

use argentsea::__private::{FromValue, Kind, Value, ValueError};
use argentsea::{Call, Json, Model, ShardKey, SqlValue};
use chrono::{DateTime, Utc};
use conformance::Backend;
use conformance::states::{Address, Phone};
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::types::Mood;
use crate::writer;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static MARKS: RefCell<Vec<usize>> = RefCell::new(Vec::with_capacity(1000));
}

struct Counting;

// The crates that count allocations measure a whole closure, and these tests must look inside one.
#[allow(unsafe_code)]
// SAFETY: both methods only forward to `System`. Growing goes through `alloc` by default.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Debug, PartialEq)]
struct Mark;

fn mark() {
    MARKS.with_borrow_mut(|marks| marks.push(ALLOCATIONS.get()));
}

impl SqlValue for Mark {
    const KIND: Kind = i32::KIND;

    fn to_value(&self) -> Value<'_> {
        mark();
        Value::Int(0)
    }
}

impl FromValue<'_> for Mark {
    fn from_value(_: Value<'_>) -> Result<Self, ValueError> {
        mark();
        Ok(Self)
    }
}

/// The allocations between each first and last field since the last call: the binding, then each row.
fn allocations() -> Vec<usize> {
    MARKS.with_borrow_mut(|marks| {
        let pairs = marks.chunks(2).map(|pair| pair[1] - pair[0]).collect();
        marks.clear();
        pairs
    })
}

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
