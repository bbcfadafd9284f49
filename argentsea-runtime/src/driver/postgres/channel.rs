//! A connection's messages in both directions. They move only while a caller waits on them, so no
//! task stands between a call and its socket.
//!
//! All progress is kept here, so any of these futures may be dropped and the reply read later.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::{Buf, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::{DataRowBody, Message};
use postgres_protocol::message::frontend::{self, BindError};
use postgres_types::Type;
use tokio::io::{AsyncReadExt, AsyncWrite};

use super::error::{Failure, PostgresError};
use super::failure;
use super::socket::{self, Socket};
use crate::driver::response::TextRows;

const READ_BYTES: usize = 16 * 1024;
/// A buffer above this is freed after use, so that one large value does not stay with a connection.
const KEPT_BYTES: usize = 256 * 1024;

pub(super) struct Channel {
    socket: Socket,
    outgoing: BytesMut,
    incoming: BytesMut,
    /// Whether TLS may still hold back some of what was written.
    needs_flush: bool,
    has_large_buffer: bool,
    /// How many `ReadyForQuery` messages are still to come.
    unanswered: usize,
    /// Whether the server waits for the data of a `COPY`.
    is_copying: bool,
    can_write: bool,
    is_broken: bool,
}

/// A value as it is sent, and whether that is its text form. `None` is NULL.
pub(super) type Argument<'a> = (Option<&'a [u8]>, bool);

/// The reply to a query, or to the statements before a `Sync`.
#[derive(Default)]
pub(super) struct Reply {
    pub rows: TextRows,
    /// How many statements succeeded.
    pub completed: usize,
    pub failure: Option<Failure>,
}

impl Reply {
    pub fn into_rows(self) -> Result<TextRows, Failure> {
        self.failure.map_or(Ok(self.rows), Err)
    }

    pub fn into_result(self) -> Result<(), Failure> {
        self.failure.map_or(Ok(()), Err)
    }
}

impl Channel {
    pub fn new(socket: Socket) -> Self {
        Self {
            socket,
            outgoing: BytesMut::new(),
            incoming: BytesMut::new(),
            needs_flush: false,
            has_large_buffer: false,
            unanswered: 0,
            is_copying: false,
            can_write: true,
            is_broken: false,
        }
    }

    pub fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// Whether the server has yet to answer something.
    pub fn is_busy(&self) -> bool {
        self.unanswered > 0
    }

    /// A server says nothing to an idle client unless it ends the session.
    pub fn is_idle(&self) -> bool {
        !self.is_broken
            && self.can_write
            && !self.is_busy()
            && self.incoming.is_empty()
            && self.socket.is_quiet()
    }

    /// Adds a message to those that go out next. One that cannot be encoded breaks the channel, so
    /// that no part of its request is sent.
    pub fn queue(
        &mut self,
        write: impl FnOnce(&mut BytesMut) -> std::io::Result<()>,
    ) -> Result<(), Failure> {
        write(&mut self.outgoing).map_err(|cause| self.break_off(Failure::unsendable(cause)))
    }

    /// The same for a message that the server answers with `ReadyForQuery`.
    pub fn queue_request(
        &mut self,
        write: impl FnOnce(&mut BytesMut) -> std::io::Result<()>,
    ) -> Result<(), Failure> {
        self.queue(write).map(|()| self.unanswered += 1)
    }

    /// Queues statements without parameters. They get one reply.
    pub fn query(&mut self, sql: &str) -> Result<(), Failure> {
        self.queue_request(|out| frontend::query(sql, out))
    }

    /// Queues one unnamed statement, whose parameters and columns are text. It needs a `sync`.
    pub fn statement(&mut self, sql: &str, params: &[&str]) -> Result<(), Failure> {
        let types = params.iter().map(|_| Type::TEXT.oid());
        self.queue(|out| frontend::parse("", sql, types, out))?;
        let arguments = params.iter().map(|text| (Some(text.as_bytes()), true));
        self.bind("", arguments, true)?;
        self.queue(|out| frontend::execute("", 0, out))
    }

