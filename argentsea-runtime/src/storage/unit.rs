//! States in a unit of work.

use futures_util::future::BoxFuture;

use super::part::{StatePart, of_state};
use super::{GrainState, Persistent};
use crate::base::error::Error;
use crate::unit::{Handle, Part, Staging, UnitOfWork};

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
        Ok(Box::new(StatePart::new(pending, landing)))
    }

    fn staging(&mut self) -> Option<Staging> {
        Persistent::staging(self)
    }

    fn stage(&mut self, keeps_record: bool, staging: &Staging) -> Result<(), Error> {
        (self.stage_in(staging, keeps_record)).map_err(of_state::<S>)
    }

    fn abandon<'h>(&'h mut self, error: &'h Error) -> BoxFuture<'h, ()> {
        Box::pin(self.after_failed_unit(error.is_duplicate()))
    }
}
