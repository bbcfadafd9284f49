//! Stands between Restate and the silos of the gateway list, and can misbehave.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use argentsea::Client;
use hyper::StatusCode;
use hyper_util::client::legacy;
use parking_lot::Mutex;

use crate::Result;
use crate::http::{self, RUNTIME, Request, Response};

#[derive(Default)]
pub struct Balancer {
    silos: Mutex<Vec<SocketAddr>>,
    count: AtomicUsize,
    /// One request in so many goes to the next silo in turn, and not to its grain's.
    pub stray_every: AtomicUsize,
    /// So many of the next answers are lost, after their turns have run.
    pub answers_to_lose: AtomicUsize,
    /// So many of the next requests reach no silo.
    pub requests_to_lose: AtomicUsize,
    /// While it is present, it gets a copy of each request.
    pub recorded: Mutex<Option<Vec<Request>>>,
}

impl Balancer {
    pub fn start(client: &Client) -> Result<(Arc<Self>, SocketAddr)> {
        let (this, table) = (Arc::new(Self::default()), client.membership_table()?);
        let weak = Arc::downgrade(&this);
        RUNTIME.spawn(async move {
            while let Some(this) = weak.upgrade() {
                // The last silo to leave still has to finish its own ticks and jobs.
                if let Ok(list @ [_, ..]) = table.gateways().await.as_deref() {
                    *this.silos.lock() = list.iter().map(|silo| silo.endpoint()).collect();
                }
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        });
        let weak = Arc::downgrade(&this);
        let address = http::serve(move |request| {
            let this = weak.upgrade();
            async move {
                let response = async { this?.forward(request).await }.await;
                response.unwrap_or_else(|| http::status(StatusCode::BAD_GATEWAY))
            }
        })?;
        Ok((this, address))
    }

    pub fn silos(&self) -> Vec<SocketAddr> {
        self.silos.lock().clone()
    }

    async fn forward(&self, request: Request) -> Option<Response> {
        if let Some(recorded) = &mut *self.recorded.lock() {
            recorded.push(request.clone());
        }
        if take_one(&self.requests_to_lose) {
            return None;
        }
        let (mut silos, count) = (self.silos(), self.count.fetch_add(1, Relaxed));
        silos.sort_by_key(|silo| {
            let mut hasher = DefaultHasher::new();
            (request.headers().get("x-restate-service-key"), silo).hash(&mut hasher);
            hasher.finish()
        });
        let every = self.stray_every.load(Relaxed);
        if count.checked_rem(every) == Some(0) {
            let shift = (count / every).checked_rem(silos.len())?;
            silos.rotate_left(shift);
        }
        for silo in silos {
            match http::send(silo, request.clone()).await {
                Err(error) if error.downcast_ref().is_some_and(legacy::Error::is_connect) => {}
                outcome => return outcome.ok().filter(|_| !take_one(&self.answers_to_lose)),
            }
        }
        None
    }
}

fn take_one(left: &AtomicUsize) -> bool {
    (left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1))).is_ok()
}
