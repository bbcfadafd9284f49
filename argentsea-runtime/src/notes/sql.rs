//! The table of notes in the common database, through the shipped routines.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::note::{Note, Topic};
use crate::base::error::{Error, ErrorKind};
use crate::base::time::{later, unix_ms};
use crate::{Call, Client, Database, Model};

/// One service's notes.
#[derive(Clone)]
pub(super) struct SqlNotes {
    database: Database,
    service_id: String,
}

impl SqlNotes {
    /// `None` if the client has no common database.
    pub fn of(client: &Client, service_id: &str) -> Option<Self> {
        let config = client.config();
        Some(Self {
            database: (client.database(&config.cluster().membership_database)).ok()?,
            service_id: service_id.to_owned(),
        })
    }

    pub fn service_id(&self) -> &str {
        &self.service_id
    }

    /// Each note comes with how long it is to stay open. No two have the same topic and tenant.
    pub async fn leave(&self, notes: impl Iterator<Item = (Note, Duration)>) -> Result<(), Error> {
        let notes = notes.map(|(note, open_for)| {
            format!(
                r#"{{"topic":"{}","shard":{},"due_ms":{},"open_ms":{}}}"#,
                note.topic.name(),
                note.tenant,
                unix_ms(note.due).min(i64::MAX.unsigned_abs()),
                open_for.as_millis() + 1
            )
        });
        let call = LeaveNotes {
            service_id: &self.service_id,
            notes: format!("[{}]", Vec::from_iter(notes).join(",")),
        };
        self.database.writer().execute(&call).await
    }

    /// The server's time, which is the next read's `since`, and the notes that were open since then.
    pub async fn read(&self, since: Option<SystemTime>) -> Result<(SystemTime, Vec<Note>), Error> {
        let service_id = &*self.service_id;
        // A replica would be late, and has a clock of its own.
        let rows = (self
            .database
            .writer()
            .query(&ReadNotes { service_id, since }))
        .await?;
        let Some(read_at) = rows.first().map(|row| row.read_at) else {
            return Err(Error::new(
                ErrorKind::Unreadable,
                "the notes came without a time",
            ));
        };
        let notes = rows.into_iter().filter_map(|row| {
            let note = row.note?;
            let due = Duration::from_millis(note.due_ms.try_into().unwrap_or(0));
            Some(Note {
                // A later release may have more topics.
                topic: Topic::named(&note.topic)?,
                tenant: note.shard_id,
                due: later(UNIX_EPOCH, due),
            })
        });
        Ok((read_at, notes.collect()))
    }
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "orleans.note_leave_v1"),
    sqlserver(routine = "wtr.OrleansNoteLeaveV1"),
    idempotent
)]
struct LeaveNotes<'a> {
    service_id: &'a str,
    notes: String,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "rdr.orleans_note_read_v1"),
    sqlserver(routine = "rdr.OrleansNoteReadV1"),
    returns = Vec<PolledRow>,
    idempotent
)]
struct ReadNotes<'a> {
    service_id: &'a str,
    since: Option<SystemTime>,
}

#[derive(Model)]
struct PolledRow {
    read_at: SystemTime,
    #[argentsea(flatten)]
    note: Option<NoteRow>,
}

#[derive(Model)]
struct NoteRow {
    topic: String,
    shard_id: i16,
    due_ms: i64,
}
