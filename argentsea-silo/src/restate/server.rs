//! Serves the endpoint, over HTTP/2 or HTTP/1.1.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::endpoint::Endpoint;

/// Finds the connections of machines that have vanished.
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// Until its first request, nothing else times a connection out.
const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);
/// A turn holds its stream, so a low limit would make nested calls wait for their callers.
const MAX_STREAMS: u32 = 10_000;

/// Ends once `close` is cancelled and every answer is sent. Dropping it cuts the connections.
pub(super) async fn serve(
    listener: TcpListener,
    endpoint: Arc<Endpoint>,
    close: CancellationToken,
) {
    let mut connections = JoinSet::new();
    while let Some(accepted) = close.run_until_cancelled(listener.accept()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((socket, _)) => {
                connections.spawn(serve_connection(socket, endpoint.clone(), close.clone()));
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

async fn serve_connection(socket: TcpStream, endpoint: Arc<Endpoint>, close: CancellationToken) {
    let _ = socket.set_nodelay(true);
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new());
    (builder.http2().timer(TokioTimer::new()))
        .keep_alive_interval(PING_INTERVAL)
        .max_concurrent_streams(MAX_STREAMS);
    let is_used = AtomicBool::new(false);
    let service = service_fn(|request| {
        is_used.store(true, Relaxed);
        let endpoint = endpoint.clone();
        async move { Ok::<_, Infallible>(endpoint.respond(request).await) }
    });
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), service));
    let unused = async {
        sleep(FIRST_REQUEST_TIMEOUT).await;
        if is_used.load(Relaxed) {
            std::future::pending().await
        }
    };
    tokio::select! {
        _ = connection.as_mut() => return,
        () = unused => return,
        () = close.cancelled() => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = connection.await;
}
