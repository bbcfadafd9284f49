//! A write of a built-in provider's journal, as a unit of work sends it.

use uuid::Uuid;

use super::backend::Tables;
use super::handle::Handle;
use super::tables::{ContentChange, Edit, Head};
use crate::base::error::Error;
use crate::exec::{Link, Statement};

/// It works on a copy of the journal's handle, which replaces the original once it has committed.
pub(in crate::journal) struct UnitWrite {
    handle: Handle,
    head: Head,
    expected: Option<Uuid>,
    version: Uuid,
}

impl UnitWrite {
    pub async fn new(mut handle: Handle) -> Result<Self, Error> {
        let (head, version) = handle.prepare().await?;
        Ok(Self {
            expected: head.version,
            handle,
            head,
            version,
        })
    }

    fn change(&self) -> ContentChange<'_> {
        ContentChange {
            id: &self.handle.id,
            expected: self.expected,
            version: self.version,
        }
    }

    pub fn statements<'w>(
        &'w self,
        link: &Link,
        edit: Edit<'w>,
    ) -> Result<Vec<Statement<'w>>, Error> {
        super::sql::statements(link, self.change(), edit)
    }

    #[cfg(feature = "testing")]
    pub fn check(&self, tables: &mut crate::memory::Tables<'_>) -> Result<(), Error> {
        super::memory::check(tables.get(), self.change())
    }

    #[cfg(feature = "testing")]
    pub fn apply(&self, tables: &mut crate::memory::Tables<'_>, edit: Edit<'_>) {
        super::memory::apply(tables.get(), self.change(), edit);
    }

    /// The tombstone that it expects may have been purged since.
    pub fn adjusts_after(&mut self, error: &Error) -> bool {
        self.head.segment.is_none()
            && self.handle.seen.may_retry(error)
            && self.expected.take().is_some()
    }

    pub fn committed(mut self, edit: Edit<'_>) -> Handle {
        match &self.handle.tables {
            Tables::Sql(tables) => tables.purge_if_due(),
            #[cfg(feature = "testing")]
            Tables::Memory(_) => {}
        }
        self.handle.advance(self.head, self.version, edit);
        self.handle
    }
}
