//! Transactions, cancellation and closing.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::reset::End;
use super::socket::Socket;
use super::{Connection, Transaction, failure};
use crate::base::error::Error;
use crate::config::EndpointSettings;
use crate::driver::Isolation;

/// A cancellation stops only the statement that is running, and a request may have several.
const CANCEL_AGAIN_AFTER: Duration = Duration::from_millis(250);

/// Runs the triggers and checks that are waiting for the commit.
#[cfg(feature = "storage")]
pub(super) const RUN_DEFERRED: &str = "SET CONSTRAINTS ALL IMMEDIATE";

impl Connection {
    pub async fn begin(&mut self, isolation: Option<Isolation>) -> Result<(), Error> {
        let level = isolation.map(|isolation| match isolation {
            Isolation::Snapshot => Isolation::RepeatableRead.keywords(),
            _ => isolation.keywords(),
        });
        let sql = level.map(|level| format!("BEGIN ISOLATION LEVEL {level}"));
        self.transaction = Transaction::Caller;
        self.command(sql.as_deref().unwrap_or("BEGIN")).await
    }

    pub async fn end(&mut self, commits: bool) -> Result<(), Error> {
        if self.needs_reset {
            self.busy = true;
            let end = if commits { End::Commit } else { End::Rollback };
            let is_reset = self.reset.alone_after(end, &self.client).await;
            self.needs_reset = !is_reset.map_err(failure::of_command)?;
            self.busy = false;
        } else {
            (self.command(if commits { "COMMIT" } else { "ROLLBACK" })).await?;
        }
        self.transaction = Transaction::None;
        Ok(())
    }

    #[cfg(feature = "storage")]
    pub async fn run_deferred(&mut self) -> Result<(), Error> {
        self.command(RUN_DEFERRED).await
    }

    /// A query, which a pooler cannot answer by itself.
    pub async fn ping(&mut self) -> Result<(), Error> {
        self.command("SELECT 1").await
    }

    async fn command(&mut self, sql: &str) -> Result<(), Error> {
        self.busy = true;
        let done = self.client.batch_execute(sql).await;
        self.busy = done.is_err();
        done.map_err(failure::of_command)
    }

    pub async fn recover(&mut self, settings: &EndpointSettings, grace: Duration) {
        if self.busy && !self.drain(settings, grace).await {
            return;
        }
        self.busy = false;
        let is_untidy = self.transaction != Transaction::None || self.needs_reset;
        if is_untidy && !self.types.is_interrupted() {
            let _ = self.end(false).await;
        }
    }

    /// Returns whether the server has finished all that it was sent, with no cancellation on its way
    /// that could stop a later request.
    async fn drain(&self, settings: &EndpointSettings, grace: Duration) -> bool {
        // The driver discards the replies that nobody waits for, and this one comes after them.
        self.reset.syncs.absorb_probe();
        let mut drained = pin!(self.client.check_connection());
        let mut patience = grace;
        loop {
            if let Ok(drained) = timeout(patience, &mut drained).await {
                return drained.is_ok();
            }
            let cancelled = async {
                let socket = Socket::dial(settings, self.peer).await.ok()?;
                let token = self.client.cancel_token();
                token
                    .cancel_query_raw(socket, self.tls.connector())
                    .await
                    .ok()
            };
            match select(&mut drained, pin!(cancelled)).await {
                Either::Left((drained, cancelled)) => {
                    return drained.is_ok() && cancelled.await.is_some();
                }
                Either::Right((Some(()), _)) => patience = CANCEL_AGAIN_AFTER,
                Either::Right((None, _)) => return false,
            }
        }
    }

    pub async fn close(mut self) {
        let Some(task) = self.task.take_if(|_| !self.busy) else {
            return;
        };
        let _unless_finished = Abort(task.abort_handle());
        drop(self);
        let _ = task.await;
    }
}

struct Abort(AbortHandle);

impl Drop for Abort {
    fn drop(&mut self) {
        self.0.abort();
    }
}
