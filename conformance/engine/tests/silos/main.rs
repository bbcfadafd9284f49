//! Silos in one process, on real servers. `./x cluster` has those in processes of their own.

mod calls;
mod cluster;
mod lifecycle;
mod probe;
mod rig;
mod routines;
mod services;

/// Runs each `async fn(Rig)` on PostgreSQL, and on SQL Server if there is one.
macro_rules! on_every_database {
    ($($test:ident),* $(,)?) => {
        $crate::on_postgres![$($test),*];
        mod sqlserver {$(
            #[cfg_attr(not(feature = "sqlserver"), ignore = "ARGENTSEA_TEST_SQLSERVER is not set")]
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test($crate::rig::Rig::sqlserver()).await;
            }
        )*}
    };
}

/// For tests in which the kind of server plays no part.
macro_rules! on_postgres {
    ($($test:ident),* $(,)?) => {
        mod postgres {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test($crate::rig::Rig::postgres()).await;
            }
        )*}
    };
}

pub(crate) use {on_every_database, on_postgres};
