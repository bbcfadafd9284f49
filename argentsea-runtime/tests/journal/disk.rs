//! The memory provider, wrapped so that a test sees each operation and decides its fate.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};

use argentsea::journal::{
    Format, JournalHandle, JournalOptions, JournalReader, Journals, Metadata, MetadataUpdate,
    Properties, StorageFuture,
};
use argentsea::{Client, Clock, Error, Journal, JournalId, JournalStorage};
use tokio::sync::oneshot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Read,
    Append,
    Replace,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Succeed,
    /// A read then fails halfway through.
    FailBefore,
    FailAfter,
}

/// An operation that has ended.
pub struct Event {
    /// Handles are numbered from 0 as they are opened.
    pub handle: usize,
    pub op: Op,
    pub bytes: Vec<u8>,
    pub took_effect: bool,
    pub succeeded: bool,
}

#[derive(Default)]
pub struct Controls {
    /// Whether operations wait for [`Disk::release`].
    pub holds: bool,
    pub held: VecDeque<oneshot::Sender<Fate>>,
    /// The size of a read's chunks; 0 for one chunk.
    pub chunk: usize,
    pub hides_format: bool,
    /// It lasts until a replacement is acknowledged.
    pub wants_compaction: bool,
    pub events: Vec<Event>,
    pub opened: usize,
    pub closed: usize,
}

#[derive(Clone)]
pub struct Disk {
    pub journals: Journals,
    pub clock: Clock,
    controls: Arc<Mutex<Controls>>,
}

pub fn id() -> JournalId {
    JournalId::new("test").unwrap()
}

impl Disk {
    pub fn new() -> Self {
        let client = Client::in_memory();
        Self {
            journals: client.journals(0).unwrap(),
            clock: client.clock().clone(),
            controls: Arc::default(),
        }
    }

    pub fn holding(format: Format, bytes: impl AsRef<[u8]>) -> Self {
        let disk = Self::new();
        disk.put(format.name(), bytes.as_ref());
        disk
    }

    pub fn controls(&self) -> MutexGuard<'_, Controls> {
        self.controls.lock().unwrap()
    }

    pub fn journal(&self) -> Journal {
        self.journal_in(Format::default())
    }

    pub fn journal_in(&self, format: Format) -> Journal {
        let options = JournalOptions::default().clock(self.clock.clone());
        Journal::with_options(self.clone(), id(), options.format(format))
    }

    pub fn hold(&self) {
        self.controls().holds = true;
    }

    /// Ends the operation that has waited longest, and lets the manager react.
    pub async fn release(&self, fate: Fate) {
        crate::settle().await;
        let held = self.controls().held.pop_front();
        held.expect("nothing is held").send(fate).unwrap();
        crate::settle().await;
    }

    /// The operations that have ended since the last call, but for reads.
    pub fn changes(&self) -> Vec<Op> {
        let events = std::mem::take(&mut self.controls().events);
        let ops = events.into_iter().map(|event| event.op);
        ops.filter(|op| *op != Op::Read).collect()
    }

    pub fn stored(&self) -> Content {
        let mut content = Content::default();
        at_once(self.journals.open(&id()).read(&mut content)).unwrap();
        content
    }

    pub fn lines(&self) -> Vec<String> {
        let text = String::from_utf8(self.stored().bytes).unwrap();
        text.lines().map(Into::into).collect()
    }

    pub fn put(&self, format: &str, bytes: &[u8]) {
        let mut handle = self.journals.open(&id());
        at_once(handle.read(&mut Content::default())).unwrap();
        at_once(handle.replace(format, bytes)).unwrap();
    }
}

/// Memory only ever yields, so its operations can be made one step.
fn at_once<T>(mut work: StorageFuture<'_, T>) -> Result<T, Error> {
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Content {
    pub metadata: Option<Metadata>,
    pub bytes: Vec<u8>,
}

impl JournalReader for Content {
    fn metadata(&mut self, metadata: &Metadata) -> Result<(), Error> {
        self.metadata = Some(metadata.clone());
        Ok(())
    }

    fn chunk(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }
}

impl JournalStorage for Disk {
    fn open(&self, id: &JournalId) -> Box<dyn JournalHandle> {
        let mut controls = self.controls();
        controls.opened += 1;
        Box::new(Handle {
            number: controls.opened - 1,
            inner: self.journals.open(id),
            disk: self.clone(),
        })
    }

    fn get_metadata<'a>(&'a self, id: &'a JournalId) -> StorageFuture<'a, Option<Metadata>> {
        self.journals.get_metadata(id)
    }

    fn create_if_absent<'a>(
        &'a self,
        id: &'a JournalId,
        properties: &'a Properties,
    ) -> StorageFuture<'a, bool> {
        self.journals.create_if_absent(id, properties)
    }

    fn update_metadata<'a>(
        &'a self,
        id: &'a JournalId,
        update: &'a MetadataUpdate,
    ) -> StorageFuture<'a, Option<Metadata>> {
        self.journals.update_metadata(id, update)
    }

    fn list<'a>(&'a self, prefix: Option<&'a JournalId>) -> StorageFuture<'a, Vec<JournalId>> {
        self.journals.list(prefix)
    }
}

