//! A change that no handle made is a conflict for every handle that has not seen it.

use std::fmt::Debug;

use argentsea::{Call, Client, GrainState, Model, Persistent, ShardKey, Storage};
use conformance::states::{Member, Phone, Subscriber};
use conformance::{Backend, Db, eventually, on_every_database};
use futures_util::future::{join_all, try_join_all};

on_every_database![
    one_thread:
    plain_sql_conflicts_with_generated_tables,
    plain_sql_conflicts_with_hand_written_routines,
    calls_and_bulk_loads_conflict,
    in_a_batch_only_the_changed_records_conflict,
    rows_from_before_the_etag_column_are_guarded_too,
    what_a_writes_own_triggers_do_is_part_of_it,
    a_change_after_an_unacknowledged_write_is_kept,
];

const TENANT: Db = Db::Tenant(1);

trait Person: GrainState<Key = ShardKey<i32>> + Clone + PartialEq + Debug {
    fn parts(&mut self) -> (&mut String, &mut Vec<Phone>);
}

impl Person for Member {
    fn parts(&mut self) -> (&mut String, &mut Vec<Phone>) {
        (&mut self.name, &mut self.phones)
    }
}

impl Person for Subscriber {
    fn parts(&mut self) -> (&mut String, &mut Vec<Phone>) {
        (&mut self.name, &mut self.phones)
    }
}

async fn load<P: Person>(storage: &Storage, id: i32) -> Persistent<P> {
    storage.load(ShardKey::new(1, id)).await.unwrap()
}

async fn stored<P: Person>(storage: &Storage, id: i32) -> Persistent<P> {
    let mut handle = load::<P>(storage, id).await;
    let phone = |number: &str| Phone {
        number: number.into(),
        extension: None,
    };
    let (name, phones) = handle.state_mut().parts();
    (*name, *phones) = ("Ada".into(), vec![phone("1"), phone("2")]);
    handle.write().await.unwrap();
    handle
}

/// Also checks that the change is still there, and that a reload mends the handle.
async fn assert_conflicts<P: Person>(storage: &Storage, mut handle: Persistent<P>, cause: &str) {
    let id = *handle.key().id();
    let changed = load::<P>(storage, id).await;
    assert_ne!(
        (changed.exists(), changed.state()),
        (handle.exists(), handle.state()),
        "{cause}"
    );
    for outcome in [handle.write().await, handle.clear().await] {
        assert!(
            outcome.as_ref().is_err_and(|it| it.is_conflict()),
            "{cause}: {outcome:?}"
        );
    }
    handle.reload().await.unwrap();
    assert_eq!(
        (handle.exists(), handle.state()),
        (changed.exists(), changed.state())
    );
    handle.write().await.unwrap();
}

/// The names are those of the table, its key, and the table of its phones.
async fn plain_sql_conflicts<P: Person>(backend: &Backend, [root, key, phones]: [&str; 3]) {
    let storage = backend.client().storage("Tenant").unwrap();
    let mut changes = vec![
        format!("UPDATE {root} SET name = 'fixed' WHERE {key} = 1"),
        format!("DELETE FROM {root} WHERE {key} = 1"),
        format!("UPDATE {phones} SET extension = 7 WHERE {key} = 1 AND ordinal = 2"),
        format!("INSERT INTO {phones} ({key}, ordinal, number) VALUES (1, 3, '3')"),
        format!("DELETE FROM {phones} WHERE {key} = 1 AND ordinal = 1"),
        format!("UPDATE {phones} SET {key} = 2, ordinal = 9 WHERE {key} = 1 AND ordinal = 2"),
        format!("UPDATE {phones} SET {key} = 1, ordinal = 9 WHERE {key} = 2 AND ordinal = 2"),
    ];
    // The second puts back an edited copy of the row, with every other column as it was.
    changes.extend(backend.either(
        vec![
            format!("TRUNCATE {phones}"),
            format!(
                "CREATE TEMP TABLE copy AS TABLE {root}; CREATE TEMP TABLE children AS TABLE {phones};
                 UPDATE copy SET name = 'fixed'; DELETE FROM {root}; INSERT INTO {root} TABLE copy"
            ),
        ],
        Vec::new(),
    ));
    for change in changes {
        let (handle, _neighbour) = (
            stored::<P>(&storage, 1).await,
            stored::<P>(&storage, 2).await,
        );
        let mut bystander = stored::<P>(&storage, 3).await;
        backend.execute(TENANT, &change).await;
        assert_conflicts(&storage, handle, &change).await;
        if change.contains("WHERE") {
            bystander.write().await.unwrap();
        }
    }

    // A record that was missing, never written or cleared.
    let mut cleared = stored::<P>(&storage, 5).await;
    cleared.clear().await.unwrap();
    for handle in [load::<P>(&storage, 4).await, cleared] {
        let id = handle.key().id();
        let insert = format!("INSERT INTO {root} ({key}, name, tier) VALUES ({id}, 'new', 'Paid')");
        backend.execute(TENANT, &insert).await;
        assert_conflicts(&storage, handle, &insert).await;
    }
}

