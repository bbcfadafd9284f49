//! SQL Server, through `tiberius`.
//!
//! A request is one remote procedure call: of the routine itself where tiberius can send it
//! faithfully, and otherwise of `sp_executesql` with a few lines around the routine.

mod bulk;
mod code_page;
mod connect;
mod decode;
mod description;
mod encode;
mod failure;
mod prelogin;
mod prepare;
mod reply;
mod rpc;
#[cfg(feature = "migrate")]
mod script;
mod session;
mod socket;
mod stream;
mod table;
mod text;
mod unlogged;

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

pub(crate) use decode::Row;

use super::{Request, RowSink, drift};
use crate::base::error::{Error, ErrorKind, Reach};
use code_page::CodePage;
use prepare::Prepared;
use reply::{Reading, Versions};
use rpc::Rpc;
use socket::Socket;
use stream::Stream;
use unlogged::unlogged;

/// How often a load starts again at once, before it leaves that to the caller's retry delays.
const LOAD_ATTEMPTS: usize = 8;

/// The database may have been demoted in a failover, which only a new connection would follow.
const READ_ONLY: &str = "3906";

pub(crate) struct Connection {
    client: Box<tiberius::Client<Stream>>,
    socket: Socket,
    /// Set while a request runs, and left set if it did not run to its end. tiberius would hand
    /// the open transaction of an interrupted request to the next one.
    busy: bool,
    transaction: Option<Transaction>,
    /// Whether a call may have left something in the session. tiberius cannot ask the server to
    /// reset one, and no statement lists what it holds, so the connection is closed.
    is_changed: bool,
    /// The database's code page, read when a `varchar` parameter first needs it.
    code_page: Option<CodePage>,
    /// The table types that were found to be as scripted.
    checked_tables: HashSet<&'static str>,
}

/// A transaction that the caller began.
#[derive(Clone, Copy)]
struct Transaction {
    /// Whether it set an isolation level, which stays in the session until it is set back.
    has_set_level: bool,
}

impl Connection {
    pub fn is_reusable(&self) -> bool {
        !self.busy && !self.is_changed && self.transaction.is_none() && self.socket.is_idle()
    }

    pub async fn run(
        &mut self,
        request: Request<'_>,
        receiver: &mut (impl RowSink<Row> + ?Sized),
    ) -> Result<(), Error> {
        self.busy = true;
        let learnt = self.learn_for(request).await;
        learnt.map_err(|error| error.with_reach(Reach::Unsent))?;
        self.busy = false;

        for _ in 0..LOAD_ATTEMPTS {
            if self.attempt(request, receiver).await? == Versions::Agree {
                return Ok(());
            }
            if !receiver.restart() {
                break;
            }
        }
        let changing = Error::new(
            ErrorKind::Server,
            "the record kept changing while it was read",
        );
        Err(changing.with_reach(Reach::Undone).with_transient(true))
    }

    async fn attempt(
        &mut self,
        request: Request<'_>,
        receiver: &mut (impl RowSink<Row> + ?Sized),
    ) -> Result<Versions, Error> {
        let Rpc { command, wrapped } = Rpc::new(request, self.code_page.unwrap_or_default())?;
        self.busy = true;
        self.is_changed |= request.changes_session();
        let mut reading = Reading::new(request, wrapped, receiver);

        // tiberius panics on a row that is wider than the table type has since become.
        let sending = AssertUnwindSafe(command.exec(&mut self.client)).catch_unwind();
        let ended = match unlogged(sending).await {
            Ok(Ok(stream)) => reading.drain(stream).await,
            Ok(Err(tiberius::error::Error::BulkInput(_))) | Err(_) => {
                let cause = "a table-valued parameter does not fit its type";
                return Err(drift(request.step.plan.signature, cause));
            }
            Ok(Err(tiberius::error::Error::Encoding(_))) => {
                let routine = request.step.plan.signature.name;
                return Err(Error::new(
                    ErrorKind::InvalidValue,
                    format_args!(
                        "a table-valued parameter of `{routine}` has a character that its `varchar` \
                         column would garble; use `nvarchar`"
                    ),
                ));
            }
            Ok(Err(error)) => Err(error),
        };
        let Err(error) = ended else {
            self.busy = false;
            return reading
                .finish()
                .map_err(|error| error.with_reach(Reach::Unknown));
        };

        let error = failure::of_request(error, request);
        // An error does not end a transaction that the routine began.
        if error.code().is_some_and(|code| code != READ_ONLY) && !error.is_unavailable() {
            let tidied = self.batch("IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION").await;
            self.busy = tidied.is_err();
        }
        Err(error)
    }

    async fn learn_for(&mut self, request: Request<'_>) -> Result<(), Error> {
        let signature = request.step.plan.signature;
        let prepared = Prepared::of(request.step.plan);
        let failed = |error| failure::of_request(error, request);
        if prepared.uses_code_page {
            self.learn_code_page().await.map_err(failed)?;
        }
        // tiberius sends a table's columns by position, as whatever types the server names.
        for columns in prepared.tables(signature) {
            let name = columns[0].type_name;
            if self.checked_tables.contains(name) {
                continue;
            }
            let described = unlogged(async {
                let sql = format!("DECLARE @t {name}; SELECT * FROM @t");
                let mut stream = self.client.simple_query(sql).await?;
                let described = stream.columns().await?.unwrap_or_default().to_vec();
                stream.into_results().await.map(|_| described)
            });
            let described = described.await.map_err(failed)?;
            description::check_table(columns, &described).map_err(|difference| {
                drift(signature, format_args!("in type {name}, {difference}"))
            })?;
            self.checked_tables.insert(name);
        }
        Ok(())
    }

    async fn learn_code_page(&mut self) -> tiberius::Result<CodePage> {
        if let Some(known) = self.code_page {
            return Ok(known);
        }
        let row = self.batch(CodePage::QUERY).await?;
        let number = row.and_then(|row| row.try_get(0).ok().flatten());
        let learnt = CodePage::numbered(number.unwrap_or_default());
        Ok(*self.code_page.insert(learnt))
    }

    /// Runs SQL to its end, and returns its first row.
    async fn batch(&mut self, sql: &str) -> tiberius::Result<Option<tiberius::Row>> {
        unlogged(async { self.client.simple_query(sql).await?.into_row().await }).await
    }
}
