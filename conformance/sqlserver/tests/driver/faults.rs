//! Errors, stalls and lost connections.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tds_mock::{Reply, Server};

use crate::calls::*;
use crate::scripted::*;

fn connections(server: &Server) -> Vec<usize> {
    calls(server).iter().map(|call| call.connection).collect()
}

async fn until(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait)
        .await
        .unwrap();
}

fn failed(number: u32, message: &str) -> Reply {
    Reply::ok().begin().rollback().error(number, message)
}

#[tokio::test]
async fn a_conflict_changes_nothing_and_keeps_the_connection() {
    let server = replying([loaded(1, "", 1), failed(51000, "changed"), loaded(2, "", 2)]);
    let mut note = note(&client(config(&server)), 7).await.unwrap();
    let error = note.write().await.unwrap_err();
    assert!(
        error.is_conflict() && error.code() == Some("51000"),
        "{error}"
    );
    note.reload().await.unwrap();
    assert_eq!(connections(&server), [0, 0, 0]);
}

#[tokio::test]
async fn a_retry_knows_its_own_commit_and_no_other_error_passes_for_it() {
    for (message, is_success) in [
        ("this write has already committed", true),
        ("out of stock", false),
    ] {
        let server = replying([
            loaded(1, "", 1),
            written().hang_up(),
            failed(51001, message),
        ]);
        let mut note = note(&client(config(&server)), 7).await.unwrap();
        assert_eq!(note.write().await.is_ok(), is_success);
        let calls = calls(&server);
        assert_eq!(calls[1].param("@e3"), calls[2].param("@e3"));
        assert_eq!(connections(&server), [0, 0, 1]);
    }
}

#[tokio::test]
async fn a_deadlocked_write_is_retried() {
    let server = replying([loaded(1, "", 1), failed(1205, "victim"), written()]);
    note(&client(config(&server)), 7)
        .await
        .unwrap()
        .write()
        .await
        .unwrap();
    assert_eq!(connections(&server), [0, 0, 0]);
}

#[tokio::test]
async fn only_a_rolled_back_transaction_certainly_changed_nothing() {
    let server = replying([
        loaded(1, "", 1),
        failed(547, "check"),
        failed(266, "unbalanced"),
        Reply::ok().error(547, "check"),
    ]);
    let client = client(config(&server));
    let mut note = note(&client, 7).await.unwrap();
    assert!(!refused(note.write().await, "check").may_have_committed());
    assert!(refused(note.write().await, "unbalanced").may_have_committed());
    let writer = client.database("Common").unwrap().writer();
    assert!(refused(writer.execute(&ADD_NOTE).await, "check").may_have_committed());
}

#[tokio::test]
async fn a_transaction_that_a_procedure_left_open_is_rolled_back() {
    let server = replying([Reply::ok().begin().error(266, "unbalanced")]);
    refused(
        writer(config(&server)).execute(&ADD_NOTE).await,
        "unbalanced",
    );
    let last = server.requests().pop().unwrap();
    assert!(
        last.in_transaction && last.sql.contains("ROLLBACK"),
        "{last:?}"
    );
}

#[tokio::test]
async fn a_connection_whose_future_was_dropped_is_closed() {
    let server = replying([Reply::ok().begin().stall(), Reply::ok()]);
    let writer = writer(config(&server).set(global("MaxPoolSize"), 1));
    tokio::select! {
        outcome = writer.execute(&ADD_NOTE) => panic!("no reply came, and yet: {outcome:?}"),
        () = until(|| calls(&server).len() == 1) => {}
    }
    until(|| server.closed() == 1).await;
    writer.execute(&ADD_NOTE).await.unwrap();
    assert_eq!(connections(&server), [0, 1]);
    assert!(!calls(&server)[1].in_transaction);
}

#[tokio::test]
async fn a_stalled_call_times_out_and_its_connection_is_closed() {
    let server = replying([Reply::ok().stall()]);
    let writer = writer(config(&server).set(global("CommandTimeout"), 1));
    let error = refused(writer.execute(&ADD_NOTE).await, "(CommandTimeout)");
    assert!(
        error.is_unavailable() && error.may_have_committed(),
        "{error}"
    );
    until(|| server.closed() == 1).await;
}

#[tokio::test]
async fn a_call_that_lost_its_session_is_not_repeated() {
    for reply in [
        Reply::ok().hang_up(),
        Reply::ok().error_of_class(21, 596, "killed"),
    ] {
        let server = replying([reply, Reply::ok()]);
        let writer = writer(config(&server));
        let error = writer.execute(&ADD_NOTE).await.unwrap_err();
        assert!(
            error.is_unavailable() && error.may_have_committed(),
            "{error}"
        );
        writer.execute(&ADD_NOTE).await.unwrap();
        assert_eq!(connections(&server), [0, 1]);
    }
}

#[tokio::test]
async fn a_connection_that_closed_while_idle_is_not_used() {
    let server = replying([Reply::ok().then_close(), Reply::ok()]);
    let writer = writer(config(&server));
    writer.execute(&ADD_NOTE).await.unwrap();
    until(|| server.closed() == 1).await;
    // One turn of the reactor, in which it learns of that.
    tokio::time::sleep(Duration::from_millis(1)).await;
    writer.execute(&ADD_NOTE).await.unwrap();
    assert_eq!(connections(&server), [0, 1]);
}

#[tokio::test]
async fn values_stay_out_of_errors_and_logs() {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let log = Log::default();
    let sink = log.clone();
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    let _logging =
        tracing::subscriber::set_default(subscriber.with_writer(move || sink.clone()).finish());

    let duplicate =
        "Violation of PRIMARY KEY constraint 'PK_Note'. The duplicate key value is (private).";
    let unconverted =
        "Conversion failed when converting the nvarchar value 'private' to data type int.";
    let server = replying([
        loaded(1, "private", 1),
        failed(2627, duplicate),
        failed(245, unconverted),
    ]);
    let mut note = note(&client(config(&server)), 7).await.unwrap();
    for cause in ["PK_Note", "does not convert"] {
        let error = refused(note.write().await, cause);
        tracing::info!("{error} {error:?}");
    }

    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(log.contains("PK_Note") && !log.contains("private"), "{log}");
}