    pub fn bind<'a>(
        &mut self,
        name: &str,
        arguments: impl Iterator<Item = Argument<'a>> + Clone,
        wants_text: bool,
    ) -> Result<(), Failure> {
        let formats = arguments.clone().map(|(_, is_text)| i16::from(!is_text));
        let write = |(bytes, _): Argument<'a>, out: &mut BytesMut| {
            out.extend_from_slice(bytes.unwrap_or_default());
            Ok(bytes.map_or(IsNull::Yes, |_| IsNull::No))
        };
        let results = [i16::from(!wants_text)];
        self.queue(|out| {
            frontend::bind("", name, formats, arguments, write, results, out).map_err(|error| {
                match error {
                    BindError::Conversion(cause) => std::io::Error::other(cause),
                    BindError::Serialization(cause) => cause,
                }
            })
        })
    }

    /// Ends a request of statements. After one of them fails, the server skips the rest.
    pub fn sync(&mut self) {
        frontend::sync(&mut self.outgoing);
        self.unanswered += 1;
    }

    /// Sends a query and reads its reply.
    pub async fn ask(&mut self, sql: &str) -> Result<TextRows, Failure> {
        self.query(sql)?;
        self.reply().await.into_rows()
    }

    /// Reads the oldest reply. A `COPY` that waits for data is made to fail.
    pub async fn reply(&mut self) -> Reply {
        self.read_reply(true).await
    }

    /// Reads the oldest reply, and keeps no rows.
    pub async fn outcome(&mut self) -> Reply {
        self.read_reply(false).await
    }

    async fn read_reply(&mut self, keeps_rows: bool) -> Reply {
        let mut reply = Reply::default();
        loop {
            if std::mem::take(&mut self.is_copying) {
                let _ = frontend::copy_fail("there is no data", &mut self.outgoing);
            }
            let failure = match self.receive().await {
                Ok(Message::ReadyForQuery(_)) => return reply,
                Ok(Message::CommandComplete(_)) => {
                    reply.completed += 1;
                    continue;
                }
                Ok(Message::DataRow(row)) if keeps_rows => match texts(&row) {
                    Ok(row) => {
                        reply.rows.push(row);
                        continue;
                    }
                    Err(failure) => failure,
                },
                Ok(_) => continue,
                Err(failure) => failure,
            };
            reply.failure.get_or_insert(failure);
            if self.is_broken {
                return reply;
            }
        }
    }

    /// Reads and drops all that is still to come. Returns whether the session is still there.
    pub async fn drain(&mut self) -> bool {
        while self.is_busy() && !self.is_broken {
            self.outcome().await;
        }
        !self.is_broken
    }

    /// Sends a `COPY … FROM STDIN`, and waits until the server wants its data.
    pub async fn begin_copy(&mut self, sql: &str) -> Result<(), Failure> {
        self.query(sql)?;
        loop {
            match self.receive().await {
                Ok(Message::CopyInResponse(_)) => return Ok(()),
                Ok(Message::ReadyForQuery(_)) => return Err(Failure::unexpected()),
                Ok(_) => {}
                Err(failure) => {
                    self.drain().await;
                    return Err(failure);
                }
            }
        }
    }

    /// Returns once the data is sent. A failure shows in [`end_copy`](Self::end_copy).
    pub async fn copy(&mut self, data: &[u8]) -> Result<(), Failure> {
        self.queue(|out| frontend::CopyData::new(data).map(|message| message.write(out)))?;
        poll_fn(|cx| {
            // The server may be unable to go on until its notices are read.
            while self.poll_send(cx).is_pending() && ready!(self.poll_fill(cx)).is_ok() {}
            Poll::Ready(Ok(()))
        })
        .await
    }

    pub async fn end_copy(&mut self) -> Result<(), Failure> {
        self.is_copying = false;
        frontend::copy_done(&mut self.outgoing);
        self.outcome().await.into_result()
    }

    /// The next message that answers a request, while what is queued goes out. An error of the
    /// server's is a failure, after which its reply goes on.
    pub fn receive(&mut self) -> impl Future<Output = Result<Message, Failure>> {
        poll_fn(|cx| self.poll_receive(cx))
    }

    fn poll_receive(&mut self, cx: &mut Context<'_>) -> Poll<Result<Message, Failure>> {
        loop {
            if self.is_broken {
                return Poll::Ready(Err(Failure::closed()));
            }
            let _ = self.poll_send(cx);
            // The parser lacks `CopyBothResponse`, which has the form of `CopyOutResponse`.
            #[cfg(feature = "migrate")]
            if let Some(tag @ b'W') = self.incoming.first_mut() {
                *tag = b'H';
            }
            let message = match Message::parse(&mut self.incoming) {
                Ok(Some(message)) => message,
                Ok(None) => {
                    ready!(self.poll_fill(cx)).map_err(|failure| self.break_off(failure))?;
                    continue;
                }
                Err(cause) => return Poll::Ready(Err(self.break_off(Failure::malformed(cause)))),
            };
            match &message {
                Message::ReadyForQuery(_) => self.note_ready(),
                Message::CopyInResponse(_) => self.is_copying = true,
                Message::ErrorResponse(body) => {
                    self.is_copying = false;
                    let error = PostgresError::read(body.fields());
                    let error = error.map_err(|failure| self.break_off(failure))?;
                    self.is_broken |= matches!(error.severity(), "FATAL" | "PANIC");
                    return Poll::Ready(Err(Failure::Server(error)));
                }
                Message::NoticeResponse(body) => {
                    let _ = PostgresError::read(body.fields()).map(log_notice);
                    continue;
                }
                _ => {}
            }
            return Poll::Ready(Ok(message));
        }
    }

    fn note_ready(&mut self) {
        self.unanswered = self.unanswered.saturating_sub(1);
        if self.has_large_buffer && self.incoming.is_empty() && self.outgoing.is_empty() {
            (self.incoming, self.outgoing) = Default::default();
            self.has_large_buffer = false;
        }
    }

    /// A failure to write is left for the reading side to report, since the server's reason for
    /// hanging up may be waiting there.
    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.has_large_buffer |= self.outgoing.len() > KEPT_BYTES;
        while self.can_write && !self.outgoing.is_empty() {
            match ready!(Pin::new(&mut self.socket).poll_write(cx, &self.outgoing)) {
                Ok(written @ 1..) => self.outgoing.advance(written),
                _ => self.can_write = false,
            }
            self.needs_flush = true;
        }
        if !self.can_write {
            self.outgoing.clear();
        } else if self.needs_flush {
            self.can_write = ready!(Pin::new(&mut self.socket).poll_flush(cx)).is_ok();
            self.needs_flush = false;
        }
        Poll::Ready(())
    }

    fn poll_fill(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        if self.incoming.capacity() - self.incoming.len() < READ_BYTES / 8 {
            self.incoming.reserve(READ_BYTES);
        }
        self.has_large_buffer |= self.incoming.capacity() > KEPT_BYTES;
        let read = pin!(self.socket.read_buf(&mut self.incoming)).poll(cx);
        Poll::Ready(match ready!(read) {
            Ok(0) => Err(Failure::closed()),
            Ok(_) => Ok(()),
            Err(cause) => Err(Failure::Network(cause)),
        })
    }

    /// Gives the connection up.
    pub fn break_off(&mut self, failure: Failure) -> Failure {
        self.is_broken = true;
        failure
    }

    /// Sends what is queued, and waits for the server to hang up. It does so once it has freed the
    /// session's place, or has passed a cancellation on.
    pub async fn hang_up(&mut self) {
        self.is_broken = true;
        poll_fn(|cx| self.poll_send(cx)).await;
        while poll_fn(|cx| self.poll_fill(cx)).await.is_ok() {
            self.incoming.clear();
        }
    }

    /// Ends the session. A busy one is only dropped, since it would first finish its request.
    pub async fn close(mut self) {
        if !self.is_broken && !self.is_busy() {
            frontend::terminate(&mut self.outgoing);
            self.hang_up().await;
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if !self.is_broken && !self.is_busy() {
            self.outgoing.clear();
            frontend::terminate(&mut self.outgoing);
            socket::send_now(&mut self.socket, &self.outgoing);
        }
    }
}

fn texts(row: &DataRowBody) -> Result<Vec<String>, Failure> {
    let text = |range: Option<std::ops::Range<usize>>| {
        let bytes: &[u8] = range
            .and_then(|it| row.buffer().get(it))
            .unwrap_or_default();
        Ok(String::from_utf8_lossy(bytes).into_owned())
    };
    let ranges = row.ranges();
    ranges.map(text).collect().map_err(Failure::malformed)
}

/// The server's own notices can quote values.
fn log_notice(notice: PostgresError) {
    if failure::is_raised_by_user(&notice) {
        tracing::info!(target: "argentsea", severity = notice.severity(), "{}", notice.message());
    }
}
