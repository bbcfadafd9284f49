//! Loads and changes through hand-written routines, whose etags are in the shipped table.
//!
//! Other statements do not change those etags. So a change claims the etag, reads the record again
//! and compares it with what its handle last saw, runs, and reads what that has left. The
//! transaction's isolation keeps out whatever would come between the comparison and the commit.

use argentsea_catalog::Dialect;

use super::GrainState;
use super::change::Change;
use super::digest::Digest;
use super::etag::{CheckSnapshot, ClaimEtag, EtagRow, ReadEtag, RecordWritten, Version};
use super::joined_params::{Joined, More};
use super::key_equality::Address;
use super::store::{Found, Store, column};
use crate::base::error::{Error, Reach};
use crate::client::Call;
use crate::driver::{self, ComparedLoad, Others, Prelude, Request, Sets, Step};
use crate::exec::{Batchable, Method, Repeat, Reply, Statement, Title};
use crate::mapping::StoredEtag;
use crate::mapping::{Bind, Form, OwnedReply, Plan, RowSets, Source};
use crate::unit::statement;

/// A read's version, and whether the last change of the record was a write.
type Seen = (Version, bool);

impl<S: GrainState> Store<'_, S> {
    /// Users' code shares a transaction only if the state says that it may.
    fn shares(&self) -> bool {
        self.protocol.batch == Some(true)
    }

    fn read_etag<'s>(&self, address: &'s Address) -> Result<(&'static Plan, ReadEtag<'s>), Error> {
        let (former_name, former_key) = address.former::<S>();
        let call = ReadEtag {
            state_name: self.protocol.record_name,
            grain_key: &address.key,
            former_name,
            former_key,
        };
        Ok((self.link.plan(ReadEtag::operation(), S::SHAPE.name)?, call))
    }

    /// The read joined with that of its etag, where the server can do that.
    pub(super) fn compared_read<'s>(
        &'s self,
        address: &'s Address,
    ) -> Result<Option<(ComparedLoad, impl Bind + Send + 's)>, Error> {
        let call = self.read_etag(address)?;
        let load = driver::compared_load(self.routines.read, call.0);
        let params = Joined {
            steps: [self.read_step()],
            call: Some(call),
            more: [],
        };
        Ok(load.map(|load| (load, params)))
    }

    pub(super) async fn read_compared(&self, address: &Address) -> Result<Found<S>, Error> {
        let (reply, seen) = self.fetch_compared(address).await?;
        self.found_compared(reply.rows(), seen)
    }

    pub(super) fn found_compared(&self, rows: &dyn RowSets, seen: Seen) -> Result<Found<S>, Error> {
        let (version, was_written) = seen;
        self.found(version.exists.then_some(rows), version, was_written)
    }

    /// From the rows of a [`compared_read`](Self::compared_read).
    pub(super) fn seen_in(&self, rows: &dyn RowSets) -> Result<Seen, Error> {
        let read = self.routines.read;
        let first = (read.signature.sets.first()).map_or(0, |set| set.columns.len());
        self.decode(read, rows, None, |_| {
            let row = EtagRow {
                etag: column(rows, 0, first + 1)?,
                cleared: column(rows, 0, first + 2)?,
            };
            let digest = column(rows, 0, first + 3)?;
            Ok(seen(row, column(rows, 0, first)?, digest))
        })
    }

    /// The digest that a load would give, from the rows of a change's last read.
    pub(super) fn digest_of_read(&self, address: &Address, rows: &Sets) -> Result<Digest, Error> {
        match self.compared_read(address)? {
            Some(_) => Ok(self.seen_in(rows)?.0.digest),
            None => Digest::of(self.routines.read, rows),
        }
    }

    async fn fetch_compared(&self, address: &Address) -> Result<(Reply, Seen), Error> {
        if let Some((load, ref params)) = self.compared_read(address)? {
            let method = load.many.filter(|_| self.shares()).map(Method::Set);
            let batchable = method.map(|method| Batchable { method, key: None });
            let plan = load.one;
            let request = self.request(Step { plan, params });
            let reply = self.link.fetch(request, Repeat::READ, batchable).await?;
            return self.seen_in(reply.rows()).map(|seen| (reply, seen));
        }
        let (plan, ref params) = self.read_etag(address)?;
        let version = Prelude::Version(Step { plan, params });
        let mut request = Request::new(Some(version), self.read_step(), self.link.shard());
        let check;
        if self.link.dialect() == Dialect::Postgres {
            check = [self.step(CheckSnapshot::operation(), &CheckSnapshot { passed: true })?];
            request.others = Others::Sequence(&check);
        }
        let reply = self.link.fetch(request, Repeat::READ, None).await?;
        let row = self.decode(plan, reply.prelude(), None, EtagRow::receive)?;
        let digest = Digest::of(self.routines.read, reply.rows())?;
        Ok((reply, seen(row, true, digest)))
    }
}