async fn plain_sql_conflicts_with_generated_tables(backend: Backend) {
    let names = backend.either(
        ["ws.member", "member_id", "ws.member_phones"],
        ["ws.Member", "MemberId", "ws.MemberPhones"],
    );
    plain_sql_conflicts::<Member>(&backend, names).await;
}

async fn plain_sql_conflicts_with_hand_written_routines(backend: Backend) {
    let key = backend.either("subscriber_id", "SubscriberId");
    plain_sql_conflicts::<Subscriber>(&backend, ["ws.subscriber", key, "ws.phone"]).await;
}

async fn calls_and_bulk_loads_conflict(backend: Backend) {
    #[derive(Call)]
    #[argentsea(
        tenant,
        postgres(routine = "ws.clear_member_v1", param_prefix = "p_"),
        sqlserver(routine = "ws.ClearMemberV1")
    )]
    struct ClearMember {
        member_id: i32,
    }
    #[derive(Model)]
    struct MemberPhone {
        member_id: i32,
        ordinal: i32,
        number: String,
    }
    #[derive(Model)]
    struct SubscriberPhone {
        subscriber_id: i32,
        ordinal: i32,
        number: String,
    }
    let client = backend.client();
    let storage = client.storage("Tenant").unwrap();
    let writer = client
        .shard_set("Default")
        .unwrap()
        .shard(1)
        .unwrap()
        .writer();

    let member = stored::<Member>(&storage, 1).await;
    writer.execute(&ClearMember { member_id: 1 }).await.unwrap();
    assert_conflicts(&storage, member, "a call").await;

    let member = stored::<Member>(&storage, 1).await;
    let rows = [MemberPhone {
        member_id: 1,
        ordinal: 3,
        number: "3".into(),
    }];
    let table = backend.either("ws.member_phones", "ws.MemberPhones");
    writer.bulk_insert(table, &rows).await.unwrap();
    assert_conflicts(&storage, member, "a bulk load").await;

    let subscriber = stored::<Subscriber>(&storage, 1).await;
    let rows = [SubscriberPhone {
        subscriber_id: 1,
        ordinal: 3,
        number: "3".into(),
    }];
    writer.bulk_insert("ws.phone", &rows).await.unwrap();
    assert_conflicts(&storage, subscriber, "a bulk load").await;
}

async fn in_a_batch_only_the_changed_records_conflict(backend: Backend) {
    let storage = backend.client().storage("Tenant").unwrap();
    let mut handles = join_all((0..60).map(|id| stored::<Member>(&storage, id))).await;
    handles.extend(join_all((60..64).map(|id| load::<Member>(&storage, id))).await);
    let (key, phones) = backend.either(
        ("member_id", "ws.member_phones"),
        ("MemberId", "ws.MemberPhones"),
    );
    let changes = format!(
        "UPDATE ws.member SET name = 'fixed' WHERE {key} = 20; DELETE FROM ws.member WHERE {key} = 30;
         DELETE FROM {phones} WHERE {key} = 40; INSERT INTO ws.member ({key}, name, tier) VALUES (62, 'new', 'Paid')"
    );
    backend.execute(TENANT, &changes).await;
    let outcomes = join_all(handles.iter_mut().map(Persistent::write)).await;
    let failures = (0..)
        .zip(outcomes)
        .filter_map(|(id, it)| Some((id, it.err()?.is_conflict())));
    assert_eq!(
        Vec::from_iter(failures),
        [20, 30, 40, 62].map(|id| (id, true))
    );
}

