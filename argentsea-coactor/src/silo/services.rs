//! A silo's membership, with the reminders and jobs that follow it.

use std::sync::Arc;

use argentsea::jobs::{Job, JobHost, JobOutcome, JobService};
use argentsea::membership::{Membership, SiloOptions, SiloStatus};
use argentsea::reminders::{ReminderService, Tick, TickHandler};
use argentsea::{Error, GrainId};
use tokio::time::sleep;

use super::host::Host;
use crate::wire::{self, Body, SentJob, SentOutcome, SentTick, TurnKind};

/// Dropping them ends them as a crash would.
pub(super) struct Services {
    pub membership: Membership,
    reminders: Arc<ReminderService>,
    jobs: Option<JobService>,
}

impl Services {
    /// The silo is still `Joining` afterwards.
    pub async fn start(host: &Arc<Host>, options: &SiloOptions) -> Result<Self, Error> {
        let (client, settings) = (&host.client, &host.settings);
        let membership = client.join(options.clone().stay_joining()).await?;
        let courier = || Courier(host.clone());
        let start = || {
            let reminders = settings.reminders.clone();
            let reminders = ReminderService::start(client, &membership, courier(), reminders)?;
            let jobs = JobService::start(client, &membership, courier(), settings.jobs.clone())?;
            Ok((Arc::new(reminders), Some(jobs)))
        };
        match start() {
            Ok((reminders, jobs)) => {
                *host.reminders.lock() = Arc::downgrade(&reminders);
                Ok(Self {
                    membership,
                    reminders,
                    jobs,
                })
            }
            Err(error) => membership.leave().await.and(Err(error)),
        }
    }

    /// Leaves the ring and the gateway list, and waits for running ticks and jobs.
    pub async fn wind_down(&mut self) {
        let announce = async {
            if let Err(error) = self.membership.set_status(SiloStatus::ShuttingDown).await {
                tracing::warn!(%error, "cannot tell the cluster that the silo is shutting down");
            }
        };
        let jobs = futures_util::future::OptionFuture::from(self.jobs.take().map(JobService::stop));
        tokio::join!(announce, self.reminders.stop(), jobs);
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        self.membership.abandon();
    }
}

/// Takes ticks and jobs to their grains, on whichever silo.
struct Courier(Arc<Host>);

impl TickHandler for Courier {
    async fn on_tick(&self, tick: Tick) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let kind = TurnKind::Tick(SentTick::new(&tick));
        Ok(self.0.grains.ask_grain(&tick.grain, kind, &[]).await?)
    }

    fn on_change(&self, grain: &GrainId) {
        (self.0.runtime).spawn(tell_owner(self.0.clone(), grain.clone()));
    }
}

/// This silo's view of the ring may lag, so it looks again once that has been read anew.
async fn tell_owner(host: Arc<Host>, grain: GrainId) {
    let mut told = None;
    loop {
        let owner = (host.reminders.lock().upgrade()).and_then(|service| service.owner(&grain));
        let Some(owner) = owner.filter(|owner| told != Some(*owner)) else {
            return;
        };
        told = Some(owner);
        if owner.endpoint() != host.endpoint {
            let _work = host.work.token();
            let grain = grain.to_string();
            let grains = host.grains.with_timeout(host.settings.lease);
            let reload = grains.ask_silo::<()>(owner.endpoint(), Body::ReloadReminders { grain });
            if let Err(error) = reload.await {
                tracing::warn!(%owner, %error, "cannot tell a silo that its reminders have changed");
            }
        }
        sleep(host.settings.beat() * 2).await;
    }
}

pub(super) fn reload_here(host: &Host, grain: &str) -> Result<Vec<u8>, Error> {
    let service = host.reminders.lock().upgrade();
    if let Some(service) = service {
        service.reload_grain(&grain.parse()?);
    }
    wire::encode(&())
}

impl JobHost for Courier {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        let kind = TurnKind::Job(SentJob::new(job));
        let outcome = self.0.grains.ask_grain(&job.grain, kind, &[]).await;
        outcome.map(SentOutcome::received)
    }
}
