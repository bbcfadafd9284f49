//! A write or clear as a part of a unit of work.

use futures_util::future::BoxFuture;

use super::GrainState;
use super::etag::Version;
use super::provider::Pending;
use super::rules::violation;
use super::snapshot::Remembered;
use crate::base::error::Error;
use crate::base::key::GrainKey;
use crate::exec::{Link, Statement};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};
use crate::unit::{Outcome, Part, Place, Record};

/// Takes the outcome of a write or clear.
pub(super) trait Lands: Send + Sync {
    fn succeed(self, result: (Version, Remembered));
    fn fail(self, error: &Error);
    fn name_record(&self, error: Error) -> Error;
}

pub(super) fn name_record<S: GrainState>(error: Error, key: &S::Key, is_clear: bool) -> Error {
    let protocols = S::info().protocols.iter();
    let rules = protocols.filter_map(|it| Some(it.rules?.get()));
    let error = violation::explain(error, S::SHAPE.name, rules, is_clear);
    error.with_record(S::SHAPE.name, key.to_key_text().unwrap_or_default())
}

pub(super) fn of_state<S: GrainState>(error: Error) -> Error {
    error.within(format_args!("`{}`", S::SHAPE.name))
}

/// Commits a change outside any unit.
pub(super) async fn send_alone<S: GrainState>(
    mut pending: Pending<'_, S>,
    landing: impl Lands,
) -> Result<(), Error> {
    match pending.send().await {
        Ok(digest) => {
            landing.succeed(pending.into_result(digest));
            Ok(())
        }
        Err(error) => {
            let error = landing.name_record(error);
            landing.fail(&error);
            Err(error)
        }
    }
}

pub(super) struct StatePart<'h, S: GrainState, L> {
    /// Absent if an earlier part has claimed the record.
    identity: Option<(&'static str, String)>,
    pending: Pending<'h, S>,
    landing: L,
}

impl<'h, S: GrainState, L> StatePart<'h, S, L> {
    pub fn new(pending: Pending<'h, S>, landing: L) -> Self {
        let follows = matches!(&pending, Pending::Sql(change, _) if change.follows);
        Self {
            identity: (!follows).then(|| pending.identity()),
            pending,
            landing,
        }
    }
}

impl<S: GrainState, L: Lands> Part for StatePart<'_, S, L> {
    fn place(&self) -> Option<&Place> {
        None
    }

    fn record(&self) -> Option<Record<'_>> {
        let (table, key) = self.identity.as_ref()?;
        Some(Record { table, key })
    }

    fn statements(&self, _: &Link) -> Result<Vec<Statement<'_>>, Error> {
        match &self.pending {
            Pending::Sql(change, _) => change.statements(),
            #[cfg(feature = "testing")]
            Pending::Memory(_) => Ok(Vec::new()),
        }
    }

    #[cfg(feature = "testing")]
    fn service(&self) -> Service {
        Service::Storage
    }

    #[cfg(feature = "testing")]
    fn check(&self, tables: &mut Tables<'_>) -> Result<(), Error> {
        match &self.pending {
            Pending::Memory(change) => {
                let (rows, staged) = tables.with_scratch();
                change.check(rows, staged)
            }
            Pending::Sql(..) => Ok(()),
        }
    }

    #[cfg(feature = "testing")]
    fn apply(&self, tables: &mut Tables<'_>) {
        if let Pending::Memory(change) = &self.pending {
            change.apply(tables.get());
        }
    }

    fn adjusts_after(&mut self, error: &Error) -> bool {
        match &mut self.pending {
            Pending::Sql(change, _) => change.adjusts_after(error),
            #[cfg(feature = "testing")]
            Pending::Memory(_) => false,
        }
    }

    fn blame(&self, error: Error) -> Error {
        of_state::<S>(self.landing.name_record(error))
    }

    fn finish<'f>(self: Box<Self>, outcome: Outcome<'f>) -> BoxFuture<'f, ()>
    where
        Self: 'f,
    {
        Box::pin(async move {
            match outcome {
                Ok(rows) => self.landing.succeed(self.pending.committed(rows).await),
                Err(error) => self.landing.fail(error),
            }
        })
    }
}