async fn rows_from_before_the_etag_column_are_guarded_too(backend: Backend) {
    let storage = backend.client().storage("Tenant").unwrap();
    let mut handles = join_all((0..64).map(|id| stored::<Member>(&storage, id))).await;
    let empty = backend.either(
        "ALTER TABLE ws.member DISABLE TRIGGER USER; UPDATE ws.member SET etag = NULL;
         ALTER TABLE ws.member ENABLE TRIGGER USER",
        "ALTER TABLE ws.Member DISABLE TRIGGER ArgentSeaEtag_Member; UPDATE ws.Member SET Etag = NULL;
         ALTER TABLE ws.Member ENABLE TRIGGER ArgentSeaEtag_Member",
    );
    backend.execute(TENANT, empty).await;
    assert_eq!(
        backend.count(TENANT, "ws.member WHERE etag IS NULL").await,
        64
    );
    try_join_all(handles.iter_mut().map(Persistent::reload))
        .await
        .unwrap();

    let (key, phones) = backend.either(
        ("member_id", "ws.member_phones"),
        ("MemberId", "ws.MemberPhones"),
    );
    for change in [
        format!("UPDATE ws.member SET name = 'fixed' WHERE {key} = 0"),
        format!("DELETE FROM ws.member WHERE {key} = 1"),
        format!("DELETE FROM {phones} WHERE {key} = 2"),
    ] {
        backend.execute(TENANT, &change).await;
        assert_conflicts(&storage, handles.remove(0), &change).await;
    }
    let mut rival = load::<Member>(&storage, 40).await;
    handles.remove(0).clear().await.unwrap();
    try_join_all(handles.iter_mut().map(Persistent::write))
        .await
        .unwrap();
    assert!(rival.write().await.unwrap_err().is_conflict());
    assert_eq!(
        backend.count(TENANT, "ws.member WHERE etag IS NULL").await,
        0
    );
}

async fn what_a_writes_own_triggers_do_is_part_of_it(backend: Backend) {
    // Each change of a phone counts itself in its member's row, and each change of that adds a score.
    let triggers = backend.either(
        vec![
            "ALTER TABLE ws.member ADD changes integer NOT NULL DEFAULT 0;
             CREATE FUNCTION ws.count_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 UPDATE ws.member SET changes = changes + 1 WHERE member_id = NEW.member_id; RETURN NULL; END $$;
             CREATE TRIGGER count_change AFTER INSERT ON ws.member_phones
                 FOR EACH ROW EXECUTE FUNCTION ws.count_change();
             CREATE FUNCTION ws.touch_scores() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 UPDATE ws.member_scores SET value = value WHERE member_id = NEW.member_id; RETURN NULL; END $$;
             CREATE TRIGGER touch_scores AFTER UPDATE ON ws.member FOR EACH ROW EXECUTE FUNCTION ws.touch_scores()",
        ],
        vec![
            "ALTER TABLE ws.Member ADD Changes int NOT NULL DEFAULT 0",
            "CREATE TRIGGER ws.CountChange ON ws.MemberPhones AFTER INSERT AS
                 UPDATE ws.Member SET Changes = Changes + 1 WHERE MemberId IN (SELECT MemberId FROM inserted)",
        ],
    );
    for sql in triggers {
        backend.execute(TENANT, sql).await;
    }
    let storage = backend.client().storage("Tenant").unwrap();
    let mut handle = stored::<Member>(&storage, 1).await;
    handle.state_mut().scores = vec![1];
    for _ in 0..2 {
        let phones = &mut handle.state_mut().phones;
        phones.push(phones[0].clone());
        handle.write().await.unwrap();
    }
    assert_eq!(
        backend.count(TENANT, "ws.member WHERE changes >= 3").await,
        1
    );
    let change = "UPDATE ws.member SET name = 'fixed'";
    backend.execute(TENANT, change).await;
    assert_conflicts(&storage, handle, change).await;
}

async fn a_change_after_an_unacknowledged_write_is_kept(backend: Backend) {
    async fn check<P: Person>(backend: &Backend, table: &str, commit: Vec<u8>) {
        let (proxy, config) = backend.proxied().await;
        let client = Client::new(config.build().unwrap()).unwrap();
        let storage = client.storage("Tenant").unwrap();
        // The first write makes the record, and the second changes it.
        for change in [
            format!("DELETE FROM {table}"),
            format!("UPDATE {table} SET name = 'fixed'"),
        ] {
            let mut handle = load::<P>(&storage, 1).await;
            *handle.state_mut().parts().0 = "unheard".into();
            proxy.lose_reply_to(commit.clone());
            let meanwhile = async {
                let written = format!("{table} WHERE name = 'unheard'");
                eventually("the commit", async || {
                    backend.count(TENANT, &written).await == 1
                })
                .await;
                backend.execute(TENANT, &change).await;
                proxy.cut();
            };
            match tokio::join!(handle.write(), meanwhile).0 {
                Ok(()) => assert!(handle.write().await.unwrap_err().is_conflict()),
                Err(error) => assert!(error.may_have_committed(), "{error}"),
            }
            assert_eq!(
                backend
                    .count(TENANT, &format!("{table} WHERE name = 'unheard'"))
                    .await,
                0
            );
            stored::<P>(&storage, 1).await;
        }
    }
    check::<Member>(&backend, "ws.member", backend.on_the_wire("unheard")).await;
    check::<Subscriber>(&backend, "ws.subscriber", backend.commit_on_the_wire()).await;
}
