//! Where journals are kept: the traits of a provider, and the built-in providers.

mod backend;
mod handle;
mod journals;
#[cfg(feature = "testing")]
mod memory;
mod metadata;
mod sql;
mod tables;
mod unit;

use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;

pub(super) use handle::Handle;
pub use journals::Journals;
pub use metadata::{Metadata, MetadataUpdate, Properties};
pub(super) use tables::Edit;
pub(super) use unit::UnitWrite;

use super::JournalId;
use crate::base::error::Error;

/// What a provider's methods return: `Box::pin(async move { ... })`.
pub type StorageFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T, Error>> + Send + 'a>>;

/// A place for journals. [`Journals`] is the built-in one.
///
/// Your own makes its errors with [`Error::conflict`] and [`Error::unavailable`].
pub trait JournalStorage: Send + Sync + 'static {
    /// A new handle to one journal's content. It does no I/O, and the journal need not exist.
    fn open(&self, id: &JournalId) -> Box<dyn JournalHandle>;

    /// A journal's metadata, if it exists.
    fn get_metadata<'a>(&'a self, id: &'a JournalId) -> StorageFuture<'a, Option<Metadata>>;

    /// Creates an empty journal, unless it exists. Returns whether it did.
    fn create_if_absent<'a>(
        &'a self,
        id: &'a JournalId,
        properties: &'a Properties,
    ) -> StorageFuture<'a, bool>;

    /// Changes a journal's properties atomically, and returns its new metadata. It returns `None`
    /// if the journal is missing, or lacks the update's etag. The journal's writer is not disturbed.
    fn update_metadata<'a>(
        &'a self,
        id: &'a JournalId,
        update: &'a MetadataUpdate,
    ) -> StorageFuture<'a, Option<Metadata>>;

    /// The journals that exist, in order; with a prefix, those that
    /// [start with](JournalId::starts_with) it.
    fn list<'a>(&'a self, prefix: Option<&'a JournalId>) -> StorageFuture<'a, Vec<JournalId>>;
}

/// One reader's or writer's access to a journal's content.
///
/// Each change is atomic. It is a [conflict](Error::is_conflict), with no effect, if the content
/// has changed since this handle last read or changed it. A new handle expects no content.
pub trait JournalHandle: Any + Send {
    /// Gives `reader` the metadata, then the content in order, in chunks of any size. Success marks
    /// the end. A missing journal gives it nothing.
    fn read<'a>(&'a mut self, reader: &'a mut dyn JournalReader) -> StorageFuture<'a, ()>;

    /// Adds bytes, creating the journal if it is missing. `format` is stored if none is yet.
    fn append<'a>(&'a mut self, format: &'a str, bytes: &'a [u8]) -> StorageFuture<'a, ()>;

    /// Replaces the content and the format, creating the journal if it is missing. Properties stay.
    fn replace<'a>(&'a mut self, format: &'a str, bytes: &'a [u8]) -> StorageFuture<'a, ()>;

    /// Removes the journal, with its metadata.
    fn delete(&mut self) -> StorageFuture<'_, ()>;

    /// Whether the next write should be a replacement by a snapshot.
    fn wants_compaction(&self) -> bool;
}

/// What [`JournalHandle::read`] reads into. An error ends the read.
pub trait JournalReader: Send {
    /// Takes the metadata, before any chunk.
    fn metadata(&mut self, metadata: &Metadata) -> Result<(), Error>;

    /// Takes the next bytes.
    fn chunk(&mut self, bytes: &[u8]) -> Result<(), Error>;
}

impl<S: JournalStorage + ?Sized> JournalStorage for Arc<S> {
    fn open(&self, id: &JournalId) -> Box<dyn JournalHandle> {
        S::open(self, id)
    }

    fn get_metadata<'a>(&'a self, id: &'a JournalId) -> StorageFuture<'a, Option<Metadata>> {
        S::get_metadata(self, id)
    }

    fn create_if_absent<'a>(
        &'a self,
        id: &'a JournalId,
        properties: &'a Properties,
    ) -> StorageFuture<'a, bool> {
        S::create_if_absent(self, id, properties)
    }

    fn update_metadata<'a>(
        &'a self,
        id: &'a JournalId,
        update: &'a MetadataUpdate,
    ) -> StorageFuture<'a, Option<Metadata>> {
        S::update_metadata(self, id, update)
    }

    fn list<'a>(&'a self, prefix: Option<&'a JournalId>) -> StorageFuture<'a, Vec<JournalId>> {
        S::list(self, prefix)
    }
}
