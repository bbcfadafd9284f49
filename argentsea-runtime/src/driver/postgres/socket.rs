//! A socket to the server, encrypted or not.

use std::io;
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, Interest};
use tokio::net::TcpStream;

use crate::config::EndpointSettings;

pub(super) type Socket = Box<dyn Stream>;

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "tls"), allow(dead_code))]
pub(super) enum Encryption {
    Off,
    IfOffered,
    Required,
}

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {
    /// Whether it is open and nothing has arrived. It makes no system call unless the runtime has
    /// seen something arrive.
    fn is_quiet(&self) -> bool;
}

macro_rules! plain_stream {
    ($stream:ty) => {
        impl Stream for $stream {
            fn is_quiet(&self) -> bool {
                let peek = || SockRef::from(self).peek(&mut [MaybeUninit::uninit()]);
                let peeked = self.try_io(Interest::READABLE, peek);
                // This is how a socket tells that its runtime has stopped.
                let ready = self.poll_write_ready(&mut Context::from_waker(Waker::noop()));
                peeked.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
                    && !matches!(ready, Poll::Ready(Err(_)))
            }
        }
    };
}
plain_stream!(TcpStream);
#[cfg(unix)]
plain_stream!(tokio::net::UnixStream);

/// The server that a connection has reached, of the several that a list or a name may stand for.
pub(super) enum Peer {
    Tcp(SocketAddr),
    #[cfg(unix)]
    Unix(String),
}

/// Connects to `peer` if it is given, and otherwise to the host.
pub(super) async fn dial(
    settings: &EndpointSettings,
    peer: Option<&Peer>,
) -> io::Result<(Socket, Peer)> {
    let (host, port) = (settings.host.as_str(), settings.port);
    let stream = match peer {
        Some(Peer::Tcp(address)) => TcpStream::connect(address).await?,
        #[cfg(unix)]
        Some(Peer::Unix(path)) => return dial_unix(path.clone()).await,
        #[cfg(unix)]
        None if host.starts_with('/') => return dial_unix(format!("{host}/.s.PGSQL.{port}")).await,
        None => TcpStream::connect((host, port)).await?,
    };
    stream.set_nodelay(true)?;
    if let Some(keep_alive) = keep_alive(settings) {
        SockRef::from(&stream).set_tcp_keepalive(&keep_alive)?;
    }
    let peer = stream.peer_addr()?;
    Ok((Box::new(stream), Peer::Tcp(peer)))
}

#[cfg(unix)]
async fn dial_unix(path: String) -> io::Result<(Socket, Peer)> {
    let stream = tokio::net::UnixStream::connect(&path).await?;
    Ok((Box::new(stream), Peer::Unix(path)))
}

fn keep_alive(settings: &EndpointSettings) -> Option<TcpKeepalive> {
    let own = &settings.postgres;
    let mut keep_alive = TcpKeepalive::new();
    if let Some(time) = own.tcp_keep_alive_time {
        keep_alive = keep_alive.with_time(time);
    }
    if let Some(interval) = own.tcp_keep_alive_interval {
        keep_alive = keep_alive.with_interval(interval);
    }
    (own.tcp_keep_alive || own.tcp_keep_alive_time.is_some()).then_some(keep_alive)
}

/// Sends what fits without waiting.
pub(super) fn send_now(socket: &mut Socket, bytes: &[u8]) {
    let _ = Pin::new(socket).poll_write(&mut Context::from_waker(Waker::noop()), bytes);
}
