//! An activation on a silo, where each turn commits as one unit, with the receipt of its call.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use futures_util::future::try_join;

use super::gate::{Gate, unreadable};
use super::turns::{Unwritten, has_changed};
use super::{Activation, DeactivationReason, Grain, Hooks};
use crate::Client;
use crate::base::error::{Error, Reach};
use crate::unit::{Place, Receipt, Staging, Written, wait_for};

/// How many turns may have ended while their commits are under way.
const MOST_TURNS_AHEAD: usize = 1000;

/// Begins a stored reply, which is a JSON string of this version mark and Base64.
const REPLY_MARK: &str = "\"1:";

/// Stands in a receipt's place from a turn's first early commit. The reply then has another id.
const MARKER: &str = "\"begun\"";

/// The receipt of a call that may come again.
#[derive(Clone, Copy)]
pub struct ReceiptTerms<'t> {
    /// Tells the call from all others to grains of this database.
    pub id: &'t str,
    /// How long a repeat is known as one.
    pub lifetime: Duration,
    /// Whether the call runs again after a turn of it has committed early and then failed.
    pub is_at_least_once: bool,
    /// When its caller sent it, if other silos may be running it too.
    pub sent_at: Option<SystemTime>,
}

impl ReceiptTerms<'_> {
    fn receipt_id(&self) -> String {
        format!("call/{}", self.id)
    }

    fn receipt(&self, reply: &[u8]) -> Receipt {
        let mut text = REPLY_MARK.to_owned();
        BASE64_STANDARD_NO_PAD.encode_string(reply, &mut text);
        text.push('"');
        Receipt {
            id: self.receipt_id(),
            reply: text,
            lifetime: self.lifetime,
        }
    }

    /// Says that a part of the turn has committed.
    fn marker(&self) -> Option<Receipt> {
        (!self.is_at_least_once).then(|| Receipt {
            reply: MARKER.to_owned(),
            ..self.receipt(&[])
        })
    }
}

/// What the database knows of a call.
pub enum Precedent {
    /// It has had no effect.
    None,
    /// It has committed, with this reply.
    Reply(Vec<u8>),
    /// A run has begun to commit in parts.
    Interrupted,
    /// A run that was sent no earlier has ended without a reply to keep. It must be sent anew.
    Superseded,
}

/// A turn whose handler has returned.
pub struct Ending {
    /// The handler's answer, which holds only if the turn [becomes durable](Self::durable).
    pub reply: Result<Vec<u8>, Error>,
    /// Whether the call has taken effect, or may have.
    pub has_written: bool,
    /// Whether a commit of the turn has ended already, so that it must not run again.
    pub has_begun: bool,
    has_committed: bool,
    has_receipt: bool,
    commit: Result<Option<Written>, Error>,
    gate: Option<Box<Gate>>,
}

impl Ending {
    /// An answer that waits for no commit.
    pub fn at_once(reply: Result<Vec<u8>, Error>, has_written: bool) -> Self {
        Self {
            reply,
            has_written,
            has_begun: false,
            has_committed: false,
            has_receipt: false,
            commit: Ok(None),
            gate: None,
        }
    }

    /// Waits for the commit of this turn, and of those whose changes it saw.
    pub async fn durable(&mut self) -> Result<(), Error> {
        let outcome = match std::mem::replace(&mut self.commit, Ok(None)) {
            Ok(written) => wait_for(written).await,
            Err(error) => Err(error),
        };
        self.has_receipt &= outcome.is_ok();
        outcome.map_err(|error| match self.has_committed {
            true => error.with_reach(Reach::Unknown),
            false => error,
        })
    }

    /// After [`durable`](Self::durable), keeps the call's other runs from committing, and says
    /// whether none has. It is a [duplicate](Error::is_duplicate) if another has ended first.
    pub async fn settle(&mut self) -> Result<bool, Error> {
        let Some(gate) = self.gate.take() else {
            return Ok(false);
        };
        if !self.has_receipt && !self.has_begun {
            gate.close().await?;
        }
        Ok(!gate.follows_commit())
    }
}

/// An activation whose turns stage their writes.
pub struct Hosted<G: Grain> {
    activation: Activation<G>,
    staging: Staging,
    before: Unwritten,
    /// The commits that may be under way, each with its call's id.
    ahead: VecDeque<(Written, Option<String>)>,
    /// Waiting calls that are known to have no receipt.
    new_calls: HashSet<String>,
    gate: Option<Box<Gate>>,
}

