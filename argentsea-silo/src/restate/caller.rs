//! Sends a request through Restate until it is answered or its time is up.
//!
//! A *ticket* is one invocation: Restate's idempotency key, to which the seal is bound. A request
//! keeps its ticket through broken connections, and gets a new one once Restate has given up. Its
//! id stays the same, so its receipt covers all of its tickets.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use argentsea::__engine::{RestateSettings, bad_setting, bad_value, in_doubt, overloaded};
use argentsea::{Error, GrainId};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{Instrument, Span};

use super::envelope::{self, Answer, Call, MAX_SKEW, Response, Standing, VALIDITY, WitnessName};
use super::ingress::{Ingress, Outcome};
use super::keys::{Binding, Direction, Keys, new_ticket};
use super::settings::Settings;
use super::traces;
use crate::activations::Types;
use crate::call_id::{CallId, SHORTEST_LIFETIME};
use crate::request::{Reply, Request, Transport};

const MAX_WAITING: usize = 1_000;
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(crate) fn transport(settings: (RestateSettings, String)) -> Result<Arc<dyn Transport>, Error> {
    Ok(Arc::new(Caller::new(&Settings::check(settings)?, None)))
}

pub(super) struct Caller {
    ingress: Ingress,
    keys: Arc<Keys>,
    /// This process's calls under way, by object. The queue itself is Restate's, and has no bound.
    waiting: Mutex<HashMap<String, usize>>,
    /// The silo that answered last.
    witness: Mutex<Option<WitnessName>>,
    /// Those of this process's silo.
    types: Option<Types>,
}

struct Ticket {
    name: String,
    sealed: Bytes,
    sealed_at: Instant,
    sent_at: SystemTime,
    can_run: bool,
    span: Span,
}

/// What is known of a request that has no answer yet.
#[derive(Default)]
struct Progress {
    /// Restate may hold the present ticket, and that can run.
    is_sent: bool,
    /// When the first ticket was sealed whose turn may have run, or may still be running.
    doubt: Option<Instant>,
    obstacle: Option<String>,
}

impl Transport for Caller {
    fn call(&self, request: Request) -> BoxFuture<'_, Result<Reply, Error>> {
        Box::pin(async move {
            let object = self.keys.object_of(&request.grain);
            let _place = self.take_place(&object)?;
            let mut progress = Progress::default();
            let attempts = self.send(&request, &object, &mut progress);
            let outcome = timeout_at(request.deadline, attempts).await;
            let is_in_doubt = progress.is_sent || progress.doubt.is_some();
            match outcome.unwrap_or_else(|_| Err(progress.time_out())) {
                Err(error) if is_in_doubt => Err(in_doubt(error)),
                outcome => outcome,
            }
        })
    }

    fn check_hosted(&self, grain: &GrainId, message: &str) -> Result<(), Error> {
        (self.types.as_ref()).map_or(Ok(()), |types| types.check_hosted(grain, message))
    }
}

impl Caller {
    pub fn new(settings: &Settings, silo: Option<(WitnessName, Types)>) -> Self {
        let (witness, types) = silo.unzip();
        Self {
            ingress: Ingress::new(&settings.ingress, settings.keys.service()),
            keys: settings.keys.clone(),
            waiting: Mutex::default(),
            witness: Mutex::new(witness),
            types,
        }
    }

