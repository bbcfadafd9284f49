//! A database that differs from its scripts gives an error, never a misread.

use argentsea::{Call, Error, Model, Persistent, ShardKey};
use conformance::states::{Account, Line, Subscriber};
use conformance::{Backend, Db, assert_fails};

async fn line_read_by(
    backend: &Backend,
    outputs: &str,
    values: &str,
) -> Result<Persistent<Line>, Error> {
    let replace = format!(
        "DROP FUNCTION ws.read_line_v1;
         CREATE FUNCTION ws.read_line_v1(p_order_id integer, p_line_no smallint) RETURNS TABLE ({outputs})
         LANGUAGE sql STABLE AS $$ SELECT {values} $$"
    );
    backend.execute(Db::Tenant(1), &replace).await;
    backend
        .client()
        .storage("Tenant")
        .unwrap()
        .load(ShardKey::new(1, (1, 1)))
        .await
}

#[tokio::test]
async fn a_functions_columns_may_move_and_grow_but_not_change() {
    let backend = Backend::postgres();
    let moved = "extra text, supplier_id bigint, supplier_shard_id smallint, quantity integer";
    let line = line_read_by(&backend, moved, "'x', 3::bigint, 2::smallint, 1")
        .await
        .unwrap();
    assert_eq!(
        (line.state().quantity, line.state().supplier),
        (Some(1), Some(ShardKey::new(2, 3)))
    );

    // A real has the size of an integer, so only the description can tell.
    let retyped = "quantity real, supplier_shard_id smallint, supplier_id bigint";
    let load = line_read_by(&backend, retyped, "1::real, 2::smallint, 3::bigint").await;
    assert_fails!(
        load,
        "`ws.read_line_v1`",
        "drifted",
        "2_lines.sql:10",
        "column `quantity` is `float4`, not `integer`"
    );

    let renamed = "amount integer, supplier_shard_id smallint, supplier_id bigint";
    assert_fails!(
        line_read_by(&backend, renamed, "1, 2::smallint, 3::bigint").await,
        "drifted",
        "quantity"
    );
}

#[tokio::test]
async fn a_missing_or_changed_routine_is_named() {
    let backend = Backend::postgres();
    let tenants = backend.client().storage("Tenant").unwrap();
    let mut ada: Persistent<Subscriber> = tenants.load(ShardKey::new(1, 1)).await.unwrap();
    backend
        .execute(
            Db::Tenant(1),
            "ALTER FUNCTION ws.write_subscriber_v1 RENAME TO gone",
        )
        .await;
    let error = assert_fails!(
        ada.write().await,
        "`ws.write_subscriber_v1`",
        "drifted",
        "1_subscribers.sql:"
    );
    assert!(!error.may_have_committed());
    assert_eq!(backend.count(Db::Tenant(1), "orleans.grain_etag").await, 0);

    backend
        .execute(Db::Tenant(1), "DROP SCHEMA rdr CASCADE")
        .await;
    assert_fails!(ada.reload().await, "drifted", "\"rdr\"");
}

#[tokio::test]
async fn an_enum_that_became_another_type_is_not_read_as_text() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.mood"), returns = Parsed, ignore = "shown")]
    struct Parse {
        value: Option<String>,
        literal: String,
    }
    #[derive(Model)]
    struct Parsed {
        parsed: Option<String>,
    }
    let backend = Backend::postgres();
    let (db, call) = (
        crate::writer(&backend),
        Parse {
            value: None,
            literal: "sad".into(),
        },
    );
    assert_eq!(db.query(&call).await.unwrap().parsed.unwrap(), "sad");
    let replace = "DROP FUNCTION t.mood;
        CREATE FUNCTION t.mood(value t.mood, literal text, OUT shown text, OUT parsed integer)
        LANGUAGE sql AS $$ SELECT '', 1 $$";
    backend.execute(Db::Common, replace).await;
    assert_fails!(db.query(&call).await, "drifted");
}

#[tokio::test]
async fn a_procedures_outputs_may_grow_but_not_move() {
    let backend = Backend::postgres();
    let load = async |parameters: &str| {
        let replace = format!(
            "DROP PROCEDURE ws.read_account_v1;
             CREATE PROCEDURE ws.read_account_v1(INOUT p_realm varchar, {parameters})
             LANGUAGE plpgsql AS $$ BEGIN p_email := 'e'; p_balance := 5; END $$"
        );
        backend.execute(Db::Common, &replace).await;
        backend
            .client()
            .storage("Common")
            .unwrap()
            .load::<Account>(("eu".into(), 1))
            .await
    };
    let grown = "INOUT p_number bigint, INOUT p_email text, INOUT p_balance bigint, INOUT p_new date DEFAULT NULL";
    assert_eq!(load(grown).await.unwrap().state().balance, 5);
    let swapped = "INOUT p_balance bigint, INOUT p_email text, INOUT p_number bigint";
    assert_fails!(
        load(swapped).await,
        "drifted",
        "`p_number` stands where `p_balance` should"
    );
}