fn seen(row: EtagRow, exists: bool, digest: Digest) -> Seen {
    let version = Version {
        etag: row.etag.map(|stored| stored.0),
        exists,
        digest,
    };
    (version, row.cleared == Some(false))
}

impl<S: GrainState> Change<'_, S> {
    fn claim<'c>(&self, address: &'c Address) -> ClaimEtag<'c> {
        let store = &self.store;
        let sets = store.routines.read.signature.sets;
        let gives_one_row = sets.first().is_some_and(|set| set.source != Source::Query);
        // SQL Server keeps the row locked from the comparison on.
        let may_come_back = self.watches_root
            && store.link.dialect() == Dialect::Postgres
            && gives_one_row
            && self.state.is_some()
            && self.expected.exists;
        let (former_name, former_key) = address.former::<S>();
        ClaimEtag {
            state_name: store.protocol.record_name,
            grain_key: &address.key,
            former_name,
            former_key,
            expected_etag: self.expected.etag.map(StoredEtag),
            new_etag: StoredEtag(self.etag),
            clearing: self.state.is_none(),
            root_table: store.protocol.root_table.filter(|_| may_come_back),
        }
    }

    /// The whole change as one statement, where the server can compare the read by itself.
    fn at_once<'c>(
        &'c self,
        address: &'c Address,
        shares: bool,
    ) -> Result<Option<(&'static Plan, impl Bind + Send + 'c)>, Error> {
        let claim = (self.store.link).plan(ClaimEtag::operation(), S::SHAPE.name)?;
        let (step, read) = (self.step()?, self.store.read_step());
        let params = Joined {
            steps: [step, read],
            call: Some((claim, self.claim(address))),
            more: [More::Bytes(self.expected.digest.bytes())],
        };
        let plan = driver::compared_change([step.plan, read.plan, claim], shares);
        Ok(plan.map(|plan| (plan, params)))
    }

    /// The change as a read, the write or clear, and another read, which are compared here.
    fn in_steps<'c>(
        &'c self,
        address: &'c Address,
        shares: bool,
    ) -> Result<Vec<Statement<'c>>, Error> {
        let (link, claim) = (&*self.store.link, self.claim(address));
        let (step, read) = (self.step()?, self.store.read_step());
        let changed = || Error::conflict("the record has changed since it was read");

        let mut after = Statement::new(read.plan, read);
        if link.dialect() == Dialect::Postgres {
            let written = RecordWritten {
                state_name: claim.state_name,
                rows_read: 0,
                root_table: claim.root_table,
            };
            after.claim = Some(Box::new(statement(link, written)?));
        }
        after.follows_deferred = !shares;
        let own_set = read.plan.places.first().map_or(0, |head| head.set.into());
        after.check = Some(Box::new(move |rows| match rows.count(own_set) {
            0 | 1 => Ok(()),
            // Two rows: one was deleted after the snapshot, and the write inserted it again.
            _ => Err(changed()),
        }));

        let mut before = Statement::new(read.plan, read);
        before.claim = Some(Box::new(statement(link, claim)?));
        before.check = Some(Box::new(move |rows| {
            let is_same = Digest::of(read.plan, rows)? == self.expected.digest;
            is_same.then_some(()).ok_or_else(changed)
        }));
        Ok(vec![before, Statement::new(step.plan, step), after])
    }

    /// Deferred constraints may wait for the unit's later changes, so these do not run them.
    pub(super) fn compared_statements<'c>(
        &'c self,
        address: &'c Address,
    ) -> Result<Vec<Statement<'c>>, Error> {
        match self.at_once(address, true)? {
            Some((plan, params)) => Ok(vec![Statement::new(plan, params)]),
            None => self.in_steps(address, true),
        }
    }

    /// A second change in one transaction. The first holds the record, so this one compares nothing.
    pub(super) fn following_statements<'c>(
        &'c self,
        address: &'c Address,
    ) -> Result<Vec<Statement<'c>>, Error> {
        let (store, step) = (&self.store, self.step()?);
        let read = match store.compared_read(address)? {
            Some((load, params)) => Statement::new(load.one, params),
            None => Statement::new(store.routines.read, store.read_step()),
        };
        let claim = statement(&store.link, self.claim(address))?;
        Ok(vec![claim, Statement::new(step.plan, step), read])
    }

    /// The digest of what the statements with these rows have left.
    pub(super) fn compared_digest(&self, rows: &[Sets]) -> Result<Digest, Error> {
        match rows {
            [only] => self.digest_from_server(only),
            [.., after] => Digest::of(self.store.routines.read, after),
            [] => Ok(Digest::UNKNOWN),
        }
    }

    fn digest_from_server(&self, rows: &dyn RowSets) -> Result<Digest, Error> {
        let store = &self.store;
        store.decode(store.routines.write, rows, None, |_| column(rows, 0, 0))
    }

    /// Returns the digest of what the change has left.
    pub(super) async fn send_compared(&self, address: &Address) -> Result<Digest, Error> {
        let (store, step, repeat) = (&self.store, self.step()?, Repeat::SAFE_WRITE);
        let digest = match self.at_once(address, store.shares())? {
            Some((plan, ref params)) => {
                let batchable = Batchable {
                    method: Method::Transaction,
                    key: Some(&address.key),
                };
                // The temporary tables of a statement file would meet each other.
                let is_routine = !matches!(step.plan.signature.form, Form::Statements(_));
                let batchable = (store.shares() && is_routine).then_some(batchable);
                let request = store.request(Step { plan, params });
                let reply = store.link.fetch(request, repeat, batchable).await?;
                self.digest_from_server(reply.rows())
            }
            None => {
                let statements = self.in_steps(address, false)?;
                let rows = (store.link).run_sequence(Title::Like(step), repeat, &statements);
                self.compared_digest(&Box::pin(rows).await?)
            }
        };
        digest.map_err(|error| error.with_reach(Reach::Unknown))
    }

    /// The new digest was in a reply that was lost. The record's present one will do if it holds just what
    /// was sent. Otherwise something else may have changed it, and the handle's next change conflicts.
    pub(super) async fn recover_digest(&self, address: &Address) -> Digest {
        let store = &self.store;
        let Ok((reply, (version, _))) = store.fetch_compared(address).await else {
            return Digest::UNKNOWN;
        };
        let rows = version.exists.then(|| reply.rows());
        let is_as_sent = match &self.state {
            Some(sent) => rows.is_some_and(|rows| sent.is_held_by(&store.routines, rows)),
            None => (store.found(rows, version, false)).is_ok_and(|it| it.state.is_none()),
        };
        match is_as_sent && version.etag == Some(self.etag) {
            true => version.digest,
            false => Digest::UNKNOWN,
        }
    }
}
