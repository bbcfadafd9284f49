//! Which of the server's errors are retried, and which of them count toward the breaker.

use argentsea::testing::Postgres;
use argentsea::{BreakerState, Call, Client, ConfigBuilder};
use conformance::{Backend, Db, Pooler, assert_fails, eventually, kill_and_restart};

#[derive(Call)]
#[argentsea(postgres(routine = "t.raise"), idempotent)]
struct Raise<'a> {
    code: &'a str,
    after_seconds: f64,
}

fn raise(code: &str) -> Raise<'_> {
    Raise {
        code,
        after_seconds: 0.0,
    }
}

const CONTENDED: &str = "40001 40P01 55000 55006 55P03";
const UNAVAILABLE: &str = "08000 08001 08003 08004 08006 08007 08P01 53000 53100 53200 53300 \
                           53400 57P01 57P02 57P03 57P05 58000 58030";
const LASTING: &str = "22012 23505 42501 57014 P0001 XX000";

fn client(config: ConfigBuilder) -> Client {
    Client::new(config.build().unwrap()).unwrap()
}

#[tokio::test]
async fn transient_errors_are_retried_and_only_unavailability_counts() {
    let backend = Backend::postgres();
    let config = backend.config().set(backend.global("RetryCount"), 2);
    let (client, mut attempts) = (client(config), 0);
    let writer = client.database("Common").unwrap().writer();
    let mut failures = 0;
    for (codes, tries) in [(UNAVAILABLE, 3), (CONTENDED, 3), (LASTING, 1)] {
        for name in codes.split(' ') {
            attempts += tries;
            let last = format!("attempt {attempts}.");
            let error = assert_fails!(writer.execute(&raise(name)).await, &last);
            assert_eq!(error.code(), Some(name));
            assert_eq!(error.is_transient(), tries > 1, "{name}");
            assert_eq!(error.is_unavailable(), codes == UNAVAILABLE, "{name}");
            assert_eq!(error.may_have_committed(), name.starts_with("08"), "{name}");
            failures = if codes == UNAVAILABLE {
                failures + 1
            } else {
                0
            };
            assert_eq!(client.health()[0].write.failures, failures, "{name}");
        }
    }
}

#[tokio::test]
async fn a_connection_to_a_server_that_became_read_only_is_not_kept() {
    let backend = Backend::postgres();
    let database = backend.database(Db::Common);
    let set = |value| {
        format!(
            "SET default_transaction_read_only = off;
        ALTER DATABASE {database} SET default_transaction_read_only = {value}"
        )
    };
    backend.execute(Db::Common, &set("on")).await;
    let writer = client(backend.config())
        .database("Common")
        .unwrap()
        .writer();
    assert_fails!(writer.execute(&raise("P0001")).await, "25006");
    backend.execute(Db::Common, &set("off")).await;
    assert_fails!(writer.execute(&raise("P0001")).await, "attempt 1.");
}

#[tokio::test]
async fn changing_the_retries_or_the_breaker_resets_it() {
    let backend = Backend::postgres();
    let config = || {
        (backend.config())
            .set(backend.global("CircuitBreakerFailureCount"), 1)
            .set(backend.global("CircuitBreakerTestInterval"), 600_000)
    };
    for key in [
        "RetryCount",
        "CircuitBreakerFailureCount",
        "CircuitBreakerTestInterval",
    ] {
        let client = client(config());
        let writer = client.database("Common").unwrap().writer();
        assert_fails!(writer.execute(&raise("53300")).await);
        client.reload(config().build().unwrap()).unwrap();
        assert_eq!(client.health()[0].write.breaker, BreakerState::Open);
        let changed = config().set(backend.global(key), 2);
        client.reload(changed.build().unwrap()).unwrap();
        assert_eq!(client.health()[0].write.breaker, BreakerState::Closed);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_server_that_is_lost_behind_a_pooler_is_unavailable() {
    let server = Postgres::start().unwrap();
    let pooler = Pooler::start(&server).await;
    let cluster = pooler.cluster();
    let sleep = async |password: &str, after_seconds| {
        let config = (cluster.config_builder())
            .set("PgGlobalSettings:Password", password)
            .set("PgGlobalSettings:RetryCount", 0)
            .set("PgGlobalSettings:CommandTimeout", 120);
        let writer = client(config).database("Common").unwrap().writer();
        let call = Raise {
            code: "P0001",
            after_seconds,
        };
        assert_fails!(writer.execute(&call).await, "08P01")
    };
    assert!(!sleep("mistyped", 0.0).await.is_transient());

    let crash = async {
        let sleepers = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        let is_asleep = async || !server.query("postgres", sleepers).unwrap().is_empty();
        eventually("the call", is_asleep).await;
        kill_and_restart(&server).await;
    };
    let error = tokio::join!(sleep(server.password(), 100.0), crash).0;
    assert!(error.is_unavailable() && error.is_transient(), "{error}");
    assert!(error.may_have_committed());
}
