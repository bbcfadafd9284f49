//! Enums with data, `u64` and the types of `jiff` and `time` in a generated table.

use argentsea::{GrainState, MaybeInfinite, Model, ShardKey};
use conformance::states::Address;
use conformance::{Backend, Db, assert_fails, on_every_backend};
use futures_util::future::try_join_all;

on_every_backend![
    every_variant_follows_every_other,
    a_some_that_would_come_back_as_none_is_refused,
    the_ends_of_each_type_are_read_back;
    needing_sql:
    a_renamed_variant_keeps_its_stored_names,
];

#[derive(Clone, Debug, GrainState, PartialEq)]
#[argentsea(table = "ws.parcel", index(status), index(status.shipped.tracking))]
struct Parcel {
    #[argentsea(key = "parcel_id")]
    key: ShardKey<u64>,
    #[argentsea(flatten)]
    status: Status,
    #[argentsea(flatten, prefix = "refund_")]
    refund: Option<Payment>,
    #[argentsea(children)]
    stages: Vec<Status>,
    weighed: Option<jiff::civil::DateTime>,
    due: Option<MaybeInfinite<time::Date>>,
}

/// Where a parcel is.
#[derive(Clone, Debug, Default, Model, PartialEq)]
enum Status {
    #[default]
    Open,
    Shipped {
        #[argentsea(len = 40)]
        tracking: String,
        #[argentsea(flatten, prefix = "to_")]
        to: Option<Address>,
    },
    Held {
        #[argentsea(flatten)]
        note: Option<Note>,
    },
    Returned(#[argentsea(flatten)] Payment),
    #[argentsea(was = "Lost")]
    Missing(i32, Option<i16>),
    Split(#[argentsea(children)] Vec<u64>),
}

#[derive(Clone, Debug, Model, PartialEq)]
struct Note {
    reason: Option<String>,
}

#[derive(Clone, Debug, Model, PartialEq)]
#[repr(i16)]
enum Payment {
    Cash = 1,
    Points(u64) = 5,
}

fn held(reason: Option<&str>) -> Status {
    let reason = reason.map(str::to_owned);
    let note = Some(Note { reason });
    Status::Held { note }
}

fn statuses() -> Vec<Status> {
    let shipped = |to| Status::Shipped {
        tracking: "1Z".into(),
        to,
    };
    let (city, zip) = ("Oslo".into(), None);
    vec![
        Status::Open,
        shipped(Some(Address { city, zip })),
        shipped(None),
        Status::Split(vec![3, u64::MAX]),
        held(Some("")),
        Status::Held { note: None },
        Status::Returned(Payment::Points(7)),
        Status::Returned(Payment::Cash),
        Status::Split(Vec::new()),
        Status::Missing(1, None),
    ]
}

async fn every_variant_follows_every_other(backend: Backend) {
    let storage = backend.client().storage("Tenant").unwrap();
    let (all, storage) = (&statuses(), &storage);
    let refunds = &[Some(Payment::Points(0)), Some(Payment::Cash), None];
    // Each record takes steps of another size, and their calls share batches.
    let walk = |step: usize| async move {
        let key = ShardKey::new(1, step as u64);
        let mut writer = storage.load::<Parcel>(key).await?;
        let mut reader = storage.load::<Parcel>(key).await?;
        for turn in 0..all.len() {
            let (state, at) = (writer.state_mut(), turn * step % all.len());
            (state.status, state.refund) = (all[at].clone(), refunds[turn % 3].clone());
            state.stages = [&all[at..], &all[..at / 2]].concat();
            writer.write().await?;
            reader.reload().await?;
            assert_eq!(reader.state(), writer.state());
        }
        Ok::<_, argentsea::Error>(())
    };
    try_join_all([1, 3, 7, 9].map(walk)).await.unwrap();
}

async fn a_some_that_would_come_back_as_none_is_refused(backend: Backend) {
    let storage = backend.client().storage("Tenant").unwrap();
    let mut parcel = storage.load::<Parcel>(ShardKey::new(1, 1)).await.unwrap();
    parcel.state_mut().status = held(None);
    assert_fails!(parcel.write().await, "would come back as `None`");
    parcel.state_mut().status = Status::Open;
    parcel.state_mut().stages = vec![held(Some("a")), held(None)];
    assert_fails!(parcel.write().await, "would come back as `None`");
}

async fn the_ends_of_each_type_are_read_back(backend: Backend) {
    let storage = backend.client().storage("Tenant").unwrap();
    let key = ShardKey::new(1, u64::MAX);
    let mut parcel = storage.load::<Parcel>(key).await.unwrap();
    parcel.state_mut().refund = Some(Payment::Points(u64::MAX));
    parcel.state_mut().weighed = Some(jiff::civil::datetime(9999, 12, 31, 23, 59, 59, 999_999_000));
    for due in [
        time::Date::MAX.into(),
        MaybeInfinite::Infinity,
        MaybeInfinite::NegativeInfinity,
    ] {
        parcel.state_mut().due = Some(due);
        if due.finite().is_none() && backend.either(false, true) {
            assert_fails!(parcel.write().await, "SQL Server cannot hold");
            continue;
        }
        parcel.write().await.unwrap();
        assert_eq!(
            storage.load::<Parcel>(key).await.unwrap().state(),
            parcel.state()
        );
    }
}

async fn a_renamed_variant_keeps_its_stored_names(backend: Backend) {
    let storage = backend.client().storage("Tenant").unwrap();
    let mut parcel = storage.load::<Parcel>(ShardKey::new(1, 1)).await.unwrap();
    parcel.state_mut().status = Status::Split(vec![1]);
    parcel.write().await.unwrap();
    parcel.state_mut().status = Status::Missing(4, None);
    parcel.write().await.unwrap();
    let (renamed, list) = backend.either(
        ("status = 'Lost' AND lost_0 = 4", "ws.parcel_split"),
        ("Status = 'Lost' AND Lost0 = 4", "ws.parcelSplit"),
    );
    let renamed = format!("ws.parcel WHERE {renamed}");
    assert_eq!(backend.count(Db::Tenant(1), &renamed).await, 1);
    assert_eq!(backend.count(Db::Tenant(1), list).await, 0);
}
