//! The job that ships an order.

use argentsea::jobs::{Job, JobHost, JobOutcome};
use argentsea::{Error, Storage};

use crate::model::{Order, Status};

pub struct Shipping(pub Storage);

impl JobHost for Shipping {
    /// A job can be delivered twice, so this ships only what is not shipped yet.
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        let mut order = self.0.load_by_text::<Order>(job.grain.key()).await?;
        if order.exists() && order.state().status == Status::Placed {
            let tracking = order.key().id().simple().to_string();
            order.state_mut().status = Status::Shipped { tracking };
            order.write().await?;
        }
        Ok(JobOutcome::Completed)
    }
}
