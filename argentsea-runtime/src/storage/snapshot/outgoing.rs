//! What a write sends: the state, with whatever it did not understand of the record put back, and
//! without the children that are as they were.

use std::sync::atomic::Ordering;

use argentsea_catalog::{CHILDREN_DIFFER, NEEDS_WHOLE_LISTS};

use super::merge::Merge;
use super::patch::{Patch, Refusal, ordinals_of_whole, with_key_twice};
use super::routines::StateParams;
use super::{Routines, Snapshot};
use crate::base::error::{Error, ErrorKind};
use crate::mapping::{Bind, Binder, Purpose, RowSets, Subject, ValueError};
use crate::storage::lists::List;
use crate::storage::{Checked, GrainState};

/// What a handle knows of its record beyond its state. It is empty unless the state has lists in
/// generated tables or is lossy, that is, can read a stored value without keeping all of it.
#[derive(Default)]
pub(in crate::storage) struct Remembered {
    snapshot: Option<Snapshot>,
    /// The stored ordinal of every child, one list after another.
    ordinals: Vec<i32>,
    discards_unknown: bool,
    /// Whether the state has been borrowed mutably since it was loaded or written.
    is_touched: bool,
}

fn is_lossy<S: GrainState>() -> bool {
    const { S::SHAPE.is_lossy() }
}

impl Remembered {
    /// From the rows of a read that found the record.
    pub fn of_rows<S: GrainState>(
        routines: &Routines<'_, S>,
        rows: &dyn RowSets,
        is_checked: bool,
    ) -> Result<Self, ValueError> {
        let is_patched = is_checked && S::SHAPE.has_lists;
        let snapshot = (is_lossy::<S>() || is_patched).then(|| routines.snapshot(rows));
        let ordinals = is_patched.then(|| routines.ordinals(rows)).transpose()?;
        Ok(Self {
            ordinals: ordinals.unwrap_or_default(),
            ..Self::new(snapshot.transpose()?)
        })
    }

    #[cfg(feature = "testing")]
    pub fn of_record<S: GrainState>(record: &Snapshot) -> Self {
        Self::new(is_lossy::<S>().then(|| record.clone()))
    }

    fn new(snapshot: Option<Snapshot>) -> Self {
        Self {
            snapshot,
            ..Self::default()
        }
    }

    pub fn touch(&mut self) {
        self.is_touched = true;
    }

    pub fn discard_unknown(&mut self) {
        self.discards_unknown = true;
    }
}

/// The parameters of a write.
pub(in crate::storage) struct Outgoing<'a, S> {
    /// Absent once the snapshot stands for it.
    state: Option<StateParams<'a, S>>,
    /// What is to be stored, if the handle remembers it or its children have keys.
    snapshot: Option<Snapshot>,
    /// `snapshot` with each child's `other` variant in place of the stored value, if that differs.
    with_fallbacks: Option<Snapshot>,
    sends_fallbacks: bool,
    /// For a checked write with lists. It is boxed, so that it does not make every future larger.
    patched: Option<Box<Patched>>,
}

struct Patched {
    patch: Patch,
    checked: &'static Checked,
    lists: &'static [List],
    /// Whether the lists are sent whole after all.
    is_whole: bool,
}

impl<'a, S: GrainState> Outgoing<'a, S> {
    /// Refuses a state that would lose a stored value, or would not be read back as it is.
    /// `checked` has the routines that it is for, unless those are the plain ones.
    pub fn new(
        routines: &Routines<'_, S>,
        state: &'a S,
        remembered: &Remembered,
        checked: Option<&'static Checked>,
    ) -> Result<Self, Error> {
        let mut outgoing = Self {
            state: Some(StateParams(state, Purpose::Store)),
            snapshot: None,
            with_fallbacks: None,
            sends_fallbacks: false,
            patched: None,
        };
        if is_lossy::<S>() {
            let merge = Merge::new(routines, state, remembered.is_touched)?;
            let snapshot = match remembered.discards_unknown {
                true => merge.alone()?,
                false => merge.with(remembered.snapshot.as_ref())?,
            };
            if checked.is_none() {
                outgoing.with_fallbacks = merge.with_fallbacks(&snapshot);
            }
            outgoing.snapshot = Some(snapshot);
        }
        if S::SHAPE.has_lists {
            outgoing.compare_lists(routines, state, remembered, checked)?;
        }
        Ok(outgoing)
    }

