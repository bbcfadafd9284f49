//! What tiberius reads and writes: the socket, or a TLS session over it.

use std::io::{self, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::io::{AsyncRead, AsyncWrite};
use rustls::ClientConnection;

use super::socket::Socket;

pub(super) enum Stream {
    Plain(Socket),
    Encrypted(Box<Encrypted>),
}

pub(super) struct Encrypted {
    socket: Socket,
    session: ClientConnection,
    /// What tiberius has yet to read of the reply to PRELOGIN. Until then, all that it writes is its
    /// own PRELOGIN, which is dropped.
    prelogin_reply: Vec<u8>,
}

/// The socket as rustls takes one. `WouldBlock` means that the task will be woken.
struct Polled<'a, 'b>(&'a mut Socket, &'a mut Context<'b>);

fn or_would_block(polled: Poll<io::Result<usize>>) -> io::Result<usize> {
    match polled {
        Poll::Ready(result) => result,
        Poll::Pending => Err(io::ErrorKind::WouldBlock.into()),
    }
}

fn or_pending(result: io::Result<usize>) -> Poll<io::Result<usize>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Poll::Pending,
        result => Poll::Ready(result),
    }
}

impl Read for Polled<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        or_would_block(Pin::new(&mut *self.0).poll_read(self.1, buffer))
    }
}

impl Write for Polled<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        or_would_block(Pin::new(&mut *self.0).poll_write(self.1, bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Encrypted {
    pub fn new(socket: Socket, session: ClientConnection, prelogin_reply: Vec<u8>) -> Self {
        Self {
            socket,
            session,
            prelogin_reply,
        }
    }

    fn poll_read(&mut self, cx: &mut Context<'_>, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        if !self.prelogin_reply.is_empty() {
            let count = self.prelogin_reply.as_slice().read(buffer)?;
            self.prelogin_reply.drain(..count);
            return Poll::Ready(Ok(count));
        }
        loop {
            if let read @ Poll::Ready(_) = or_pending(self.session.reader().read(buffer)) {
                return read;
            }
            let mut socket = Polled(&mut self.socket, cx);
            ready!(or_pending(self.session.read_tls(&mut socket)))?;
            (self.session.process_new_packets()).map_err(io::Error::other)?;
        }
    }

    fn poll_write(&mut self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if !self.prelogin_reply.is_empty() {
            return Poll::Ready(Ok(bytes.len()));
        }
        ready!(self.poll_flush(cx))?;
        Poll::Ready(self.session.writer().write(bytes))
    }

    fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut socket = Polled(&mut self.socket, cx);
        while self.session.wants_write() {
            if ready!(or_pending(self.session.write_tls(&mut socket)))? == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        match self.get_mut() {
            Self::Plain(socket) => Pin::new(socket).poll_read(cx, buffer),
            Self::Encrypted(encrypted) => encrypted.poll_read(cx, buffer),
        }
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        match self.get_mut() {
            Self::Plain(socket) => Pin::new(socket).poll_write(cx, bytes),
            Self::Encrypted(encrypted) => encrypted.poll_write(cx, bytes),
        }
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self.get_mut() {
            Self::Plain(_) => Poll::Ready(Ok(())),
            Self::Encrypted(encrypted) => encrypted.poll_flush(cx),
        }
    }

    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}
