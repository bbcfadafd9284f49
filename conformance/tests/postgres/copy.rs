//! Bulk loads of the types that only PostgreSQL has.

use std::collections::BTreeMap;

use argentsea::{Json, Model};
use conformance::{Backend, Db, assert_fails};
use rust_decimal::Decimal;

use crate::types::Mood;
use crate::writer;

#[derive(Model)]
struct Row {
    mood: Mood,
    moods: Vec<Mood>,
    codes: Vec<Option<String>>,
    pairs: BTreeMap<String, String>,
    word: String,
    price: Decimal,
    cash: Decimal,
    #[argentsea(rename = "From; --")]
    odd: Json<i32>,
}

fn row() -> Row {
    Row {
        mood: Mood::SoSo,
        moods: Vec::new(),
        codes: vec![Some("abc".into()), None],
        pairs: [("k".into(), "v".into())].into(),
        word: "Word".into(),
        price: Decimal::new(1200, 0),
        cash: Decimal::new(15, 1),
        odd: Json(7),
    }
}

#[tokio::test]
async fn own_types_arrays_and_odd_names_are_copied() {
    let backend = Backend::postgres();
    let table = r#"t."A ""Table""""#;
    let create = format!(
        r#"CREATE TABLE {table} (
            id serial, mood t.good_mood, moods t.mood[], codes t.code[], pairs hstore, word citext,
            price numeric(6, 2), cash money, "From; --" jsonb)"#
    );
    backend.execute(Db::Common, &create).await;
    let db = writer(&backend);
    db.bulk_insert(table, &[row()]).await.unwrap();
    let stored = backend
        .column(Db::Common, &format!("SELECT r::text FROM {table} AS r"))
        .await;
    assert_eq!(
        stored,
        [r#"(1,"so, ""so""",{},"{abc,NULL}","""k""=>""v""",Word,1200.00,$1.50,7)"#]
    );

    let (price, codes) = (Decimal::new(1, 3), vec![Some("abc ".into())]);
    assert_fails!(
        db.bulk_insert(table, &[Row { price, ..row() }]).await,
        "`price`"
    );
    assert_fails!(
        db.bulk_insert(table, &[Row { codes, ..row() }]).await,
        "`codes`"
    );
}
