//! The least that an actor engine does: one activation of each grain, one turn at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use argentsea::jobs::{Job, JobHost, JobOutcome};
use argentsea::reminders::{Tick, TickHandler};
use argentsea::{Activation, Client, Error, GrainId, GrainKey, ShardKey};
use tokio::sync::{OwnedMappedMutexGuard, OwnedMutexGuard};

use crate::cart::Cart;

type Slot = Option<Activation<Cart>>;
type SharedSlot = Arc<tokio::sync::Mutex<Slot>>;

/// A cart's turn, which lasts until it is dropped.
pub type Turn = OwnedMappedMutexGuard<Slot, Activation<Cart>>;

#[derive(Clone)]
pub struct Shop {
    client: Client,
    carts: Arc<Mutex<HashMap<ShardKey<i64>, SharedSlot>>>,
}

impl Shop {
    pub fn new(client: Client) -> Self {
        let carts = Arc::default();
        Self { client, carts }
    }

    /// Activates the cart if need be, and replaces an activation that has asked to be stopped.
    pub async fn cart(&self, key: ShardKey<i64>) -> Result<Turn, Error> {
        let slot = self.carts.lock().unwrap().entry(key).or_default().clone();
        let mut slot = slot.lock_owned().await;
        if let Some(ended) = slot.take_if(|cart| cart.context().deactivation_reason().is_some()) {
            ended.stop().await?;
        }
        let cart = match slot.take() {
            Some(cart) => cart,
            None => Activation::start(&self.client, key).await?,
        };
        Ok(OwnedMutexGuard::map(slot, |slot| slot.insert(cart)))
    }

    pub async fn close(&self) -> Result<(), Error> {
        let slots = std::mem::take(&mut *self.carts.lock().unwrap());
        for slot in slots.into_values() {
            if let Some(cart) = slot.lock().await.take() {
                cart.stop().await?;
            }
        }
        Ok(())
    }

    async fn find(&self, grain: &GrainId) -> Result<Turn, Error> {
        self.cart(ShardKey::from_key_text(grain.key())?).await
    }
}

impl JobHost for Shop {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        self.find(&job.grain).await?.deliver_job(job).await
    }
}

impl TickHandler for Shop {
    async fn on_tick(&self, tick: Tick) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        Ok(self
            .find(&tick.grain)
            .await?
            .deliver_reminder(&tick)
            .await?)
    }
}
