//! Lets a state's handles borrow its contents with no guard, while the manager can still snapshot
//! and reset them.
//!
//! A handle that reads keeps the `Arc` that it read until it next has `&mut` of itself, as its
//! references may last that long. So a change is made in place unless another handle has read the
//! contents, and otherwise to a copy.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::base::error::Error;
use crate::journal::format::Original;
use crate::journal::{Format, Storable, misuse};

/// How much a handle that only reads may keep of earlier contents, roughly.
const MAX_COPIED: usize = 64 << 20;
const COPY_OVERHEAD: usize = 256;

struct Cell<C> {
    current: Mutex<Arc<C>>,
    /// Counts the replacements of `current`, under its lock.
    generation: AtomicU64,
    /// The size of the copies whose originals a handle still keeps.
    copied: AtomicUsize,
}

impl<C> Cell<C> {
    fn replace(&self, current: &mut Arc<C>, contents: C) {
        *current = Arc::new(contents);
        self.generation.fetch_add(1, SeqCst);
    }
}

/// The manager's side.
pub(super) struct Contents<C> {
    cell: Arc<Cell<C>>,
    /// Hidden from the handles until recovery has succeeded.
    replayed: Option<C>,
    is_empty: bool,
}

impl<C: Default> Contents<C> {
    pub fn new() -> Self {
        let cell = Cell {
            current: Mutex::default(),
            generation: AtomicU64::new(0),
            copied: AtomicUsize::new(0),
        };
        Self {
            cell: Arc::new(cell),
            replayed: None,
            is_empty: true,
        }
    }

    /// Makes the view of each handle.
    pub fn viewer(&self) -> impl Fn() -> View<C> + use<C> {
        let cell = self.cell.clone();
        move || View {
            cell: cell.clone(),
            read: Shelf::default(),
            count: AtomicUsize::new(0),
        }
    }

    pub fn get(&self) -> Arc<C> {
        self.cell.current.lock().clone()
    }

    pub fn reset(&mut self) {
        self.replayed = None;
        if !std::mem::replace(&mut self.is_empty, true) {
            (self.cell).replace(&mut self.cell.current.lock(), C::default());
        }
    }

    pub fn replaying(&mut self) -> &mut C {
        self.replayed.get_or_insert_default()
    }

    pub fn finish_replay(&mut self) {
        if let Some(contents) = self.replayed.take() {
            self.cell.replace(&mut self.cell.current.lock(), contents);
            self.is_empty = false;
        }
    }
}

/// A handle's side.
pub(super) struct View<C> {
    cell: Arc<Cell<C>>,
    /// The contents that references may still point into, each with its generation.
    read: Shelf<(u64, Arc<C>)>,
    count: AtomicUsize,
}

impl<C> View<C> {
    pub fn get(&self) -> &C {
        self.already_read().unwrap_or_else(|| {
            let current = self.cell.current.lock();
            self.already_read().unwrap_or_else(|| {
                let number = self.count.load(SeqCst) + 1;
                let read = || (self.cell.generation.load(SeqCst), current.clone());
                let (_, contents) = self.read.slot(number).get_or_init(read);
                self.count.store(number, SeqCst);
                contents
            })
        })
    }

    fn already_read(&self) -> Option<&C> {
        let (generation, contents) = self.read.slot(self.count.load(SeqCst).max(1)).get()?;
        (*generation == self.cell.generation.load(SeqCst)).then_some(contents)
    }

    pub fn release(&mut self) {
        let count = *self.count.get_mut();
        if count > 1 || (count == 1 && self.already_read().is_none()) {
            self.cell.copied.store(0, SeqCst);
        }
        (self.read, *self.count.get_mut()) = (Shelf::default(), 0);
    }

    pub fn change<R>(
        &mut self,
        contents: &mut Contents<C>,
        (format, copy): (Format, impl FnOnce(&C, &mut Copier) -> Result<C, Error>),
        change: impl FnOnce(&mut C) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.release();
        contents.is_empty = false;
        let mut current = self.cell.current.lock();
        if Arc::get_mut(&mut current).is_none() {
            if self.cell.copied.load(SeqCst) >= MAX_COPIED {
                return Err(misuse(
                    "the handle that declared it has only read it, and holds too many earlier copies; \
                     declare it with `get_or_add` too",
                ));
            }
            let size = COPY_OVERHEAD;
            let mut copier = Copier { format, size };
            let copied = copy(&current, &mut copier)?;
            self.cell.replace(&mut current, copied);
            self.cell.copied.fetch_add(copier.size, SeqCst);
        }
        change(Arc::get_mut(&mut current).expect("no view has read the copy"))
    }
}

/// Copies values as a recovery would, since they need not be `Clone`.
pub(super) struct Copier {
    format: Format,
    size: usize,
}

impl Copier {
    pub fn copy<T: Storable>(&mut self, value: &T) -> Result<T, Error> {
        let encoded = Original::of(self.format, value)?;
        self.size += encoded.bytes().len() + size_of::<T>();
        encoded.read()
    }
}

/// Slots that never move, numbered from 1. They form a binary tree that grows through `&self`.
struct Shelf<T> {
    item: OnceLock<T>,
    below: OnceLock<Box<[Self; 2]>>,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self {
            item: OnceLock::new(),
            below: OnceLock::new(),
        }
    }
}

impl<T> Shelf<T> {
    fn slot(&self, number: usize) -> &OnceLock<T> {
        let mut shelf = self;
        for bit in (0..number.ilog2()).rev() {
            shelf = &shelf.below.get_or_init(Box::default)[(number >> bit) & 1];
        }
        &shelf.item
    }
}
