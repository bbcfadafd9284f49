//! Lets a ticket run only once, on whichever silo, without a write to a database.
//!
//! A caller names a silo in the seal, and that silo remembers the ticket until it expires. Without
//! its leave nothing runs: the caller then sends a repeat, whose outcome is stored.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use argentsea::Error;
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::{Request, StatusCode};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use super::envelope::{self, WitnessName};
use super::ingress::{Http, http};
use super::keys::{Binding, Direction, Keys, new_ticket};

pub(super) const CLAIM_PATH: &str = "/claim";
pub(super) const MAX_CLAIM_BYTES: usize = 4096;
const MAX_TICKETS: usize = 500_000;
const PATIENCE: Duration = Duration::from_secs(1);
/// How long a witness that did not answer is not asked, so that queued calls do not each wait for it.
const SILENCE: Duration = Duration::from_secs(5);

/// When a ticket expires, and its name.
type Claim = (SystemTime, String);

pub(super) struct Witness {
    pub name: WitnessName,
    keys: Arc<Keys>,
    http: Http,
    granted: Mutex<Granted>,
    /// By id, since when other witnesses have not answered.
    silent: Mutex<HashMap<String, Instant>>,
}

struct Granted {
    tickets: BTreeSet<Claim>,
    /// The expiry of the last ticket that was dropped. The clock may be set back.
    forgotten: SystemTime,
}

impl Witness {
    pub fn new(name: WitnessName, keys: Arc<Keys>) -> Self {
        Self {
            name,
            keys,
            http: http(),
            granted: Mutex::new(Granted::new()),
            silent: Mutex::default(),
        }
    }

    /// Whether this silo may run the ticket, which no other then can.
    pub async fn claim(&self, witness: &WitnessName, claim: Claim) -> bool {
        if witness.id == self.name.id {
            return self.granted.lock().add(claim, SystemTime::now());
        }
        let is_recent = |since: &Instant| since.elapsed() < SILENCE;
        if self.silent.lock().get(&witness.id).is_some_and(is_recent) {
            return false;
        }
        let cause = match timeout(PATIENCE, self.ask(witness, &claim)).await {
            Ok(Ok(is_granted)) => return is_granted,
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        let mut silent = self.silent.lock();
        silent.retain(|_, since| is_recent(since));
        if silent.insert(witness.id.clone(), Instant::now()).is_none() {
            let silo = witness.address;
            tracing::warn!(%silo, cause, "cannot reach a silo, so the calls that name it are sent again");
        }
        false
    }

    async fn ask(&self, witness: &WitnessName, claim: &Claim) -> Result<bool, Error> {
        // Without it, a grant could be replayed.
        let nonce = new_ticket()?;
        let mut binding = Binding {
            direction: Direction::Claim,
            object: &witness.id,
            ticket: &nonce,
        };
        let sealed = self.keys.seal(binding, &envelope::pack(claim, &[])?)?;
        let url = format!("http://{}{CLAIM_PATH}?{nonce}", witness.address);
        let request = Request::post(url).body(Full::new(Bytes::from(sealed)));
        let response = self.http.request(request.map_err(Error::other)?).await;
        let (head, body) = response.map_err(Error::other)?.into_parts();
        let body = Limited::new(body, MAX_CLAIM_BYTES).collect().await;
        binding.direction = Direction::Grant;
        let opened = (self.keys).open(binding, &body.map_err(Error::other)?.to_bytes());
        match opened.filter(|_| head.status == StatusCode::OK) {
            Some((plain, _)) => Ok(envelope::unpack(&plain)?.0),
            None => Err(Error::other("another process has its address")),
        }
    }

    /// The sealed answer to another silo's claim, unless that does not open.
    pub fn answer(&self, nonce: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let mut binding = Binding {
            direction: Direction::Claim,
            object: &self.name.id,
            ticket: nonce,
        };
        let (plain, key) = self.keys.open(binding, sealed)?;
        let (claim, _) = envelope::unpack(&plain).ok()?;
        let is_granted = self.granted.lock().add(claim, SystemTime::now());
        binding.direction = Direction::Grant;
        (key.seal(binding, &envelope::pack(&is_granted, &[]).ok()?)).ok()
    }
}

impl Granted {
    fn new() -> Self {
        Self {
            tickets: BTreeSet::new(),
            forgotten: UNIX_EPOCH,
        }
    }

    fn add(&mut self, claim: Claim, now: SystemTime) -> bool {
        while self.tickets.first().is_some_and(|first| first.0 < now)
            && let Some((expiry, _)) = self.tickets.pop_first()
        {
            self.forgotten = expiry;
        }
        claim.0 > self.forgotten && self.tickets.len() < MAX_TICKETS && self.tickets.insert(claim)
    }
}

#[test]
fn a_ticket_is_granted_once_even_after_it_is_forgotten() {
    let at = |seconds| UNIX_EPOCH + Duration::from_secs(seconds);
    let mut granted = Granted::new();
    let mut add = |name: &str, expiry, now| granted.add((at(expiry), name.to_owned()), at(now));
    assert!(add("a", 30, 1) && add("b", 30, 2) && !add("a", 30, 3));
    assert!(add("c", 60, 31));
    // The clock has been set back.
    assert!(!add("a", 30, 20) && !add("c", 60, 20));
    assert_eq!(granted.tickets.len(), 1);
}
