//! The promise.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;

use futures_util::future::select;
use tokio::sync::SetOnce;

use super::collection::Kept;
use crate::base::error::Error;
use crate::journal::format::Original;
use crate::journal::{Capture, Durable, Entry, Journal, JournalState, Pending, Storable, WriteId};

/// How a [`DurablePromise`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Settlement<T> {
    /// With a value.
    Value(T),
    /// With the message of an error.
    Error(String),
    /// With neither.
    Cancelled,
}

/// A journaled outcome that is settled once, and that can be awaited across activations.
pub struct DurablePromise<T>(Durable<Promise<T>>);

struct Promise<T> {
    pending: Pending,
    settlement: Option<Arc<Settlement<T>>>,
    kept: Option<Original<T>>,
    captured_in: Option<WriteId>,
    durable: Arc<SetOnce<Arc<Settlement<T>>>>,
}

impl Journal {
    /// Declares a promise.
    pub fn promise<T: Storable>(&self, name: &str) -> Result<DurablePromise<T>, Error> {
        let promise = |pending| Promise {
            pending,
            settlement: None,
            kept: None,
            captured_in: None,
            durable: Arc::default(),
        };
        self.declare(name, promise, DurablePromise, |_| ())
    }
}

impl<T: Storable> DurablePromise<T> {
    /// Settles it with a value. Returns `false`, and changes nothing, if it is already settled.
    pub fn resolve(&mut self, value: T) -> Result<bool, Error> {
        self.settle(Settlement::Value(value))
    }

    /// Settles it with an error, unless it is already settled.
    pub fn reject(&mut self, error: impl fmt::Display) -> Result<bool, Error> {
        self.settle(Settlement::Error(error.to_string()))
    }

    /// Settles it as cancelled, unless it is already settled.
    pub fn cancel(&mut self) -> Result<bool, Error> {
        self.settle(Settlement::Cancelled)
    }

    fn settle(&mut self, settlement: Settlement<T>) -> Result<bool, Error> {
        self.0.change(|promise| {
            if promise.settlement.is_some() {
                return Ok(false);
            }
            push(&settlement, &mut promise.pending)?;
            promise.settlement = Some(Arc::new(settlement));
            Ok(true)
        })
    }

    /// Drops the stored members and variants that this build does not know, which are otherwise
    /// kept. If there are any, the journal's next write is a compaction.
    pub fn discard_unknown(&mut self) -> Result<(), Error> {
        self.0.discard_kept(|promise| promise.kept.discard())
    }

    /// Whether it is settled, durably or not yet.
    pub fn is_settled(&self) -> bool {
        self.0.read(|promise| promise.settlement.is_some())
    }

    /// Waits until it is settled durably. It fails if the journal stops before then.
    pub fn wait(&self) -> impl Future<Output = Result<Settlement<T>, Error>> + Send + use<T>
    where
        T: Clone,
    {
        let durable = self.0.read(|promise| promise.durable.clone());
        let core = self.0.core.clone();
        async move {
            select(pin!(durable.wait()), pin!(core.ended.wait())).await;
            let settlement = durable.get().ok_or_else(|| core.why_stopped())?;
            Ok(Settlement::clone(settlement))
        }
    }
}

fn push<T: Storable>(settlement: &Settlement<T>, pending: &mut Pending) -> Result<(), Error> {
    match settlement {
        Settlement::Value(value) => {
            pending.admit_new(value)?;
            pending.push("resolve", (value,))
        }
        Settlement::Error(message) => pending.push("reject", (message,)),
        Settlement::Cancelled => pending.push("cancel", ()),
    }
}

impl<T> Promise<T> {
    fn wake(&self) {
        if let Some(settlement) = &self.settlement {
            let _ = self.durable.set(settlement.clone());
        }
    }
}

impl<T: Storable> JournalState for Promise<T> {
    fn reset(&mut self) {
        self.pending.clear();
        (self.settlement, self.kept, self.captured_in) = (None, None, None);
        // An unset cell is kept, so that its waiters see a later settlement.
        if self.durable.initialized() {
            self.durable = Arc::default();
        }
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        let settlement = match entry.verb() {
            "resolve" => {
                let ((value,), original) = entry.read_keeping(0)?;
                self.kept = original;
                Settlement::Value(value)
            }
            "reject" => Settlement::Error(entry.read::<(String,)>()?.0),
            "cancel" => entry.no_operands().map(|()| Settlement::Cancelled)?,
            _ => return Err(entry.unknown_verb()),
        };
        match self.settlement.replace(Arc::new(settlement)) {
            Some(_) => Err(Error::corrupt("a promise is settled twice")),
            None => Ok(()),
        }
    }

    fn write_pending(&mut self, capture: &mut Capture<'_>) -> Result<(), Error> {
        if !self.pending.is_empty() {
            self.captured_in = Some(capture.write_id());
        }
        capture.take(&mut self.pending)
    }

    fn write_snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        match self.settlement.as_deref() {
            Some(Settlement::Value(value)) => {
                capture.push_kept("resolve", value, self.kept.as_ref())
            }
            Some(Settlement::Error(message)) => capture.push("reject", (message,)),
            Some(Settlement::Cancelled) => capture.push("cancel", ()),
            None => Ok(()),
        }
    }

    fn on_recovered(&mut self) {
        self.wake();
    }

    fn on_write_completed(&mut self, write: WriteId) {
        if self.captured_in == Some(write) {
            self.wake();
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for DurablePromise<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.read(|promise| promise.settlement.fmt(f))
    }
}
