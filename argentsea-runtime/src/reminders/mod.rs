//! Recurring calls to grains that outlast their activations, stored in each tenant's database.
//!
//! A grain manages its own through [`Reminders`]. Each silo runs a [`ReminderService`], which
//! fires those in its part of the [`Ring`] into a [`TickHandler`]. Both work on the
//! [`ReminderTable`].

mod backend;
mod backoff;
mod cron;
mod delivery;
mod draft;
mod handler;
#[cfg(feature = "testing")]
mod memory;
mod options;
mod registry;
mod reminder;
mod ring;
mod schedule;
mod service;
mod sql;
#[cfg(feature = "grain")]
mod staged;
mod table;
mod tenant;
#[cfg(feature = "storage")]
mod unit;

pub use cron::Cron;
pub use handler::TickHandler;
pub use options::ReminderOptions;
pub use registry::Reminders;
pub use reminder::{MissedTicks, Reminder, Tick};
pub use ring::Ring;
pub use service::ReminderService;
pub use table::ReminderTable;
pub use tenant::TenantStatus;
#[cfg(feature = "storage")]
pub use unit::UnitReminders;
