//! One call on many shards, and reloads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use argentsea::{Call, Client, ConfigBuilder, Error, ShardKey};
use conformance::states::Subscriber;
use conformance::{Backend, Db, assert_fails, eventually, on_every_database};
use tokio::task::JoinSet;

use crate::calls::{CountSubscribers, populated};
use crate::storage::{named, subscriber};
use crate::transactions::Note;

on_every_database![
    subsets_and_parameters_for_each_shard,
    a_failing_shard_is_reported_and_the_rest_finish,
    a_stream_of_shards_leaves_its_reader_a_connection,
    a_reload_adds_moves_and_removes_shards,
    reloads_under_load_lose_no_call,
];

#[derive(Call)]
#[argentsea(tenant, routine = "ws.name_of_v1", returns = Option<String>)]
struct NameOf {
    subscriber_id: i32,
}

/// The key of a property of the shard at this position.
pub fn of_shard(backend: &Backend, position: usize, property: &str) -> String {
    format!(
        "{}ShardSets:0:Shards:{position}:{property}",
        backend.either("Pg", "Sql")
    )
}

/// Adds shard 3, in the given database.
fn with_third_shard(backend: &Backend, database: &str) -> ConfigBuilder {
    let key = backend.either("Database", "InitialCatalog");
    let config = backend.config().set(of_shard(backend, 2, "ShardId"), 3);
    config.set(of_shard(backend, 2, key), database)
}

async fn subsets_and_parameters_for_each_shard(backend: Backend) {
    let client = backend.client();
    populated(&client).await;
    let shards = client.shard_set("Default").unwrap();
    let work = tokio::spawn(async move {
        let name_of = |subscriber_id| NameOf { subscriber_id };
        assert_eq!(shards.default_shard().unwrap().id(), 1);
        assert_eq!(
            shards.read_first(&name_of(2)).await.unwrap().unwrap(),
            "Grace"
        );
        assert_eq!(shards.read_first(&name_of(3)).await.unwrap(), None);

        let second = shards.only([2, 2]).unwrap();
        assert_eq!(second.read_all(&name_of(1)).await.unwrap(), ["Linus"]);
        assert_fails!(second.shard(1), "subset");
        assert_fails!(shards.only([1, 9]), "no shard 9");

        let each = shards.per_shard(|shard| name_of(3 - i32::from(shard)));
        assert_eq!(each.read_all().await.unwrap(), ["Grace", "Linus"]);
        let notes = shards.per_shard(|shard| Note {
            action: if shard == 1 { "one" } else { "two" },
        });
        notes.write_all().await.unwrap();
    });
    work.await.unwrap();
    assert_eq!(
        backend
            .count(Db::Tenant(2), "ws.audit WHERE action = 'two'")
            .await,
        1
    );
}

async fn a_failing_shard_is_reported_and_the_rest_finish(backend: Backend) {
    let client = Client::new(with_third_shard(&backend, "absent").build().unwrap()).unwrap();
    populated(&client).await;
    let shards = client.shard_set("Default").unwrap();
    assert_fails!(shards.read_all(&CountSubscribers).await, "shard 3");
    assert!(
        shards
            .read_first(&NameOf { subscriber_id: 2 })
            .await
            .unwrap()
            .is_some()
    );
    assert_fails!(
        shards.read_first(&NameOf { subscriber_id: 9 }).await,
        "shard 3"
    );

    let (mut replies, mut counts) = (shards.read_each(CountSubscribers), Vec::new());
    while let Some((shard, count)) = replies.next().await {
        counts.push((shard, count.ok()));
    }
    counts.sort_unstable();
    assert_eq!(counts, [(1, Some(2)), (2, Some(1)), (3, None)]);

    backend.execute(Db::Tenant(1), "DROP TABLE ws.audit").await;
    let one_at_a_time = shards.with_concurrency(1);
    let errors = one_at_a_time
        .write_all(&Note { action: "all" })
        .await
        .unwrap_err();
    let failed = Vec::from_iter(errors.failures().iter().map(|(shard, _)| *shard));
    assert_eq!((&failed[..], errors.succeeded()), (&[1, 3][..], &[2][..]));
    assert_eq!(
        backend
            .count(Db::Tenant(2), "ws.audit WHERE action = 'all'")
            .await,
        1
    );
    let error = assert_fails!(
        Err::<(), _>(Error::from(errors)),
        "2 of 3",
        "shard 1",
        "shard 3"
    );
    assert!(error.may_have_committed());

    let health = client.check_health().await;
    let health = Vec::from_iter(health.iter().map(|it| (it.shard, it.is_healthy())));
    assert_eq!(
        health,
        [
            (None, true),
            (Some(1), true),
            (Some(2), true),
            (Some(3), false)
        ]
    );
}

