//! The grains that are active in one silo. Both hosts run their turns here.

mod ownership;
mod table;
mod types;
mod worker;

use std::sync::Arc;

use argentsea::__engine::{Ending, in_doubt};
use argentsea::Error;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore, oneshot};
use tokio::time::timeout_at;

pub(crate) use ownership::{Ownership, Tenure};
pub(crate) use types::{AnyType, Types};

use crate::Grains;
use crate::request::{Reply, Request};
use crate::settings::Settings;
use table::{Call, Table};
use worker::Site;

/// How often a call runs again because another silo's turn committed first.
const MOST_RERUNS: usize = 5;

pub(crate) struct Activations {
    site: Arc<Site>,
    pub types: Types,
    /// The silo's, whichever runtime a caller is on.
    runtime: Handle,
}

impl Activations {
    pub fn new(
        types: Types,
        settings: &Settings,
        grains: &Grains,
        ownership: Ownership,
    ) -> Arc<Self> {
        let most = (settings.max_grains as usize).min(Semaphore::MAX_PERMITS);
        let site = Arc::new(Site {
            route: grains.0.clone(),
            hooks: settings.hooks.clone(),
            ownership,
            table: Mutex::new(Table::new(most)),
            room: Arc::new(Semaphore::new(most)),
            emptied: Notify::new(),
        });
        let runtime = Handle::current();
        Arc::new(Self {
            site,
            types,
            runtime,
        })
    }

    /// Gives the grain a turn, and returns once that is durable. Dropping it does not stop the turn.
    pub async fn run(&self, request: Request) -> Result<Reply, Error> {
        let answer = timeout_at(request.deadline, self.run_to_end(request)).await;
        answer.unwrap_or_else(|_| Err(Error::unavailable("no answer came in time", true)))
    }

    async fn run_to_end(&self, mut request: Request) -> Result<Reply, Error> {
        // Whether another run may have committed, or may yet.
        let mut has_rival = request.attempt.is_some_and(|it| it.is_repeat);
        let is_shared = request.attempt.is_some();
        // An earlier request with its key may be running on a silo that is paused.
        let has_key = request.id.as_ref().is_some_and(|id| id.is_of_key);
        let must_settle = has_rival || is_shared && has_key;
        let mut reruns = 0;
        let error = loop {
            let again = (request.id.is_some() && reruns < MOST_RERUNS).then(|| request.clone());
            let mut ending = match self.take_turn(request).await {
                Ok(ending) => ending,
                Err(error) => break error,
            };
            let can_rerun = again.is_some() && !ending.has_begun;
            let is_overtaken = |error: &Error| {
                can_rerun && (error.is_duplicate() || is_shared && error.is_conflict())
            };
            let mut commit = ending.durable().await;
            let is_open = |error: &Error| is_overtaken(error) || error.may_have_committed();
            if must_settle && !commit.as_ref().is_err_and(is_open) {
                match ending.settle().await {
                    Ok(is_alone) => has_rival &= !is_alone,
                    Err(error) => {
                        has_rival = true;
                        if error.is_duplicate() || commit.is_ok() && ending.reply.is_ok() {
                            commit = Err(error);
                        }
                    }
                }
            }
            let has_written = ending.has_written;
            let error = match (commit, ending.reply) {
                (Ok(()), Ok(bytes)) => return Ok(Reply { bytes, has_written }),
                (Ok(()), Err(error)) => break error,
                (Err(error), _) => error,
            };
            has_rival |= error.is_duplicate() && (again.is_some() || reruns > 0);
            match again.filter(|_| is_overtaken(&error)) {
                Some(again) => (request, reruns) = (again, reruns + 1),
                None => break error,
            }
        };
        Err(if has_rival { in_doubt(error) } else { error })
    }

    async fn take_turn(&self, request: Request) -> Result<Ending, Error> {
        let (caller, answer) = oneshot::channel();
        self.enqueue(Call { request, caller })?;
        let lost = |_| Error::unavailable("the silo was lost before it answered", true);
        answer.await.map_err(lost)
    }

    fn enqueue(&self, call: Call) -> Result<(), Error> {
        let grain_type = self.types.get(call.request.grain.grain_type())?;
        self.site.table.lock().add(call, |grain, wake| {
            let worker = (grain_type.work)(self.site.clone(), grain.clone(), wake.clone());
            self.runtime.spawn(worker).abort_handle()
        })
    }

    /// Whether it takes this request. A silo that is stopping takes only those that its turns wait for.
    pub fn admits(&self, request: &Request) -> bool {
        self.site.table.lock().admits(request)
    }

    pub fn is_overloaded(&self) -> bool {
        self.site.table.lock().is_overloaded()
    }

    /// Lets the queued turns run, and stops every grain.
    pub async fn drain(&self) {
        self.site.table.lock().close();
        loop {
            let emptied = self.site.emptied.notified();
            if self.site.table.lock().is_empty() {
                return;
            }
            emptied.await;
        }
    }

    /// Drops every grain and every call, as a crash would.
    pub fn abort(&self) {
        let tasks = self.site.table.lock().abandon();
        tasks.iter().for_each(|task| task.abort());
    }
}
