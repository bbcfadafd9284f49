//! Reads a database's changes from a temporary replication slot. The server drops that when the
//! connection ends or falls silent, so a killed move leaves none to fill the disk.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Buf;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::changes::{Changed, Changes, Snapshot};
use super::sql::{PRINTING, unexpected, value};
use super::tables::Table;
use crate::base::error::Error;
use crate::config::{EndpointSettings, HostKind};
use crate::driver::Connection;
use crate::migrate::errors::refusal;
use crate::migrate::lock::NO_LIMITS;
use crate::migrate::session::Session;

/// How often the server hears how far its changes have been read, at least.
const REPORT_INTERVAL: Duration = Duration::from_secs(1);

pub struct Decoding {
    /// The server's process.
    pub pid: String,
    changes: Arc<Mutex<Changes>>,
    /// Every commit before this position in the log has been read.
    position: watch::Receiver<u64>,
    task: JoinHandle<Result<Infallible, Error>>,
}

impl Decoding {
    /// It waits for the transactions that are writing on that server. `source` is in the database.
    pub async fn start(
        admin: &EndpointSettings,
        source: &mut Session,
        tables: &[Table],
    ) -> Result<Self, Error> {
        let mut settings = admin.clone();
        settings.postgres.is_for_replication = true;
        // Such a connection takes no prepared statement, as asking for the server's role would be.
        settings.host_kind = HostKind::Any;
        let mut session = Session::open(&settings).await?;
        let set_up = format!(
            "{PRINTING}; {}; SET lock_timeout = 0; SET wal_sender_timeout = '1min'",
            NO_LIMITS[0]
        );
        session.execute(&set_up).await?;
        let slot = format!("argentsea_move_{}", uuid::Uuid::new_v4().simple());
        let create = format!(
            "CREATE_REPLICATION_SLOT {slot} TEMPORARY LOGICAL test_decoding NOEXPORT_SNAPSHOT"
        );
        session.execute(&create).await?;
        let start = format!("START_REPLICATION SLOT {slot} LOGICAL 0/0");
        session.connection.postgres()?.start_replication(&start)?;

        let pid = "SELECT active_pid::text FROM pg_replication_slots WHERE slot_name = $1::name";
        let changes = Arc::new(Mutex::new(Changes::new(tables)));
        let (reached, position) = watch::channel(0);
        Ok(Self {
            pid: value(source, pid, &[&slot]).await?,
            task: tokio::spawn(read(session.connection, changes.clone(), reached)),
            changes,
            position,
        })
    }

    /// What has changed in each table, including all that was committed before `mark`.
    pub async fn take(&mut self, mark: u64, snapshot: &Snapshot) -> Result<Vec<Changed>, Error> {
        if self.position.wait_for(|it| *it >= mark).await.is_err() {
            let Err(error) = (&mut self.task).await.map_err(Error::other)?;
            return Err(error.within("cannot read the changes"));
        }
        let mut changes = self.changes.lock();
        match &changes.stranger {
            None => Ok(changes.take(snapshot)),
            Some(table) => Err(refusal(format_args!(
                "{table} has changed, which is new or belongs to an extension; run again, or pause \
                 for the whole copy (--paused)"
            ))),
        }
    }
}

impl Drop for Decoding {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn read(
    mut connection: Connection,
    changes: Arc<Mutex<Changes>>,
    reached: watch::Sender<u64>,
) -> Result<Infallible, Error> {
    let connection = connection.postgres()?;
    let mut due = Instant::now() + REPORT_INTERVAL;
    loop {
        if let Ok(frame) = timeout_at(due, connection.receive_frame()).await {
            let mut frame = frame?;
            match frame.try_get_u8() {
                // Two positions and a time come before the line.
                Ok(b'w') if frame.len() >= 24 => {
                    let line = String::from_utf8_lossy(&frame[24..]);
                    changes.lock().note(&line).ok_or_else(unexpected)?;
                    if Instant::now() < due {
                        continue;
                    }
                }
                // The server sends this when it has caught up, and not again until it is answered.
                Ok(b'k') => {
                    reached.send_replace(frame.try_get_u64().map_err(|_| unexpected())?);
                }
                _ => return Err(unexpected()),
            }
        }
        // What has been written, flushed and applied, a time, and whether to reply.
        let position = reached.borrow().to_be_bytes();
        let asks = [u8::from(Instant::now() >= due)];
        let report = [&b"r"[..], &position, &position, &position, &[0; 8], &asks].concat();
        connection.send_frame(&report).await?;
        if asks == [1] {
            due = Instant::now() + REPORT_INTERVAL;
        }
    }
}
