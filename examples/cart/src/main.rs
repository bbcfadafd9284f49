//! A day in the life of a cart, in memory and on a clock that is moved by hand.
//!
//! Run it with `cargo run -p cart`. Its tests tell the same story on PostgreSQL too.

mod cart;
mod shop;

use std::error::Error;
use std::time::Duration;

use argentsea::jobs::{JobOptions, JobService};
use argentsea::membership::{Membership, SiloOptions};
use argentsea::memory::{Fault, Service};
use argentsea::reminders::{ReminderOptions, ReminderService};
use argentsea::{Client, ShardKey};

use cart::{Cart, NUDGE_PERIOD, SHIPPING_DELAY};
use shop::Shop;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    for line in story(&Client::in_memory()).await? {
        println!("{line}");
    }
    Ok(())
}

async fn story(client: &Client) -> Outcome<Vec<String>> {
    let (key, mut log) = (ShardKey::new(7, 1), Vec::new());
    let mut report = async |shop: &Shop, event: &str| -> Outcome {
        let turn = shop.cart(key).await?;
        let Cart {
            items,
            orders,
            shipped,
            nudges,
            ..
        } = turn.grain();
        let [shipped, nudges] = [shipped, nudges].map(|count| count.get().unwrap_or(&0));
        log.push(format!(
            "{event}: {items:?}, {} to ship, {shipped} shipped, {nudges} nudges",
            orders.len()
        ));
        Ok(())
    };

    let silo = Silo::start(client).await?;
    let add_tea = async || {
        let mut turn = silo.shop.cart(key).await?;
        turn.call(async |cart, cx| cart.add(1, "tea", 2, cx).await)
            .await
    };
    // The write commits and its acknowledgement is lost. The caller cannot tell, and sends it again.
    if let Some(memory) = client.memory() {
        memory.inject(Fault::after_commit(Service::Journal).times(1));
    }
    if let Err(error) = add_tea().await {
        eprintln!("the first attempt failed: {error}");
    }
    add_tea().await?;
    report(&silo.shop, "added once, sent twice").await?;

    client.clock().advance(NUDGE_PERIOD);
    until(&silo.shop, key, |cart| cart.nudges.get().is_some()).await?;
    report(&silo.shop, "a day later").await?;

    let mut turn = silo.shop.cart(key).await?;
    turn.call(async |cart, cx| cart.check_out(2, cx).await)
        .await?;
    drop(turn);
    silo.stop().await?;

    let silo = Silo::start(client).await?;
    report(&silo.shop, "checked out, then restarted").await?;
    client.clock().advance(SHIPPING_DELAY);
    until(&silo.shop, key, |cart| cart.orders.is_empty()).await?;
    report(&silo.shop, "half an hour later").await?;
    silo.stop().await?;
    Ok(log)
}

struct Silo {
    shop: Shop,
    membership: Membership,
    reminders: ReminderService,
    jobs: JobService,
}

impl Silo {
    async fn start(client: &Client) -> Outcome<Self> {
        // The address only names the silo. Nothing here listens on it.
        let membership = client
            .join(SiloOptions::new("127.0.0.1:11111".parse()?))
            .await?;
        let shop = Shop::new(client.clone());
        Ok(Self {
            reminders: ReminderService::start(
                client,
                &membership,
                shop.clone(),
                ReminderOptions::new(),
            )?,
            jobs: JobService::start(client, &membership, shop.clone(), JobOptions::new())?,
            shop,
            membership,
        })
    }

    async fn stop(self) -> Outcome {
        self.reminders.stop().await;
        self.jobs.stop().await;
        self.shop.close().await?;
        Ok(self.membership.leave().await?)
    }
}

/// Waits in real time for the services to act on the clock's.
async fn until(shop: &Shop, key: ShardKey<i64>, is_done: impl Fn(&Cart) -> bool) -> Outcome {
    let poll = async {
        while !is_done(shop.cart(key).await?.grain()) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    };
    tokio::time::timeout(Duration::from_secs(60), poll).await?
}

#[cfg(test)]
mod tests {
    use argentsea::Clock;
    use argentsea::testing::Postgres;

    use super::*;

    const STORY: [&str; 4] = [
        r#"added once, sent twice: {"tea": 2}, 0 to ship, 0 shipped, 0 nudges"#,
        r#"a day later: {"tea": 2}, 0 to ship, 0 shipped, 1 nudges"#,
        r#"checked out, then restarted: {}, 1 to ship, 0 shipped, 1 nudges"#,
        r#"half an hour later: {}, 0 to ship, 1 shipped, 1 nudges"#,
    ];

    #[tokio::test]
    async fn in_memory() {
        assert_eq!(story(&Client::in_memory()).await.unwrap(), STORY);
    }

    #[tokio::test]
    async fn on_postgres() {
        let server = Postgres::shared().unwrap();
        let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &[7]).unwrap();
        let client = Client::new(cluster.config())
            .unwrap()
            .with_clock(Clock::manual());
        assert_eq!(story(&client).await.unwrap(), STORY);
    }
}
