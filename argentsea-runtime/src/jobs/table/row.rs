//! What the table's requests take and give.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use uuid::Uuid;

/// A time as the table has it. All after the year 2262 are one, which never comes.
pub fn to_nanos(time: SystemTime) -> i64 {
    let elapsed = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    elapsed.as_nanos().try_into().unwrap_or(i64::MAX)
}

pub fn from_nanos(nanos: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_nanos(nanos.try_into().unwrap_or(0))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Waiting,
    Running,
    Failed,
    Poisoned,
    /// The job is still in a shard of format 1, and must not enter the table.
    Cancelled,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["waiting", "running", "failed", "poisoned", "cancelled"][self as usize]
    }
}

#[derive(Clone)]
pub struct Row {
    pub id: Uuid,
    /// When a waiting job is next tried, a running one was due, or the others failed.
    pub at: SystemTime,
    /// A `StoredJob`.
    pub job: String,
}

pub struct Summary {
    pub next_at: Option<SystemTime>,
    pub failed: u64,
    pub poisoned: u64,
}

pub struct Reservation {
    pub shard: String,
    pub due_by: SystemTime,
    pub until: SystemTime,
    pub limit: usize,
}

#[derive(Default)]
pub struct Reserved {
    /// As they were before.
    pub rows: Vec<Row>,
    /// When the next row is due, or a reservation lapses.
    pub next_at: Option<SystemTime>,
}

/// What becomes of a row that a shard has reserved or holds.
#[derive(Clone)]
pub struct Change {
    pub id: Uuid,
    /// `None` deletes it.
    pub status: Option<Status>,
    pub at: SystemTime,
    /// `None` keeps it.
    pub job: Option<String>,
}

impl Change {
    pub fn to(status: Status, id: Uuid, at: SystemTime) -> Self {
        Self {
            id,
            status: Some(status),
            at,
            job: None,
        }
    }

    pub fn end(id: Uuid) -> Self {
        Self {
            id,
            status: None,
            at: UNIX_EPOCH,
            job: None,
        }
    }

    pub fn storing(self, job: String) -> Self {
        let job = Some(job);
        Self { job, ..self }
    }
}

/// A write within a unit of work.
pub enum Edit {
    /// Where a cancelled row has the id, it deletes that instead.
    Add(Row),
    Cancel {
        id: Uuid,
        is_in_old_shard: bool,
    },
    /// It passes over rows that are not the shard's, and conflicts if one of those is to run.
    Change {
        shard: String,
        changes: Vec<Change>,
    },
}
