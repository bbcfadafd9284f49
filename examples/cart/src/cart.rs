//! The grain.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use argentsea::jobs::{Job, JobOutcome};
use argentsea::reminders::{MissedTicks, Tick};
use argentsea::{
    Context, DurableMap, DurableQueue, DurableValue, Error, Grain, Journal, Setup, ShardKey,
};
use serde::{Deserialize, Serialize};

pub const NUDGE_PERIOD: Duration = Duration::from_hours(24);
pub const SHIPPING_DELAY: Duration = Duration::from_mins(30);

/// A retry must come before this many other commands have.
const REMEMBERED_OPERATIONS: usize = 100;

pub struct Cart {
    pub items: DurableMap<String, u32>,
    /// Checked out, and not yet shipped.
    pub orders: DurableQueue<Order>,
    pub shipped: DurableValue<u32>,
    pub nudges: DurableValue<u32>,
    operations: DurableQueue<u64>,
    journal: Journal,
}

#[derive(Deserialize, Serialize)]
pub struct Order {
    items: BTreeMap<String, u32>,
    ships_at: SystemTime,
}

impl Grain for Cart {
    const TYPE: &'static str = "cart";
    type Key = ShardKey<i64>;

    fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self {
            items: s.map("items")?,
            orders: s.queue("orders")?,
            shipped: s.value("shipped")?,
            nudges: s.value("nudges")?,
            operations: s.queue("operations")?,
            journal: s.journal(),
        })
    }

    /// Nudges the customer each day, until the cart is empty.
    async fn on_reminder(&mut self, tick: &Tick, cx: &Context) -> Result<(), Error> {
        if !self.items.is_empty() {
            self.nudges.set(self.nudges.get().unwrap_or(&0) + 1)?;
            return self.journal.write().await;
        }
        match cx.reminders().get(&tick.name).await? {
            Some(reminder) => cx.reminders().unregister(&reminder).await,
            None => Ok(()),
        }
    }

    /// Ships whatever is due. A job can come twice, or for an order that was never written, and
    /// then finds nothing.
    async fn on_job(&mut self, job: &Job, _: &Context) -> Result<JobOutcome, Error> {
        while self
            .orders
            .front()
            .is_some_and(|order| order.ships_at <= job.due)
        {
            self.orders.dequeue()?;
            self.shipped.set(self.shipped.get().unwrap_or(&0) + 1)?;
        }
        self.journal.write().await?;
        Ok(JobOutcome::Completed)
    }
}

// Each command first does what can fail or must wait, then changes its states, and then writes.
impl Cart {
    pub async fn add(
        &mut self,
        operation: u64,
        item: &str,
        count: u32,
        cx: &Context,
    ) -> Result<(), Error> {
        if self.operations.contains(&operation) {
            return Ok(());
        }
        let total = count.checked_add(*self.items.get(item).unwrap_or(&0));
        let total = total.ok_or_else(|| Error::other("that is too many"))?;
        let reminders = cx.reminders().with_missed_ticks(MissedTicks::DeliverOne);
        reminders
            .ensure("nudge", NUDGE_PERIOD, NUDGE_PERIOD)
            .await?;

        self.items.set(item.to_owned(), total)?;
        self.commit(operation).await
    }

    pub async fn check_out(&mut self, operation: u64, cx: &Context) -> Result<(), Error> {
        if self.operations.contains(&operation) {
            return Ok(());
        }
        if self.items.is_empty() {
            return Err(Error::other("the cart is empty"));
        }
        // The job goes first: a job without an order is harmless, and the reverse is not.
        let ships_at = cx.clock().now() + SHIPPING_DELAY;
        cx.jobs().schedule(cx.id(), "ship", ships_at, &[]).await?;

        let items = self.items.clone();
        self.orders.enqueue(Order { items, ships_at })?;
        self.items.clear()?;
        self.commit(operation).await
    }

    /// The operation's id is in the same write as its changes, so both are recovered or neither is.
    async fn commit(&mut self, operation: u64) -> Result<(), Error> {
        self.operations.enqueue(operation)?;
        if self.operations.len() > REMEMBERED_OPERATIONS {
            self.operations.dequeue()?;
        }
        self.journal.write().await
    }
}
