//! One request to Restate's ingress, at whichever of its addresses last worked.

use std::error::Error as _;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::header::CONTENT_TYPE;
use hyper::{Request, StatusCode};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};

use super::envelope::MAX_BYTES;
use super::protocol::{HANDLER, MEDIA_TYPE, REFUSAL};

const PING_INTERVAL: Duration = Duration::from_secs(1);
/// A node that is silent for so long is left for the next.
const SILENCE: Duration = Duration::from_secs(2);
const MAX_QUOTED_BYTES: usize = 300;

pub(super) type Http = Client<HttpConnector, Full<Bytes>>;

pub(super) struct Ingress {
    http: Http,
    /// The service's URL at each address.
    urls: Vec<String>,
    current: AtomicUsize,
}

pub(super) enum Outcome {
    /// A silo's answer, still sealed.
    Answered(Bytes),
    /// A silo did not take the call, because of this mistake in the configuration.
    Refused(&'static str),
    /// The ingress has too many requests, and did not take this one.
    Overloaded,
    /// Restate did not get or take the request.
    NotSent(String),
    /// Restate may have the request. The same ticket finds it.
    Lost(String),
    /// Restate has given up on the ticket. Its turn may have run.
    Abandoned(String),
}

pub(super) fn http() -> Http {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(SILENCE));
    Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .pool_timer(TokioTimer::new())
        .http2_only(true)
        .http2_keep_alive_interval(PING_INTERVAL)
        .http2_keep_alive_timeout(SILENCE)
        .build(connector)
}

impl Ingress {
    pub fn new(addresses: &[String], service: &str) -> Self {
        let url = |address| format!("{address}/restate/call/{service}");
        Self {
            http: http(),
            urls: addresses.iter().map(url).collect(),
            current: fastrand::usize(..addresses.len().max(1)).into(),
        }
    }

    pub async fn post(&self, object: &str, ticket: &str, sealed: Bytes) -> Outcome {
        let index = self.current.load(Ordering::Relaxed);
        let Some(url) = self.urls.get(index) else {
            return Outcome::NotSent("it has no address".to_owned());
        };
        let outcome = self.post_to(url, object, ticket, sealed).await;
        if let Outcome::NotSent(_) | Outcome::Lost(_) | Outcome::Overloaded = outcome {
            // Of the calls that fail together, only the first moves on.
            let (next, order) = ((index + 1) % self.urls.len(), Ordering::Relaxed);
            let _ = self.current.compare_exchange(index, next, order, order);
        }
        outcome
    }

    async fn post_to(&self, url: &str, object: &str, ticket: &str, sealed: Bytes) -> Outcome {
        let request = Request::post(format!("{url}/{object}/{HANDLER}"))
            .header(CONTENT_TYPE, MEDIA_TYPE)
            .header("idempotency-key", ticket)
            .body(Full::new(sealed));
        let response = match request {
            Ok(request) => self.http.request(request).await,
            Err(error) => return Outcome::NotSent(format!("{url}: {error}")),
        };
        let (head, body) = match response {
            Ok(response) => response.into_parts(),
            Err(error) => {
                let causes = std::iter::successors(error.source(), |&cause| cause.source());
                let why = format!("{url}: {}", causes.last().unwrap_or(&error));
                return match error.is_connect() {
                    true => Outcome::NotSent(why),
                    false => Outcome::Lost(why),
                };
            }
        };
        let body = match Limited::new(body, MAX_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) => return Outcome::Lost(format!("{url}: {error}")),
        };
        let why = || {
            let text = String::from_utf8_lossy(&body[..body.len().min(MAX_QUOTED_BYTES)]);
            format!("{url}: {} {text}", head.status)
        };
        let source = head.headers.get("x-restate-error-source");
        let has_ended = source.is_some_and(|source| source == "invocation");
        match head.status {
            StatusCode::OK => Outcome::Answered(body),
            REFUSAL if has_ended => {
                Outcome::Refused("the silo lacks the first of this caller's Orleans:Restate:Keys")
            }
            // Restate passes a silo's status on only in its message.
            _ if has_ended && why().contains("401 Unauthorized") => Outcome::Refused(
                "the silo does not accept Restate's signature; its log says why, and its \
                 Orleans:Restate:IdentityKeys must have the key that Restate logs at its start",
            ),
            _ if has_ended => Outcome::Abandoned(why()),
            StatusCode::TOO_MANY_REQUESTS => Outcome::Overloaded,
            StatusCode::NOT_FOUND => Outcome::NotSent(format!(
                "{url} is unknown: register the silos with Restate, and give callers their \
                 NameKey and ClusterId"
            )),
            StatusCode::BAD_REQUEST
            | StatusCode::UNAUTHORIZED
            | StatusCode::FORBIDDEN
            | StatusCode::PAYLOAD_TOO_LARGE => Outcome::NotSent(why()),
            _ => Outcome::Lost(why()),
        }
    }
}