    /// Copies the values, so that the state can change before they are sent.
    pub fn into_owned(self, routines: &Routines<'_, S>) -> Result<Outgoing<'static, S>, Error> {
        let snapshot = match (self.snapshot, self.state) {
            (None, Some(state)) => Some(routines.record(state.0, Purpose::Store)?.snapshot),
            (snapshot, _) => snapshot,
        };
        Ok(Outgoing {
            state: None,
            snapshot,
            with_fallbacks: self.with_fallbacks,
            sends_fallbacks: self.sends_fallbacks,
            patched: self.patched,
        })
    }

    fn compare_lists(
        &mut self,
        routines: &Routines<'_, S>,
        state: &S,
        remembered: &Remembered,
        checked: Option<&'static Checked>,
    ) -> Result<(), Error> {
        let lists = routines.lists();
        if checked.is_none() && lists.iter().all(|list| list.key.is_empty()) {
            return Ok(());
        }
        let snapshot = match &self.snapshot {
            Some(merged) => merged,
            None => (self.snapshot).insert(routines.record(state, Purpose::Store)?.snapshot),
        };
        let Some(checked) = checked else {
            return with_key_twice(lists, snapshot).map_or(Ok(()), |it| Err(key_twice::<S>(it)));
        };
        let stored = (remembered.snapshot.as_ref(), &remembered.ordinals[..]);
        let patch = Patch::new(lists, routines.write.signature.dialect, stored, snapshot);
        let patch = patch.map_err(|refusal| match refusal {
            Refusal::KeyTwice(list) => key_twice::<S>(list),
            Refusal::Value(cause) => routines.unsendable(cause),
        })?;
        self.patched = Some(Box::new(Patched {
            is_whole: patch.changes_lists() && checked.needs_whole_lists.load(Ordering::Relaxed),
            patch,
            checked,
            lists,
        }));
        Ok(())
    }

    /// Whether a checked write is sent all children. The set-based form takes only changes.
    pub fn sends_whole_lists(&self) -> bool {
        self.patched.as_ref().is_some_and(|it| it.is_whole)
    }

    /// Binds the parameters of a checked write that follow the etag's, from the slot `first`.
    pub fn bind_changes(&self, first: usize, binder: &mut Binder<'_, '_>) {
        if let Some(patched) = &self.patched {
            let dialect = patched.checked.write.plan().signature.dialect;
            (patched.patch).bind_changes(patched.is_whole, (dialect, first), binder);
        }
    }

    /// Whether to send the write once more after this error, in another form.
    pub fn changes_form_after(&mut self, error: &Error) -> bool {
        let Some(patched) = &mut self.patched else {
            return self.falls_back_after(error);
        };
        let is_among = |codes: [&str; 2]| error.code().is_some_and(|code| codes.contains(&code));
        if is_among(NEEDS_WHOLE_LISTS) {
            (patched.checked.needs_whole_lists).store(true, Ordering::Relaxed);
        }
        (is_among(NEEDS_WHOLE_LISTS) || is_among(CHILDREN_DIFFER))
            && !std::mem::replace(&mut patched.is_whole, true)
    }

    /// Routines that 0.1 generated keep a child's unknown variant themselves. They find the child
    /// by the `other` variant, and refuse the real value. The client cannot tell which routines a
    /// database has.
    fn falls_back_after(&mut self, error: &Error) -> bool {
        let retries = !self.sends_fallbacks
            && self.with_fallbacks.is_some()
            && error.kind() == ErrorKind::Server
            && !error.may_have_committed()
            && (error.cause()).contains("that holds values which it does not know");
        self.sends_fallbacks |= retries;
        retries
    }

    /// Whether the rows of a read that found the record hold the values that this sends.
    pub fn is_held_by(&self, routines: &Routines<'_, S>, rows: &dyn RowSets) -> bool {
        let Ok(stored) = routines.snapshot(rows) else {
            return false;
        };
        match (&self.snapshot, &self.state) {
            (Some(sent), _) => routines.are_equal(sent, &stored),
            (None, Some(state)) => (routines.record(state.0, Purpose::Store))
                .is_ok_and(|sent| routines.are_equal(&sent.snapshot, &stored)),
            (None, None) => false,
        }
    }

    /// What the handle knows once the write has succeeded.
    pub fn into_remembered(self) -> Remembered {
        let ordinals = match (self.patched, &self.snapshot) {
            (Some(patched), Some(all)) if patched.is_whole => ordinals_of_whole(patched.lists, all),
            (Some(patched), _) => patched.patch.ordinals,
            (None, _) => return Remembered::new(self.snapshot.filter(|_| is_lossy::<S>())),
        };
        Remembered {
            ordinals,
            ..Remembered::new(self.snapshot)
        }
    }
}

fn key_twice<S: GrainState>(list: &List) -> Error {
    let (path, state) = (&list.path, S::SHAPE.name);
    let message = format_args!("field `{path}` of `{state}` has two children with one key");
    Error::new(ErrorKind::InvalidValue, message)
}

impl<S: GrainState> Bind for Outgoing<'_, S> {
    fn bind<'a>(&'a self, binder: &mut Binder<'a, '_>) {
        let older = self
            .with_fallbacks
            .as_ref()
            .filter(|_| self.sends_fallbacks);
        let patched = self.patched.as_ref().filter(|it| !it.is_whole);
        let changed = patched.map(|it| &it.patch.snapshot);
        match changed.or(older).or(self.snapshot.as_ref()) {
            Some(snapshot) => snapshot.send(binder),
            None => self.state.iter().for_each(|state| state.bind(binder)),
        }
    }

    fn subject(&self) -> Subject {
        Subject::State(S::info().name)
    }
}
