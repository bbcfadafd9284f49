//! What became of each database.

use std::fmt;
use std::time::Duration;

use super::difference::Difference;
use super::fleet::Target;
use crate::base::error::{Error, ErrorKind};
use crate::exec::Destination;

/// The outcome for each database: the single ones first, then the shards in order.
#[derive(Debug)]
#[must_use = "a database may have failed; call `into_result` or `is_success`"]
pub struct Report(pub(super) Vec<Outcome>);

/// What became of one database.
#[derive(Debug)]
pub struct Outcome {
    label: String,
    shard: Option<i16>,
    database: String,
    differences: Vec<Difference>,
    pub(super) status: Status,
    pub(super) created: bool,
    pub(super) is_reassigned: bool,
    pub(super) has_changed_logins: bool,
    pub(super) scripts: Vec<String>,
    pub(super) adopted: Vec<String>,
    pub(super) drift: Vec<String>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) error: Option<Error>,
    pub(super) elapsed: Duration,
}

/// An [`Outcome`] in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// It already matched the scripts.
    UpToDate,
    /// It was brought up to the scripts, or its logins were changed.
    Migrated,
    /// A dry run found something to do.
    Pending,
    /// It is a single database that the scripts are not for, or a canary failed before its turn.
    Skipped,
    /// It differs from the scripts.
    Drifted,
    /// Going on would have been unsafe.
    Refused,
    /// It could not be reached, or a script failed. Earlier scripts stay applied.
    Failed,
}

/// How far a run has got, for [`Migrator::on_progress`](super::Migrator::on_progress).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// How many databases are finished.
    pub done: usize,
    /// How many there are.
    pub total: usize,
    /// The one that has just finished, or `None` at the start.
    pub latest: Option<&'a Outcome>,
}

impl Report {
    /// Each database's outcome.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.0
    }

    /// Whether no database failed, was refused or has drifted.
    pub fn is_success(&self) -> bool {
        self.0.iter().all(Outcome::is_success)
    }

    /// Returns an error for the first database that failed, was refused or has drifted.
    pub fn into_result(self) -> Result<(), Error> {
        let mut troubled = self.0.into_iter().filter(|outcome| !outcome.is_success());
        let Some(first) = troubled.next() else {
            return Ok(());
        };
        let error =
            (first.error).unwrap_or_else(|| Error::new(ErrorKind::Drift, first.drift.join("; ")));
        let place = match troubled.count() {
            0 => first.label,
            others => format!("{} (and {others} more)", first.label),
        };
        Err(error.within(place))
    }
}

impl Outcome {
    pub(super) fn new(target: &Target<'_>) -> Self {
        Self::of(&target.destination, &target.write.database)
    }

    pub(super) fn of(destination: &Destination, database: &str) -> Self {
        Self {
            label: destination.to_string(),
            shard: destination.shard(),
            database: database.to_owned(),
            differences: Vec::new(),
            status: Status::UpToDate,
            created: false,
            is_reassigned: false,
            has_changed_logins: false,
            scripts: Vec::new(),
            adopted: Vec::new(),
            drift: Vec::new(),
            warnings: Vec::new(),
            notes: Vec::new(),
            error: None,
            elapsed: Duration::ZERO,
        }
    }

    /// For a database that could not be tried.
    pub(super) fn with(mut self, error: Error) -> Self {
        (self.status, self.error) = (Status::Failed, Some(error));
        self
    }

    pub(super) fn add_difference(&mut self, difference: Difference) {
        self.drift.push(difference.to_string());
        self.differences.push(difference);
    }

    /// Its name in the configuration, such as ``shard 7 of `Default` ``.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its `ShardId`, unless it is a single database.
    pub fn shard(&self) -> Option<i16> {
        self.shard
    }

    /// Its name on its server.
    pub fn database(&self) -> &str {
        &self.database
    }

    /// What became of it.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether it neither failed, was refused nor has drifted.
    pub fn is_success(&self) -> bool {
        self.error.is_none() && self.drift.is_empty()
    }

    /// Whether it was created, or in a dry run would be.
    pub fn created(&self) -> bool {
        self.created
    }

    /// The scripts that ran, or in a dry run would.
    pub fn scripts(&self) -> &[String] {
        &self.scripts
    }

    /// The scripts that were recorded without running, or in a dry run would be.
    pub fn adopted(&self) -> &[String] {
        &self.adopted
    }

    /// Each difference from the scripts, as a sentence that may be followed by a diff.
    pub fn drift(&self) -> &[String] {
        &self.drift
    }

    /// In a dry run, each statement that would destroy data or lock a large table for long.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The part of its [`drift`](Self::drift) that concerns the definitions of objects.
    pub fn differences(&self) -> &[Difference] {
        &self.differences
    }

    /// Advice, and what else was done or left unchecked.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Why it failed or was refused.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// How long it took, with any wait for locks.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UpToDate => "up to date",
            Self::Migrated => "migrated",
            Self::Pending => "pending",
            Self::Skipped => "skipped",
            Self::Drifted => "drifted",
            Self::Refused => "refused",
            Self::Failed => "failed",
        })
    }
}
