//! Each database's record of which shard it is, and copies that become another.

use std::process::Stdio;

use argentsea::ShardKey;
use serde_json::json;

use crate::app::{AT_GATE, App};

#[test]
fn a_database_is_not_migrated_as_another_shard() {
    let app = App::new(&[1]);
    app.succeeds("migrate --create");
    let shard = |id, database: &str| json!({ "ShardId": id, "Database": app.name(database) });

    app.configure([shard(2, "1")]);
    let objection = "is configured as shard 2, but it records that it is shard 1";
    app.fails("migrate")
        .says(objection)
        .says("1 up to date, 1 refused");
    app.fails("verify").says(objection);
    app.configure([shard(1, "1"), shard(2, "1")]);
    app.fails("migrate").says("both shard 1 and shard 2");

    app.configure([shard(2, "1")]);
    app.succeeds("migrate --shard 2 --reassign");
    app.succeeds("verify");
}

#[test]
fn one_database_can_be_the_common_one_and_a_shard() {
    let app = App::new(&[]);
    app.write("sql/postgres/common/1.sql", "CREATE TABLE plan ()");
    app.script("1.sql", "CREATE TABLE note ()");
    app.configure([json!({ "ShardId": 0, "Database": app.name("common") })]);
    app.succeeds("migrate --create").says("2 migrated");
    app.succeeds("verify").says("2 up to date");
}

#[test]
fn the_common_database_of_a_dotnet_cluster_is_left_untouched() {
    let app = App::new(&[]);
    let common = app.name("common");
    app.server.create_database(&common).unwrap();
    (app.server
        .execute(&common, "CREATE TABLE orleans_cluster_member ()"))
    .unwrap();
    app.fails("migrate").says("for .NET").says("1 refused");
    let ours = "SELECT nspname FROM pg_namespace WHERE nspname IN ('argentsea_meta', 'orleans')";
    assert!(app.server.query(&common, ours).unwrap().is_empty());
}

const STORES_KEYS: &str = "
    CREATE DOMAIN document AS jsonb; CREATE TYPE pair AS (key text, weight float8);
    CREATE TABLE item (key varchar(40) PRIMARY KEY, body document, raw json, list text[], pair pair, bytes bytea);
    CREATE TABLE part (shard_id smallint, item varchar(40) REFERENCES item, job text, remark text);
    CREATE TABLE unsure (grain text, packed bytea, link text);
    CREATE MATERIALIZED VIEW keys AS SELECT key FROM item;
    CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN AT_GATE RETURN NULL; END $f$;
    CREATE TRIGGER wait AFTER UPDATE ON part EXECUTE FUNCTION wait();";

const ROWS: &str =
    "TABLE item ORDER BY body IS NULL; TABLE part; TABLE unsure; SELECT count(*) FROM keys JOIN item USING (key);
    SELECT reply FROM orleans.receipt";

/// Rows with keys of `shard`, of another tenant, and of `linked` inside a link.
fn rows_of(shard: i16, linked: i16) -> String {
    let external = |shard| ShardKey::new(shard, 42).to_external().unwrap();
    let (key, other, linked) = (external(shard), external(2), external(linked));
    let text = ShardKey::new(shard, 42).to_text().unwrap();
    let job = format!("{shard}/job/{}", "ab".repeat(16));
    let json = format!(r#"{{"{key}":  ["{other}", "{job}", 1.50]}}"#);
    format!(
        "TRUNCATE item, part, unsure, orleans.receipt;
        INSERT INTO orleans.receipt VALUES (gen_random_uuid(), 'r', '{json}', now());
        INSERT INTO item VALUES ('{key}', '{json}', '{json}', '{{{{{key},a}},{{NULL,{other}}}}}', ('{key}', 0.1), '{json}');
        INSERT INTO item (key) VALUES ('{other}');
        INSERT INTO part VALUES ({shard}, '{key}', '{job}', 'size 1C12, 1/2-3/4');
        INSERT INTO unsure VALUES ('cart/{text}', '\\x810c{:04x}2a000000', '/orders/{linked}');
        REFRESH MATERIALIZED VIEW keys;",
        shard.swap_bytes()
    )
}

#[test]
fn keys_in_a_copys_columns_change_together_or_not_at_all() {
    let app = App::new(&[1, 300]);
    app.script("1.sql", STORES_KEYS.replace("AT_GATE", AT_GATE));
    app.succeeds("migrate --create --shard 1");
    app.sql(1, &rows_of(300, 1));
    let expected = app.sql(1, ROWS);
    app.sql(1, &rows_of(1, 1));
    app.on_server(&format!(
        "CREATE DATABASE {} TEMPLATE {}",
        app.name(300),
        app.name(1)
    ));

    let reassign = "migrate --shard 300 --reassign";
    (app.fails(reassign).says("1 refused")).says(
        "is in public.unsure.grain (rows: 1), public.unsure.packed (rows: 1), public.unsure.link (rows: 1);",
    );
    let reassign = format!(
        "{reassign} --shard-column public.unsure.grain --shard-column public.unsure.packed --keep-column public.unsure.link"
    );
    (app.succeeds(&format!("{reassign} --dry-run")))
        .says("the keys in public.item.body would go from 1 to 300 (rows: 1)");

    let mut victim = app.command(&reassign);
    let mut victim = victim
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    app.pid_at_gate(300);
    victim.kill().unwrap();
    victim.wait().unwrap();
    app.sql(300, "CREATE TABLE gate ()");
    app.fails("migrate --shard 300")
        .says("records that it is shard 1");
    assert_eq!(app.sql(300, ROWS), app.sql(1, ROWS));

    app.succeeds(&reassign);
    assert_eq!(app.sql(300, ROWS), expected);
    app.sql(300, "DROP TABLE gate");
    app.succeeds("verify --shard 300");
}
