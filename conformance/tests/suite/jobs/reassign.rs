//! A database that becomes another tenant's.

use argentsea::journal::{Codec, Format, JournalOptions};
use argentsea::migrate::{Migrator, scripts};
use argentsea::reminders::MissedTicks;
use argentsea::{Config, DurableList, Journal};
use conformance::states::Subscriber;
use conformance::{Db, assert_fails, on_every_database};

use super::*;

on_every_database![
    a_reassigned_database_is_wholly_the_new_tenants,
    a_copy_that_already_has_its_identity_is_corrected,
];

/// Longer than 1, so that a job's handle grows.
const NEW: i16 = 300;

/// Keys of its own tenant and of another, a grain's id, a job's handle, and a mix of other values.
type Item = (
    [ShardKey<i32>; 2],
    String,
    JobHandle,
    (f64, i64, u16, Option<String>, Vec<u8>),
);

fn item(tenant: i16, job: JobHandle) -> Item {
    let keys = [ShardKey::new(tenant, 5), ShardKey::new(2, 5)];
    let others = (
        0.5,
        -1 << 40,
        300,
        Some("\"1/\\".repeat(80)),
        vec![0xab; 20],
    );
    (keys, grain(tenant).to_string(), job, others)
}

struct Inverted;

impl Codec for Inverted {
    fn name(&self) -> &str {
        "inverted"
    }

    fn encode(&self, command: &[u8], out: &mut Vec<u8>) -> Result<(), argentsea::Error> {
        out.extend(command.iter().map(|byte| !byte));
        Ok(())
    }

    fn decode(&self, stored: &[u8], out: &mut Vec<u8>) -> Result<(), argentsea::Error> {
        self.encode(stored, out)
    }
}

async fn list(client: &Client, tenant: i16, format: &str) -> (Journal, DurableList<Item>) {
    let owner = GrainId::of(format, &ShardKey::new(tenant, 1)).unwrap();
    let options = match format {
        "binary" => JournalOptions::default().format(Format::Binary),
        "inverted" => JournalOptions::default().codec(Inverted),
        _ => JournalOptions::default(),
    };
    let (journals, id) = (
        client.journals(tenant).unwrap(),
        JournalId::of_grain(&owner).unwrap(),
    );
    let journal = Journal::with_options(journals, id, options);
    let list = journal.list("items").unwrap();
    journal.initialize().await.unwrap();
    (journal, list)
}

