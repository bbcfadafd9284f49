//! A unit's way from its checks to its outcome.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use uuid::Uuid;

use super::locks::Locks;
use super::receipt::{BeginUnit, PurgeReceipts, Receipt};
use super::{Part, Place, statement};
use crate::backend::Purger;
use crate::base::error::{Error, ErrorKind, Reach};
use crate::client::Client;
use crate::driver::Sets;
use crate::exec::{Link, Repeat, Title};

/// Every unit leaves a row, so they cannot wait as long as tombstones do.
const PURGE_INTERVAL: Duration = Duration::from_secs(300);

/// SQL Server's code for a procedure that ended a transaction which it had not begun. Some of the
/// unit may then be committed, its row included.
const UNBALANCED: &str = "266";

pub(super) struct Commit<'c, 'p> {
    pub client: &'c Client,
    pub parts: Vec<Box<dyn Part + 'p>>,
    /// Several, where turns of one grain share the commit.
    pub receipts: Vec<Receipt>,
}

/// The rows of all statements, and which of them are each part's.
struct Rows {
    all: Vec<Sets>,
    spans: Vec<Range<usize>>,
}

impl Commit<'_, '_> {
    pub async fn run(mut self, place: Result<Option<Place>, Error>) -> Result<(), Error> {
        self.parts.iter_mut().for_each(|part| part.start());
        let outcome = match place {
            Ok(Some(place)) => self.send(&place).await,
            other => other.map(|_| None),
        };
        let mut finishing = Vec::with_capacity(self.parts.len());
        for (index, part) in self.parts.into_iter().enumerate() {
            finishing.push(part.finish(match &outcome {
                Ok(Some(rows)) => {
                    Ok((rows.spans.get(index)).and_then(|it| rows.all.get(it.clone())))
                }
                Ok(None) => Ok(None),
                Err(error) => Err(error),
            }));
        }
        join_all(finishing).await;
        outcome.map(drop)
    }

    async fn send(&mut self, place: &Place) -> Result<Option<Rows>, Error> {
        for index in self.order_of_records()? {
            // Nothing of this unit has been sent, whatever became of a journal's earlier write.
            let prepared = self.parts[index].prepare(place).await;
            prepared.map_err(|error| self.blame(index, error.with_reach(Reach::Unsent)))?;
        }
        match place {
            Place::Sql(link) => self.send_to(link).await,
            #[cfg(feature = "testing")]
            Place::Memory(memory, name, shard) => {
                self.apply_in(memory, name, *shard).await.map(|()| None)
            }
        }
    }

    /// The parts' positions. It refuses two changes of one record, as the second could only conflict.
    fn order_of_records(&self) -> Result<Vec<usize>, Error> {
        let mut records = Vec::from_iter(self.parts.iter().map(|part| part.record()).zip(0..));
        records.sort_unstable();
        for pair in records.windows(2) {
            if let [(Some(one), first), (Some(other), second)] = pair
                && one == other
            {
                let message = format_args!("change {} is of the same record; keep one", first + 1);
                return Err(self.blame(*second, Error::new(ErrorKind::Usage, message)));
            }
        }
        Ok(records.into_iter().map(|(_, index)| index).collect())
    }

    pub fn blame(&self, index: usize, error: Error) -> Error {
        at_position(index, self.parts[index].blame(error))
    }

    async fn send_to(&mut self, link: &Arc<Link>) -> Result<Option<Rows>, Error> {
        let id = Uuid::new_v4();
        let locks = Locks::of(self.parts.iter().filter_map(|part| part.record()));
        let (no_locks, mut may_have_committed) = (Locks::default(), false);
        let outcome = loop {
            let begin = BeginUnit::new(id, self.receipts.first(), &locks);
            let (mut statements, mut spans) = (vec![statement(link, begin)?], Vec::new());
            for receipt in self.receipts.iter().skip(1) {
                let row = BeginUnit::new(Uuid::new_v4(), Some(receipt), &no_locks);
                statements.push(statement(link, row)?);
            }
            for part in &self.parts {
                let start = statements.len();
                statements.extend(part.statements(link)?);
                spans.push(start..statements.len());
            }
            if statements.len() == 1 && self.receipts.is_empty() {
                return Ok(None);
            }
            let title = Title::Command("UNIT OF WORK");
            let error = match link
                .run_sequence(title, Repeat::SAFE_WRITE, &statements)
                .await
            {
                Ok(all) => break Ok(Some(Rows { all, spans })),
                Err(error) => error,
            };
            drop(statements);
            may_have_committed |= error.may_have_committed();
            if error.is_already_applied() && error.step() == Some(0) && may_have_committed {
                break Ok(None);
            }
            let failed = |span: &Range<usize>| error.step().is_some_and(|it| span.contains(&it));
            let error = match spans.iter().position(failed) {
                Some(index) => {
                    let undone = error.clone().with_reach(Reach::Undone);
                    if self.parts[index].adjusts_after(&undone) {
                        continue;
                    }
                    self.blame(index, error)
                }
                None => error,
            };
            break match may_have_committed {
                true => settle(link, id, error).await.map(|()| None),
                false => Err(error),
            };
        };
        if outcome.is_ok() {
            let purger = Purger::new(self.client).every(PURGE_INTERVAL);
            purger.after_write::<PurgeReceipts>(link);
        }
        outcome
    }
}

pub(super) fn at_position(index: usize, error: Error) -> Error {
    error.within(format_args!("change {} of the unit of work", index + 1))
}

/// Finds out what became of an attempt whose reply was lost, once a later one has failed with `error`.
///
/// It commits the unit's row alone. If that succeeds, the attempt did not commit, and now never can.
async fn settle(link: &Link, id: Uuid, error: Error) -> Result<(), Error> {
    if error.is_unavailable() || error.code() == Some(UNBALANCED) {
        return Err(error.with_reach(Reach::Unknown));
    }
    let locks = Locks::default();
    let row = [statement(link, BeginUnit::new(id, None, &locks))?];
    // With one attempt, a row that is found cannot be this request's own.
    let once = Repeat {
        is_safe: false,
        may_write: true,
    };
    match (link.run_sequence(Title::Command("SETTLE"), once, &row)).await {
        Ok(_) => Err(error.with_reach(Reach::Undone)),
        Err(found) if found.is_already_applied() => Ok(()),
        Err(_) => Err(error.with_reach(Reach::Unknown)),
    }
}
