//! Stores grains in two tenants on a throwaway PostgreSQL. Run it with `./x demo`.

mod model;

use std::error::Error;
use std::path::Path;

use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, Config, Persistent, ShardKey};
use chrono::{TimeDelta, Utc};
use model::{FindLapsed, Phone, Plan, Subscriber, User};

const CRATE_DIR: &str = env!("CARGO_MANIFEST_DIR");
const TENANTS: [i16; 2] = [1, 2];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let server = Postgres::start()?;
    let cluster = server.cluster(CRATE_DIR, &TENANTS)?;
    println!("Started PostgreSQL with a common database and two tenants.\n");
    let client = Client::new(config(&server, &cluster)?)?;

    write_grains(&client).await?;
    refuse_a_stale_writer(&client).await?;

    println!("\nLapsed subscribers, from a checked call on every tenant:");
    let query = FindLapsed { before: Utc::now() };
    for lapsed in client.shard_set("Default")?.read_all(&query).await? {
        println!("  tenant {}: {}", lapsed.key.shard(), lapsed.name);
    }

    let sql = "SELECT name, plan, billing_city FROM ws.subscriber WHERE lapses < now()";
    println!("\nThe same with plain SQL: {sql}");
    for shard in TENANTS {
        for row in server.query(cluster.tenant(shard), sql)? {
            let values: Vec<_> = row.into_iter().flatten().collect();
            println!("  tenant {shard}: {}", values.join(" | "));
        }
    }

    drop(server);
    println!("\nStopped the server and deleted its files.");
    Ok(())
}

fn config(server: &Postgres, cluster: &Cluster) -> Result<Config, argentsea::ConfigError> {
    Config::builder()
        .file(Path::new(CRATE_DIR).join("appsettings.json"))
        .set("PgGlobalSettings:Host", server.host())
        .set("PgGlobalSettings:Port", server.port())
        .set("PgGlobalSettings:UserName", server.user())
        .set("PgGlobalSettings:Password", server.password())
        .set("PgDbConnections:0:Database", cluster.common())
        .set("PgShardSets:0:Shards:0:Database", cluster.tenant(1))
        .set("PgShardSets:0:Shards:1:Database", cluster.tenant(2))
        .build()
}

async fn write_grains(client: &Client) -> Result<(), argentsea::Error> {
    let tenants = client.storage("Tenant")?;
    for (shard, id, name, city, days_left) in [
        (1, 42, "Ada", "London", -3),
        (1, 43, "Grace", "New York", 30),
        (2, 42, "Emmy", "Erlangen", -40),
    ] {
        let mut subscriber: Persistent<Subscriber> = tenants.load(ShardKey::new(shard, id)).await?;
        let state = subscriber.state_mut();
        state.name = name.into();
        state.billing.city = city.into();
        state.lapses = Some(Utc::now() + TimeDelta::days(days_left));
        state.phones.push(Phone {
            number: format!("555-01{id}"),
        });
        subscriber.write().await?;
        println!(
            "Wrote {name} as subscriber {id} of tenant {shard} (grain key {}).",
            subscriber.key()
        );
    }

    let mut user: Persistent<User> = client.storage("Common")?.load(1).await?;
    user.state_mut().email = "operator@example.com".into();
    user.write().await?;
    println!("Wrote user 1 to the common database.");
    Ok(())
}

async fn refuse_a_stale_writer(client: &Client) -> Result<(), Box<dyn Error>> {
    let (tenants, key) = (client.storage("Tenant")?, ShardKey::new(1, 42));
    let mut current: Persistent<Subscriber> = tenants.load(key).await?;
    let mut stale: Persistent<Subscriber> = tenants.load(key).await?;
    current.state_mut().plan = Plan::Paid;
    current.write().await?;

    println!("\nTwo nodes loaded Ada, and one upgraded her. The other's write is refused:");
    match stale.write().await {
        Err(error) if error.is_conflict() => println!("  {error}"),
        outcome => return Err(format!("expected a conflict, but got {outcome:?}").into()),
    }
    stale.reload().await?;
    println!("After a reload it sees the plan {:?}.", stale.state().plan);
    Ok(())
}

#[test]
fn it_runs() -> Result<(), Box<dyn Error>> {
    main()
}
