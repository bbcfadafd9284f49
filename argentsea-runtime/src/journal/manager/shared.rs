//! States that several owners look up by name.

use std::any::type_name;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::Journal;
use super::core::{Core, CoreGuard};
use crate::base::error::Error;
use crate::journal::misuse;

impl Journal {
    /// The shared state with this name, which `declare` declares if there is none yet:
    /// `journal.get_or_add("items", Journal::map)`.
    ///
    /// It also finds a state that [`map`](Self::map) or the like declared. While that one's handle
    /// is in use, a change from here may copy the contents; see the manual. It fails if the name has
    /// another type.
    pub fn get_or_add<T: Send + 'static>(
        &self,
        name: &str,
        declare: impl FnOnce(&Self, &str) -> Result<T, Error>,
    ) -> Result<Shared<T>, Error> {
        let core = &self.0.core;
        let _guard = core.lock();
        if let Some(shared) = self.try_get(name)? {
            return Ok(shared);
        }
        self.admit_name(name)?;
        let state = Arc::new(Mutex::new(declare(self, name)?));
        if !self.is_declared(name)? {
            let message = format_args!("`get_or_add` was not given a state named `{name}`");
            return Err(core.with_id(misuse(message)));
        }
        let (core, release) = (core.clone(), |_: &mut T| ());
        let shared = Shared {
            core,
            state,
            release,
        };
        (self.0.shared.lock()).insert(name.into(), Box::new(shared.clone()));
        Ok(shared)
    }

    /// The state with this name, if one is declared. It fails if that has another type.
    pub fn try_get<T: Send + 'static>(&self, name: &str) -> Result<Option<Shared<T>>, Error> {
        let core = &self.0.core;
        let mut shared = self.0.shared.lock();
        let Some(found) = shared.get_mut(name) else {
            return Ok(None);
        };
        if let Some(Offer { make, release }) = found.downcast_ref::<Offer<T>>() {
            let state = make(core, name).ok_or_else(|| core.why_stopped())?;
            *found = Box::new(Shared {
                core: core.clone(),
                state: Arc::new(Mutex::new(state)),
                release: *release,
            });
        }
        found.downcast_ref().cloned().map(Some).ok_or_else(|| {
            let message = format_args!("the state `{name}` is not a `{}`", type_name::<T>());
            core.with_id(misuse(message))
        })
    }
}

/// Makes a second handle to a state that was declared for one owner.
pub(super) struct Offer<T> {
    pub make: Box<MakeHandle<T>>,
    pub release: fn(&mut T),
}

type MakeHandle<T> = dyn Fn(&Arc<Core>, &str) -> Option<T> + Send;

/// A state with several owners, from [`Journal::get_or_add`]. Clones are the same state.
pub struct Shared<T> {
    core: Arc<Core>,
    state: Arc<Mutex<T>>,
    /// Runs after each borrow, so that another handle can change the contents in place.
    release: fn(&mut T),
}

impl<T> Shared<T> {
    /// Borrows the state. Until the guard is dropped, no other thread changes any state of the
    /// journal or captures a write.
    ///
    /// As with a `Mutex`, locking it twice on one thread blocks for ever.
    pub fn lock(&self) -> SharedGuard<'_, T> {
        let _guard = self.core.lock();
        let state = self.state.lock();
        SharedGuard {
            state,
            release: self.release,
            _guard,
        }
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self {
            core: self.core.clone(),
            state: self.state.clone(),
            release: self.release,
        }
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shared<{}>", type_name::<T>())
    }
}

/// A borrowed [`Shared`] state. It is not `Send`, so a spawned task cannot hold it across an await.
#[must_use]
pub struct SharedGuard<'a, T> {
    state: MutexGuard<'a, T>,
    release: fn(&mut T),
    _guard: CoreGuard<'a>,
}

impl<T> Drop for SharedGuard<'_, T> {
    fn drop(&mut self) {
        (self.release)(&mut self.state);
    }
}

impl<T> Deref for SharedGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for SharedGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}

impl<T: fmt::Debug> fmt::Debug for SharedGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.fmt(f)
    }
}