impl<G: Grain> Hosted<G> {
    /// As [`Activation::start_with`].
    pub async fn start(client: &Client, key: G::Key, hooks: &Hooks) -> Result<Self, Error> {
        let staging = Staging::new(client.clone());
        let activation =
            Activation::start_staged(client, key, hooks, Some(staging.clone())).await?;
        staging.offer_home(|| activation.context().tenant_place());
        Ok(Self {
            activation,
            staging,
            before: Unwritten::default(),
            ahead: VecDeque::new(),
            new_calls: HashSet::new(),
            gate: None,
        })
    }

    /// The activation.
    pub fn activation(&self) -> &Activation<G> {
        &self.activation
    }

    /// As [`precedent`](Self::precedent), where other silos may have given the grain turns. It gives
    /// none if the call must run, and the database has other versions of the states or the journal.
    pub async fn precedent_if_current(
        &mut self,
        terms: Option<ReceiptTerms<'_>>,
    ) -> Result<Option<Precedent>, Error> {
        let staging = self.staging.clone();
        let both = try_join(staging.is_cache_current(), self.precedent(terms));
        let (is_current, precedent) = both.await?;
        let is_known = !matches!(precedent, Precedent::None);
        Ok((is_current || is_known).then_some(precedent))
    }

    /// Whether [`look_ahead`](Self::look_ahead) has found that the call has no receipt.
    pub fn is_new(&self, terms: ReceiptTerms<'_>) -> bool {
        self.new_calls.contains(terms.id)
    }

