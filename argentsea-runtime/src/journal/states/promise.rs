//! The promise.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;

use futures_util::future::select;
use tokio::sync::SetOnce;

use super::Storable;
use crate::error::Error;
use crate::journal::{Capture, Durable, Entry, Journal, JournalState, Pending, WriteId};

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
    captured_in: Option<WriteId>,
    durable: Arc<SetOnce<Arc<Settlement<T>>>>,
}

impl Journal {
    /// Declares a promise.
    pub fn promise<T: Storable>(&self, name: &str) -> Result<DurablePromise<T>, Error> {
        let promise = |pending| Promise {
            pending,
            settlement: None,
            captured_in: None,
            durable: Arc::default(),
        };
        self.custom(name, promise).map(DurablePromise)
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
        self.0.update(|promise| {
            if promise.settlement.is_some() {
                return Ok(false);
            }
            push(&settlement, &mut promise.pending)?;
            promise.settlement = Some(Arc::new(settlement));
            Ok(true)
        })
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
        Settlement::Value(value) => pending.push("resolve", (value,)),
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
        (self.settlement, self.captured_in) = (None, None);
        // Those who still wait go on waiting.
        if self.durable.initialized() {
            self.durable = Arc::default();
        }
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        let settlement = match entry.verb() {
            "resolve" => Settlement::Value(entry.operands::<(T,)>()?.0),
            "reject" => Settlement::Error(entry.operands::<(String,)>()?.0),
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
        let mut pending = Pending::new(self.pending.format());
        if let Some(settlement) = &self.settlement {
            push(settlement, &mut pending)?;
        }
        capture.take(&mut pending)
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
