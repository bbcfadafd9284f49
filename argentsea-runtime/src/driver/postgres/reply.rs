//! Reads the reply to a request's statements, and gives their rows to the receiver.

use postgres_protocol::message::backend::{DataRowBody, Message, RowDescriptionBody};
use postgres_types::Oid;

use super::error::Failure;
use super::pipeline::{Ending, Statement};
use super::reset::Reset;
use super::statement_cache::Known;
use super::{Connection, Row, Transaction, description, failure};
use crate::base::error::{Error, Reach};
use crate::driver::{RowSink, drift};
use crate::mapping::Plan;

/// A statement of that name does not exist.
const NO_SUCH_STATEMENT: &str = "26000";

/// An administrator, a move or a shutdown has ended the session.
const TERMINATED: &str = "57P01";

/// The errors of a named statement that is gone, whose result has changed its shape, or which has a
/// parameter of a type that has since been dropped or renamed.
const STALE_STATEMENT: [&str; 7] = [
    NO_SUCH_STATEMENT,
    "0A000",
    failure::INTERNAL,
    "42704",
    "42804",
    "42846",
    "42883",
];

/// A request whose reply has not been read.
pub(crate) struct Sent {
    pub(super) plan: &'static Plan,
    /// How many of the connection's statements are its own.
    pub(super) statements: usize,
    pub(super) ending: Ending,
}

pub(super) struct Failed {
    pub error: Error,
    /// Whether the cause may be a statement that was prepared earlier, and is now forgotten.
    pub is_stale: bool,
}

/// How far the reply to one statement has come.
#[derive(Default)]
struct Progress {
    index: usize,
    is_bound: bool,
    looked_up: Vec<Oid>,
    /// It is reported only if there is a row to misread.
    difference: Option<String>,
}

impl Connection {
    /// Reads the reply to the oldest request. After a row that was refused, the rest stays unread.
    pub(super) async fn read(
        &mut self,
        sent: &Sent,
        receiver: &mut (impl RowSink<Row> + ?Sized),
    ) -> Result<(), Failed> {
        let (mut progress, mut result) = (Progress::default(), Ok(()));
        loop {
            let message = self.channel.receive().await;
            let statement = self.statements[..sent.statements].get(progress.index);
            let failure = match (message, statement) {
                (Ok(Message::ReadyForQuery(_)), _) => break,
                (Ok(Message::DataRow(row)), Some(statement)) => {
                    let money_scale = self.money_scale.unwrap_or_default();
                    // The server finishes the statement even if its rows are refused, so it may commit.
                    deliver(row, statement, &progress, money_scale, receiver).map_err(|error| {
                        let error = with_step(error.with_reach(Reach::Unknown), Some(statement));
                        let is_stale = false;
                        Failed { error, is_stale }
                    })?;
                    continue;
                }
                (Ok(Message::BindComplete), _) => {
                    progress.is_bound = true;
                    continue;
                }
                (Ok(Message::RowDescription(columns)), Some(_)) => {
                    match self.compare(&columns, &mut progress) {
                        Ok(()) => continue,
                        Err(failure) => self.channel.break_off(failure),
                    }
                }
                (Ok(Message::CommandComplete(_) | Message::EmptyQueryResponse), _) => {
                    progress = Progress {
                        index: progress.index + 1,
                        ..Progress::default()
                    };
                    continue;
                }
                // The server would ignore the `Sync`, and wait for data.
                (Ok(Message::CopyInResponse(_)), _) => {
                    self.channel.break_off(Failure::unexpected())
                }
                (Ok(_), _) => continue,
                (Err(failure), _) => failure,
            };
            if result.is_ok() {
                result = Err(self.judge(failure, sent, &progress));
            }
            if self.channel.is_broken() {
                return result;
            }
        }
        self.statements.drain(..sent.statements);

        let ended = match sent.ending {
            Ending::Nothing => return result,
            Ending::Commit => self.channel.outcome().await.into_result(),
            Ending::Reset(end) => (Box::pin(Reset::outcome(end, &mut self.channel)).await)
                .map(|is_reset| self.needs_reset = !is_reset),
        };
        self.transaction = Transaction::None;
        result.and(ended.map_err(|failure| Failed {
            error: failure::of_request(failure, sent.plan),
            is_stale: false,
        }))
    }

    fn compare(
        &mut self,
        columns: &RowDescriptionBody,
        progress: &mut Progress,
    ) -> Result<(), Failure> {
        let statement = &self.statements[progress.index];
        if !progress.is_bound {
            progress.looked_up = description::types(columns)?;
        } else if let Some((_, expected)) = statement.source.and_then(|it| it.command.set.as_ref())
        {
            progress.difference = description::difference(expected, columns, &progress.looked_up)?;
            // Behind a pooler, the next session's statement of this name may be of another time.
            let stays =
                self.is_direct && statement.known.is_some() && statement.has_fixed_columns();
            if stays && progress.difference.is_none() {
                self.named.set(statement.sql, Known::Described);
            }
        }
        Ok(())
    }

    #[cold]
    fn judge(&mut self, failure: Failure, sent: &Sent, progress: &Progress) -> Failed {
        let statements = &self.statements[..sent.statements];
        let skipped = statements
            .iter()
            .skip(progress.index + usize::from(progress.is_bound));
        for statement in skipped.filter(|it| it.known == Some(Known::Nothing)) {
            self.named.set(statement.sql, Known::Nothing);
        }

        // There is none if the commit failed.
        let statement = statements.get(progress.index);
        let was_prepared = statement.is_some_and(|it| it.known > Some(Known::Nothing));
        let is_stale = was_prepared
            && matches!(&failure, Failure::Server(error)
                if STALE_STATEMENT.contains(&error.code())
                    && !(progress.is_bound && error.context().is_some()));
        if is_stale {
            self.named.doubt_all();
            if failure.code() == Some(NO_SUCH_STATEMENT) {
                self.named.note_loss();
            }
        }
        // The server sends what it has before its last words, so that statement never ended.
        let is_cut_short = failure.code() == Some(TERMINATED)
            && statement.is_some()
            && !statements.iter().any(|it| it.plan.signature.may_commit);
        let mut error = failure::of_request(failure, statement.map_or(sent.plan, |it| it.plan));
        if is_cut_short {
            error = error.with_reach(Reach::Undone);
        }
        let error = with_step(error, statement);
        Failed { error, is_stale }
    }
}

fn with_step(error: Error, statement: Option<&Statement>) -> Error {
    match statement.and_then(|it| it.source?.call.checked_sub(1)) {
        Some(step) => error.with_step(step),
        None => error,
    }
}

fn deliver(
    row: DataRowBody,
    statement: &Statement,
    progress: &Progress,
    money_scale: u8,
    receiver: &mut (impl RowSink<Row> + ?Sized),
) -> Result<(), Error> {
    let Some((source, (set, columns))) =
        (statement.source).and_then(|it| Some((it, it.command.set.as_ref()?)))
    else {
        return Ok(());
    };
    if let Some(difference) = &progress.difference {
        return Err(drift(statement.plan.signature, difference));
    }
    let row = Row::new(row, columns, money_scale);
    let row = row.map_err(|failure| failure::of_request(failure, statement.plan))?;
    receiver.take(source.origin, *set, row)
}