struct Handle {
    number: usize,
    inner: Box<dyn JournalHandle>,
    disk: Disk,
}

impl Handle {
    async fn fate(&mut self) -> Fate {
        if !self.disk.controls().holds {
            return Fate::Succeed;
        }
        let (sender, fate) = oneshot::channel();
        self.disk.controls().held.push_back(sender);
        fate.await.unwrap()
    }

    fn record(&self, op: Op, bytes: &[u8], took_effect: bool, succeeded: bool) {
        let mut controls = self.disk.controls();
        controls.wants_compaction &= !(succeeded && op == Op::Replace);
        controls.events.push(Event {
            handle: self.number,
            op,
            bytes: bytes.to_vec(),
            took_effect,
            succeeded,
        });
    }

    async fn change(&mut self, op: Op, format: &str, bytes: &[u8]) -> Result<(), Error> {
        let fate = self.fate().await;
        let effect = match op {
            _ if fate == Fate::FailBefore => Err(Error::unavailable("the request was lost", false)),
            Op::Append => at_once(self.inner.append(format, bytes)),
            Op::Replace => at_once(self.inner.replace(format, bytes)),
            _ => at_once(self.inner.delete()),
        };
        self.record(
            op,
            bytes,
            effect.is_ok(),
            effect.is_ok() && fate == Fate::Succeed,
        );
        effect?;
        match fate {
            Fate::Succeed => Ok(()),
            _ => Err(Error::unavailable("the reply was lost", true)),
        }
    }
}

impl JournalHandle for Handle {
    fn read<'a>(&'a mut self, reader: &'a mut dyn JournalReader) -> StorageFuture<'a, ()> {
        Box::pin(async move {
            let succeeds = self.fate().await == Fate::Succeed;
            let mut content = Content::default();
            at_once(self.inner.read(&mut content))?;
            self.record(Op::Read, &[], succeeds, succeeds);
            let (chunk, hides_format) = {
                let controls = self.disk.controls();
                (controls.chunk, controls.hides_format)
            };
            if let Some(metadata) = content.metadata {
                let format = metadata.format().filter(|_| !hides_format).map(Into::into);
                reader.metadata(&Metadata::new(format, "1".into(), Properties::new()))?;
            }
            let bytes = &content.bytes[..content.bytes.len() / if succeeds { 1 } else { 2 }];
            let mut chunks = bytes.chunks(if chunk == 0 { usize::MAX } else { chunk });
            chunks.try_for_each(|chunk| reader.chunk(chunk))?;
            match succeeds {
                true => Ok(()),
                false => Err(Error::unavailable("the read broke off", false)),
            }
        })
    }

    fn append<'a>(&'a mut self, format: &'a str, bytes: &'a [u8]) -> StorageFuture<'a, ()> {
        Box::pin(self.change(Op::Append, format, bytes))
    }

    fn replace<'a>(&'a mut self, format: &'a str, bytes: &'a [u8]) -> StorageFuture<'a, ()> {
        Box::pin(self.change(Op::Replace, format, bytes))
    }

    fn delete(&mut self) -> StorageFuture<'_, ()> {
        Box::pin(self.change(Op::Delete, "", &[]))
    }

    fn wants_compaction(&self) -> bool {
        self.disk.controls().wants_compaction || self.inner.wants_compaction()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.disk.controls().closed += 1;
    }
}

/// A recovered journal with one list, `list`.
pub async fn open(disk: &Disk) -> (Journal, argentsea::DurableList<u32>) {
    let journal = disk.journal();
    let list = journal.list("list").unwrap();
    let held = std::mem::take(&mut disk.controls().holds);
    journal.initialize().await.unwrap();
    disk.controls().holds = held;
    (journal, list)
}

/// What a new manager finds in `list`.
pub async fn recovered(disk: &Disk) -> Vec<u32> {
    open(disk).await.1.clone()
}
