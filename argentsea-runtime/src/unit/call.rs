//! A user's call in a unit.

use std::any::TypeId;

use futures_util::future::BoxFuture;

use super::{Part, Place};
use crate::base::error::{Error, ErrorKind};
use crate::client::{RunsOn, Tenant};
use crate::driver::Step;
use crate::exec::{Calls, Link, Replay, Statement};
use crate::mapping::{Bind, Operation, Plan};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};

#[derive(Clone, Copy)]
pub(super) struct CallPart<'a> {
    params: &'a dyn Bind,
    operation: &'static Operation,
    name: &'static str,
    is_for_tenant: bool,
}

impl<'a> CallPart<'a> {
    pub fn new<C: RunsOn<Scope>, Scope: 'static>(call: &'a C) -> Self {
        Self {
            params: call,
            operation: C::operation(),
            name: C::SHAPE.name,
            is_for_tenant: TypeId::of::<Scope>() == TypeId::of::<Tenant>(),
        }
    }

    fn check_scope(&self, place: &Place) -> Result<(), Error> {
        let kind = match (self.is_for_tenant, place.shard()) {
            (true, None) => "a tenant's database",
            (false, Some(_)) => "a single database",
            _ => return Ok(()),
        };
        let message = format_args!(
            "a unit of work commits in one database, but this one has changes for {place}, \
                 and a call for {kind}"
        );
        Err(Error::new(ErrorKind::Usage, message))
    }

    /// A part that no longer borrows the call.
    pub fn copy(&self, place: &Place) -> Result<Box<dyn Part>, Error> {
        self.check_scope(place).map_err(|it| self.blame(it))?;
        #[allow(clippy::infallible_destructuring_match, reason = "memory is a feature")]
        let link = match place {
            Place::Sql(link) => link,
            #[cfg(feature = "testing")]
            Place::Memory(..) => return Err(self.blame(no_database())),
        };
        let (plan, params) = (link.plan(self.operation, self.name)?, self.params);
        let values = Calls::of_one(Step { plan, params }, link.shard());
        Ok(Box::new(CopiedCall {
            values: values.map_err(|it| self.blame(it))?,
            plan,
            name: self.name,
        }))
    }
}

impl Part for CallPart<'_> {
    fn place(&self) -> Option<&Place> {
        None
    }

    fn prepare<'p>(&'p mut self, place: &'p Place) -> BoxFuture<'p, Result<(), Error>> {
        Box::pin(async move { self.check_scope(place) })
    }

    fn statements(&self, link: &Link) -> Result<Vec<Statement<'_>>, Error> {
        let (plan, params) = (link.plan(self.operation, self.name)?, self.params);
        Ok(vec![Statement::new(plan, Step { plan, params })])
    }

    #[cfg(feature = "testing")]
    fn service(&self) -> Service {
        Service::Storage
    }

    #[cfg(feature = "testing")]
    fn check(&self, _: &mut Tables<'_>) -> Result<(), Error> {
        Err(no_database())
    }

    #[cfg(feature = "testing")]
    fn apply(&self, _: &mut Tables<'_>) {}

    fn blame(&self, error: Error) -> Error {
        error.within(format_args!("`{}`", self.name))
    }
}

#[cfg(feature = "testing")]
fn no_database() -> Error {
    let message =
        "a client in memory has no database to run calls on; use `argentsea::testing::Postgres`";
    Error::new(ErrorKind::Usage, message)
}

struct CopiedCall {
    values: Calls,
    plan: &'static Plan,
    name: &'static str,
}

impl Part for CopiedCall {
    fn place(&self) -> Option<&Place> {
        None
    }

    fn statements(&self, _: &Link) -> Result<Vec<Statement<'_>>, Error> {
        let (calls, index) = (&self.values, 0);
        Ok(vec![Statement::new(self.plan, Replay { calls, index })])
    }

    #[cfg(feature = "testing")]
    fn service(&self) -> Service {
        Service::Storage
    }

    #[cfg(feature = "testing")]
    fn apply(&self, _: &mut Tables<'_>) {}

    fn blame(&self, error: Error) -> Error {
        error.within(format_args!("`{}`", self.name))
    }
}
