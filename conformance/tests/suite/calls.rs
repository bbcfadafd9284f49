//! Calls, and the forms of their replies.

use argentsea::{Call, Client, Endpoint, Model, ShardKey, Tenant};
use chrono::{DateTime, Utc};
use conformance::states::Tier;
use conformance::{Backend, assert_fails, on_every_database};

use crate::storage::subscriber;

on_every_database![
    rows_come_from_one_shard_or_from_all,
    rows_can_be_borrowed_or_refilled,
    single_values_and_options,
    lists_are_parameters,
    output_values,
    a_key_of_another_shard_needs_a_shard_column,
];

#[derive(Call)]
#[argentsea(tenant, routine = "ws.lapsed_v1", returns = Vec<Lapsed>)]
pub struct FindLapsed {
    pub cutoff: DateTime<Utc>,
}

#[derive(Debug, Model, PartialEq)]
pub struct Lapsed {
    #[argentsea(key = "subscriber_id")]
    key: ShardKey<i32>,
    name: String,
    tier: Tier,
}

#[derive(Call)]
#[argentsea(tenant, routine = "ws.count_subscribers_v1", returns = i32)]
pub struct CountSubscribers;

/// Stores Ada and Grace in tenant 1 and Linus in tenant 2, all lapsed, and gives tenant 1's reader.
pub async fn populated(client: &Client) -> Endpoint<Tenant> {
    for (shard, id, name) in [(2, 1, "Linus"), (1, 1, "Ada"), (1, 2, "Grace")] {
        let mut handle = subscriber(client, shard, id).await;
        handle.state_mut().name = name.into();
        handle.state_mut().lapses = Some(DateTime::UNIX_EPOCH);
        handle.write().await.unwrap();
    }
    client
        .shard_set("Default")
        .unwrap()
        .shard(1)
        .unwrap()
        .reader()
}

fn lapsed(shard: i16, id: i32, name: &str) -> Lapsed {
    let (key, name, tier) = (ShardKey::new(shard, id), name.into(), Tier::Free);
    Lapsed { key, name, tier }
}

async fn rows_come_from_one_shard_or_from_all(backend: Backend) {
    let client = backend.client();
    let reader = populated(&client).await;
    // A time that only filters may have more digits than the server keeps.
    let query = FindLapsed {
        cutoff: DateTime::from_timestamp(1, 123_456_789).unwrap(),
    };
    assert_eq!(
        reader.query(&query).await.unwrap(),
        [lapsed(1, 1, "Ada"), lapsed(1, 2, "Grace")]
    );

    let shards = client.shard_set("Default").unwrap();
    let (all, counts) = tokio::spawn(async move {
        (
            shards.read_all(&query).await,
            shards.read_all(&CountSubscribers).await,
        )
    })
    .await
    .unwrap();
    assert_eq!(
        all.unwrap(),
        [
            lapsed(1, 1, "Ada"),
            lapsed(1, 2, "Grace"),
            lapsed(2, 1, "Linus")
        ]
    );
    assert_eq!(counts.unwrap(), [2, 1]);
}

async fn rows_can_be_borrowed_or_refilled(backend: Backend) {
    #[derive(Call)]
    #[argentsea(tenant, routine = "ws.lapsed_v1", returns = Vec<Name<'_>>, ignore = ["subscriber_id", "tier"])]
    struct FindNames {
        cutoff: DateTime<Utc>,
    }
    #[derive(Model)]
    struct Name<'row> {
        name: &'row str,
    }
    let reader = populated(&backend.client()).await;
    let task = tokio::spawn(async move {
        let mut names = String::new();
        let query = FindNames { cutoff: Utc::now() };
        reader
            .for_each(&query, |row| names.push_str(row.name))
            .await
            .unwrap();
        (names, reader)
    });
    let (names, reader) = task.await.unwrap();
    assert_eq!(names, "AdaGrace");

    let mut rows = vec![
        lapsed(9, 9, "a long name to reuse"),
        lapsed(9, 9, ""),
        lapsed(9, 9, ""),
    ];
    let memory = (rows.as_ptr().addr(), rows[0].name.as_ptr().addr());
    reader
        .query_into(&FindLapsed { cutoff: Utc::now() }, &mut rows)
        .await
        .unwrap();
    assert_eq!(rows, [lapsed(1, 1, "Ada"), lapsed(1, 2, "Grace")]);
    assert_eq!((rows.as_ptr().addr(), rows[0].name.as_ptr().addr()), memory);
}