async fn a_reassigned_database_is_wholly_the_new_tenants(backend: Backend) {
    let rig = Rig::new(backend);
    let (backend, db, now) = (&rig.backend, Db::Tenant(1), rig.clock.now());
    let migrator = |config: &Config, shard| Migrator::new(config, scripts!()).shard(shard);
    let first = migrator(&backend.config().build().unwrap(), 1).adopt(true);
    first.run().await.unwrap().into_result().unwrap();

    // The silo stays alive, and owns the shard of the job that it is running.
    let mut silo = rig.silo().await;
    let job = rig.schedule(NOW).await;
    let _running = silo.next().await;
    silo.is_overloaded.store(true, Ordering::Relaxed);
    let old = rig.old_job(1, &grain(1), 2 * HOUR).await;
    let (cart, texts) = (grain(1), [job, old].map(|it| it.to_string()));
    let metadata = [("job", &*texts[0]), ("old", &*texts[1])];
    let jobs = silo.client.jobs();
    let waiting = jobs
        .schedule(&cart, "wait", now + 3 * HOUR, &metadata)
        .await
        .unwrap();
    let plain = GrainId::of("report", &7).unwrap();
    let (client, formats) = (&silo.client, ["json-lines", "binary", "inverted"]);
    client
        .jobs()
        .schedule(&plain, "send", now + MINUTE, &[])
        .await
        .unwrap();
    let reminders = client.reminder_table().unwrap();
    for owner in [&grain(1), &plain] {
        reminders
            .upsert(owner, "nudge", now, HOUR, MissedTicks::Skip)
            .await
            .unwrap();
    }
    for format in formats {
        let (journal, mut items) = list(client, 1, format).await;
        for _ in 0..2 {
            items.push(item(1, job)).unwrap();
            journal.write().await.unwrap();
        }
    }
    let storage = client.storage("Tenant").unwrap();
    let mut cleared = storage
        .load::<Subscriber>(ShardKey::new(1, 1))
        .await
        .unwrap();
    cleared.clear().await.unwrap();
    let (etags, key) = backend.either(
        ("orleans.grain_etag", "grain_key"),
        ("orleans.GrainEtag", "GrainKey"),
    );
    let tombstone = format!("'cart', '{}'", grain(1).key());
    let (new_etag, claim) = backend.either(
        (
            "gen_random_uuid()",
            "SELECT wtr.orleans_etag_claim_v2(#, true, NULL)",
        ),
        (
            "@etag",
            "DECLARE @etag uniqueidentifier = NEWID(); EXEC wtr.OrleansEtagClaimV2 #, 1",
        ),
    );
    let claim = claim.replace('#', &format!("{tombstone}, NULL, NULL, NULL, {new_etag}"));
    backend.execute(db, &claim).await;
    let tables = "CREATE TABLE ws.own (shard_id smallint PRIMARY KEY, tenant int, old_shard_id smallint);
        CREATE TABLE ws.part (shard_id smallint REFERENCES ws.own, seller_shard_id smallint CHECK (seller_shard_id < 9));
        INSERT INTO ws.own VALUES (1, 1, 1); INSERT INTO ws.part VALUES (1, 1), (1, 2);";
    backend.execute(db, tables).await;
    let external = |shard| ShardKey::new(shard, 5).to_external().unwrap();
    let document = |shard| {
        format!(
            r#"{{"own": "{}", "other": "{}"}}"#,
            external(shard),
            external(2)
        )
    };
    backend
        .execute(db, "CREATE TABLE ws.document (body varchar(200))")
        .await;
    backend
        .execute(
            db,
            &format!("INSERT INTO ws.document VALUES ('{}')", document(1)),
        )
        .await;
    let own_format: JournalId = "own/format".parse().unwrap();
    let line = |shard| format!("{} sold\n", external(shard));
    let mut journal = client.journals(1).unwrap().open(&own_format);
    journal.append("lines", line(1).as_bytes()).await.unwrap();

    let set = format!("{}ShardSets:0", backend.either("Pg", "Sql"));
    let config = backend.config().set(format!("{set}:Shards:0:ShardId"), NEW);
    let config = config
        .set(format!("{set}:DefaultShardId"), 2)
        .build()
        .unwrap();
    let reassign = (migrator(&config, NEW).reassign(true))
        .shard_column("ws.own.tenant", true)
        .shard_column("ws.own.old_shard_id", false);
    let new_key = format!("{etags} WHERE {key} = '{}'", grain(NEW).key());
    let dry = reassign.clone().dry_run(true).run().await.unwrap();
    assert!(
        dry.outcomes()[0]
            .notes()
            .contains(&"ws.part.shard_id would go from 1 to 300 (rows: 2)".into()),
        "{dry:?}"
    );
    let chunks = backend.either("orleans.journal_chunk.bytes", "orleans.JournalChunk.Bytes");
    let unstated = reassign.clone().journal_codec(Inverted);
    assert_fails!(
        unstated.run().await.unwrap().into_result(),
        "a journal in the format `lines`"
    );
    let reassign = reassign.shard_column(chunks, true);
    assert_fails!(
        reassign.run().await.unwrap().into_result(),
        "\"inverted\"",
        "journal_codec"
    );
    let reassign = reassign.journal_codec(Inverted);
    // The last step fails, and nothing has changed.
    assert_fails!(
        reassign.run().await.unwrap().into_result(),
        "cannot reassign"
    );
    assert_eq!(backend.count(db, &new_key).await, 0);
    assert_fails!(
        migrator(&config, NEW).run().await.unwrap().into_result(),
        "records that it is shard 1"
    );
    let lenient = "DROP TABLE ws.part; CREATE TABLE ws.part (shard_id smallint REFERENCES ws.own, seller_shard_id smallint);
        INSERT INTO ws.part VALUES (1, 1), (1, 2);";
    backend.execute(db, lenient).await;
    for _ in 0..2 {
        reassign.run().await.unwrap().into_result().unwrap();
    }

    assert_eq!(backend.count(db, &new_key).await, 1);
    let own = "ws.own WHERE shard_id = 300 AND tenant = 300 AND old_shard_id = 1";
    assert_eq!(backend.count(db, own).await, 1);
    let sellers =
        "SELECT CAST(seller_shard_id AS varchar(9)) FROM ws.part WHERE shard_id = 300 ORDER BY 1";
    assert_eq!(backend.column(db, sellers).await, ["2", "300"]);

    assert_eq!(
        backend.column(db, "SELECT body FROM ws.document").await,
        [document(NEW)]
    );
    let stored = backend.either("convert_from(bytes, 'UTF8')", "CAST(Bytes AS varchar(99))");
    let table = chunks.rsplit_once('.').unwrap().0;
    let length = backend.either("length", "DATALENGTH");
    let stored = format!(
        "SELECT {stored} FROM {table} WHERE {length}(bytes) = {}",
        line(NEW).len()
    );
    assert_eq!(backend.column(db, &stored).await, [line(NEW)]);

    let client = backend.client_with(config).with_clock(rig.clock.clone());
    let storage = client.storage("Tenant").unwrap();
    let found = storage
        .load::<Subscriber>(ShardKey::new(NEW, 1))
        .await
        .unwrap();
    assert_eq!(found.etag(), cleared.etag());
    let renamed = |job: JobHandle| format!("{NEW}{}", &job.to_string()[1..]).parse().unwrap();
    let moved: JobHandle = renamed(job);
    for format in formats {
        let (journal, mut items) = list(&client, NEW, format).await;
        assert_eq!(
            Vec::from_iter(items.iter().cloned()),
            vec![item(NEW, moved); 2]
        );
        items.push(item(NEW, moved)).unwrap();
        journal.write().await.unwrap();
    }
    let reminders = client.reminder_table().unwrap();
    let by_hash = reminders.read_grain(&grain(NEW)).await.unwrap();
    assert_eq!(
        (
            by_hash.len(),
            reminders.read_tenant_range(NEW, 0, 0).await.unwrap()
        ),
        (1, by_hash)
    );

    let mut heir = rig.start(client.clone(), JobOptions::new()).await;
    for (handle, hours) in [(job, 0), (old, 2), (waiting, 1)] {
        rig.clock.advance(hours * HOUR);
        let delivered = heir.next().await.complete();
        assert_eq!(
            (delivered.handle, delivered.grain),
            (renamed(handle), grain(NEW))
        );
        if handle == waiting {
            let texts = [job, old].map(|it| renamed(it).to_string());
            assert_eq!(Vec::from_iter(delivered.metadata.into_values()), texts);
        }
    }
    let left = client
        .jobs()
        .list(NEW, JobStatus::Waiting, 9)
        .await
        .unwrap();
    assert!(left.is_empty() && heir.is_quiet());
}

