//! What one call leaves in a PostgreSQL session does not reach the next.

use argentsea::{Call, Common, Endpoint, Model};
use conformance::{Proxy, assert_fails};

use crate::rig::{Rig, Setting, direct_and_pooled, writer};

direct_and_pooled![
    no_call_leaves_anything,
    a_transaction_keeps_its_settings_until_it_ends,
    a_deferred_trigger_sees_the_call_and_leaves_nothing,
    a_reset_keeps_the_encoding_and_the_name_of_the_application,
];

#[derive(Call)]
#[argentsea(postgres(routine = "app.leftovers"), returns = Vec<String>)]
struct Leftovers;

#[derive(Call)]
#[argentsea(postgres(routine = "app.session_id"), returns = i32)]
struct SessionId;

#[derive(Call)]
#[argentsea(postgres(routine = "app.litter"))]
struct Litter {
    then_fail: bool,
}

#[derive(Call)]
#[argentsea(postgres(routine = "app.litter_and_commit"))]
struct LitterAndCommit {
    then_fail: bool,
}

#[derive(Call)]
#[argentsea(postgres(statement = "become"))]
struct Become {
    actor: &'static str,
}

#[derive(Call)]
#[argentsea(postgres(routine = "app.log_event"))]
struct Event {
    what: &'static str,
}

#[derive(Model)]
struct Row {
    what: String,
}

/// The pooler takes its three sessions in turn.
async fn assert_clean(writer: &Endpoint<Common>, after: &str) {
    for _ in 0..3 {
        let found = writer.query(&Leftovers).await.unwrap();
        assert_eq!(found, [""; 0], "after {after}");
    }
}

/// Makes the pooler open all of its sessions.
async fn open_sessions(rig: &Rig) {
    let mut transactions = Vec::new();
    for _ in 0..3 {
        transactions.push(rig.writer().begin().await.unwrap());
    }
    for transaction in transactions {
        transaction.commit().await.unwrap();
    }
}

async fn no_call_leaves_anything(rig: Rig) {
    open_sessions(&rig).await;
    let writer = rig.writer();
    writer.execute(&Litter { then_fail: false }).await.unwrap();
    assert_clean(&writer, "a function").await;
    assert_fails!(
        writer.execute(&Litter { then_fail: true }).await,
        "as asked"
    );
    assert_clean(&writer, "an error").await;
    writer.execute(&Become { actor: "ada" }).await.unwrap();
    assert_clean(&writer, "a statement file").await;
    let call = LitterAndCommit { then_fail: false };
    writer.execute(&call).await.unwrap();
    assert_clean(&writer, "a procedure that commits").await;
    let call = LitterAndCommit { then_fail: true };
    let error = assert_fails!(writer.execute(&call).await, "as asked");
    assert!(error.may_have_committed());
    assert_clean(&writer, "an error after a commit").await;
}

async fn a_transaction_keeps_its_settings_until_it_ends(rig: Rig) {
    open_sessions(&rig).await;
    let writer = rig.writer();
    for end in ["commit", "rollback", "drop"] {
        let mut transaction = writer.begin().await.unwrap();
        let litter = Litter { then_fail: false };
        transaction.execute(&litter).await.unwrap();
        // All but the channel, which counts from the commit.
        assert_eq!(transaction.query(&Leftovers).await.unwrap().len(), 7);
        match end {
            "commit" => transaction.commit().await.unwrap(),
            "rollback" => transaction.rollback().await.unwrap(),
            _ => drop(transaction),
        }
        assert_clean(&writer, end).await;
    }
}

async fn a_deferred_trigger_sees_the_call_and_leaves_nothing(rig: Rig) {
    open_sessions(&rig).await;
    let writer = rig.writer();
    writer.execute(&Event { what: "taken" }).await.unwrap();
    assert_eq!(rig.column("TABLE app.audit"), ["grace"]);
    assert_clean(&writer, "a trigger").await;

    let refused = Event { what: "refused" };
    let error = assert_fails!(writer.execute(&refused).await, "at commit");
    assert!(!error.may_have_committed());
    assert_clean(&writer, "a commit that failed").await;

    let rows = [Row {
        what: "loaded".into(),
    }];
    writer.bulk_insert("app.event", &rows).await.unwrap();
    assert_clean(&writer, "a bulk load").await;
    let refused = Row {
        what: "refused".into(),
    };
    assert_fails!(
        writer.bulk_insert("app.event", &[refused]).await,
        "at commit"
    );
    assert_clean(&writer, "a bulk load that failed").await;
    assert_eq!(rig.column("TABLE app.event"), ["taken", "loaded"]);
}

async fn a_reset_keeps_the_encoding_and_the_name_of_the_application(rig: Rig) {
    rig.alter_database("SET client_encoding = 'LATIN1'");
    let writer = writer((rig.config()).set("PgGlobalSettings:ApplicationName", "Ada's app"));
    writer.execute(&Litter { then_fail: false }).await.unwrap();
    for (name, value) in [
        ("client_encoding", "UTF8"),
        ("application_name", "Ada's app"),
    ] {
        assert_eq!(writer.query(&Setting { name }).await.unwrap(), value);
    }
}

#[tokio::test]
async fn a_reset_keeps_the_connection_and_its_options_in_one_round_trip() {
    let rig = Rig::direct();
    let proxy = Proxy::start(rig.port()).await;
    let config = (rig.config())
        .set("PgGlobalSettings:Port", proxy.port())
        .set("PgGlobalSettings:SearchPath", "other")
        .set("PgGlobalSettings:Timezone", "Europe/Oslo")
        .set("PgGlobalSettings:Options", "-c work_mem=7MB");
    let writer = writer(config);
    let session = writer.query(&SessionId).await.unwrap();
    // The first call with a search path asks for the session's own.
    writer.execute(&Litter { then_fail: false }).await.unwrap();

    let before = proxy.round_trips();
    writer.execute(&Litter { then_fail: false }).await.unwrap();
    let call = LitterAndCommit { then_fail: false };
    writer.execute(&call).await.unwrap();
    assert_eq!(proxy.round_trips() - before, 2);

    assert_eq!(writer.query(&SessionId).await.unwrap(), session);
    for (name, value) in [
        ("search_path", "other"),
        ("TimeZone", "Europe/Oslo"),
        ("work_mem", "7MB"),
    ] {
        assert_eq!(writer.query(&Setting { name }).await.unwrap(), value);
    }
}

#[tokio::test]
async fn a_reset_keeps_the_role_that_the_session_started_with() {
    let rig = Rig::direct();
    let writer = writer((rig.config()).set("PgGlobalSettings:Options", "-c role=pg_monitor"));
    writer.execute(&Become { actor: "ada" }).await.unwrap();
    let role = writer.query(&Setting { name: "role" }).await;
    assert_eq!(role.unwrap(), "pg_monitor");
}
