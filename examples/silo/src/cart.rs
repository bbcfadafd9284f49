//! A grain whose state is in a journal, and which schedules jobs and calls another grain.

use std::time::Duration;

use argentsea::jobs::{Job, JobOutcome};
use argentsea::{
    Context, DurableList, DurableQueue, DurableValue, Error, Grain, Journal, Setup, ShardKey,
};
use argentsea_silo::{Grains, Handler, Message};
use serde::{Deserialize, Serialize};

use crate::subscriber::{Charge, Subscriber};

const SHIPPING_DELAY: Duration = Duration::from_millis(500);

/// The cart of the subscriber that has the same key.
pub struct Cart {
    key: ShardKey<i32>,
    items: DurableList<String>,
    /// Checked out, and not yet shipped.
    orders: DurableQueue<Order>,
    last_order: DurableValue<i64>,
    journal: Journal,
}

#[derive(Deserialize, Serialize)]
struct Order {
    number: i64,
    items: Vec<String>,
}

impl Grain for Cart {
    const TYPE: &'static str = "cart";
    type Key = ShardKey<i32>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            key: *s.key(),
            items: s.list("items")?,
            orders: s.queue("orders")?,
            last_order: s.value("last_order")?,
            journal: s.journal(),
        })
    }

    /// Ships one order, once the earlier ones have gone.
    async fn on_job(&mut self, job: &Job, _: &Context) -> Result<JobOutcome, Error> {
        let number = job.metadata.get("order").and_then(|text| text.parse().ok());
        let number: i64 = number.ok_or_else(|| Error::other("the job names no order"))?;
        let Some(first) = self.orders.front().filter(|first| first.number <= number) else {
            return Ok(JobOutcome::Completed);
        };
        if first.number < number {
            return Ok(JobOutcome::InProgress(SHIPPING_DELAY / 5));
        }
        let charge = Charge {
            order: number,
            items: first.items.clone(),
        };
        let subscriber = Grains::current()?.get::<Subscriber>(self.key);
        subscriber.call(charge).await?;
        self.orders.dequeue()?;
        self.journal.write().await?;
        Ok(JobOutcome::Completed)
    }
}

/// Adds an item, and gives how many there are.
#[derive(Deserialize, Serialize)]
pub struct Add(pub String);

impl Message for Add {
    const NAME: &'static str = "add";
    type Reply = usize;
}

impl Handler<Add> for Cart {
    async fn handle(&mut self, Add(item): Add, _: &Context) -> Result<usize, Error> {
        self.items.push(item)?;
        self.journal.write().await?;
        Ok(self.items.len())
    }
}

/// Orders the items, if there are any, and gives how many orders are still to be shipped.
#[derive(Deserialize, Serialize)]
pub struct CheckOut;

impl Message for CheckOut {
    const NAME: &'static str = "check-out";
    type Reply = usize;
}

impl Handler<CheckOut> for Cart {
    async fn handle(&mut self, _: CheckOut, cx: &Context) -> Result<usize, Error> {
        if self.items.is_empty() {
            return Ok(self.orders.len());
        }
        // The job and the order commit together, when the turn ends.
        let number = self.last_order.get().unwrap_or(&0) + 1;
        let (due, text) = (cx.clock().now() + SHIPPING_DELAY, number.to_string());
        (cx.jobs()
            .schedule(cx.id(), "ship", due, &[("order", &text)]))
        .await?;

        let items = self.items.to_vec();
        self.orders.enqueue(Order { number, items })?;
        self.items.clear()?;
        self.last_order.set(number)?;
        self.journal.write().await?;
        Ok(self.orders.len())
    }
}