    async fn send(
        &self,
        request: &Request,
        object: &str,
        progress: &mut Progress,
    ) -> Result<Reply, Error> {
        let id = request.id.clone().unwrap_or_else(CallId::random);
        let mut ticket = self.seal(request, &id, object, None)?;
        let mut pause = FIRST_PAUSE;
        loop {
            let was_sent = std::mem::replace(&mut progress.is_sent, ticket.can_run);
            let post = (self.ingress).post(object, &ticket.name, ticket.sealed.clone());
            let (obstacle, has_ended) = match post.instrument(ticket.span.clone()).await {
                Outcome::Answered(sealed) => {
                    let plain = self.open(object, &ticket, &sealed)?;
                    let (response, payload): (Response, _) = envelope::unpack(&plain)?;
                    *self.witness.lock() = Some(response.witness);
                    match response.answer {
                        Answer::Done { has_written } => {
                            let bytes = payload.to_vec();
                            return Ok(Reply { bytes, has_written });
                        }
                        Answer::Failed(error) => {
                            *progress = Progress::default();
                            return Err(error.into());
                        }
                        Answer::NotNow(_) if !ticket.can_run => {
                            ticket = self.seal(request, &id, object, None)?;
                            continue;
                        }
                        Answer::NotNow(why) => (why, true),
                    }
                }
                // It is not sealed, and another silo may take the ticket.
                Outcome::Refused(why) => return Err(bad_setting(why)),
                Outcome::Overloaded if !was_sent && progress.doubt.is_none() => {
                    progress.is_sent = false;
                    return Err(overloaded("Restate's ingress has too many requests"));
                }
                Outcome::Overloaded => ("the ingress has too many requests".to_owned(), false),
                Outcome::NotSent(why) => {
                    progress.is_sent = was_sent;
                    (why, false)
                }
                Outcome::Lost(why) => (why, false),
                Outcome::Abandoned(why) => (why, true),
            };
            tracing::debug!(parent: &ticket.span, obstacle, "sending a call again");
            progress.obstacle = Some(obstacle);
            sleep(pause.mul_f32(0.5 + fastrand::f32())).await;
            pause = LONGEST_PAUSE.min(2 * pause);

            if has_ended || ticket.sealed_at.elapsed() > VALIDITY {
                if std::mem::take(&mut progress.is_sent) {
                    progress.doubt.get_or_insert(ticket.sealed_at);
                }
                // Later, the receipt of a turn that ran might have expired.
                let limit = SHORTEST_LIFETIME - VALIDITY - MAX_SKEW;
                if (progress.doubt).is_some_and(|since| since.elapsed() > limit) {
                    return Err(progress.time_out());
                }
                let earlier = progress.doubt.map(|_| ticket.sent_at);
                ticket = self.seal(request, &id, object, earlier)?;
            }
        }
    }

    /// `earlier` is when the last ticket was sent, if any can have run.
    fn seal(
        &self,
        request: &Request,
        id: &CallId,
        object: &str,
        earlier: Option<SystemTime>,
    ) -> Result<Ticket, Error> {
        let (name, sealed_at, now) = (new_ticket()?, Instant::now(), SystemTime::now());
        let standing = match earlier {
            Some(_) => Standing::Repeat,
            None => (self.witness.lock().clone()).map_or(Standing::Enquiry, Standing::First),
        };
        // The clock may have been set back.
        let sent_at = earlier.map_or(now, |it| now.max(it + Duration::from_micros(1)));
        let span = tracing::info_span!(parent: &request.span, "restate.call", ticket = name);
        let patience = request.deadline.saturating_duration_since(sealed_at);
        let call = Call {
            grain_type: request.grain.grain_type().to_owned(),
            key: request.grain.key().to_owned(),
            kind: request.kind.clone(),
            id: id.clone(),
            chain: request.chain.clone(),
            standing,
            sent_at,
            expires: now + patience.min(VALIDITY),
            trace: traces::inject(&span),
        };
        let binding = Binding {
            direction: Direction::Call,
            object,
            ticket: &name,
        };
        let sealed = (self.keys).seal(binding, &envelope::pack(&call, &request.payload)?)?;
        Ok(Ticket {
            name,
            sealed: sealed.into(),
            sealed_at,
            sent_at,
            can_run: !matches!(call.standing, Standing::Enquiry),
            span,
        })
    }

    fn open(&self, object: &str, ticket: &Ticket, sealed: &[u8]) -> Result<Vec<u8>, Error> {
        let binding = Binding {
            direction: Direction::Answer,
            object,
            ticket: &ticket.name,
        };
        let opened = self.keys.open(binding, sealed).map(|(plain, _)| plain);
        opened
            .ok_or_else(|| bad_value("what came from the ingress is no silo's answer to this call"))
    }

    fn take_place<'a>(&'a self, object: &'a str) -> Result<Place<'a>, Error> {
        let mut waiting = self.waiting.lock();
        let count = waiting.entry(object.to_owned()).or_default();
        // One of them has its turn.
        if *count > MAX_WAITING {
            let message = format_args!("{MAX_WAITING} calls already wait for the grain");
            return Err(overloaded(message));
        }
        *count += 1;
        Ok(Place(self, object))
    }
}

impl Progress {
    fn time_out(&self) -> Error {
        match &self.obstacle {
            Some(why) => Error::unavailable(format_args!("no answer came in time ({why})"), false),
            None => Error::unavailable("no answer came in time", false),
        }
    }
}

struct Place<'a>(&'a Caller, &'a str);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if let Entry::Occupied(mut count) = self.0.waiting.lock().entry(self.1.to_owned()) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}
