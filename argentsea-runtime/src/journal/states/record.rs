//! The versioned record.

use std::collections::VecDeque;
use std::fmt;

use super::collection::Kept;
use super::contents::{Contents, Copier, View};
use crate::base::error::Error;
use crate::journal::format::Original;
use crate::journal::manager::outcome_of;
use crate::journal::{Capture, Durable, Entry, Journal, JournalState, Pending, Storable, WriteId};

/// A journaled value with a version, which is written and cleared as a whole.
pub struct DurableRecord<T> {
    state: Durable<Record<T>>,
    view: View<T>,
}

struct Record<T> {
    contents: Contents<T>,
    kept: Option<Original<T>>,
    /// Used only to check that a value encodes. Its entry needs the version, which a capture decides.
    trial: Pending,
    versions: Versions,
}

#[derive(Default)]
struct Versions {
    is_assigned: bool,
    is_cleared: bool,
    acknowledged: u64,
    /// The version that each captured write leads to.
    captured: VecDeque<(WriteId, u64)>,
}

impl Versions {
    fn latest(&self) -> u64 {
        self.captured
            .back()
            .map_or(self.acknowledged, |last| last.1)
    }
}

impl Journal {
    /// Declares a record.
    pub fn record<T: Storable + Default>(&self, name: &str) -> Result<DurableRecord<T>, Error> {
        let contents = Contents::new();
        let view = contents.viewer();
        let make = |trial| Record {
            contents,
            kept: None,
            trial,
            versions: Versions::default(),
        };
        let handle = move |state| DurableRecord {
            state,
            view: view(),
        };
        self.declare(name, make, handle, |it| it.view.release())
    }
}

impl<T: Storable + Default> DurableRecord<T> {
    /// The value, which is the default until it is first set.
    pub fn state(&self) -> &T {
        self.view.get()
    }

    /// Assigns the value, for the journal's next write. If it fails, nothing changes.
    pub fn set(&mut self, value: T) -> Result<(), Error> {
        self.state.change(|record| {
            record.trial.push("set", (&value,))?;
            record.trial.clear();
            let copy = (record.trial.format(), copy);
            self.view.change(&mut record.contents, copy, |state| {
                let old = record.kept.as_ref().map(|original| (&*state, original));
                record.kept = record.trial.carry(old, &value)?;
                (*state, record.versions.is_assigned) = (value, true);
                Ok(())
            })
        })
    }

    /// Changes a copy of the value, and [sets](Self::set) it.
    pub fn update<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> Result<R, Error>
    where
        T: Clone,
    {
        let core = self.state.core.clone();
        let _guard = core.lock();
        let mut value = self.state().clone();
        let result = change(&mut value);
        self.set(value).map(|()| result)
    }

    /// Stores the value, changed or not, with a [`Journal::write`].
    pub fn write(&mut self) -> impl Future<Output = Result<(), Error>> + Send + use<T> {
        let staged = self.state.update(|record| {
            record.versions.is_assigned = true;
            Ok(())
        });
        outcome_of(staged.and_then(|()| self.state.core.write()))
    }

    /// Returns to the default value and to version 0, with a [`Journal::write`].
    ///
    /// Stored parts that this build does not know go only within [`Journal::dropping_unknown`].
    pub fn clear(&mut self) -> impl Future<Output = Result<(), Error>> + Send + use<T> {
        let staged = self.state.change(|record| {
            record.trial.admit_removal(|| record.kept.has_unknown())?;
            let copy = (record.trial.format(), copy);
            self.view.change(&mut record.contents, copy, |state| {
                (record.versions.is_cleared, record.versions.is_assigned) = (true, false);
                (*state, record.kept) = (T::default(), None);
                Ok(())
            })
        });
        outcome_of(staged.and_then(|()| self.state.core.write()))
    }

    /// Drops the stored members and variants that this build does not know, which are otherwise
    /// kept. If there are any, the journal's next write is a compaction.
    pub fn discard_unknown(&mut self) -> Result<(), Error> {
        self.state.discard_kept(|record| record.kept.discard())
    }

    /// How many acknowledged writes have stored it since it was last cleared.
    pub fn version(&self) -> u64 {
        self.state.read(|record| record.versions.acknowledged)
    }

    /// The version as text.
    pub fn etag(&self) -> String {
        self.version().to_string()
    }

    /// Whether the version is above 0.
    pub fn exists(&self) -> bool {
        self.version() > 0
    }
}

fn copy<T: Storable>(value: &T, copier: &mut Copier) -> Result<T, Error> {
    copier.copy(value)
}

impl<T: Storable + Default> Record<T> {
    fn push_value(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        let (format, version) = (capture.format(), self.versions.latest());
        match (self.kept.as_ref()).map_or(Ok(None), |original| original.in_format(format))? {
            Some(value) => {
                capture.push_encoded("write", &[value, Original::of(format, &version)?.bytes()])
            }
            None => capture.push("write", (&*self.contents.get(), &version)),
        }
    }
}

impl<T: Storable + Default> JournalState for Record<T> {
    fn reset(&mut self) {
        self.contents.reset();
        self.kept = None;
        self.versions = Versions::default();
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        let ((value, version), original) = match entry.verb() {
            "write" => entry.read_keeping(0)?,
            "clear" => entry.no_operands().map(|()| ((T::default(), 0), None))?,
            _ => return Err(entry.unknown_verb()),
        };
        *self.contents.replaying() = value;
        self.kept = original;
        self.versions.captured = [(WriteId::default(), version)].into();
        Ok(())
    }

    fn write_pending(&mut self, capture: &mut Capture<'_>) -> Result<(), Error> {
        let (versions, write) = (&mut self.versions, capture.write_id());
        if std::mem::take(&mut versions.is_cleared) {
            capture.push("clear", ())?;
            versions.captured.push_back((write, 0));
        }
        if std::mem::take(&mut versions.is_assigned) {
            // One write is one version, however often it is captured.
            let is_counted = |&(last, version): &(WriteId, u64)| last == write && version > 0;
            if !versions.captured.back().is_some_and(is_counted) {
                let next = versions.latest().saturating_add(1);
                versions.captured.push_back((write, next));
            }
            self.push_value(capture)?;
        }
        Ok(())
    }

    fn write_snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        match self.versions.latest() {
            0 => Ok(()),
            _ => self.push_value(capture),
        }
    }

    fn on_recovered(&mut self) {
        self.contents.finish_replay();
        self.on_write_completed(WriteId::default());
    }

    fn on_write_completed(&mut self, write: WriteId) {
        let versions = &mut self.versions;
        while let Some((_, version)) = versions.captured.pop_front_if(|first| first.0 <= write) {
            versions.acknowledged = version;
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for DurableRecord<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.get().fmt(f)
    }
}