async fn single_values_and_options(backend: Backend) {
    #[derive(Call)]
    #[argentsea(tenant, routine = "ws.name_of_v1", returns = Option<String>)]
    struct MaybeName {
        subscriber_id: i32,
    }
    #[derive(Call)]
    #[argentsea(tenant, routine = "ws.lapsed_v1", returns = Lapsed)]
    struct OnlyLapsed {
        cutoff: DateTime<Utc>,
    }
    let client = backend.client();
    let reader = populated(&client).await;
    assert_eq!(reader.query(&CountSubscribers).await.unwrap(), 2);
    assert_eq!(
        reader
            .query(&MaybeName { subscriber_id: 2 })
            .await
            .unwrap()
            .unwrap(),
        "Grace"
    );
    assert_eq!(
        reader.query(&MaybeName { subscriber_id: 3 }).await.unwrap(),
        None
    );

    let (now, never) = (
        OnlyLapsed { cutoff: Utc::now() },
        OnlyLapsed {
            cutoff: DateTime::UNIX_EPOCH,
        },
    );
    assert_fails!(reader.query(&now).await, "`ws.lapsed_v1` has several rows");
    assert_fails!(reader.query(&never).await, "`ws.lapsed_v1` has no row");
    let other = client
        .shard_set("Default")
        .unwrap()
        .shard(2)
        .unwrap()
        .reader();
    assert_eq!(other.query(&now).await.unwrap(), lapsed(2, 1, "Linus"));
}

async fn lists_are_parameters(backend: Backend) {
    #[derive(Call)]
    #[argentsea(tenant, routine = "ws.names_of_v1", returns = Vec<String>)]
    struct Names<'a> {
        #[argentsea(children)]
        ids: &'a [i32],
    }
    let reader = populated(&backend.client()).await;
    assert_eq!(
        reader.query(&Names { ids: &[2, 7, 1] }).await.unwrap(),
        ["Ada!", "Grace!"]
    );
    assert!(reader.query(&Names { ids: &[] }).await.unwrap().is_empty());
}

async fn output_values(backend: Backend) {
    #[derive(Call)]
    #[argentsea(tenant, routine = "ws.divide_v1", output = Division)]
    struct Divide {
        divisor: i32,
        dividend: i32,
    }
    #[derive(Debug, Model, PartialEq)]
    struct Division {
        remainder: i32,
        quotient: i32,
    }
    #[derive(Call)]
    #[argentsea(tenant, routine = "ws.double_v1", output = i64)]
    struct Double {
        amount: i64,
    }
    let writer = backend
        .client()
        .shard_set("Default")
        .unwrap()
        .shard(1)
        .unwrap()
        .writer();
    let division = writer
        .query(&Divide {
            dividend: 17,
            divisor: 5,
        })
        .await
        .unwrap();
    assert_eq!(
        division,
        Division {
            quotient: 3,
            remainder: 2
        }
    );
    assert_eq!(writer.query(&Double { amount: 21 }).await.unwrap(), 42);
    assert!(
        assert_fails!(
            writer
                .query(&Divide {
                    dividend: 1,
                    divisor: 0
                })
                .await,
            "zero"
        )
        .code()
        .is_some()
    );
}

async fn a_key_of_another_shard_needs_a_shard_column(backend: Backend) {
    #[derive(Call)]
    #[argentsea(tenant, routine = "ws.name_of_v1", returns = String)]
    struct NameOf {
        #[argentsea(key = "subscriber_id")]
        key: ShardKey<i32>,
    }
    let reader = populated(&backend.client()).await;
    assert_eq!(
        reader
            .query(&NameOf {
                key: ShardKey::new(1, 1)
            })
            .await
            .unwrap(),
        "Ada"
    );
    assert_fails!(
        reader
            .query(&NameOf {
                key: ShardKey::new(2, 1)
            })
            .await,
        "another shard"
    );
}
