//! A silo's membership, with the reminders, jobs and sent messages that follow it.

use std::sync::Arc;

use argentsea::__engine::check_migrated;
use argentsea::jobs::{Job, JobHost, JobOutcome, JobService};
use argentsea::membership::{Membership, SiloOptions, SiloStatus};
use argentsea::reminders::{ReminderService, Tick, TickHandler};
use argentsea::{Client, Error, GrainId};
use futures_util::future::OptionFuture;

use crate::activations::Activations;
use crate::call_id::CallId;
use crate::grain_call::Draft;
use crate::outbox::Letter;
use crate::request::{Kind, SentJob, SentOutcome, SentTick};
use crate::settings::Settings;
use crate::{Grains, codec};

/// Dropping them ends them as a crash would.
pub(crate) struct Services {
    pub membership: Membership,
    reminders: ReminderService,
    jobs: Option<JobService>,
}

impl Services {
    /// The silo is still `Joining` afterwards.
    pub async fn start(
        client: &Client,
        settings: &Settings,
        options: SiloOptions,
        grains: &Grains,
        activations: &Arc<Activations>,
    ) -> Result<Self, Error> {
        check_migrated(client).await?;
        let membership = client.join(options.stay_joining()).await?;
        let courier = || Courier {
            grains: grains.clone(),
            activations: activations.clone(),
        };
        let start = || {
            let reminders = settings.reminders.clone();
            let reminders = ReminderService::start(client, &membership, courier(), reminders)?;
            let jobs = JobService::start(client, &membership, courier(), settings.jobs.clone())?;
            Ok((reminders, Some(jobs)))
        };
        match start() {
            Ok((reminders, jobs)) => Ok(Self {
                membership,
                reminders,
                jobs,
            }),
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
        let jobs = OptionFuture::from(self.jobs.take().map(JobService::stop));
        tokio::join!(announce, self.reminders.stop(), jobs);
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        self.membership.abandon();
    }
}

/// Takes ticks, jobs and sent messages to their grains, on whichever silo.
struct Courier {
    grains: Grains,
    activations: Arc<Activations>,
}

impl Courier {
    fn draft(&self, grain: &GrainId, payload: Vec<u8>, id: Option<CallId>) -> Draft {
        Draft {
            route: self.grains.0.clone(),
            grain: grain.clone(),
            payload,
            id,
        }
    }
}

impl TickHandler for Courier {
    async fn on_tick(&self, tick: Tick) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let draft = self.draft(&tick.grain, Vec::new(), Some(CallId::of_tick(&tick)));
        let kind = Kind::Tick(Box::new(SentTick::new(&tick)));
        Ok(draft.call(kind).await.map(drop)?)
    }
}

impl JobHost for Courier {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        if let Some(letter) = Letter::in_job(job).transpose()? {
            let draft = self.draft(&letter.to, letter.payload, letter.id);
            draft.call(Kind::Message(letter.message.into())).await?;
            return Ok(JobOutcome::Completed);
        }
        let id = CallId::of_job(job).at_least_once();
        let draft = self.draft(&job.grain, Vec::new(), Some(id));
        let outcome = draft.call(Kind::Job(Box::new(SentJob::new(job)))).await?;
        codec::decode(&outcome).map(SentOutcome::received)
    }

    fn is_overloaded(&self) -> bool {
        self.activations.is_overloaded()
    }
}
