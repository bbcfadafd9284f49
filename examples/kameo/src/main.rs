//! A grain inside a kameo actor: stored state without a cluster, for a program of one process.
//!
//! It runs in memory. `Client::new(Config::from_file("appsettings.json")?)?` would use databases.

use argentsea::{Activation, Client, DurableValue, Error, Grain, Journal, Setup, ShardKey};
use kameo::prelude::*;

struct Counter {
    count: DurableValue<u64>,
    journal: Journal,
}

impl Grain for Counter {
    const TYPE: &'static str = "counter";
    type Key = ShardKey<i64>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        let (count, journal) = (s.value("count")?, s.journal());
        Ok(Self { count, journal })
    }
}

/// Spawn one for each key. Should there be two, the journal's fence fails the one that is behind.
struct CounterActor {
    client: Client,
    key: ShardKey<i64>,
    activation: Option<Activation<Counter>>,
}

impl CounterActor {
    /// Activates the grain, and replaces an activation that a failed write has ended.
    async fn activation(&mut self) -> Result<&mut Activation<Counter>, Error> {
        let has_ended = |old: &mut Activation<_>| old.context().deactivation_reason().is_some();
        if let Some(ended) = self.activation.take_if(has_ended) {
            ended.stop().await?;
        }
        let activation = match self.activation.take() {
            Some(activation) => activation,
            None => Activation::start(&self.client, self.key).await?,
        };
        Ok(self.activation.insert(activation))
    }
}

impl Actor for CounterActor {
    type Args = (Client, ShardKey<i64>);
    type Error = Error;

    async fn on_start((client, key): Self::Args, _: ActorRef<Self>) -> Result<Self, Error> {
        Ok(Self {
            client,
            key,
            activation: None,
        })
    }

    async fn on_stop(&mut self, _: WeakActorRef<Self>, _: ActorStopReason) -> Result<(), Error> {
        match self.activation.take() {
            Some(activation) => activation.stop().await,
            None => Ok(()),
        }
    }
}

struct Add(u64);

impl Message<Add> for CounterActor {
    type Reply = Result<u64, Error>;

    async fn handle(&mut self, Add(more): Add, _: &mut Context<Self, Self::Reply>) -> Self::Reply {
        let add = self.activation().await?.call(async move |counter, _| {
            let count = counter.count.get().unwrap_or(&0) + more;
            counter.count.set(count)?;
            counter.journal.write().await?;
            Ok(count)
        });
        add.await
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (client, key) = (Client::in_memory(), ShardKey::new(7, 1));
    for expected in [2, 4] {
        let actor = CounterActor::spawn((client.clone(), key));
        let count = actor.ask(Add(2)).await?;
        println!("A new actor added 2, and the count is {count}.");
        assert_eq!(count, expected);
        actor.stop_gracefully().await?;
        actor.wait_for_shutdown_result().await?;
    }
    Ok(())
}

#[test]
fn the_count_outlasts_its_actor() {
    main().unwrap();
}
