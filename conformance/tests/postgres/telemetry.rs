//! Spans and metrics.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use argentsea::{Client, ShardKey};
use conformance::states::Subscriber;
use conformance::{Backend, eventually};
use metrics::{Counter, Gauge, Histogram, HistogramFn, Key, KeyName, Metadata, SharedString, Unit};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};

type Fields = BTreeMap<&'static str, String>;

/// Keeps the fields of spans, and each metric's value or number of samples.
#[derive(Clone, Default)]
struct Collector {
    spans: Arc<Mutex<Vec<Fields>>>,
    metrics: Arc<Mutex<BTreeMap<String, Arc<AtomicU64>>>>,
}

impl Collector {
    fn cell(&self, key: &Key) -> Arc<AtomicU64> {
        let labels = key
            .labels()
            .map(|it| format!(" {}={}", it.key(), it.value()));
        let name = key.name().to_owned() + &labels.collect::<String>();
        self.metrics
            .lock()
            .unwrap()
            .entry(name)
            .or_default()
            .clone()
    }

    /// The sum of the metrics whose name and labels hold all of the words.
    fn sum(&self, words: &str) -> u64 {
        let all = self.metrics.lock().unwrap();
        let matching = all
            .iter()
            .filter(|(key, _)| words.split(' ').all(|word| key.contains(word)));
        matching.map(|(_, value)| value.load(SeqCst)).sum()
    }

    fn last_span(&self, names: &str) -> String {
        let spans = self.spans.lock().unwrap();
        let value = |name| spans.last().unwrap().get(name).map_or("-", String::as_str);
        Vec::from_iter(names.split(' ').map(value)).join(" ")
    }
}

impl tracing::Subscriber for Collector {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        metadata.target() == "argentsea"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.spans.lock().unwrap().push(Fields::new());
        let id = Id::from_u64(self.spans.lock().unwrap().len() as u64);
        self.record(&id, &Record::new(span.values()));
        id
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        let fields = &mut self.spans.lock().unwrap()[id.into_u64() as usize - 1];
        values.record(&mut |field: &Field, value: &dyn Debug| {
            fields.insert(field.name(), format!("{value:?}").replace('"', ""));
        });
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

struct Samples(Arc<AtomicU64>);

impl HistogramFn for Samples {
    fn record(&self, _: f64) {
        self.0.fetch_add(1, SeqCst);
    }
}

impl metrics::Recorder for Collector {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        Counter::from_arc(self.cell(key))
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::from_arc(self.cell(key))
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::from_arc(Arc::new(Samples(self.cell(key))))
    }
}

#[tokio::test]
async fn calls_are_traced_and_counted_without_their_values() {
    const SUMMARY: &str = "db.operation.name otel.name argentsea.shard argentsea.state \
                           argentsea.attempt argentsea.outcome db.response.status_code";
    let collector = Collector::default();
    // With only one, tracing would let the threads of other tests decide that no span is wanted.
    let _second = tracing::Dispatch::new(Collector::default());
    let _subscribed = tracing::subscriber::set_default(collector.clone());
    let _recording = metrics::set_default_local_recorder(&collector);
    let backend = Backend::postgres();
    let (proxy, config) = backend.proxied().await;
    let config = (config.set(backend.global("MaxServerConnections"), 1))
        .set(backend.global("RetryCount"), 1)
        .set(backend.global("CircuitBreakerFailureCount"), 1)
        .set(backend.global("CircuitBreakerTestInterval"), 10);
    let storage = Client::new(config.build().unwrap())
        .unwrap()
        .storage("Tenant")
        .unwrap();
    let load = |shard| storage.load::<Subscriber>(ShardKey::new(shard, 987_654_321));

    let (mut ada, mut stale) = (load(1).await.unwrap(), load(1).await.unwrap());
    assert_eq!(
        collector.last_span(SUMMARY),
        "read ws.read_subscriber_v1 1 Subscriber 1 ok -"
    );
    assert_eq!(
        collector.last_span("otel.kind db.system.name server.address server.port"),
        format!("client postgresql 127.0.0.1 {}", proxy.port())
    );
    ada.state_mut().name = "Lovelace".into();
    proxy.lose_request(backend.commit_on_the_wire());
    ada.write().await.unwrap();
    assert_eq!(
        collector.last_span(SUMMARY),
        "write ws.write_subscriber_v1 1 Subscriber 2 ok -"
    );
    stale.clear().await.unwrap_err();
    assert_eq!(
        collector.last_span(SUMMARY),
        "clear ws.clear_subscriber_v1 1 Subscriber 1 conflict AS001"
    );

    proxy.refuse(true);
    load(2).await.unwrap_err();
    let open_breakers = || f64::from_bits(collector.sum("argentsea.breaker.open shard=2"));
    assert_eq!(open_breakers(), 1.0);
    proxy.refuse(false);
    eventually("the recovery", async || load(2).await.is_ok()).await;
    assert_eq!(open_breakers(), 0.0);

    for (metric, expected) in [
        ("db.client.operation.duration name=write", 1),
        (
            "db.client.operation.duration name=clear error.type=conflict",
            1,
        ),
        ("argentsea.retries shard=1", 1),
        ("argentsea.conflicts shard=1", 1),
        ("argentsea.errors shard=2 error.type=unavailable", 1),
        ("argentsea.tenant.switches shard=2", 1),
        ("argentsea.connections.opened shard=1", 2),
    ] {
        assert_eq!(collector.sum(metric), expected, "{metric}");
    }
    assert!(collector.sum("db.client.connection.wait_time") >= 4);
    let everything = format!("{:?}{:?}", collector.spans, collector.metrics);
    assert!(!everything.contains("Lovelace") && !everything.contains("987654321"));
}

#[tokio::test]
async fn attempts_and_failed_jobs_are_counted() {
    use argentsea::jobs::{Job, JobHost, JobOptions, JobOutcome, JobService};
    use argentsea::membership::SiloOptions;
    use argentsea::{Error, GrainId};

    struct Host;
    impl JobHost for Host {
        async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
            (job.name == "good")
                .then_some(JobOutcome::Completed)
                .ok_or(Error::other("bad"))
        }
    }
    let collector = Collector::default();
    let _recording = metrics::set_default_local_recorder(&collector);
    let client = Client::in_memory();
    let joining = SiloOptions::new("127.0.0.1:1".parse().unwrap());
    let membership = client.join(joining).await.unwrap();
    let options = JobOptions::new().retry(|_, _| None);
    let _service = JobService::start(&client, &membership, Host, options).unwrap();
    let (jobs, grain) = (
        client.jobs(),
        GrainId::of("cart", &ShardKey::new(7, 1)).unwrap(),
    );
    for name in ["good", "good", "bad"] {
        jobs.schedule(&grain, name, client.clock().now(), &[])
            .await
            .unwrap();
    }
    let gauge = |name| f64::from_bits(collector.sum(name));
    eventually("the report", async || {
        gauge("jobs.held shard=7 status=failed") == 1.0
    })
    .await;
    let counts = [
        "attempts shard=7 outcome=completed",
        "attempts outcome=failed",
        "lateness",
    ];
    assert_eq!(counts.map(|name| collector.sum(name)), [2, 1, 3]);
    assert_eq!(gauge("jobs.running"), 0.0);
}
