//! `argentsea jobs`: lists, retries and cancels stored jobs. No silo need be running.

use std::io::{self, BufWriter, Write};
use std::time::SystemTime;

use argentsea::Client;
use argentsea::jobs::{JobHandle, JobStatus, Jobs};
use chrono::{DateTime, SecondsFormat, Utc};
use clap::ValueEnum;

use crate::connect::{ConfigArgs, block_on};
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a tenant's jobs, without their metadata
    List {
        #[command(flatten)]
        config: ConfigArgs,
        /// The tenant's ShardId
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        shard: i16,
        /// Only jobs of this status. It can be repeated
        #[arg(long)]
        status: Vec<Status>,
        /// How many jobs of each status to list, from the earliest
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: usize,
    },
    /// Make failed or poisoned jobs due now, as first attempts
    Retry(Targets),
    /// Remove jobs. An attempt that has started may still finish
    Cancel(Targets),
}

#[derive(clap::Args)]
pub struct Targets {
    #[command(flatten)]
    config: ConfigArgs,
    /// The handles, as `list` prints them. Put `--` before any of a negative shard
    #[arg(required = true, value_name = "HANDLE")]
    handles: Vec<JobHandle>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Status {
    Poisoned,
    Failed,
    Running,
    Waiting,
}

impl Status {
    fn parts(self) -> (&'static str, JobStatus) {
        match self {
            Self::Poisoned => ("poisoned", JobStatus::Poisoned),
            Self::Failed => ("failed", JobStatus::Failed),
            Self::Running => ("running", JobStatus::Running),
            Self::Waiting => ("waiting", JobStatus::Waiting),
        }
    }
}

pub fn run(command: Command) -> Result<()> {
    block_on(async {
        match command {
            Command::List {
                config,
                shard,
                status,
                limit,
            } => {
                let jobs = Client::new(config.load()?.__for_inspection())?.jobs();
                list(&jobs, shard, &status, limit).await
            }
            Command::Retry(targets) => {
                (targets.change(Jobs::retry, "retried", "is neither failed nor poisoned")).await
            }
            Command::Cancel(targets) => {
                (targets.change(Jobs::cancel, "cancelled", "has ended, or never was")).await
            }
        }
    })
}

async fn list(jobs: &Jobs, shard: i16, only: &[Status], limit: usize) -> Result<()> {
    let mut out = BufWriter::new(io::stdout());
    let mut groups = Vec::new();
    let all = Status::value_variants().iter();
    for status in all.filter(|status| only.is_empty() || only.contains(status)) {
        let (name, status) = status.parts();
        groups.push((
            name,
            jobs.list(shard, status, limit.saturating_add(1)).await?,
        ));
    }
    writeln!(out, "handle\tstatus\ttime\tattempt\tgrain\tname\terror")?;
    for (status, listed) in groups {
        for one in listed.iter().take(limit) {
            let (job, error) = (&one.job, one.error.as_deref().unwrap_or(""));
            let [grain, name, error] = [job.grain.as_str(), &job.name, error].map(one_line);
            let (handle, time, attempt) = (job.handle, utc(one.at), job.attempt);
            writeln!(
                out,
                "{handle}\t{status}\t{time}\t{attempt}\t{grain}\t{name}\t{error}"
            )?;
        }
        if listed.len() > limit {
            eprintln!("warning: more than {limit} jobs are {status}; raise --limit to list them");
        }
    }
    Ok(out.flush()?)
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn utc(time: SystemTime) -> String {
    let seconds = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let time = i64::try_from(seconds.as_secs()).ok();
    let time = time.and_then(|seconds| DateTime::<Utc>::from_timestamp(seconds, 0));
    time.map_or("never".into(), |time| {
        time.to_rfc3339_opts(SecondsFormat::Secs, true)
    })
}

impl Targets {
    /// Goes through every handle, and fails at the end if any job was left as it was.
    async fn change(
        &self,
        change: impl AsyncFn(&Jobs, JobHandle) -> std::result::Result<bool, argentsea::Error>,
        done: &str,
        otherwise: &str,
    ) -> Result<()> {
        let (jobs, mut left) = (Client::new(self.config.load()?)?.jobs(), 0);
        for &handle in &self.handles {
            match change(&jobs, handle).await {
                Ok(true) => {
                    // A reader that has left must not keep the other jobs from changing.
                    _ = writeln!(io::stdout(), "{done} {handle}");
                    continue;
                }
                Ok(false) => eprintln!("{handle} {otherwise}"),
                Err(error) => eprintln!("{handle}: {error}"),
            }
            left += 1;
        }
        match left {
            0 => Ok(()),
            _ => Err(format!("{left} of {} jobs were not {done}", self.handles.len()).into()),
        }
    }
}
