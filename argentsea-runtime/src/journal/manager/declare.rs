//! Declares states. Each built-in one adds its own method to `Journal`.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Journal;
use super::queue::Phase;
use super::shared::Offer;
use crate::base::error::Error;
use crate::journal::{Durable, JournalState, Pending, misuse};

impl Journal {
    /// Declares a state of your own type. `make` gets the buffer for its commands.
    ///
    /// As for every kind of state, the name is stored, is case-sensitive, and must be new and not
    /// empty, and the journal must not have begun to initialize.
    pub fn custom<S: JournalState>(
        &self,
        name: &str,
        make: impl FnOnce(Pending) -> S,
    ) -> Result<Durable<S>, Error> {
        self.declare(name, make, |state| state, |_| ())
    }

    /// `handle` makes the owner's handle, and another if [`get_or_add`](Self::get_or_add) asks for
    /// it. `release` makes a handle let go of what it has borrowed.
    pub(in crate::journal) fn declare<S: JournalState, T: Send + 'static>(
        &self,
        name: &str,
        make: impl FnOnce(Pending) -> S,
        handle: impl Fn(Durable<S>) -> T + Send + 'static,
        release: fn(&mut T),
    ) -> Result<T, Error> {
        let core = &self.0.core;
        let _guard = core.lock();
        self.admit_name(name)?;
        let pending = core.with_streams(|streams| streams.new_pending())?;
        let state = Arc::new(Mutex::new(make(pending)));
        // `make` may have used the journal.
        self.admit_name(name)?;
        core.with_streams(|streams| streams.declare(name, state.clone()))?;
        // A state may hold a clone of the journal, which holds the offer.
        let weak = Arc::downgrade(&state);
        let owned = handle(Durable::new(core.clone(), name, state));
        let make = Box::new(move |core: &Arc<_>, name: &str| {
            Some(handle(Durable::new(
                Arc::clone(core),
                name,
                weak.upgrade()?,
            )))
        });
        (self.0.shared.lock()).insert(name.into(), Box::new(Offer { make, release }));
        Ok(owned)
    }

    pub(super) fn admit_name(&self, name: &str) -> Result<(), Error> {
        let core = &self.0.core;
        let guard = core.lock();
        core.admit(&guard)?;
        let fault = if name.is_empty() {
            "a name cannot be empty"
        } else if self.is_declared(name)? {
            "it is already declared; to share a state, use `get_or_add`"
        } else if guard.queue().phase != Phase::Declaring {
            "initialization has already begun"
        } else {
            return Ok(());
        };
        let error = misuse(format_args!("cannot declare the state `{name}`: {fault}"));
        Err(core.with_id(error))
    }

    pub(super) fn is_declared(&self, name: &str) -> Result<bool, Error> {
        (self.0.core).with_streams(|streams| streams.is_declared(name))
    }
}
