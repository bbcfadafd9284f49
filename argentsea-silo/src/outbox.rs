//! Messages that are sent without waiting. Each is a job, so it commits with its turn. This is a
//! stored format.

use argentsea::__engine::{bad_value, check_tenant_exists, jobs_of_turn};
use argentsea::jobs::Job;
use argentsea::{Client, Error, GrainId};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use crate::call_id::CallId;
use crate::turn::Turn;

/// The name of such jobs, with the version of their metadata.
const JOB_NAME: &str = "argentsea.message.1";

/// As Base64, this leaves room for two grain ids in a job's metadata.
const MAX_BYTES: usize = 45_000;

pub(crate) struct Letter {
    pub to: GrainId,
    pub message: String,
    pub payload: Vec<u8>,
    pub id: Option<CallId>,
}

impl Letter {
    pub async fn post(self, client: &Client) -> Result<(), Error> {
        let length = self.payload.len();
        if length > MAX_BYTES {
            return Err(bad_value(format_args!(
                "it has {length} bytes, and the limit for `send` is {MAX_BYTES}"
            )));
        }
        // The turn would otherwise commit its half of something that can never be completed.
        check_tenant_exists(client, &self.to).await?;
        let payload = BASE64_STANDARD_NO_PAD.encode(&self.payload);
        let mut metadata = vec![("message", &*self.message), ("payload", &*payload)];
        metadata.extend(self.id.as_ref().map(|id| ("id", id.hash())));

        // The row must be in the sender's database. Where it can, it names the receiver as its
        // grain, which a copy of the tenant rewrites.
        let sender = Turn::current().map(|turn| turn.grain.clone());
        let sender = sender.filter(|sender| sender.shard() != self.to.shard());
        metadata.extend(sender.as_ref().map(|_| ("to", self.to.as_str())));
        let (grain, now) = (sender.as_ref().unwrap_or(&self.to), client.clock().now());
        let jobs = jobs_of_turn(client);
        (jobs.schedule(grain, JOB_NAME, now, &metadata).await).map(drop)
    }

    /// The message in a job, unless it is an ordinary job.
    pub fn in_job(job: &Job) -> Option<Result<Self, Error>> {
        let read = || {
            let field = |name: &str| job.metadata.get(name);
            let to = field("to").map_or(Some(job.grain.clone()), |to| to.parse().ok())?;
            let id = field("id").map(|hash| CallId::of_stored_key(&to, hash));
            Some(Self {
                to,
                message: field("message")?.clone(),
                payload: BASE64_STANDARD_NO_PAD.decode(field("payload")?).ok()?,
                id: Some(id.unwrap_or_else(|| CallId::of_job(job))),
            })
        };
        let malformed = || Error::corrupt("the job of a sent message is malformed");
        (job.name == JOB_NAME).then(|| read().ok_or_else(malformed))
    }
}
