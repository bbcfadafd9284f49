//! What a note says.

use std::time::SystemTime;

/// The service that a note is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Topic {
    Jobs,
    Reminders,
}

impl Topic {
    /// Its name in the table.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Jobs => "jobs",
            Self::Reminders => "reminders",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        [Self::Jobs, Self::Reminders]
            .into_iter()
            .find(|topic| topic.name() == name)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Note {
    pub topic: Topic,
    pub tenant: i16,
    /// When the earliest of the new work is due, by the writer's clock.
    pub due: SystemTime,
}
