//! Lets several of the driver's requests share one `Sync`, and so one `ReadyForQuery`.
//!
//! PgBouncer 1.18 takes a session for idle after each `ReadyForQuery` outside a transaction, even
//! if it has passed on further requests. If the client dies then, their replies go to the next one.
//! The driver ends every request with a `Sync`. This stream leaves out those that it is told to, and
//! gives the driver the `ReadyForQuery` that it expects for each.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, ready};

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

/// A message's type and length.
const HEADER: usize = 5;
const READY: &[u8] = b"Z\0\0\0\x05T";

/// What a connection tells its stream.
#[derive(Default)]
pub(super) struct Syncs {
    has_logged_in: AtomicBool,
    to_join: AtomicUsize,
    is_probe_next: AtomicBool,
}

impl Syncs {
    /// The messages of a login are framed in other ways.
    pub fn logged_in(&self) {
        self.has_logged_in.store(true, SeqCst);
    }

    /// Joins each of the next `count` statements to the one after it. They must be queued and not
    /// yet sent. After one of them fails the server skips the rest, which get an empty reply.
    pub fn join(&self, count: usize) {
        self.to_join.store(count, SeqCst);
    }

    /// Answers the next `check_connection` with the end of the requests before it, if any are open.
    pub fn absorb_probe(&self) {
        self.is_probe_next.store(true, SeqCst);
    }
}

/// What ends the reply to a request.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// The server's `ReadyForQuery`.
    Ready,
    /// Its statement's completion or error.
    Joined,
    /// The end of the reply before it.
    Absorbed,
}

pub(super) struct SyncFilter<S> {
    stream: S,
    syncs: Arc<Syncs>,
    /// One for each request whose reply has not ended.
    endings: VecDeque<Ending>,
    /// How many of the next outgoing bytes have been looked at, and are to be sent.
    cleared: usize,
    last_sent: u8,
    /// The start of the incoming message, and how much of it has arrived.
    header: [u8; HEADER],
    received: usize,
    /// Incoming bytes that no longer fit the caller's buffer.
    backlog: Vec<u8>,
}

/// The size of the whole message.
fn size([_, length @ ..]: [u8; HEADER]) -> usize {
    (u32::from_be_bytes(length) as usize)
        .saturating_add(1)
        .max(HEADER)
}

impl<S> SyncFilter<S> {
    pub fn new(stream: S, syncs: Arc<Syncs>) -> Self {
        Self {
            stream,
            syncs,
            endings: VecDeque::new(),
            cleared: 0,
            last_sent: 0,
            header: [0; HEADER],
            received: 0,
            backlog: Vec::new(),
        }
    }

    /// How the request that a `Sync` ends now will be answered.
    fn ending(&self) -> Ending {
        let syncs = &self.syncs;
        match self.last_sent {
            b'E' if syncs.to_join.load(SeqCst) > 0 => Ending::Joined,
            b'S' | b'Q' if syncs.is_probe_next.load(SeqCst) && !self.endings.is_empty() => {
                Ending::Absorbed
            }
            _ => Ending::Ready,
        }
    }

    /// Clears the messages up to a `Sync` that is left out. Returns whether that comes first.
    /// The driver's buffer holds only whole messages.
    fn clear(&mut self, bytes: &[u8]) -> bool {
        while let Some(&header) = bytes.get(self.cleared..).and_then(<[u8]>::first_chunk) {
            let ending = match header[0] {
                b'S' => Some(self.ending()),
                b'Q' => Some(Ending::Ready),
                _ => None,
            };
            let is_left_out = ending.is_some_and(|it| it != Ending::Ready);
            if is_left_out && self.cleared > 0 {
                break;
            }
            if ending == Some(Ending::Joined) {
                self.syncs.to_join.fetch_sub(1, SeqCst);
            } else if header[0] == b'S' && matches!(self.last_sent, 0 | b'S' | b'Q') {
                self.syncs.is_probe_next.store(false, SeqCst);
            }
            self.endings.extend(ending);
            self.last_sent = header[0];
            if is_left_out {
                return true;
            }
            self.cleared += size(header);
        }
        false
    }

    /// How many `ReadyForQuery` messages the driver expects after an incoming one of this type.
    fn owed_after(&mut self, kind: u8) -> usize {
        let mut take = |ending| {
            let count = self.endings.iter().take_while(|it| **it == ending).count();
            self.endings.drain(..count).len()
        };
        match kind {
            b'E' => take(Ending::Joined),
            b'C' | b'I' => usize::from(
                self.endings
                    .pop_front_if(|it| *it == Ending::Joined)
                    .is_some(),
            ),
            // The server ignores a `Sync` while it copies.
            b'Z' | b'G' => {
                self.endings.pop_front();
                std::iter::from_fn(|| self.endings.pop_front_if(|it| *it == Ending::Absorbed))
                    .count()
            }
            _ => 0,
        }
    }

