//! The connections of one endpoint.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::driver::Connection;
use crate::error::{Error, Kind};

pub(super) struct Pool {
    permits: Semaphore,
    idle: Mutex<Vec<Connection>>,
}

/// A connection in use. Unless it is given back, it is closed, so a dropped future leaves
/// nothing behind for the next caller.
pub(super) struct Lease<'p> {
    connection: Connection,
    pool: &'p Pool,
    _permit: SemaphorePermit<'p>,
}

impl Pool {
    pub fn new(size: usize) -> Self {
        Self {
            permits: Semaphore::new(size),
            idle: Mutex::default(),
        }
    }

    /// Waits for a turn, then takes an idle connection or awaits `open`.
    pub async fn lease(
        &self,
        open: impl Future<Output = Result<Connection, Error>>,
    ) -> Result<Lease<'_>, Error> {
        let permit = self
            .permits
            .acquire()
            .await
            .map_err(|error| Error::new(Kind::Unavailable, error))?;
        let idle = std::iter::from_fn(|| self.idle().pop()).find(Connection::is_reusable);
        Ok(Lease {
            connection: match idle {
                Some(connection) => connection,
                None => Box::pin(open).await?,
            },
            pool: self,
            _permit: permit,
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lease<'_> {
    pub fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }

    pub fn give_back(self) {
        if self.connection.is_reusable() {
            self.pool.idle().push(self.connection);
        }
    }
}
