//! Spans and metrics, named by OpenTelemetry's conventions for database clients where it has any.
//! Neither holds a key or a value.

use std::time::Duration;

use argentsea_catalog::Dialect;
use metrics::{Counter, Gauge, Histogram, Label, Unit, counter, gauge, histogram};
use tokio::time::Instant;
use tracing::Span;
use tracing::field::Empty;
use tracing::level_filters::LevelFilter;

use super::Destination;
use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;
use crate::driver::Step;
use crate::mapping::Subject;

const DURATION: &str = "db.client.operation.duration";
const POOL_WAIT: &str = "db.client.connection.wait_time";

#[derive(Clone, Copy)]
enum Verb {
    Read,
    Write,
    Clear,
    Call,
}

impl Verb {
    const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Clear, Self::Call];

    fn name(self) -> &'static str {
        ["read", "write", "clear", "call"][self as usize]
    }
}

/// What a span is about.
#[derive(Clone, Copy)]
pub(super) struct Activity<'a> {
    verb: Verb,
    /// What the span is called, if not after its routine.
    command: Option<&'static str>,
    routine: Option<&'static str>,
    state: Option<&'static str>,
    table: Option<&'a str>,
}

impl<'a> Activity<'a> {
    pub fn of(step: Step<'_>, may_write: bool) -> Self {
        let (verb, state) = match step.params.subject() {
            Subject::Call => (Verb::Call, None),
            Subject::State(name) => (Verb::Write, Some(name)),
            Subject::Key(name) if may_write => (Verb::Clear, Some(name)),
            Subject::Key(name) => (Verb::Read, Some(name)),
        };
        Self {
            verb,
            command: None,
            routine: Some(step.plan.signature.name),
            state,
            table: None,
        }
    }

    pub fn command(name: &'static str) -> Self {
        Self {
            verb: Verb::Call,
            command: Some(name),
            routine: None,
            state: None,
            table: None,
        }
    }

    pub fn bulk_insert(table: &'a str) -> Self {
        Self {
            table: Some(table),
            ..Self::command("BULK INSERT")
        }
    }
}

/// One endpoint's instruments. Without a recorder they do nothing.
pub(super) struct Meters {
    /// Histograms are large, so they do not tell shards apart.
    shared_labels: Vec<Label>,
    labels: Vec<Label>,
    /// The durations of successful calls, by verb.
    durations: [Histogram; 4],
    retries: Counter,
    conflicts: Counter,
    pub pool_wait: Histogram,
    pub connections_opened: Counter,
    pub tenant_switches: Counter,
    pub breaker_open: Gauge,
    #[cfg(feature = "storage")]
    pub batches: Counter,
    #[cfg(feature = "storage")]
    pub failed_batches: Counter,
}

impl Meters {
    pub fn new(destination: &Destination, settings: &EndpointSettings) -> Self {
        let shared_labels = vec![
            Label::new("db.system.name", system(settings.dialect)),
            Label::new("server.address", settings.host.clone()),
            Label::new("argentsea.database", destination.name().to_owned()),
        ];
        let shard = destination.shard().map(|id| id.to_string());
        let mut labels = shared_labels.clone();
        labels.push(Label::new("argentsea.shard", shard.unwrap_or_default()));

        metrics::describe_histogram!(DURATION, Unit::Seconds, "Calls, with waits and retries");
        metrics::describe_histogram!(POOL_WAIT, Unit::Seconds, "Waits for a connection");
        Self {
            durations: Verb::ALL.map(|verb| duration(&shared_labels, verb, None)),
            pool_wait: histogram!(POOL_WAIT, shared_labels.iter()),
            retries: counter!("argentsea.retries", labels.iter()),
            conflicts: counter!("argentsea.conflicts", labels.iter()),
            connections_opened: counter!("argentsea.connections.opened", labels.iter()),
            tenant_switches: counter!("argentsea.tenant.switches", labels.iter()),
            breaker_open: gauge!("argentsea.breaker.open", labels.iter()),
            #[cfg(feature = "storage")]
            batches: counter!("argentsea.batches", labels.iter()),
            #[cfg(feature = "storage")]
            failed_batches: counter!("argentsea.batches.failed", labels.iter()),
            shared_labels,
            labels,
        }
    }
}

