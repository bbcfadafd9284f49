//! A small HTTP/2 client and server.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::runtime::Runtime;

use crate::{Result, new_address};

pub type Request = hyper::Request<Bytes>;
pub type Response = hyper::Response<Bytes>;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Its pings cut the requests to a server that has been paused.
static CLIENT: LazyLock<Client<HttpConnector, Full<Bytes>>> = LazyLock::new(|| {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .http2_only(true)
        .http2_keep_alive_interval(Duration::from_secs(1))
        .http2_keep_alive_timeout(Duration::from_secs(2))
        .build(connector)
});

/// Sends the request to this server, whichever it names.
pub async fn send(server: SocketAddr, mut request: Request) -> Result<Response> {
    *request.uri_mut() = format!("http://{server}{}", request.uri().path()).parse()?;
    let (head, body) = CLIENT.request(request.map(Full::new)).await?.into_parts();
    Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
}

pub fn status(code: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = code;
    response
}

/// Serves until the process ends.
pub fn serve<F: Future<Output = Response> + Send + 'static>(
    respond: impl Fn(Request) -> F + Clone + Send + Sync + 'static,
) -> Result<SocketAddr> {
    let address = new_address();
    let listener = std::net::TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    let service = service_fn(move |request: hyper::Request<hyper::body::Incoming>| {
        let respond = respond.clone();
        async move {
            let (head, body) = request.into_parts();
            let response = match body.collect().await {
                Ok(body) => respond(Request::from_parts(head, body.to_bytes())).await,
                Err(_) => status(StatusCode::BAD_REQUEST),
            };
            Ok::<_, Infallible>(response.map(Full::new))
        }
    });
    RUNTIME.spawn(async move {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        while let Ok((socket, _)) = listener.accept().await {
            let _ = socket.set_nodelay(true);
            let builder = http2::Builder::new(TokioExecutor::new());
            tokio::spawn(builder.serve_connection(TokioIo::new(socket), service.clone()));
        }
    });
    Ok(address)
}
