//! What the program stored, and what must come back.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use argentsea::jobs::JobStatus;
use argentsea::migrate::scripts;
use argentsea::reminders::Cron;
use argentsea::tenants::{Manager, NewTenant, Status};
use argentsea::testing::Postgres;
use argentsea::{Client, Config, Error, ErrorKind, GrainId, ShardKey};
use argentsea_silo::{Silo, SiloBuilder};

use crate::grain::{Purse, PurseHandle};
use crate::model::{Leg, Phase, Voyage};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SHARD: i16 = 7;
const DECADE: Duration = Duration::from_secs(3650 * 86_400);

/// The password that the tenant's login got from the configured secret.
pub const TENANT_PASSWORD: &str =
    "As1-7110506bfae522668d83f6f8a06f879f9932bef2d634b80000f499ddbddb6f7b";

pub fn config(server: &Postgres) -> Result<Config, Error> {
    let settings = r#"{
        "PgDbConnections": [{ "DatabaseKey": "Common", "Url": "postgres://app:secret@/common" }],
        "PgShardSets": [{ "DefaultShardId": 7, "Servers": [
            { "ServerKey": "eu", "UserName": "app_{database}", "Password": "secret" }
        ] }],
        "Orleans": { "GrainStorage": { "Tenant": { "ProviderType": "ArgentSeaPg" } } }
    }"#;
    let builder = (Config::builder().json(settings))
        .set("PgGlobalSettings:Host", server.host())
        .set("PgGlobalSettings:Port", server.port())
        .set("PgGlobalSettings:Timeout", 60);
    Ok(builder.build()?)
}

fn manager(client: &Client, server: &Postgres) -> Result<Manager, Error> {
    let manager = client.tenants("Default")?.manager(scripts!());
    Ok(manager.admin(server.user(), Some(server.password())))
}

async fn silo(client: &Client) -> Result<Silo, Error> {
    let builder = SiloBuilder::new(client.clone());
    builder.grain(Purse::messages).start().await
}

fn voyage(shard: i16) -> Voyage {
    let leg = |port: &str, decks: &[i16]| Leg {
        port: port.into(),
        decks: BTreeSet::from_iter(decks.iter().copied()),
    };
    Voyage {
        key: ShardKey::new(shard, 1),
        code: "Nord-1".into(),
        departs: jiff::Timestamp::constant(1_800_000_000, 123_456_000),
        berths: 12,
        serial: u64::MAX,
        phase: Phase::Delayed { hours: 3 },
        legs: vec![leg("Tromsø", &[2, -1]), leg("Bodø", &[])],
        fares: BTreeMap::from([("adult".into(), 900), ("child".into(), 450)]),
    }
}

fn leap_days() -> Result<Cron, Error> {
    Cron::new("0 9 29 2 *", "Europe/Oslo")
}

fn purse(shard: i16) -> Result<GrainId, Error> {
    Ok(GrainId::of("purse", &ShardKey::new(shard, 1))?)
}

/// Fills a common database that has just been migrated. Returns the tenant's archive.
pub async fn tell(server: &Postgres) -> Outcome<Vec<u8>> {
    let client = Client::new(config(server)?)?;
    let manager = manager(&client, server)?;
    manager
        .create(NewTenant::named("acme").shard(SHARD))
        .await?;
    let gone = manager.create("gone").await?.shard;
    manager.delete(gone, "gone").await?;

    let storage = client.storage("Tenant")?;
    let mut cleared = storage.load::<Voyage>(ShardKey::new(SHARD, 2)).await?;
    cleared.write().await?;
    cleared.clear().await?;
    let mut stored = storage.load::<Voyage>(voyage(SHARD).key).await?;
    *stored.state_mut() = voyage(SHARD);
    let mut work = client.unit_of_work();
    work.write(&mut stored);
    work.schedule(
        &purse(SHARD)?,
        "audit",
        SystemTime::UNIX_EPOCH + 10 * DECADE,
        &[("year", "2069")],
    );
    work.receipt_for("request-81", &["booked", "twice"], DECADE);
    work.commit().await?;
    let reminders = client.reminders(purse(SHARD)?);
    reminders.ensure_cron("leap", &leap_days()?).await?;

    let silo = silo(&client).await?;
    let [first, second] = [1, 2].map(|id| silo.grains().get::<Purse>(ShardKey::new(SHARD, id)));
    first.add(500).idempotency_key("deposit-1").await?;
    silo.stop().await?;
    // With no silo, it stays stored.
    second.add(70).send().await?;
    first.add(500).idempotency_key("deposit-1").send().await?;

    let mut archive = Vec::new();
    manager.export(SHARD, &mut archive).await?;
    manager.suspend(SHARD).await?;
    Ok(archive)
}

/// Panics unless all of that is there, and can be carried on with.
pub async fn check(server: &Postgres, archive: &[u8]) -> Outcome {
    let client = Client::new(config(server)?)?;
    let (registry, manager) = (client.tenants("Default")?, manager(&client, server)?);
    let [acme] = &registry.list().await?[..] else {
        panic!("the registry has other tenants");
    };
    assert_eq!(
        (acme.shard, &*acme.name, acme.status),
        (SHARD, "acme", Status::Suspended)
    );
    manager.resume(SHARD).await?;
    let imported = manager.import(archive, "imported").await?;
    assert_eq!((imported.shard, imported.status), (SHARD + 2, Status::Held));
    manager.resume(imported.shard).await?;

    let silo = silo(&client).await?;
    for shard in [SHARD, imported.shard] {
        check_records(&client, shard).await?;
        let [first, second] = [1, 2].map(|id| silo.grains().get::<Purse>(ShardKey::new(shard, id)));
        assert_eq!(first.pay(ShardKey::new(shard, 2), 30).await?, 470);
        assert_eq!(first.add(500).idempotency_key("deposit-1").await?, 500);
        assert_eq!(first.coins().await?, 470);
        let arrived = async {
            while second.coins().await? != 100 {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            Ok::<_, Error>(())
        };
        tokio::time::timeout(Duration::from_secs(60), arrived).await??;
    }
    let reply: Option<Vec<String>> = client.receipt(SHARD, "request-81").await?;
    assert_eq!(reply.ok_or("no receipt")?, ["booked", "twice"]);
    Ok(silo.stop().await?)
}

async fn check_records(client: &Client, shard: i16) -> Outcome {
    let storage = client.storage("Tenant")?;
    let page = storage.in_tenant(shard).find(Voyage::by_departs()).await?;
    let [mut stored] = <[_; 1]>::try_from(page.items).map_err(|_| "not one voyage")?;
    assert_eq!(*stored.state(), voyage(shard));
    stored.update(|it| _ = it.legs[1].decks.insert(4)).await?;
    let mut cleared = storage.load::<Voyage>(ShardKey::new(shard, 2)).await?;
    assert!(!cleared.exists() && cleared.etag().is_some());
    cleared.state_mut().code = "NORD-1".into();
    assert_eq!(
        cleared.write().await.map_err(|it| it.kind()),
        Err(ErrorKind::Constraint)
    );

    let waiting = client.jobs().list(shard, JobStatus::Waiting, 9).await?;
    let audit = waiting
        .iter()
        .find(|it| it.job.name == "audit")
        .ok_or("no job")?;
    assert_eq!(
        (&audit.job.grain, &*audit.job.metadata["year"]),
        (&purse(shard)?, "2069")
    );
    let reminder = client.reminders(purse(shard)?).get("leap").await?;
    assert_eq!(reminder.ok_or("no reminder")?.cron, Some(leap_days()?));
    Ok(())
}
