//! One tick's way to its handler.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{MissedTicks, Reminder, ReminderOptions, ReminderTable, Tick};
use crate::base::clock::Clock;

pub(super) type Delivery = BoxFuture<'static, Result<(), Box<dyn std::error::Error + Send + Sync>>>;

/// What the tasks of one service have in common.
pub(super) struct TenantContext {
    pub table: ReminderTable,
    pub clock: Clock,
    pub options: ReminderOptions,
    pub deliver: Box<dyn Fn(Tick) -> Delivery + Send + Sync>,
}

/// Returns the reminder, and when its handler ended.
pub(super) async fn deliver(
    context: Arc<TenantContext>,
    reminder: Arc<Reminder>,
    due: SystemTime,
    now: SystemTime,
) -> (Arc<Reminder>, SystemTime) {
    let Reminder { grain, name, .. } = &*reminder;
    let tick = reminder.tick(due, now);
    // A grain's key may be personal, so it stays out of the log.
    let grain_type = grain.grain_type();
    match AssertUnwindSafe((context.deliver)(tick))
        .catch_unwind()
        .await
    {
        Ok(Ok(())) => {}
        Ok(Err(error)) => tracing::error!(grain_type, reminder = name, %error, "a tick failed"),
        Err(_) => tracing::error!(grain_type, reminder = name, "a tick panicked"),
    }
    let ended = context.clock.now();
    if reminder.missed_ticks == MissedTicks::DeliverOne
        && let Err(error) = context.table.ticked(&reminder, due).await
    {
        tracing::warn!(grain_type, reminder = name, %error, "cannot record a tick");
    }
    (reminder, ended)
}