fn duration(labels: &[Label], verb: Verb, error: Option<&'static str>) -> Histogram {
    let mut labels = labels.to_vec();
    labels.push(Label::new("db.operation.name", verb.name()));
    labels.extend(error.map(|error| Label::new("error.type", error)));
    histogram!(DURATION, labels)
}

fn system(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Postgres => "postgresql",
        Dialect::SqlServer => "microsoft.sql_server",
    }
}

fn span(destination: &Destination, settings: &EndpointSettings, activity: Activity<'_>) -> Span {
    tracing::info_span!(
        target: "argentsea",
        "db.query",
        otel.name = activity.routine.or(activity.command),
        otel.kind = "client",
        otel.status_code = Empty,
        db.system.name = system(settings.dialect),
        db.namespace = settings.database.as_str(),
        db.operation.name = activity.command.unwrap_or(activity.verb.name()),
        db.stored_procedure.name = activity.routine,
        db.collection.name = activity.table,
        db.operation.batch.size = Empty,
        db.response.status_code = Empty,
        server.address = settings.host.as_str(),
        server.port = settings.port,
        "error.type" = Empty,
        argentsea.database = destination.name(),
        argentsea.shard = destination.shard(),
        argentsea.state = activity.state,
        argentsea.attempt = Empty,
        argentsea.outcome = Empty,
    )
}

/// One call's span and measurements.
pub(super) struct Observation<'t> {
    pub span: Span,
    pub attempts: u32,
    meters: &'t Meters,
    verb: Verb,
    start: Instant,
    outcome: &'static str,
}

impl<'t> Observation<'t> {
    pub fn start(
        destination: &Destination,
        settings: &EndpointSettings,
        meters: &'t Meters,
        activity: Activity<'_>,
        start: Instant,
    ) -> Self {
        // With tracing's feature `log`, even a span that nobody wants gathers all of its fields.
        let span = match LevelFilter::current() >= LevelFilter::INFO {
            true => span(destination, settings, activity),
            false => Span::none(),
        };
        Self {
            span,
            attempts: 0,
            meters,
            verb: activity.verb,
            start,
            outcome: "dropped",
        }
    }

    #[cfg(feature = "storage")]
    pub fn served_in_batch_of(&mut self, size: usize) {
        self.attempts = 1;
        self.span.record("db.operation.batch.size", size);
    }

    pub fn retrying(&self, error: &Error, delay: Duration) {
        self.meters.retries.increment(1);
        // The server's message may quote a value.
        tracing::warn!(
            target: "argentsea",
            attempt = self.attempts,
            outcome = outcome(error),
            code = error.code(),
            ?delay,
            "retrying",
        );
    }

    pub fn finish(mut self, error: Option<&Error>) {
        let elapsed = self.start.elapsed();
        // A retry that finds its own earlier commit is a success, as storage reports it.
        let Some(error) = error.filter(|error| !error.is_already_applied()) else {
            self.outcome = "ok";
            return self.meters.durations[self.verb as usize].record(elapsed);
        };
        self.outcome = outcome(error);
        self.span.record("otel.status_code", "ERROR");
        self.span.record("db.response.status_code", error.code());
        (self.span).record("error.type", error.code().unwrap_or(self.outcome));

        duration(&self.meters.shared_labels, self.verb, Some(self.outcome)).record(elapsed);
        let mut labels = self.meters.labels.clone();
        labels.push(Label::new("error.type", self.outcome));
        counter!("argentsea.errors", labels).increment(1);
        self.meters.conflicts.increment(error.is_conflict().into());
    }
}

impl Drop for Observation<'_> {
    fn drop(&mut self) {
        if !self.span.is_disabled() {
            self.span.record("argentsea.attempt", self.attempts);
            self.span.record("argentsea.outcome", self.outcome);
        }
    }
}

fn outcome(error: &Error) -> &'static str {
    match error.kind() {
        _ if error.is_conflict() => "conflict",
        ErrorKind::Duplicate => "duplicate",
        ErrorKind::Unavailable => "unavailable",
        ErrorKind::Overloaded => "overloaded",
        ErrorKind::BreakerOpen => "breaker_open",
        ErrorKind::Drift => "drift",
        _ => "error",
    }
}