async fn a_stream_of_shards_leaves_its_reader_a_connection(backend: Backend) {
    let config = backend
        .config()
        .set(backend.global("MaxServerConnections"), 1);
    let shards = Client::new(config.build().unwrap())
        .unwrap()
        .shard_set("Default")
        .unwrap();
    let mut replies = shards.read_each(CountSubscribers);
    while let Some((shard, count)) = replies.next().await {
        let writer = shards.shard(shard).unwrap().writer();
        assert_eq!(
            writer.query(&CountSubscribers).await.unwrap(),
            count.unwrap()
        );
    }
}

async fn a_reload_adds_moves_and_removes_shards(backend: Backend) {
    let client = backend.client();
    let (shards, storage) = (
        client.shard_set("Default").unwrap(),
        client.storage("Tenant").unwrap(),
    );
    named(&client, 1, 1, "Ada").await;
    named(&client, 2, 1, "Linus").await;
    let (first, second) = (
        shards.shard(1).unwrap().writer(),
        shards.shard(2).unwrap().writer(),
    );
    let mut linus = subscriber(&client, 2, 1).await;

    // Shard 2's database becomes shard 3's.
    let renumbered = || backend.config().set(of_shard(&backend, 1, "ShardId"), 3);
    let mut draining = second.begin().await.unwrap();
    client.reload(renumbered().build().unwrap()).unwrap();
    draining.execute(&Note { action: "drained" }).await.unwrap();
    draining.commit().await.unwrap();
    assert_fails!(
        second.query(&CountSubscribers).await,
        "shard 2",
        "no longer"
    );
    assert_fails!(linus.write().await, "no shard 2");
    let moved = storage
        .load::<Subscriber>(ShardKey::new(3, 1))
        .await
        .unwrap();
    assert_eq!(moved.state().name, "Linus");
    assert_eq!(client.health()[1].write.connections, 1);

    let broken = renumbered().set(of_shard(&backend, 0, "UserName"), "nobody");
    client.reload(broken.build().unwrap()).unwrap();
    assert_fails!(first.query(&CountSubscribers).await, "shard 1");

    let refused = backend
        .config()
        .set("Orleans:GrainStorage:Tenant:ValidateGrainKeys", false);
    assert_fails!(client.reload(refused.build().unwrap()), "provider `Tenant`");
    assert!(shards.shard(3).is_ok());

    client.reload(backend.config().build().unwrap()).unwrap();
    linus.write().await.unwrap();
    assert_eq!(second.query(&CountSubscribers).await.unwrap(), 1);
    assert_eq!(shards.read_all(&CountSubscribers).await.unwrap(), [1, 1]);
}

async fn reloads_under_load_lose_no_call(backend: Backend) {
    let config = |round: usize| {
        let config = backend.config().set(backend.global("RetryCount"), 0);
        let config = config.set(backend.global("MaxServerConnections"), 2 + round % 3);
        config.build().unwrap()
    };
    let client = Client::new(config(0)).unwrap();
    let shared = Arc::new((AtomicUsize::new(0), AtomicBool::new(false)));
    let mut writers = JoinSet::new();
    for id in 0..8 {
        let (mut handle, shared) = (
            subscriber(&client, 1 + id % 2, id.into()).await,
            shared.clone(),
        );
        writers.spawn(async move {
            while !shared.1.load(SeqCst) {
                handle.write().await.unwrap();
                shared.0.fetch_add(1, SeqCst);
            }
        });
    }
    for round in 1..8 {
        client.reload(config(round)).unwrap();
        let before = shared.0.load(SeqCst);
        eventually("more writes", async || shared.0.load(SeqCst) > before + 16).await;
    }
    shared.1.store(true, SeqCst);
    writers.join_all().await;
    let applied = backend.applied(Db::Tenant(1)).await + backend.applied(Db::Tenant(2)).await;
    assert_eq!(applied, shared.0.load(SeqCst));
}
