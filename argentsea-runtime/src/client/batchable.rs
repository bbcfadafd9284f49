//! Calls that may be served together by another routine.

use argentsea_catalog::Fill;

use super::{Endpoint, RunsOn};
use crate::base::error::Error;
use crate::driver::{Request, Step};
use crate::exec::{Batchable, Method, Repeat};
use crate::mapping::SetRoutine;

impl<Scope> Endpoint<Scope> {
    /// Runs an idempotent call that changes `key`. A batch of them goes to the routine of `B`,
    /// which returns the items that it has served.
    pub(crate) async fn execute_batchable<C: RunsOn<Scope>, B: RunsOn<Scope>>(
        &self,
        call: &C,
        key: &str,
        fills: &'static [Fill],
    ) -> Result<(), Error> {
        let plan = self.plan::<B>()?;
        let batchable = Batchable {
            method: Method::Set(SetRoutine { plan, fills }),
            key: Some(key),
        };
        let step = Step {
            plan: self.plan::<C>()?,
            params: call,
        };
        let request = Request::new(None, step, self.link.shard());
        let reply = self
            .link
            .fetch(request, Repeat::SAFE_WRITE, Some(batchable));
        reply.await.map(drop)
    }
}