    /// Follows incoming bytes. If a `ReadyForQuery` is owed, they all go to the backlog with it.
    fn receive(&mut self, bytes: &[u8]) {
        let (mut at, mut copied) = (0, 0);
        while at < bytes.len() {
            let rest = &bytes[at..];
            let count = match self.header.get_mut(self.received..) {
                Some(missing @ [_, ..]) => {
                    let count = missing.len().min(rest.len());
                    missing[..count].copy_from_slice(&rest[..count]);
                    count
                }
                _ => (size(self.header) - self.received).min(rest.len()),
            };
            (at, self.received) = (at + count, self.received + count);
            if self.received == size(self.header) {
                self.received = 0;
                for _ in 0..self.owed_after(self.header[0]) {
                    self.backlog.extend_from_slice(&bytes[copied..at]);
                    self.backlog.extend_from_slice(READY);
                    copied = at;
                }
            }
        }
        if copied > 0 {
            self.backlog.extend_from_slice(&bytes[copied..]);
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for SyncFilter<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.backlog.is_empty() {
            let start = buffer.filled().len();
            ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
            if self.syncs.has_logged_in.load(SeqCst) {
                self.receive(&buffer.filled()[start..]);
            }
            if self.backlog.is_empty() {
                return Poll::Ready(Ok(()));
            }
            buffer.set_filled(start);
        }
        let count = self.backlog.len().min(buffer.remaining());
        buffer.put_slice(self.backlog.drain(..count).as_slice());
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for SyncFilter<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        if !self.syncs.has_logged_in.load(SeqCst) {
            return Pin::new(&mut self.stream).poll_write(cx, bytes);
        }
        if self.clear(bytes) {
            return Poll::Ready(Ok(HEADER));
        }
        let cleared = &bytes[..self.cleared.min(bytes.len())];
        let written = ready!(Pin::new(&mut self.stream).poll_write(cx, cleared))?;
        self.cleared -= written;
        Poll::Ready(Ok(written))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

impl<S: TlsStream + Unpin> TlsStream for SyncFilter<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.stream.channel_binding()
    }
}

/// A TLS connector that keeps the filter above the encryption.
pub(super) struct AboveTls<T>(pub T);

impl<S, T> TlsConnect<SyncFilter<S>> for AboveTls<T>
where
    T: TlsConnect<S, Future: Send + 'static>,
{
    type Stream = SyncFilter<T::Stream>;
    type Error = T::Error;
    type Future = BoxFuture<'static, Result<Self::Stream, T::Error>>;

    fn connect(self, plain: SyncFilter<S>) -> Self::Future {
        let SyncFilter { stream, syncs, .. } = plain;
        Box::pin((self.0.connect(stream)).map_ok(|stream| SyncFilter::new(stream, syncs)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn messages(kinds: &str) -> Vec<u8> {
        let message = |kind| match kind {
            b'Z' => READY.to_vec(),
            b'S' => b"S\0\0\0\x04".to_vec(),
            _ => vec![kind, 0, 0, 0, 7, b'Z', b'S', b'C'],
        };
        kinds.bytes().flat_map(message).collect()
    }

    #[test]
    fn each_request_gets_one_ending_however_the_reply_is_cut() {
        let cx = &mut Context::from_waker(std::task::Waker::noop());
        for (reply, expected) in [
            ("2C2DC2CZCZ", "2CZ2DCZ2CZCZZ"),
            ("2C2EZEZ", "2CZ2EZZEZZ"),
            ("EZCZ", "EZZZCZZ"),
        ] {
            for piece in 1..20 {
                let mut filter = SyncFilter::new(Vec::new(), Arc::default());
                filter.syncs.logged_in();
                filter.syncs.join(2);
                filter.syncs.absorb_probe();
                let mut request = messages("BESBESBESQS");
                while let Poll::Ready(Ok(count @ 1..)) =
                    Pin::new(&mut filter).poll_write(cx, &request)
                {
                    request.drain(..count);
                }
                assert_eq!(filter.stream, messages("BEBEBESQ"));

                let mut given = Vec::new();
                for bytes in messages(reply).chunks(piece) {
                    filter.receive(bytes);
                    match filter.backlog.is_empty() {
                        true => given.extend(bytes),
                        false => given.append(&mut filter.backlog),
                    }
                }
                assert_eq!(given, messages(expected), "{reply} in {piece}s");
                assert!(filter.endings.is_empty());
            }
        }
    }
}
