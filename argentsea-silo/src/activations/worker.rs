//! The task that gives one grain its turns, and starts and stops its activations.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use argentsea::__engine::{
    Ending, Hosted, Precedent, ReceiptTerms, check_tenant, in_doubt, within,
};
use argentsea::grain::{DeactivationReason, Hooks};
use argentsea::{Error, ErrorKind, Grain, GrainId, GrainKey};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use tracing::{Instrument, field};

use super::ownership::Ownership;
use super::table::{Call, Next, Table};
use crate::GrainType;
use crate::call_id::CallId;
use crate::chain::Chain;
use crate::request::{Request, Superseded};
use crate::turn::{Route, Turn};

/// What the tasks of one silo's grains share.
pub(super) struct Site {
    pub route: Arc<Route>,
    pub hooks: Hooks,
    pub ownership: Ownership,
    pub table: Mutex<Table>,
    /// A permit for each activation.
    pub room: Arc<Semaphore>,
    /// Told when the table's last grain has gone.
    pub emptied: Notify,
}

struct Worker<G: Grain> {
    grain_type: Arc<GrainType<G>>,
    site: Arc<Site>,
    id: GrainId,
    active: Option<Active<G>>,
}

struct Active<G: Grain> {
    hosted: Hosted<G>,
    used_at: SystemTime,
    /// It is set again only when it has rung, so that a turn costs no timer.
    idle_timer: Option<BoxFuture<'static, ()>>,
    asked_to_stop: BoxFuture<'static, DeactivationReason>,
    _room: OwnedSemaphorePermit,
}

impl<G: Grain> Active<G> {
    fn must_stop(&self) -> bool {
        let cx = self.hosted.activation().context();
        cx.deactivation_reason().is_some()
    }
}

pub(super) async fn run<G: Grain>(
    grain_type: Arc<GrainType<G>>,
    site: Arc<Site>,
    id: GrainId,
    wake: Arc<Notify>,
) {
    let mut worker = Worker {
        grain_type,
        site,
        id,
        active: None,
    };
    loop {
        let next = (worker.site.table.lock()).next(&worker.id, worker.active.is_some());
        let is_to_stop = match next {
            Next::Take(call) => {
                // Boxed, so that an idle grain does not keep the room that a turn needs.
                Box::pin(worker.take(call)).await;
                // Turns that never wait would otherwise let no other task run.
                tokio::task::coop::consume_budget().await;
                false
            }
            Next::Wait => !worker.wait(&wake).await,
            Next::Deactivate => true,
            Next::Exit => break,
        };
        if is_to_stop {
            Box::pin(worker.deactivate()).await;
        }
    }
    if worker.site.table.lock().is_empty() {
        worker.site.emptied.notify_waiters();
    }
}

impl<G: Grain> Worker<G> {
    /// Returns false if the activation is to end.
    async fn wait(&mut self, wake: &Notify) -> bool {
        let Some(active) = &mut self.active else {
            return false;
        };
        let (clock, limit) = (self.site.route.client.clock(), self.grain_type.idle_timeout);
        loop {
            let end = active.used_at + limit;
            let timer = (active.idle_timer).get_or_insert_with(|| clock.sleep_until(end).boxed());
            tokio::select! {
                biased;
                () = wake.notified() => return true,
                _ = &mut active.asked_to_stop => return false,
                () = timer => active.idle_timer = None,
            }
            if clock.now() >= end {
                return false;
            }
        }
    }

    async fn take(&mut self, Call { request, caller }: Call) {
        let span = tracing::info_span!(
            target: "argentsea",
            parent: &request.span,
            "grain.turn",
            otel.name = %format_args!("{}/{}", G::TYPE, request.kind.name()),
            argentsea.grain_type = G::TYPE,
            argentsea.message = request.kind.name(),
            otel.status_code = field::Empty,
        );
        let turn = AssertUnwindSafe(self.turn(request)).catch_unwind();
        let ending = match turn.instrument(span.clone()).await {
            Ok(ending) => ending.unwrap_or_else(|error| Ending::at_once(Err(error), false)),
            Err(panic) => {
                // Its fields may have been half changed.
                Box::pin(self.abandon()).await;
                Ending::at_once(Err(in_doubt(panicked::<G>(&*panic))), true)
            }
        };
        if ending.reply.is_err() {
            span.record("otel.status_code", "ERROR");
        }
        if let Some(active) = &mut self.active {
            active.used_at = self.site.route.client.clock().now();
        }
        _ = caller.send(ending);
    }

