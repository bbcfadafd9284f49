//! Periodic calls to grains that outlast their activations, stored in each tenant's database.

mod reminder;

pub use reminder::{MissedTicks, Reminder, Tick};
