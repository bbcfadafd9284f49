//! Where ticks go.

use super::Tick;
use crate::GrainId;

/// Takes a [`ReminderService`](super::ReminderService)'s ticks. An engine implements it by finding
/// or activating the tick's grain, and calling its `on_reminder`. A closure will do.
///
/// Each tick runs in a task of its own, and the same reminder's next tick waits for it. An error
/// or a panic is logged, and the tick is not tried again.
pub trait TickHandler: Send + Sync + 'static {
    /// Delivers one tick.
    fn on_tick(
        &self,
        tick: Tick,
    ) -> impl Future<Output = Result<(), Box<dyn std::error::Error + Send + Sync>>> + Send;

    /// Hears that a grain's reminders were changed through the service's client. It must not block.
    ///
    /// Their [owner](super::ReminderService::owner) learns of that by itself, within two seconds.
    /// An engine can have it [reload](super::ReminderService::reload_grain) them sooner.
    fn on_change(&self, grain: &GrainId) {
        let _ = grain;
    }
}

impl<F, R> TickHandler for F
where
    F: Fn(Tick) -> R + Send + Sync + 'static,
    R: Future<Output = Result<(), Box<dyn std::error::Error + Send + Sync>>> + Send,
{
    fn on_tick(
        &self,
        tick: Tick,
    ) -> impl Future<Output = Result<(), Box<dyn std::error::Error + Send + Sync>>> + Send {
        self(tick)
    }
}
