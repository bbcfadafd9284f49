//! What the program stored, and what must come back.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use argentsea::grain::Hooks;
use argentsea::jobs::{JobOptions, JobService};
use argentsea::journal::{Format, JournalOptions, Settlement};
use argentsea::membership::{SiloOptions, SiloStatus};
use argentsea::testing::Postgres;
use argentsea::{Activation, Client, Clock, Config, Error, GrainId, Json, Persistent, ShardKey};
use chrono::{DateTime, NaiveDate};
use rust_decimal::Decimal;
use tokio::sync::mpsc;
use uuid::Uuid;

use crate::grain::{Basket, Host, Tally};
use crate::model::{Address, Find, Line, Plan, Priority, Purchase, Token, User};

type Outcome = Result<(), Box<dyn std::error::Error>>;

const SHARD: i16 = 7;
const DAY: Duration = Duration::from_secs(86_400);
const BASKETS: [(&str, Format); 2] = [("text/é", Format::JsonLines), ("bytes", Format::Binary)];

pub fn config(server: &Postgres) -> Result<Config, Error> {
    let settings = r#"{
        "PgDbConnections": [{ "DatabaseKey": "Common", "Database": "common" }],
        "PgShardSets": [{ "ShardSetName": "Default", "DefaultShardId": 7, "Shards": [{ "ShardId": 7, "Database": "tenant" }] }],
        "Orleans": { "GrainStorage": {
            "Tenant": { "ProviderType": "ArgentSeaPg" }, "Common": { "ProviderType": "ArgentSeaPgDb" }
        } }
    }"#;
    let builder = (Config::builder().json(settings))
        .set("PgGlobalSettings:Host", server.host())
        .set("PgGlobalSettings:Port", server.port())
        .set("PgGlobalSettings:UserName", server.user())
        .set("PgGlobalSettings:Password", server.password())
        .set("PgGlobalSettings:Timeout", 60);
    Ok(builder.build()?)
}

fn day(number: u32) -> SystemTime {
    SystemTime::UNIX_EPOCH + DAY * (20_000 + number)
}

fn purchase() -> Purchase {
    let line = |item: &str, weight| Line {
        item: item.into(),
        weight,
    };
    Purchase {
        key: ShardKey::new(SHARD, (1, -2)),
        name: "Thé 🍵".into(),
        plan: Plan::Paid,
        priority: Priority::High,
        placed: DateTime::from_timestamp(1_700_000_000, 123_456_000),
        due: NaiveDate::from_ymd_opt(2031, 2, 28),
        total: Decimal::new(-1250, 2),
        token: Token(Uuid::from_u128(42)),
        labels: Json(vec!["a".into(), "\"b\"".into()]),
        buyer: Some(ShardKey::new(3, i64::MAX)),
        address: Some(Address {
            city: "Łódź".into(),
        }),
        lines: vec![line("tea", Some(0.1)), line("jam", None)],
        scratch: 0,
    }
}

async fn basket(
    client: &Client,
    (name, format): (&str, Format),
) -> Result<Activation<Basket>, Error> {
    let options = JournalOptions::default().format(format);
    let hooks = Hooks::new().with_journal(move |cx| cx.new_journal(options.clone()));
    Activation::start_with(client, ShardKey::new(SHARD, name.into()), &hooks).await
}

fn basket_id() -> Result<GrainId, Error> {
    Ok(GrainId::of(
        "basket",
        &ShardKey::new(SHARD, "bytes".to_owned()),
    )?)
}

