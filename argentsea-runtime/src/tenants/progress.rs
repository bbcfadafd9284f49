//! What a caller hears of an operation that is under way.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// How far an operation has got, for [`Manager::on_progress`](super::Manager::on_progress). It
/// prints as one line.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// What a move expects, before it has changed anything.
    Forecast(&'a Forecast),
    /// A step of a move, a copy, an export or an import begins.
    Step(Step),
    /// What else it is doing, such as ``dropping `acme` on `eu` ``.
    Doing(&'a str),
    /// How many bytes of the dump have been carried so far.
    Bytes(u64),
    /// A move has ended, and this is how long calls had to wait.
    Paused(Duration),
    /// Something that holds the operation up, or that is left for you to do.
    Note(&'a str),
}

/// The steps of a move, a copy, an export or an import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Finishing or undoing the work of a run that failed or was stopped.
    Settling,
    /// Checking the servers.
    Planning,
    /// Creating the new database, under a name that nothing uses.
    Creating,
    /// Dumping, restoring or both.
    Copying,
    /// Copying the rows that have changed meanwhile.
    CatchingUp,
    /// Comparing the two databases.
    Comparing,
    /// Stopping writes to the old database.
    Pausing,
    /// Copying the last changes, with the old database closed.
    Finishing,
    /// Making the new database its shard's, and applying the scripts that it lacks.
    Migrating,
    /// Recording the new database in the registry.
    Switching,
    /// Giving the new database its name, and letting callers in.
    Opening,
}

/// What a move will take.
#[derive(Clone, Debug)]
pub struct Forecast {
    pub(crate) bytes: u64,
    pub(crate) pause: Duration,
    pub(crate) is_live: bool,
    pub(crate) reason: Option<String>,
}

impl Forecast {
    /// The size of the database.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// An estimate of how long calls will wait.
    pub fn pause(&self) -> Duration {
        self.pause
    }

    /// Whether the tenant takes writes during the copy.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// Why the pause grows with the data, if it does.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forecast(forecast) => forecast.fmt(f),
            Self::Step(step) => step.fmt(f),
            Self::Bytes(bytes) => write!(f, "{} MB so far", bytes / 1_000_000),
            Self::Doing(what) => f.write_str(what),
            Self::Paused(time) => write!(f, "writes paused for {:.2} s", time.as_secs_f64()),
            Self::Note(note) => write!(f, "note: {note}"),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Settling => "settling unfinished work",
            Self::Planning => "checking the servers",
            Self::Creating => "creating the new database",
            Self::Copying => "copying",
            Self::CatchingUp => "catching up",
            Self::Comparing => "comparing",
            Self::Pausing => "pausing writes",
            Self::Finishing => "copying the last changes",
            Self::Migrating => "reassigning and migrating",
            Self::Switching => "switching",
            Self::Opening => "opening the new database",
        })
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let megabytes = self.bytes.div_ceil(1_000_000);
        let seconds = self.pause.as_secs_f64().ceil();
        let when = match self.is_live {
            true => "at the end",
            false => "for the whole copy",
        };
        write!(
            f,
            "{megabytes} MB to move; writes will pause {when}, for about {seconds} s"
        )?;
        (self.reason.iter()).try_for_each(|reason| write!(f, ", since {reason}"))
    }
}

#[derive(Clone)]
pub(crate) struct Reporter(pub Arc<dyn Fn(Progress<'_>) + Send + Sync>);

impl Reporter {
    pub fn tell(&self, progress: Progress<'_>) {
        (self.0)(progress);
    }

    pub fn only_notes(&self) -> Self {
        let all = self.clone();
        Self(Arc::new(move |progress| {
            if let Progress::Note(_) = progress {
                all.tell(progress);
            }
        }))
    }

    pub fn step(&self, step: Step) {
        (self.0)(Progress::Step(step));
    }

    pub fn bytes(&self, bytes: u64) {
        (self.0)(Progress::Bytes(bytes));
    }

    pub fn note(&self, note: impl fmt::Display) {
        (self.0)(Progress::Note(&note.to_string()));
    }
}

impl Default for Reporter {
    fn default() -> Self {
        Self(Arc::new(|progress| match progress {
            Progress::Note(note) => tracing::warn!(target: "argentsea", "{note}"),
            Progress::Bytes(_) => {}
            other => tracing::info!(target: "argentsea", "{other}"),
        }))
    }
}