/// Release 0.1 changed only a copy's identity.
async fn a_copy_that_already_has_its_identity_is_corrected(backend: Backend) {
    let rig = Rig::new(backend);
    let config = rig.backend.config().build().unwrap();
    let migrator = Migrator::new(&config, scripts!()).shard(2);
    let adopted = migrator.clone().adopt(true).run().await;
    adopted.unwrap().into_result().unwrap();
    let job = rig.old_job(1, &grain(1), HOUR).await;
    let (journals, entries) = (
        rig.outsider.journals(2).unwrap(),
        rig.contents(job.shard()).await,
    );
    let of = |tenant, key| {
        let grain = GrainId::of("cart", &ShardKey::new(tenant, key)).unwrap();
        JournalId::of_grain(&grain).unwrap()
    };
    for id in [of(1, 1), of(1, 2), of(2, 2), journal_id(job.shard())] {
        let mut journal = journals.open(&id);
        journal
            .append("json-lines", entries.as_bytes())
            .await
            .unwrap();
    }

    let report = migrator.reassign(true).run().await.unwrap();
    let is_left = |note: &String| note.contains("left under their old names");
    assert!(
        report.outcomes()[0].notes().iter().any(is_left),
        "{report:?}"
    );
    let expected = [of(1, 2), of(2, 1), of(2, 2), journal_id(job.shard())];
    assert_eq!(journals.list(None).await.unwrap(), expected);
    let copy: JobHandle = format!("2{}", &job.to_string()[1..]).parse().unwrap();
    assert!(rig.contents(copy.shard()).await.contains(grain(2).as_str()));
}