/// Fills databases that have just been migrated.
pub async fn tell(config: Config) -> Outcome {
    let client = Client::new(config)?.with_clock(Clock::manual_at(day(0)));
    let tenants = client.storage("Tenant")?;
    let mut stored: Persistent<Purchase> = tenants.load(purchase().key).await?;
    *stored.state_mut() = purchase();
    stored.write().await?;
    let mut cleared = tenants
        .load::<Purchase>(ShardKey::new(SHARD, (2, 0)))
        .await?;
    cleared.write().await?;
    cleared.clear().await?;
    let mut user = client
        .storage("Common")?
        .load::<User>(("Acme".into(), 1))
        .await?;
    user.state_mut().email = "one@example.com".into();
    user.write().await?;

    for which in BASKETS {
        let mut activation = basket(&client, which).await?;
        let it = activation.grain_mut();
        it.map.set("tea".into(), 2)?;
        it.list.extend([i64::MIN, 3])?;
        it.queue.enqueue(true)?;
        it.set.add('é')?;
        it.journal.write().await?;
        it.value.set("last".into())?;
        it.record.set(vec![0, 255])?;
        it.promise.resolve(7)?;
        it.tally.update(|tally: &mut Tally| tally.add(-5))?;
        activation.stop().await?;
    }

    client
        .reminders(basket_id()?)
        .register("nudge", DAY, DAY * 7)
        .await?;
    let silo = client
        .join(SiloOptions::new("127.0.0.1:11111".parse()?).silo_name("first"))
        .await?;
    let host = Host(mpsc::unbounded_channel().0);
    let jobs = JobService::start(&client, &silo, host, JobOptions::new())?;
    client
        .jobs()
        .schedule(&basket_id()?, "ship", day(1), &[("order", "42")])
        .await?;
    jobs.stop().await;
    Ok(silo.leave().await?)
}

/// Panics unless all of that is there, and can be carried on with.
pub async fn check(config: Config) -> Outcome {
    let client = Client::new(config)?.with_clock(Clock::manual_at(day(2)));
    let tenants = client.storage("Tenant")?;
    let mut stored: Persistent<Purchase> = tenants.load(purchase().key).await?;
    assert_eq!(*stored.state(), purchase());
    assert!(stored.etag().is_some());
    stored.write().await?;
    let cleared = tenants
        .load::<Purchase>(ShardKey::new(SHARD, (2, 0)))
        .await?;
    assert!(!cleared.exists() && cleared.etag().is_some());
    let common = client.storage("Common")?;
    let user = common.load::<User>(("Acme".into(), 1)).await?;
    assert_eq!(user.state().email, "one@example.com");
    let folded = common.load::<User>(("ACME".into(), 1)).await?;
    assert!(user.etag().is_some() && user.etag() == folded.etag());
    let found = client
        .shard_set("Default")?
        .read_all(&Find { least_id: 0 })
        .await?;
    assert!(matches!(&found[..], [only] if only.key == ShardKey::new(SHARD, 1)));

    for which in BASKETS {
        let mut activation = basket(&client, which).await?;
        let it = activation.grain_mut();
        assert_eq!(*it.map, BTreeMap::from([("tea".into(), 2)]));
        assert_eq!(*it.list, [i64::MIN, 3]);
        assert_eq!(*it.set, BTreeSet::from(['é']));
        assert_eq!(it.value.get().map(String::as_str), Some("last"));
        assert_eq!(*it.record.state(), [0, 255]);
        assert_eq!(it.promise.wait().await?, Settlement::Value(7));
        assert_eq!(it.tally.read(|tally| tally.total), -5);
        assert_eq!(it.queue.dequeue()?, Some(true));
        activation.stop().await?;
    }

    let reminder = client
        .reminders(basket_id()?)
        .get("nudge")
        .await?
        .ok_or("no reminder")?;
    assert_eq!((reminder.start, reminder.period), (day(1), DAY * 7));
    let table = client.membership_table()?.read_all().await?;
    let members = Vec::from_iter(
        table
            .members
            .iter()
            .map(|it| (&*it.entry.silo_name, it.entry.status)),
    );
    assert_eq!(members, [("first", SiloStatus::Dead)]);

    let silo = client
        .join(SiloOptions::new("127.0.0.1:11112".parse()?))
        .await?;
    let (sender, mut delivered) = mpsc::unbounded_channel();
    let jobs = JobService::start(&client, &silo, Host(sender), JobOptions::new())?;
    let job = tokio::time::timeout(Duration::from_secs(60), delivered.recv()).await?;
    let job = job.ok_or("no job")?;
    assert_eq!(
        (&job.grain, &*job.name, job.due),
        (&basket_id()?, "ship", day(1))
    );
    assert_eq!(job.metadata["order"], "42");
    jobs.stop().await;
    Ok(silo.leave().await?)
}
