//! Where one record is in a database, and its read.

use std::sync::Arc;

use super::etag::Version;
use super::key_equality::{Address, Equality, KeyParams, KeyValues};
use super::snapshot::{Remembered, Routines};
use super::{Checked, GrainState, Protocol};
use crate::base::error::{Error, ErrorKind};
use crate::driver::{Request, Step, read_error};
use crate::exec::{Link, Repeat, Statement};
use crate::mapping::{Bind, FromValue, Operation, Plan, Reader, RequestedKey, RowSets, ValueError};

/// Where one record is stored.
pub(super) struct Store<'k, S: GrainState> {
    pub link: Arc<Link>,
    pub protocol: &'static Protocol,
    pub routines: Routines<'k, S>,
    pub key: KeyParams<'k, S>,
    equality: Equality,
    /// Absent if the state has no etags.
    pub address: Option<Address>,
}

/// What a read found.
pub(super) struct Found<S> {
    pub state: Option<S>,
    pub version: Version,
    pub remembered: Remembered,
}

impl<'k, S: GrainState> Store<'k, S> {
    pub fn new(link: Arc<Link>, key: &'k S::Key) -> Result<Self, Error> {
        let (info, dialect) = (S::info(), link.dialect());
        let routines = Routines {
            read: link.plan(&info.read, S::SHAPE.name)?,
            write: link.plan(&info.write, S::SHAPE.name)?,
            shard: link.shard(),
            key,
        };
        let equality = Equality::of::<S>(routines.read, routines.write);
        let address = info.etag[dialect as usize].then(|| equality.address::<S>(key, dialect));
        let address = address
            .transpose()
            .map_err(|error| error.with_context(&link.destination))?;
        Ok(Self {
            link,
            protocol: &info.protocols[dialect as usize],
            routines,
            key: KeyParams(key),
            equality,
            address,
        })
    }

    /// The routines that check its etag, if those are the ones that it calls.
    pub fn checked(&self) -> Option<&'static Checked> {
        self.address.as_ref().and(self.protocol.checked.as_ref())
    }

    pub fn step<'a>(
        &self,
        operation: &'static Operation,
        params: &'a dyn Bind,
    ) -> Result<Step<'a>, Error> {
        let plan = self.link.plan(operation, S::SHAPE.name)?;
        Ok(Step { plan, params })
    }

    pub fn request<'a>(&self, step: Step<'a>) -> Request<'a> {
        Request::new(None, step, self.link.shard())
    }

    /// The call of the plain read routine.
    pub fn read_step(&self) -> Step<'_> {
        let (plan, params) = (self.routines.read, &self.key);
        Step { plan, params }
    }

    pub async fn read(&self) -> Result<Found<S>, Error> {
        // The rarer paths are boxed, so that they do not make the future of a generated load larger.
        match (&self.address, &self.protocol.checked) {
            (Some(address), Some(checked)) => self.read_checked(address, checked).await,
            (Some(address), None) => Box::pin(self.read_compared(address)).await,
            (None, _) => {
                let request = self.request(self.read_step());
                let reply = Box::pin(self.link.fetch(request, Repeat::READ, None)).await?;
                self.found_in(reply.rows())
            }
        }
    }

    /// Whether it has a [`read_statement`](Self::read_statement) that may share a transaction.
    pub fn reads_in_one_statement(&self) -> bool {
        let is_one = match (&self.address, &self.protocol.checked) {
            (Some(_), Some(checked)) => !self.reads_in_steps(checked),
            (Some(address), None) => matches!(self.compared_read(address), Ok(Some(_))),
            (None, _) => true,
        };
        let read = self.routines.read.signature;
        is_one && read.read_only && !read.changes_session && self.protocol.batch != Some(false)
    }

    pub fn read_statement(&self) -> Result<Statement<'_>, Error> {
        match (&self.address, &self.protocol.checked) {
            (Some(address), Some(checked)) => {
                let params = self.checked_read_params(address);
                Ok(Statement::new(checked.read.plan(), params))
            }
            (Some(address), None) => match self.compared_read(address)? {
                Some((load, params)) => Ok(Statement::new(load.one, params)),
                None => Err(Error::new(ErrorKind::Usage, "its read has several steps")),
            },
            (None, _) => Ok(Statement::new(self.routines.read, self.read_step())),
        }
    }

    /// What the rows of that statement hold.
    pub fn found_in(&self, rows: &dyn RowSets) -> Result<Found<S>, Error> {
        match (&self.address, &self.protocol.checked) {
            (Some(_), Some(checked)) => self.found_checked(rows, checked),
            (Some(_), None) => self.found_compared(rows, self.seen_in(rows)?),
            (None, _) => self.found(Some(rows), Version::new(None, true), false),
        }
    }

    /// Makes the state from the rows of its read, if that gave any.
    pub fn found(
        &self,
        rows: Option<&dyn RowSets>,
        mut version: Version,
        was_written: bool,
    ) -> Result<Found<S>, Error> {
        let values = KeyValues::of(&self.key);
        let requested = RequestedKey {
            values: values.as_slice(),
            matches: &|requested, returned| self.equality.matches(requested, returned),
        };
        let decode = |rows| {
            self.decode(self.routines.read, rows, Some(requested), |reader| {
                Ok(match hydrate(reader, was_written)? {
                    Some(state) => (
                        Some(state),
                        Remembered::of_rows(&self.routines, rows, self.checked().is_some())?,
                    ),
                    None => Default::default(),
                })
            })
        };
        let (state, remembered) = rows.map(decode).transpose()?.unwrap_or_default();
        version.exists = state.is_some();
        Ok(Found {
            state,
            version,
            remembered,
        })
    }

    pub fn decode<T>(
        &self,
        plan: &'static Plan,
        rows: &dyn RowSets,
        key: Option<RequestedKey<'_>>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, ValueError>,
    ) -> Result<T, Error> {
        let mut reader = Reader::new(plan, rows, self.link.shard()).with_key(key);
        read(&mut reader)
            .map_err(|cause| read_error(plan, &reader, cause).with_context(&self.link.destination))
    }
}

/// A value in the first row of a set.
pub(super) fn column<'r, T: FromValue<'r>>(
    rows: &'r dyn RowSets,
    set: usize,
    column: usize,
) -> Result<T, ValueError> {
    T::from_value(rows.row(set, 0).ok_or(ValueError::NoRow)?.value(column)?)
}

/// A function or procedure that found nothing returns NULLs, and so does a record that holds
/// nothing else. The etag tells them apart.
fn hydrate<S: GrainState>(
    reader: &mut Reader<'_, '_>,
    was_written: bool,
) -> Result<Option<S>, ValueError> {
    if !reader.enter_single()? {
        return Ok(None);
    }
    if reader.found_nothing(S::SHAPE.width) {
        return Ok(was_written.then(|| S::hydrate(reader).ok()).flatten());
    }
    S::hydrate(reader).map(Some)
}
