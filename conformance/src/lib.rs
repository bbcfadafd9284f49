//! What the suite's tests share: a back end with fresh databases, a faulty network, and states.

mod backend;
pub mod baskets;
mod crash;
mod edits;
pub mod library;
mod pooler;
mod proxy;
pub mod states;

pub use backend::{Backend, Db};
pub use conformance_sqlserver::needs_server;
pub use crash::kill_and_restart;
pub use pooler::{Pooled, Pooler};
pub use proxy::{Loss, Proxy};

/// Makes a test for each back end out of each `async fn name(backend: Backend)` that is listed.
/// Those after `; needing_sql:` do not run in memory.
#[macro_export]
macro_rules! on_every_backend {
    ($($test:ident),* $(,)? $(; needing_sql: $($with_sql:ident),* $(,)?)?) => {
        $crate::on_every_database![$($test,)* $($($with_sql,)*)?];

        mod memory {
            $(#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                super::$test($crate::Backend::memory()).await;
            })*
        }
    };
}

/// The same without memory, for tests of calls, connections or plain SQL. After `one_thread:`, no
/// other task runs until the test awaits.
#[macro_export]
macro_rules! on_every_database {
    ($($test:ident),* $(,)?) => {
        $crate::on_every_database![(flavor = "multi_thread", worker_threads = 2) $($test),*];
    };
    (one_thread: $($test:ident),* $(,)?) => {
        $crate::on_every_database![() $($test),*];
    };
    ($runtime:tt $($test:ident),*) => {
        mod postgres {
            $(#[tokio::test $runtime]
            async fn $test() {
                super::$test($crate::Backend::postgres()).await;
            })*
        }

        mod sqlserver {
            $crate::needs_server! {
                $(#[tokio::test $runtime]
                async fn $test() {
                    super::$test($crate::Backend::sqlserver()).await;
                })*
            }
        }
    };
}

/// Asserts that a result is an error whose message holds each of the texts, and gives the error.
#[macro_export]
macro_rules! assert_fails {
    ($result:expr $(, $text:expr)* $(,)?) => {{
        let Err(error) = $result else {
            panic!("`{}` succeeded", stringify!($result));
        };
        $(assert!(error.to_string().contains($text), "no {:?} in: {error}", $text);)*
        error
    }};
}

/// The operations on the tenants of a client that has `Servers`.
pub fn manager(client: &argentsea::Client) -> argentsea::tenants::Manager {
    let registry = client.tenants("Default").unwrap();
    registry.manager(argentsea::migrate::scripts!())
}

/// A tenant's name that no other test on the shared server has.
pub fn fresh_name() -> String {
    format!("tenant-{:016x}", fastrand::u64(..))
}

/// Waits until `condition` holds, for what only a server can bring about.
pub async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while !condition().await {
        assert!(
            std::time::Instant::now() < deadline,
            "never happened: {what}"
        );
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
}