    /// An error is that of a call whose handler did not run.
    async fn turn(&mut self, request: Request) -> Result<Ending, Error> {
        let work = self.grain_type.work(request.kind, &request.payload)?;
        let sent_at = request.attempt.map(|it| it.sent_at);
        let terms = (request.id.as_ref()).map(|id| ReceiptTerms {
            sent_at,
            ..id.terms()
        });
        let site = self.site.clone();
        let check_time = || match Instant::now() < request.deadline {
            true => Ok(()),
            // An earlier attempt may have run.
            false => Err(Error::unavailable(
                "its time was up before its turn",
                terms.is_some(),
            )),
        };
        site.ownership.held().await;
        check_time()?;
        let (mut is_fresh, is_shared) = (false, matches!(site.ownership, Ownership::Shared));
        let active = loop {
            let Some(active) = &mut self.active else {
                self.active = Some(Box::pin(self.activate(&request.chain)).await?);
                is_fresh = true;
                continue;
            };
            let id = active.hosted.activation().context().id().clone();
            if !is_fresh && let Err(error) = check_tenant(&site.route.client, &id).await {
                if matches!(
                    error.kind(),
                    ErrorKind::Suspended | ErrorKind::UnknownTenant
                ) {
                    Box::pin(self.abandon()).await;
                }
                return Err(error);
            }
            if let Some(own) = terms.filter(|it| !is_shared && !active.hosted.is_new(*it)) {
                let ids = site.table.lock().next_ids(&self.id);
                if !ids.is_empty() {
                    let calls = Vec::from_iter(ids.iter().map(CallId::terms).chain([own]));
                    Box::pin(active.hosted.look_ahead(&calls)).await;
                }
            }
            let precedent = match is_shared && !is_fresh {
                true => Box::pin(active.hosted.precedent_if_current(terms)).await?,
                false => Some(active.hosted.precedent(terms).await?),
            };
            match precedent {
                Some(Precedent::Reply(reply)) => return Ok(Ending::at_once(Ok(reply), true)),
                Some(Precedent::Interrupted) => return Err(interrupted()),
                Some(Precedent::Superseded) => return Err(Error::other(Superseded)),
                // One that asks to be stopped as soon as it starts refuses the call itself.
                _ if active.must_stop() && !is_fresh => Box::pin(self.deactivate()).await,
                None => Box::pin(self.abandon()).await,
                Some(Precedent::None) => break active,
            }
        };
        site.ownership.held().await;
        check_time()?;

        let id = active.hosted.activation().context().id();
        let turn = Turn::new(&site.route, id, request.chain, request.id.clone());
        let mut reply = turn.enter(active.hosted.begin(terms, work)).await;
        let stamp = (request.id.as_ref()).and_then(|it| it.stamp(&request.payload));
        if let (Ok(reply), Some(stamp)) = (&mut reply, stamp) {
            reply.extend(stamp);
        }
        // A successor may have read the grain's state, and would not see this turn.
        site.ownership.held().await;
        let ending = active.hosted.end(terms, reply, turn.has_caused_writes());
        Ok(ending.await)
    }

    fn activate(&self, chain: &Chain) -> impl Future<Output = Result<Active<G>, Error>> + use<G> {
        let (site, id, chain) = (self.site.clone(), self.id.clone(), chain.clone());
        let activation = async move {
            let (client, key) = (&site.route.client, G::Key::from_key_text(id.key())?);
            // From text alone, some plain keys would be taken for shard keys.
            let id = GrainId::of(G::TYPE, &key)?;
            check_tenant(client, &id).await?;
            let room = site.room.clone().acquire_owned().await;
            let start = Hosted::start(client, key, &site.hooks);
            let hosted = Turn::new(&site.route, &id, chain, None)
                .enter(start)
                .await?;
            Ok(Active {
                asked_to_stop: hosted.activation().context().deactivation().boxed(),
                hosted,
                used_at: client.clock().now(),
                idle_timer: None,
                _room: room.map_err(Error::other)?,
            })
        };
        activation.map(|outcome| outcome.map_err(|error| within(error, "activating it")))
    }

    async fn deactivate(&mut self) {
        self.site.ownership.held().await;
        let Some(Active { hosted, _room, .. }) = self.active.take() else {
            return;
        };
        let id = hosted.activation().context().id();
        let turn = Turn::new(&self.site.route, id, Chain::default(), None);
        match AssertUnwindSafe(turn.enter(hosted.stop()))
            .catch_unwind()
            .await
        {
            Ok(Ok(())) => {}
            Ok(Err(error)) => {
                tracing::warn!(grain_type = G::TYPE, %error, "a grain failed to stop");
            }
            Err(panic) => drop(panicked::<G>(&*panic)),
        }
    }

    /// Ends the activation without `on_deactivate`.
    async fn abandon(&mut self) {
        if let Some(Active { hosted, _room, .. }) = self.active.take()
            && let Err(panic) = AssertUnwindSafe(hosted.abandon()).catch_unwind().await
        {
            panicked::<G>(&*panic);
        }
    }
}

fn interrupted() -> Error {
    in_doubt(Error::conflict(
        "an earlier run of this call began to commit its turn in parts and did not finish, so it is not run again",
    ))
}

fn panicked<G: Grain>(panic: &(dyn Any + Send)) -> Error {
    tracing::error!(grain_type = G::TYPE, "a grain panicked");
    let text = panic.downcast_ref::<String>().map(String::as_str);
    match text.or_else(|| panic.downcast_ref::<&str>().copied()) {
        Some(text) => Error::other(format!("the grain panicked: {text}")),
        None => Error::other("the grain panicked"),
    }
}
