//! `#[messages]`, and the spans of its calls.

#![deny(warnings)]

use std::num::ParseIntError;
use std::sync::{Arc, Mutex};

use argentsea::{Client, Context, DurableValue, Error, Grain, Journal, Setup, ShardKey};
use argentsea_silo::{Grains, Handler, Message, SiloBuilder, messages};
use conformance::assert_fails;
use serde::{Deserialize, Serialize};
use tracing::Instrument;
use tracing_subscriber::layer::{self, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

struct Account {
    balance: DurableValue<i64>,
    journal: Journal,
}

impl Grain for Account {
    const TYPE: &'static str = "account";
    type Key = ShardKey<i64>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        let (balance, journal) = (s.value("balance")?, s.journal());
        Ok(Self { balance, journal })
    }
}

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Overdrawn;

#[messages]
impl Account {
    /// Its docs go to the handle.
    #[message(name = "pay-in")]
    async fn deposit(
        &mut self,
        cents: i64,
        #[serde(default)] mut bonus: i64,
    ) -> Result<i64, Error> {
        bonus += self.balance();
        self.balance.set(cents + bonus)?;
        self.journal.write().await?;
        Ok(self.balance())
    }

    async fn transfer(
        &mut self,
        to: ShardKey<i64>,
        cents: i64,
    ) -> Result<Result<(), Overdrawn>, Error> {
        if cents > self.balance() {
            return Ok(Err(Overdrawn));
        }
        self.deposit(-cents, 0).await?;
        Grains::current()?.get::<Self>(to).deposit(cents, 0).await?;
        Ok(Ok(()))
    }

    fn balance(&self) -> i64 {
        self.balance.get().copied().unwrap_or(0)
    }

    fn parse(&self, r#type: &str, cx: &Context, more: &[u8]) -> Result<String, ParseIntError> {
        Ok(format!(
            "{} {} {more:?}",
            cx.id().grain_type(),
            r#type.parse::<u8>()?
        ))
    }

    fn close(&self, cx: &Context) {
        cx.deactivate();
    }

    #[cfg(any())]
    fn absent(&self) {}
}

/// The message of `deposit`, as an earlier build had it.
#[derive(Deserialize, Serialize)]
struct PayIn {
    cents: i64,
}

impl Message for PayIn {
    const NAME: &'static str = "pay-in";
    type Reply = i64;
}

impl Handler<PayIn> for Account {
    async fn handle(&mut self, _: PayIn, _: &Context) -> Result<i64, Error> {
        unreachable!("no silo is given it")
    }
}

#[tokio::test]
async fn methods_are_messages() -> Result<(), Error> {
    let silo = SiloBuilder::new(Client::in_memory())
        .grain(Account::messages)
        .start()
        .await?;
    let [a, b] = [1, 2].map(|id| silo.grains().get::<Account>(ShardKey::new(7, id)));
    assert_eq!(a.deposit(500, 1).await?, 501);
    assert_eq!(a.call(PayIn { cents: 9 }).await?, 510);
    assert_eq!(a.transfer(*b.key(), 600).await?, Err(Overdrawn));
    assert_eq!(a.transfer(*b.key(), 200).await?, Ok(()));
    a.close().await?;
    assert_eq!([a.balance().await?, b.balance().await?], [310, 200]);
    assert_eq!(a.parse("8", &[1]).await?, "account 8 [1]");
    assert_fails!(
        a.parse("x", &[]).await,
        "`parse` to `account`: invalid digit"
    );
    silo.stop().await
}

/// Keeps the names of each turn's span and of those around it.
struct Ancestry(Arc<Mutex<Vec<String>>>);

impl<S: tracing::Subscriber + for<'a> LookupSpan<'a>> layer::Layer<S> for Ancestry {
    fn on_new_span(
        &self,
        _: &tracing::span::Attributes<'_>,
        id: &tracing::Id,
        cx: layer::Context<'_, S>,
    ) {
        let names = Vec::from_iter(cx.span_scope(id).unwrap().from_root().map(|it| it.name()));
        self.0.lock().unwrap().push(names.join(" > "));
    }
}

#[tokio::test]
async fn a_trace_follows_a_call_through_grains() -> Result<(), Error> {
    let spans = Arc::default();
    let subscriber = tracing_subscriber::registry().with(Ancestry(Arc::clone(&spans)));
    // With one dispatcher, a span's first use by another test's thread would disable it for all.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let _guard = tracing::subscriber::set_default(subscriber);
    let silo = SiloBuilder::new(Client::in_memory())
        .grain(Account::messages)
        .start()
        .await?;
    let transfer = silo
        .grains()
        .get::<Account>(ShardKey::new(7, 1))
        .transfer(ShardKey::new(8, 1), 0);
    transfer
        .instrument(tracing::info_span!("request"))
        .await?
        .unwrap();
    let expected = [
        "request",
        "request > grain.turn",
        "request > grain.turn > grain.turn",
    ];
    assert_eq!(*spans.lock().unwrap(), expected);
    Ok(())
}
