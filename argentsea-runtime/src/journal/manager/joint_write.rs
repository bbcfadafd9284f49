//! A journal's write in one transaction with what a silo's turns have staged beside it.

use std::any::Any;

use futures_util::future::BoxFuture;

use super::capture::Batch;
use crate::base::error::Error;
use crate::exec::{Link, Statement};
use crate::journal::storage::{Handle, UnitWrite};
use crate::journal::{JournalHandle, misuse};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};
use crate::unit::{Changes, Outcome, Part, Place, Record};

pub(super) async fn commit(
    storage: &mut dyn JournalHandle,
    batch: &Batch,
    others: Option<Changes>,
) -> Result<(), Error> {
    let (Some(handle), Some(others)) = ((storage as &mut dyn Any).downcast_mut::<Handle>(), others)
    else {
        return Err(misuse("storage of your own cannot join a transaction"));
    };
    let (place, write) = (handle.place(), UnitWrite::new(handle.clone()).await?);
    let part = BatchPart {
        handle,
        write,
        batch,
    };
    others.commit_after(Some(Box::new(part)), place).await
}

struct BatchPart<'w> {
    handle: &'w mut Handle,
    write: UnitWrite,
    batch: &'w Batch,
}

impl Part for BatchPart<'_> {
    fn place(&self) -> Option<&Place> {
        None
    }

    fn record(&self) -> Option<Record<'_>> {
        let key = self.handle.id().as_str();
        Some(Record { table: "", key })
    }

    fn statements(&self, link: &Link) -> Result<Vec<Statement<'_>>, Error> {
        self.write.statements(link, self.batch.edit())
    }

    #[cfg(feature = "testing")]
    fn service(&self) -> Service {
        Service::Journal
    }

    #[cfg(feature = "testing")]
    fn check(&self, tables: &mut Tables<'_>) -> Result<(), Error> {
        self.write.check(tables)
    }

    #[cfg(feature = "testing")]
    fn apply(&self, tables: &mut Tables<'_>) {
        self.write.apply(tables, self.batch.edit());
    }

    fn adjusts_after(&mut self, error: &Error) -> bool {
        self.write.adjusts_after(error)
    }

    fn blame(&self, error: Error) -> Error {
        error.with_record("journal", self.handle.id().to_string())
    }

    fn finish<'f>(self: Box<Self>, outcome: Outcome<'f>) -> BoxFuture<'f, ()>
    where
        Self: 'f,
    {
        if outcome.is_ok() {
            *self.handle = self.write.committed(self.batch.edit());
        }
        Box::pin(async {})
    }
}
