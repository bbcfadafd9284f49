//! Loads and changes through generated routines, which keep the etag in the record's own row.

use std::time::Duration;

use super::GrainState;
use super::change::Change;
use super::etag::Version;
use super::joined_params::{Joined, More, NO_CALL};
use super::key_equality::Address;
use super::protocol::Checked;
use super::snapshot::Outgoing;
use super::store::{Found, Store, column};
use crate::base::error::{Error, ErrorKind, Reach};
use crate::driver::{Request, Step};
use crate::exec::{Batchable, Method, Repeat};
use crate::mapping::StoredEtag;
use crate::mapping::{Bind, Binder, Plan, RowSets, SetPlan, Subject, ValueError};

/// How often a load starts again because its record changed between two of its steps.
const LOAD_ATTEMPTS: u64 = 50;

impl<S: GrainState> Store<'_, S> {
    fn method(&self, many: &'static Option<SetPlan>) -> Option<Method> {
        let many = many.as_ref().filter(|_| self.protocol.batch != Some(false));
        many.map(|plan| Method::Set(plan.routine()))
    }

    pub(super) fn checked_read_params<'s>(&'s self, address: &'s Address) -> impl Bind + Send + 's {
        Joined {
            steps: [self.read_step()],
            call: NO_CALL,
            more: [More::Text(&address.key)],
        }
    }

    pub(super) fn reads_in_steps(&self, checked: &'static Checked) -> bool {
        checked.read.plan().signature.sets.len() > self.routines.read.signature.sets.len()
    }

    pub(super) async fn read_checked(
        &self,
        address: &Address,
        checked: &'static Checked,
    ) -> Result<Found<S>, Error> {
        let (plan, params) = (checked.read.plan(), &self.checked_read_params(address));
        let request = self.request(Step { plan, params });
        let batchable =
            (self.method(&checked.read_many)).map(|method| Batchable { method, key: None });

        for attempt in 0..LOAD_ATTEMPTS {
            let reply = self.link.fetch(request, Repeat::READ, batchable).await?;
            let rows = reply.rows();
            let is_of_one_version = !self.reads_in_steps(checked)
                || self.decode(plan, rows, None, |_| {
                    let last = version(rows, self.routines.read.signature.sets.len(), 0)?;
                    Ok(self.first_version(rows)? == last)
                })?;
            if is_of_one_version {
                return self.found_checked(rows, checked);
            }
            Box::pin(tokio::time::sleep(Duration::from_millis(fastrand::u64(
                0..=attempt,
            ))))
            .await;
        }
        let changing = Error::new(
            ErrorKind::Server,
            "the record kept changing while it was read",
        );
        let changing = changing.with_reach(Reach::Undone).with_transient(true);
        Err(changing.with_context(&self.link.destination))
    }

    pub(super) fn found_checked(
        &self,
        rows: &dyn RowSets,
        checked: &'static Checked,
    ) -> Result<Found<S>, Error> {
        let version = self.decode(checked.read.plan(), rows, None, |_| {
            self.first_version(rows)
        })?;
        self.found(version.exists.then_some(rows), version, false)
    }

    fn first_version(&self, rows: &dyn RowSets) -> Result<Version, ValueError> {
        let own = self.routines.read.signature.sets.first();
        version(rows, 0, own.map_or(0, |set| set.columns.len()))
    }
}

impl<S: GrainState> Change<'_, S> {
    pub(super) fn checked_call<'c>(
        &'c self,
        address: &'c Address,
        checked: &'static Checked,
    ) -> Result<(&'static Plan, impl Bind + Send + 'c), Error> {
        let params = Joined {
            steps: [self.step()?],
            call: NO_CALL,
            more: [
                More::Text(&address.key),
                More::Etag(self.expected.etag),
                More::Etag(Some(self.etag)),
                More::Bool(self.expected.exists),
            ],
        };
        let params = WithChanges(params, self.state.as_ref());
        Ok(match self.state {
            Some(_) => (checked.write.plan(), params),
            None => (checked.clear.plan(), params),
        })
    }

    pub(super) async fn send_checked(
        &self,
        address: &Address,
        checked: &'static Checked,
    ) -> Result<(), Error> {
        let (store, (plan, ref params)) = (&self.store, self.checked_call(address, checked)?);
        let request = Request {
            atomic: true,
            ..store.request(Step { plan, params })
        };
        let changes = self.state.as_ref().filter(|it| !it.sends_whole_lists());
        let method = changes.and_then(|_| store.method(&checked.write_many));
        let key = Some(address.key.as_str());
        let batchable = method.map(|method| Batchable { method, key });
        let reply = store.link.fetch(request, Repeat::SAFE_WRITE, batchable);
        reply.await.map(drop)
    }
}

/// The parameters of a checked clear, or those of a checked write and its changes to lists.
struct WithChanges<'c, C, S>(Joined<'c, C, 1, CLAIM>, Option<&'c Outgoing<'c, S>>);

/// How many parameters check and set the etag.
const CLAIM: usize = 4;

impl<C: Bind, S: GrainState> Bind for WithChanges<'_, C, S> {
    fn bind<'a>(&'a self, binder: &mut Binder<'a, '_>) {
        self.0.bind(binder);
        if let (Some(state), [plain]) = (self.1, self.0.steps) {
            state.bind_changes(plain.plan.signature.params.len() + CLAIM, binder);
        }
    }

    fn subject(&self) -> Subject {
        self.0.subject()
    }
}

fn version(rows: &dyn RowSets, set: usize, first: usize) -> Result<Version, ValueError> {
    let etag: Option<StoredEtag> = column(rows, set, first + 1)?;
    Ok(Version::new(etag.map(|it| it.0), column(rows, set, first)?))
}
