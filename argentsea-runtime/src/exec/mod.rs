//! Runs a request on an endpoint: takes a connection, keeps to the time-outs, and retries.

mod pool;

use std::fmt;
use std::time::Duration;

use argentsea_catalog::Dialect;

use crate::config::EndpointSettings;
use crate::driver::{Connection, Prelude, Receiver, Request, Step};
use crate::error::{Error, Kind, Reach};
use crate::mapping::{Operation, Plan};
use pool::Pool;

/// What running a request twice would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Repeat {
    /// Whether it may be sent again once it may have arrived.
    pub is_safe: bool,
    /// Whether it can change anything, and so can have committed.
    pub may_write: bool,
}

/// Which database a link leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    Database(String),
    Shard { set: String, id: i16 },
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Database(key) => write!(f, "database `{key}`"),
            Self::Shard { set, id } => write!(f, "shard {id} of `{set}`"),
        }
    }
}

/// One way into one database.
pub(crate) struct Link {
    pub destination: Destination,
    settings: EndpointSettings,
    pool: Pool,
}

impl Link {
    pub fn new(destination: Destination, settings: &EndpointSettings) -> Result<Self, Error> {
        Connection::supports(settings).map_err(|error| error.with_context(&destination))?;
        Ok(Self {
            destination,
            pool: Pool::new(settings.max_pool_size),
            settings: settings.clone(),
        })
    }

    pub fn dialect(&self) -> Dialect {
        self.settings.dialect
    }

    pub fn shard(&self) -> Option<i16> {
        match self.destination {
            Destination::Database(_) => None,
            Destination::Shard { id, .. } => Some(id),
        }
    }

    /// The plan for this link's dialect. `owner` names the struct.
    pub fn plan(&self, operation: &'static Operation, owner: &str) -> Result<&'static Plan, Error> {
        let dialect = self.dialect();
        operation.plan(dialect).ok_or_else(|| {
            let folder = dialect.keyword();
            let message = format!(
                "`{owner}` was not checked for {dialect}: it names no routine there, \
                 or its crate has no scripts in sql/{folder}/"
            );
            Error::new(Kind::Usage, message).with_context(&self.destination)
        })
    }

    pub async fn run(
        &self,
        prelude: Option<Prelude<'_>>,
        step: Step<'_>,
        repeat: Repeat,
        receiver: &mut dyn Receiver,
    ) -> Result<(), Error> {
        let request = Request {
            prelude,
            step,
            shard: self.shard(),
        };
        let mut may_have_committed = false;
        let mut retries = 0;
        loop {
            let Err(error) = self.attempt(request, receiver).await else {
                return Ok(());
            };
            // Whatever a later attempt says, it cannot undo an earlier one.
            may_have_committed |= repeat.may_write && error.reach() == Reach::Unknown;
            let may_retry = error.is_transient()
                && (repeat.is_safe || error.reach() == Reach::Unsent)
                && retries < self.settings.retry.count;
            if !may_retry || !receiver.restart() {
                let reach = if may_have_committed {
                    Reach::Unknown
                } else {
                    Reach::Undone
                };
                return Err(error.with_reach(reach).with_context(&self.destination));
            }
            retries += 1;
            let delay = self.settings.retry.delay(retries);
            tokio::time::sleep(delay / 2 + (delay / 2).mul_f64(fastrand::f64())).await;
        }
    }

    async fn attempt(
        &self,
        request: Request<'_>,
        receiver: &mut dyn Receiver,
    ) -> Result<(), Error> {
        let open = within(
            self.settings.connect_timeout,
            "connect",
            Reach::Unsent,
            Connection::open(&self.settings),
        );
        let mut lease = self.pool.lease(open).await?;
        let run = lease.connection().run(request, receiver);
        let result = within(self.settings.command_timeout, "answer", Reach::Unknown, run).await;
        if self.settings.pooling {
            lease.give_back();
        }
        result
    }
}

async fn within<T>(
    limit: Option<Duration>,
    verb: &str,
    reach: Reach,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let Some(limit) = limit else {
        return work.await;
    };
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let error = Error::new(
            Kind::Unavailable,
            format_args!("the server did not {verb} within {limit:?}"),
        );
        Err(error.with_reach(reach).with_transient(true))
    })
}
