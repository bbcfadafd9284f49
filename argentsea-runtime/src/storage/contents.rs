//! A handle's state and version. A grain's setup makes the handle before these are loaded.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::etag::Version;
use super::seen_at::SeenAt;
use super::snapshot::Remembered;
use super::store::Found;
use super::{GrainState, Storage};
use crate::base::error::Error;
#[cfg(feature = "grain")]
use crate::base::error::ErrorKind;

/// The last version that a handle has read or committed, for whoever checks that it is current.
pub(super) type KnownVersion = Arc<parking_lot::Mutex<Option<Version>>>;

pub(super) struct Contents<S> {
    pub state: S,
    pub version: Version,
    pub seen: SeenAt,
    pub remembered: Remembered,
}

impl<S: GrainState> Contents<S> {
    pub async fn read(storage: &Storage, key: &S::Key) -> Result<Self, Error> {
        let seen = SeenAt::now();
        Ok(Self::of(storage.read::<S>(key).await?, key, seen))
    }

    pub fn of(found: Found<S>, key: &S::Key, seen: SeenAt) -> Self {
        Self {
            state: found.state.unwrap_or_else(|| S::missing(key)),
            seen,
            version: found.version,
            remembered: found.remembered,
        }
    }
}

/// Contents that may not be loaded yet. The grain owns the handle by then, so the activation
/// puts them in a slot that it shares with the handle.
pub(super) struct Held<S> {
    own: Contents<S>,
    incoming: Option<Arc<Slot<S>>>,
}

struct Slot<S> {
    arrived: OnceLock<Contents<S>>,
    /// Whether the state was changed before it was loaded. Loading would lose that change.
    is_changed_early: AtomicBool,
}

impl<S: GrainState> Held<S> {
    pub fn new(own: Contents<S>) -> Self {
        Self {
            own,
            incoming: None,
        }
    }

    #[cfg(feature = "grain")]
    pub fn awaiting(storage: Storage, key: S::Key) -> (Self, Loader<S>) {
        let own = Contents {
            state: S::missing(&key),
            version: Version::new(None, false),
            seen: SeenAt::now(),
            remembered: Remembered::default(),
        };
        let slot = Arc::new(Slot {
            arrived: OnceLock::new(),
            is_changed_early: AtomicBool::new(false),
        });
        let incoming = Some(slot.clone());
        let loader = Loader {
            storage,
            key,
            slot,
            known: None,
        };
        (Self { own, incoming }, loader)
    }

    pub fn get(&self) -> &Contents<S> {
        let arrived = self.incoming.as_ref().and_then(|slot| slot.arrived.get());
        arrived.unwrap_or(&self.own)
    }

    pub fn get_mut(&mut self) -> &mut Contents<S> {
        self.has_arrived();
        if let Some(slot) = &self.incoming {
            slot.is_changed_early.store(true, Ordering::Relaxed);
        }
        &mut self.own
    }

    pub fn into_inner(mut self) -> Contents<S> {
        self.has_arrived();
        self.own
    }

    pub fn has_arrived(&mut self) -> bool {
        let slot = self.incoming.as_mut().and_then(Arc::get_mut);
        if let Some(arrived) = slot.and_then(|slot| slot.arrived.take()) {
            *self = Self::new(arrived);
        }
        self.incoming.is_none()
    }
}

/// The first read of a declared state.
#[cfg(feature = "grain")]
pub(crate) struct Loader<S: GrainState> {
    storage: Storage,
    key: S::Key,
    slot: Arc<Slot<S>>,
    known: Option<KnownVersion>,
}

#[cfg(feature = "grain")]
impl<S: GrainState> Loader<S> {
    pub(super) fn report_to(&mut self, known: KnownVersion) {
        self.known = Some(known);
    }

    pub async fn load(self) -> Result<(), Error> {
        let contents = Contents::read(&self.storage, &self.key).await?;
        if self.slot.is_changed_early.load(Ordering::Relaxed) {
            let message = format_args!(
                "this `{}` was changed before it was loaded, and the change would be lost; \
                 change it in `on_activate`, or give it an initial value with `init`",
                S::SHAPE.name
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if let Some(known) = self.known {
            *known.lock() = Some(contents.version);
        }
        self.slot.arrived.get_or_init(|| contents);
        Ok(())
    }
}