    /// Looks for the receipts of waiting calls together, so that each turn need not wait for a read.
    /// It is only for a grain that no other silo gives turns.
    pub async fn look_ahead(&mut self, calls: &[ReceiptTerms<'_>]) {
        let (client, staging) = (self.activation.context().client(), &self.staging);
        let under_way = HashSet::<_>::from_iter(self.ahead.iter().filter_map(|it| it.1.as_deref()));
        let calls = Vec::from_iter(calls.iter().filter(|it| !under_way.contains(it.id)));
        let ids = Vec::from_iter(calls.iter().map(|it| it.receipt_id()));
        // After an error, each call looks for itself.
        let found = match staging.home() {
            Ok(Some(home)) => client.have_receipts(home, &ids).await.unwrap_or_default(),
            Ok(None) => vec![false; ids.len()],
            Err(_) => Vec::new(),
        };
        let new = calls.iter().zip(found).filter(|(_, is_found)| !is_found);
        self.new_calls = new.map(|(terms, _)| terms.id.to_owned()).collect();
    }

    /// Waits until another turn may begin, and looks for an earlier run of its call.
    pub async fn precedent(&mut self, terms: Option<ReceiptTerms<'_>>) -> Result<Precedent, Error> {
        self.gate = None;
        while let Some((oldest, _)) = self.ahead.front()
            && (oldest.initialized() || self.ahead.len() >= MOST_TURNS_AHEAD)
        {
            oldest.wait().await;
            self.ahead.pop_front();
        }
        let Some(terms) = terms.filter(|it| !self.new_calls.remove(it.id)) else {
            return Ok(Precedent::None);
        };
        let is_same = |(_, id): &&(_, Option<String>)| id.as_deref() == Some(terms.id);
        if let Some((commit, _)) = self.ahead.iter().rfind(is_same) {
            commit.wait().await;
        }
        let Some(home) = self.staging.home()? else {
            return Ok(Precedent::None);
        };
        let client = self.activation.context().client();
        let Some(sent_at) = terms.sent_at else {
            return Box::pin(look_up(client, &home, terms)).await;
        };
        let receipt = terms.receipt(&[]);
        let gate = Gate::find(client, &home, &receipt, sent_at);
        let (mut precedent, gate) = Box::pin(try_join(look_up(client, &home, terms), gate)).await?;
        // That commit may have come between the two reads.
        if gate.follows_commit() && matches!(precedent, Precedent::None) {
            precedent = Box::pin(look_up(client, &home, terms)).await?;
        }
        if gate.is_superseded() && matches!(precedent, Precedent::None) {
            precedent = Precedent::Superseded;
        }
        self.gate = Some(Box::new(gate));
        Ok(precedent)
    }

    /// Begins a turn. What the future of `turn` writes is staged.
    pub fn begin<'a, F: Future, T: FnOnce(&'a mut Activation<G>) -> F>(
        &'a mut self,
        terms: Option<ReceiptTerms<'_>>,
        turn: T,
    ) -> impl Future<Output = F::Output> + use<'a, G, F, T> {
        self.before = self.activation.context().unwritten();
        let gate = self.gate.as_ref().map(|it| it.for_commit());
        self.staging.begin(terms.and_then(|it| it.marker()), gate);
        self.staging.scope(turn(&mut self.activation))
    }

    /// Commits the turn if its handler succeeded, and otherwise drops its writes. A turn that only
    /// `has_caused_writes` of other grains leaves a receipt too.
    pub async fn end(
        &mut self,
        terms: Option<ReceiptTerms<'_>>,
        reply: Result<Vec<u8>, Error>,
        has_caused_writes: bool,
    ) -> Ending {
        let (cx, staging) = (self.activation.context().clone(), &self.staging);
        let has_written = staging.has_staged() || staging.has_committed();
        let mut has_receipt = false;
        let (reply, commit) = match (reply, staging.failure()) {
            (Ok(reply), None) => {
                let has_home = || !matches!(staging.home(), Ok(None));
                let has_effect =
                    staging.has_staged() || (has_written || has_caused_writes) && has_home();
                let receipt = terms.filter(|_| has_effect).map(|it| it.receipt(&reply));
                has_receipt = receipt.is_some();
                (Ok(reply), staging.end(receipt).await)
            }
            // Another run has decided the call, whatever the handler made of that.
            (reply, Some(failure)) if failure.is_duplicate() => (reply, Err(failure)),
            (Ok(reply), Some(_)) if cx.turns().has_seen_failed_commit() => (Ok(reply), Ok(None)),
            (Ok(reply), Some(failure)) => (Ok(reply), Err(failure)),
            (Err(error), failure) => {
                let earlier = failure.map_or_else(|| staging.earlier_commit(), |_| Ok(None));
                if staging.has_staged() || has_changed(self.before, cx.unwritten()) {
                    staging.roll_back(&error);
                }
                match staging.has_committed() {
                    true => (Err(error.with_reach(Reach::Unknown)), earlier),
                    false => (Err(error), earlier),
                }
            }
        };
        if commit.is_err() || staging.failure().is_some() {
            cx.deactivate_because(DeactivationReason::StaleState);
        }
        if let Ok(Some(commit)) = &commit {
            let id = terms.filter(|_| has_written).map(|it| it.id.to_owned());
            self.ahead.push_back((commit.clone(), id));
        }
        Ending {
            reply,
            has_written: has_written || has_caused_writes,
            has_begun: staging.has_begun(),
            has_committed: staging.has_committed(),
            has_receipt,
            commit,
            gate: self.gate.take(),
        }
    }

    /// As [`Activation::stop`], once the commits of its turns have ended.
    pub async fn stop(self) -> Result<(), Error> {
        if let Err(error) = self.staging.earlier_commits_ended().await {
            self.staging.roll_back(&error);
        }
        self.activation.stop().await
    }

    /// Drops the turn under way and the grain, once the commits of earlier turns have ended.
    pub async fn abandon(self) {
        (self.staging).roll_back(&Error::unavailable("the activation was dropped", false));
        for (commit, _) in &self.ahead {
            commit.wait().await;
        }
    }
}

async fn look_up(
    client: &Client,
    home: &Place,
    terms: ReceiptTerms<'_>,
) -> Result<Precedent, Error> {
    let id = terms.receipt_id();
    let Some(mut text) = client.read_receipt(home.clone(), &id).await? else {
        return Ok(Precedent::None);
    };
    if text == MARKER {
        let id = Staging::id_after_marker(&id);
        let reply = client.read_receipt(home.clone(), &id).await;
        match reply.map_err(|error| error.with_reach(Reach::Unknown))? {
            Some(reply) => text = reply,
            None => return Ok(Precedent::Interrupted),
        }
    }
    let encoded = (text.strip_prefix(REPLY_MARK)).and_then(|it| it.strip_suffix('"'));
    let reply = encoded.and_then(|it| BASE64_STANDARD_NO_PAD.decode(it).ok());
    reply.map(Precedent::Reply).ok_or_else(unreadable)
}
