//! What a silo answers to Restate.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use argentsea::__engine::{bad_setting, in_doubt};
use argentsea::{Error, GrainId};
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use restate_sdk_shared_core::Input;
use tokio::time::Instant;
use tracing::Instrument;

use super::envelope::{self, Answer, Call, MAX_BYTES, MAX_SKEW, Standing, VALIDITY, WitnessName};
use super::keys::{Binding, Direction};
use super::protocol::{self, HANDLER, Invocation, MANIFEST_TYPE};
use super::settings::Settings;
use super::traces;
use super::witness::{CLAIM_PATH, MAX_CLAIM_BYTES, Witness};
use crate::activations::Activations;
use crate::request::{Attempt, Request, Superseded};

const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);

type Response = hyper::Response<Full<Bytes>>;

pub(super) struct Endpoint {
    settings: Settings,
    activations: Arc<Activations>,
    invoke_path: String,
    phase: Mutex<Phase>,
    witness: Witness,
    /// When it last logged a bad signature.
    complained_at: Mutex<Option<Instant>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// It is no member of the cluster, which may have an embedded silo.
    Joining,
    Serving,
    /// It takes only the calls that its own turns may be waiting for.
    Leaving,
}

impl Endpoint {
    pub fn new(settings: Settings, name: WitnessName, activations: Arc<Activations>) -> Self {
        Self {
            invoke_path: format!("/invoke/{}/{HANDLER}", settings.keys.service()),
            witness: Witness::new(name, settings.keys.clone()),
            complained_at: Mutex::default(),
            settings,
            activations,
            phase: Mutex::new(Phase::Joining),
        }
    }

    pub fn enter(&self, phase: Phase) {
        *self.phase.lock() = phase;
    }

    pub async fn respond(&self, request: hyper::Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        // A balancer may put a prefix before these, which Restate does not sign.
        let paths = [&self.invoke_path[..], "/discover", "/health", CLAIM_PATH];
        let path = paths.iter().find(|&path| head.uri.path().ends_with(path));
        match path.copied() {
            None => return status(StatusCode::NOT_FOUND),
            Some("/health") if *self.phase.lock() != Phase::Serving => {
                return status(StatusCode::SERVICE_UNAVAILABLE);
            }
            Some("/health") => return status(StatusCode::OK),
            Some(CLAIM_PATH) => {
                let body = Limited::new(body, MAX_CLAIM_BYTES).collect().await;
                let nonce = head.uri.query().unwrap_or_default();
                return match (body.ok()).and_then(|it| self.witness.answer(nonce, &it.to_bytes())) {
                    Some(sealed) => content(protocol::MEDIA_TYPE, sealed.into()),
                    None => status(StatusCode::FORBIDDEN),
                };
            }
            Some(path) if !self.is_signed(&head.headers, path) => {
                return status(StatusCode::UNAUTHORIZED);
            }
            Some("/discover") => {
                let manifest = protocol::manifest(self.settings.keys.service());
                return content(MANIFEST_TYPE, manifest.into());
            }
            Some(_) => {}
        }
        let Ok(body) = Limited::new(body, MAX_BYTES).collect().await else {
            return status(StatusCode::BAD_REQUEST);
        };
        let Ok((invocation, input)) = Invocation::read(head.headers, body.to_bytes()) else {
            return status(StatusCode::BAD_REQUEST);
        };
        match self.invoke(input).await.transpose() {
            Ok(answer) => {
                let (content_type, body) = invocation.finish(answer);
                content(content_type, body)
            }
            Err(error) => {
                tracing::error!(%error, "cannot seal an answer");
                status(StatusCode::INTERNAL_SERVER_ERROR)
            }
        }
    }

    fn is_signed(&self, headers: &HeaderMap, path: &str) -> bool {
        let Err(cause) = (self.settings.signers).check(headers, path, SystemTime::now()) else {
            return true;
        };
        let mut last = self.complained_at.lock();
        if last.is_none_or(|it| it.elapsed() >= COMPLAINT_INTERVAL) {
            *last = Some(Instant::now());
            tracing::error!("refused a request, as {cause}");
        }
        false
    }

    /// The sealed answer, or none for what does not open.
    async fn invoke(&self, input: Input) -> Option<Result<Vec<u8>, Error>> {
        let mut binding = Binding {
            direction: Direction::Call,
            object: &input.key,
            ticket: input.idempotency_key.as_deref()?,
        };
        let (plain, key) = self.settings.keys.open(binding, &input.input)?;
        let outcome = self.run(binding, plain.into()).await;
        let failed = |error: Error| (Answer::Failed(error.into()), Vec::new());
        let (answer, payload) = outcome.unwrap_or_else(failed);
        let witness = self.witness.name.clone();
        let packed = envelope::pack(&envelope::Response { answer, witness }, &payload);
        binding.direction = Direction::Answer;
        Some(packed.and_then(|plain| key.seal(binding, &plain)))
    }

    async fn run(&self, binding: Binding<'_>, plain: Bytes) -> Result<(Answer, Vec<u8>), Error> {
        let (call, payload): (Call, _) = envelope::unpack(&plain).map_err(in_doubt)?;
        let not_now = |why: &str| Ok((Answer::NotNow(why.to_owned()), Vec::new()));
        let Ok(patience) = call.expires.duration_since(SystemTime::now()) else {
            return not_now("by the silo's clock, the call had expired");
        };
        if patience > VALIDITY + MAX_SKEW {
            let error = bad_setting("the caller's clock is ahead of the silo's");
            // A copy of the ticket could run later.
            let can_run = !matches!(call.standing, Standing::Enquiry);
            return Err(if can_run { in_doubt(error) } else { error });
        }
        let span = tracing::info_span!(parent: None, "restate.invocation", ticket = binding.ticket);
        traces::extract(&span, &call.trace);
        let request = Request {
            grain: GrainId::new(&call.grain_type, &call.key)?,
            kind: call.kind,
            payload: plain.slice_ref(payload),
            id: Some(call.id),
            chain: call.chain,
            deadline: Instant::now() + patience,
            span: span.clone(),
            attempt: Some(Attempt {
                sent_at: call.sent_at,
                is_repeat: matches!(call.standing, Standing::Repeat),
            }),
        };
        if *self.phase.lock() == Phase::Joining || !self.activations.admits(&request) {
            return not_now("the silo is starting or stopping");
        }
        match &call.standing {
            Standing::Enquiry => return not_now("the caller knew no silo"),
            Standing::First(witness) => {
                let claim = (call.expires, binding.ticket.to_owned());
                if !self.witness.claim(witness, claim).await {
                    return not_now("the call may have run before");
                }
            }
            Standing::Repeat => {}
        }
        let (deadline, turn) = (request.deadline, self.activations.run(request));
        let reply = match turn.instrument(span).await {
            // Its caller may wait longer than a seal lasts.
            Err(_) if Instant::now() >= deadline => return not_now("the turn has not ended"),
            Err(error) if error.downcast_ref::<Superseded>().is_some() => {
                return not_now(&Superseded.to_string());
            }
            reply => reply?,
        };
        let has_written = reply.has_written;
        Ok((Answer::Done { has_written }, reply.bytes))
    }
}

fn status(code: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = code;
    response
}

fn content(content_type: &'static str, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body));
    (response.headers_mut()).insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
