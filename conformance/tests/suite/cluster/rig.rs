//! A silo with a reminder service whose ticks are recorded.

use std::sync::{Arc, Mutex};

use argentsea::membership::{Membership, SiloOptions};
use argentsea::reminders::{ReminderOptions, ReminderService, TenantStatus, Tick};
use argentsea::{Client, GrainId};
use conformance::eventually;
use tokio::sync::Semaphore;

use super::silos::immortal;
use super::{at, endpoint, grain, seconds};

pub struct Rig {
    pub client: Client,
    pub membership: Membership,
    pub service: ReminderService,
    /// A tick whose name starts with `slow` takes a permit before it ends.
    pub gate: Arc<Semaphore>,
    ticks: Arc<Mutex<Vec<Tick>>>,
}

impl Rig {
    /// Joins, starts a service and waits until it has loaded.
    pub async fn start(client: &Client, port: u16) -> Self {
        Self::with(client, port, ReminderOptions::default()).await
    }

    pub async fn with(client: &Client, port: u16, options: ReminderOptions) -> Self {
        let silo = immortal(SiloOptions::new(endpoint(port)));
        let rig = Self::on(client, client.join(silo).await.unwrap(), options);
        rig.loaded().await;
        rig
    }

    pub fn on(client: &Client, membership: Membership, options: ReminderOptions) -> Self {
        let (ticks, gate) = (
            Arc::<Mutex<Vec<Tick>>>::default(),
            Arc::new(Semaphore::new(0)),
        );
        let shared = (ticks.clone(), gate.clone());
        let handler = move |tick: Tick| {
            let (ticks, gate) = shared.clone();
            async move {
                ticks.lock().unwrap().push(tick.clone());
                match &*tick.name {
                    "fails" => return Err("as asked".into()),
                    "panics" => std::panic::resume_unwind(Box::new(())),
                    name if name.starts_with("slow") => gate.acquire().await?.forget(),
                    _ => {}
                }
                Ok(())
            }
        };
        Self {
            client: client.clone(),
            service: ReminderService::start(client, &membership, handler, options).unwrap(),
            membership,
            gate,
            ticks,
        }
    }

    pub fn total(&self, count: fn(&TenantStatus) -> usize) -> usize {
        self.service.tenants().values().map(count).sum()
    }

    pub fn scheduled(&self) -> usize {
        self.total(|tenant| tenant.scheduled)
    }

    /// Waits until every tenant was loaded at the present time.
    pub async fn loaded(&self) {
        let now = Some(self.client.clock().now());
        let is_loaded = |tenant: &TenantStatus| tenant.loaded_at == now;
        eventually("a load", async || {
            self.service.tenants().values().all(is_loaded)
        })
        .await;
    }

    pub async fn holds(&self, reminders: usize) {
        eventually("the schedule", async || self.scheduled() == reminders).await;
    }

    pub async fn runs(&self, ticks: usize) {
        eventually("the handlers", async || {
            self.total(|one| one.running) == ticks
        })
        .await;
    }

    /// A grain that this silo owns, or does not.
    pub fn grain(&self, shard: i16, is_owned: bool) -> GrainId {
        let own = Some(self.membership.address());
        let mut grains = (0..).map(|id| grain(shard, id));
        (grains.find(|grain| (self.service.owner(grain) == own) == is_owned)).unwrap()
    }

    /// Moves the clock to `time`.
    pub fn at(&self, time: u64) -> &Self {
        let clock = self.client.clock();
        clock.advance(at(time).duration_since(clock.now()).unwrap());
        self
    }

    /// Waits for at least `count` ticks, and takes all that there are.
    pub async fn take(&self, count: usize) -> Vec<Tick> {
        let what = format!(
            "{count} ticks at {:?}",
            self.client.clock().now().duration_since(at(0))
        );
        eventually(&what, async || self.ticks.lock().unwrap().len() >= count).await;
        std::mem::take(&mut *self.ticks.lock().unwrap())
    }

    /// Asserts which ticks have started since the last call, by name and by when they fell.
    pub async fn starts(&self, expected: &[(&str, u64)]) {
        let ticks = self.take(expected.len()).await;
        let since_start = |tick: &Tick| tick.due.duration_since(at(0)).unwrap();
        let mut actual = Vec::from_iter(ticks.iter().map(|tick| (&*tick.name, since_start(tick))));
        actual.sort();
        let expected = expected.iter().map(|(name, due)| (*name, seconds(*due)));
        assert_eq!(actual, Vec::from_iter(expected));
    }

    /// The same, and waits until they have ended.
    pub async fn fires(&self, expected: &[(&str, u64)]) {
        self.starts(expected).await;
        self.runs(0).await;
    }

    /// Stops the service, which must have fired nothing more.
    pub async fn end(&self) {
        self.service.stop().await;
        self.starts(&[]).await;
    }
}
