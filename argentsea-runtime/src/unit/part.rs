//! What a service puts in a unit.

use std::any::Any;

use futures_util::future::BoxFuture;

use super::Place;
use crate::base::error::Error;
use crate::client::Call;
use crate::driver::Sets;
use crate::exec::{Link, Statement};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};

/// One change in a unit. Parts take effect in the order in which they were added.
///
/// A unit knows its own commit, so a part's statements need not be idempotent. If the commit's
/// future is dropped, so is the part, with no call of `finish`.
pub(crate) trait Part: Send + Sync {
    /// Its database, unless it goes wherever the rest goes, or the unit has been told already.
    fn place(&self) -> Option<&Place>;

    /// What it changes, if the unit is to lock that, and to refuse a second change of it.
    fn record(&self) -> Option<Record<'_>> {
        None
    }

    /// Runs when the commit starts, before it awaits anything.
    fn start(&mut self) {}

    /// Runs when its unit joins the turn with this id, which commits later. Returns whether the turn
    /// is to keep it.
    fn join_turn(&mut self, _turn: usize, _: &Place) -> Result<bool, Error> {
        Ok(true)
    }

    /// Whether only an outage can fail it.
    fn cannot_be_refused(&self) -> bool {
        false
    }

    /// For a service that reads what a turn has staged.
    fn as_any(&self) -> Option<&dyn Any> {
        None
    }

    /// Runs before anything is sent. Parts take their turns in the order of their records.
    fn prepare<'p>(&'p mut self, _: &'p Place) -> BoxFuture<'p, Result<(), Error>> {
        Box::pin(async { Ok(()) })
    }

    /// What to run on a server. See [`statement`].
    fn statements(&self, link: &Link) -> Result<Vec<Statement<'_>>, Error>;

    /// Whose faults and counts apply in memory.
    #[cfg(feature = "testing")]
    fn service(&self) -> Service;

    /// In memory, refuses the unit. It sees the tables as they are before any part is applied.
    #[cfg(feature = "testing")]
    fn check(&self, _: &mut Tables<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// In memory, makes the change.
    #[cfg(feature = "testing")]
    fn apply(&self, tables: &mut Tables<'_>);

    /// After an error of its own statements: whether it now has others, so that the unit is worth
    /// sending again. It must not say so for ever.
    fn adjusts_after(&mut self, _: &Error) -> bool {
        false
    }

    /// Adds what it changes to an error of its own.
    fn blame(&self, error: Error) -> Error {
        error
    }

    /// Takes the unit's outcome, even if the unit was refused before `prepare`. All parts finish
    /// concurrently.
    fn finish<'f>(self: Box<Self>, _: Outcome<'f>) -> BoxFuture<'f, ()>
    where
        Self: 'f,
    {
        Box::pin(async {})
    }
}

/// The rows of a part's statements. They are absent in memory, and if the commit's reply was lost.
pub(crate) type Outcome<'f> = Result<Option<&'f [Sets]>, &'f Error>;

/// What identifies a record within a database.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Record<'r> {
    pub table: &'r str,
    pub key: &'r str,
}

/// The statement for a call of a shipped routine.
pub(crate) fn statement<'a, C: Call + Send + 'a>(
    link: &Link,
    call: C,
) -> Result<Statement<'a>, Error> {
    let plan = link.plan(C::operation(), C::SHAPE.name)?;
    Ok(Statement::new(plan, call))
}
