//! Durable states that append their changes to one journal, and recover by replaying it.
//!
//! A grain declares its states in `Grain::setup`. A [`Journal`] also works on its own:
//!
//! ```
//! use argentsea::{Client, DurableMap, Journal, JournalId};
//!
//! # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
//! let client = Client::in_memory();
//! let journal = Journal::new(client.journals(7)?, JournalId::new("stock/tea")?);
//! let mut stock: DurableMap<String, u32> = journal.map("stock")?;
//! journal.initialize().await?;
//!
//! stock.set("oolong".into(), 2)?;
//! assert_eq!(stock.get("oolong"), Some(&2));
//! journal.write().await?;
//! journal.shutdown().await;
//! # Ok::<(), argentsea::Error>(()) }).unwrap();
//! ```

mod format;
mod id;
mod inspect;
mod manager;
mod states;
mod storage;

#[cfg(feature = "migrate")]
pub(crate) use format::encode_checked;
pub use format::{Codec, Entry, Format, Operands, Pending, Storable};
pub use id::JournalId;
pub use inspect::{StoredEntry, inspect, inspect_with};
#[cfg(feature = "grain")]
pub(crate) use manager::WeakJournal;
pub use manager::{
    Capture, Durable, Journal, JournalOptions, JournalState, Shared, SharedGuard, WriteId,
};
pub use states::{
    DurableList, DurableMap, DurablePromise, DurableQueue, DurableRecord, DurableSet, DurableValue,
    Settlement,
};
pub use storage::{
    JournalHandle, JournalReader, JournalStorage, Journals, Metadata, MetadataUpdate, Properties,
    StorageFuture,
};

use crate::base::error::{Error, ErrorKind};

fn misuse(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}
