//! A user's call in a unit.

use std::any::TypeId;

use futures_util::future::BoxFuture;

use super::{Part, Place};
use crate::base::error::{Error, ErrorKind};
use crate::client::{RunsOn, Tenant};
use crate::driver::Step;
use crate::exec::{Link, Statement};
use crate::mapping::{Bind, Operation};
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
}

impl Part for CallPart<'_> {
    fn place(&self) -> Option<&Place> {
        None
    }

    fn prepare<'p>(&'p mut self, place: &'p Place) -> BoxFuture<'p, Result<(), Error>> {
        Box::pin(async move {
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
        })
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
        let message = "a client in memory has no database to run calls on; use `argentsea::testing::Postgres`";
        Err(Error::new(ErrorKind::Usage, message))
    }

    #[cfg(feature = "testing")]
    fn apply(&self, _: &mut Tables<'_>) {}

    fn blame(&self, error: Error) -> Error {
        error.within(format_args!("`{}`", self.name))
    }
}
