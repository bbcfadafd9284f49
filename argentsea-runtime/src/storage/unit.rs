//! States in a unit of work.

use futures_util::future::BoxFuture;

use super::persistent::Landing;
use super::provider::Pending;
use super::{GrainState, Persistent};
use crate::base::error::Error;
use crate::exec::{Link, Statement};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};
use crate::unit::{Handle, Outcome, Part, Place, Record, UnitOfWork};

impl<'a> UnitOfWork<'a> {
    /// Stores a state, as [`Persistent::write`] would.
    pub fn write<S: GrainState>(&mut self, state: &'a mut Persistent<S>) {
        self.require(state.place());
        self.add_handle(state, true);
    }

    /// Stores a state if it [has changed](Persistent::is_changed). Otherwise its record is neither
    /// written nor checked, but the unit is still for its database.
    pub fn write_if_changed<S: GrainState>(&mut self, state: &'a mut Persistent<S>) {
        match state.is_changed() {
            true => self.write(state),
            false => self.require(state.place()),
        }
    }

    /// Deletes a state's record, as [`Persistent::clear`] would.
    pub fn clear<S: GrainState>(&mut self, state: &'a mut Persistent<S>) {
        self.require(state.place());
        self.add_handle(state, false);
    }
}

impl<S: GrainState> Handle for Persistent<S> {
    fn part(&mut self, keeps_record: bool) -> Result<Box<dyn Part + '_>, Error> {
        let (pending, landing) = self.begin(keeps_record).map_err(of_state::<S>)?;
        Ok(Box::new(StatePart {
            identity: pending.identity(),
            pending,
            landing,
        }))
    }

    fn abandon<'h>(&'h mut self, error: &'h Error) -> BoxFuture<'h, ()> {
        Box::pin(self.after_failed_unit(error.is_duplicate()))
    }
}

fn of_state<S: GrainState>(error: Error) -> Error {
    error.within(format_args!("`{}`", S::SHAPE.name))
}

struct StatePart<'h, S: GrainState> {
    identity: (&'static str, String),
    pending: Pending<'h, S>,
    landing: Landing<'h, S>,
}

impl<S: GrainState> Part for StatePart<'_, S> {
    fn place(&self) -> Option<&Place> {
        None
    }

    fn record(&self) -> Option<Record<'_>> {
        let (table, key) = &self.identity;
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
