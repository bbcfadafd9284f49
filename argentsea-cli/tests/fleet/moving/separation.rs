//! A first tenant that shares the common database, and gets one of its own.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::pair::{EU, NOTES, Pair, Servers, US};
use crate::app::Printed;

/// Its objects depend on each other in every direction.
const PLANS: &str = "CREATE SCHEMA billing; CREATE TYPE billing.tier AS ENUM ('gold');
    CREATE TABLE billing.plan (id serial PRIMARY KEY, tier billing.tier, t timestamptz, offer int);
    CREATE FUNCTION billing.plans() RETURNS bigint RETURN (SELECT count(*) FROM billing.plan);
    CREATE TABLE billing.\"Offer\" (id int PRIMARY KEY, plan int REFERENCES billing.plan);
    CREATE TABLE billing.quote (id int GENERATED ALWAYS AS IDENTITY, plans bigint DEFAULT billing.plans());
    ALTER TABLE billing.plan ADD FOREIGN KEY (offer) REFERENCES billing.\"Offer\";
    CREATE MATERIALIZED VIEW billing.tiers AS SELECT tier FROM billing.plan;";

const ROWS: &str = "INSERT INTO billing.plan (tier, t) VALUES ('gold', now());
    INSERT INTO orleans.grain_etag SELECT name, 'key', gen_random_uuid()
    FROM unnest('{billing.plan, table:billing.plan/part, table:public.note}'::text[]) AS name";

const CONTENTS: &str = "SELECT to_regclass('note'), to_regclass('orleans.reminder'),
        to_regnamespace('billing'), to_regclass('orleans.tenant');
    SELECT state_name FROM orleans.grain_etag ORDER BY 1";

const SEPARATE: &str = "migrate --reassign --shard 1 --database Common";
const REGISTER: &str = "tenant register --shard 1 --name NAME";

/// It has been migrated with `--url`.
fn started_from_a_url() -> Pair {
    let pair = Pair::empty(Servers::shared(), None);
    pair.script("1.sql", NOTES);
    pair.folder.write("sql/postgres/common/1.sql", PLANS);
    migrate_by_url(&pair, &pair.common(), 0);
    pair.sql_in(EU, &pair.common(), ROWS);
    pair
}

fn migrate_by_url(pair: &Pair, database: &str, code: i32) -> Printed {
    let mut migrate = Command::new(env!("CARGO_BIN_EXE_argentsea"));
    let url = pair.servers[EU].url(database) + "?connect_timeout=60";
    migrate.current_dir(&pair.folder.0).env("DATABASE_URL", url);
    Printed::of(migrate.args(["migrate", "--url"]).output().unwrap(), code)
}

fn list_shard(pair: &Pair, id: i16, host: &str, database: &str) {
    let text = fs::read(pair.folder.0.path().join("appsettings.json")).unwrap();
    let mut config: Value = serde_json::from_slice(&text).unwrap();
    config["PgShardSets"][0]["Shards"] = json!([{
        "ShardId": id, "Host": host, "Port": pair.servers[EU].port(), "Database": database,
        "UserName": "admin",
    }]);
    pair.folder.write("appsettings.json", config.to_string());
}

fn copy(pair: &Pair) {
    pair.on_server(EU, "DROP DATABASE IF EXISTS NAME");
    pair.on_server(EU, "CREATE DATABASE NAME TEMPLATE common_of_NAME");
    pair.on_server(
        EU,
        "ALTER DATABASE common_of_NAME SET TimeZone = 'Asia/Tokyo'",
    );
}

#[test]
fn the_first_tenant_is_separated_without_loss_and_can_then_move() {
    let pair = started_from_a_url();
    let (common, host) = (pair.common(), pair.servers[EU].host());
    let contents = || [&common, &pair.name].map(|it| pair.sql_in(EU, it, CONTENTS));
    let whole = pair.sql_in(EU, &common, CONTENTS);
    list_shard(&pair, 1, host, &common);
    pair.fails(REGISTER).says(SEPARATE);

    list_shard(&pair, 1, "localhost", &common);
    pair.fails(SEPARATE).says("this very database");
    list_shard(&pair, 1, host, &pair.name);
    pair.on_server(EU, "CREATE DATABASE NAME");
    pair.succeeds("migrate --shard 1");
    pair.sql(EU, "UPDATE note SET body = 'of a new database'");
    (pair.fails(SEPARATE)).says("has other rows in public.note. It was not made as a copy");

    copy(&pair);
    pair.fails(REGISTER).says("still has the other's tables");
    (pair.succeeds(&format!("{SEPARATE} --dry-run"))).says("would drop the tables of shard 1");
    assert_eq!(contents(), [&*whole; 2]);

    // The application had not been stopped.
    for (table, change) in [
        ("billing.plan", "t = now()"),
        ("public.note", "body = 'late'"),
    ] {
        pair.sql_in(EU, &common, &format!("UPDATE {table} SET {change}"));
        let message = format!("has other rows in {table}. Neither has dropped anything");
        for command in [
            SEPARATE,
            &format!("{SEPARATE} --dry-run"),
            "migrate --reassign --shard 1",
        ] {
            pair.fails(command).says(&message);
        }
        assert_eq!(contents(), [&*whole; 2]);
        pair.fails(REGISTER).says("still has the other's tables");
        copy(&pair);
    }

    pair.sql(EU, "CREATE TABLE by_hand (tier billing.tier)");
    pair.fails(SEPARATE).says("cannot drop type billing.tier");
    assert_eq!(contents()[1], whole);
    pair.sql(EU, "DROP TABLE by_hand");
    pair.sql_in(EU, &common, "INSERT INTO billing.quote DEFAULT VALUES");
    pair.sql(EU, "INSERT INTO billing.quote (plans) VALUES (5)");
    pair.fails(SEPARATE).says("keep both and do not copy again");
    pair.sql(EU, "TRUNCATE billing.quote");
    pair.succeeds(SEPARATE)
        .says("dropped the tables of the common database");
    assert_eq!(
        contents(),
        [
            "  billing orleans.tenant billing.plan table:billing.plan/part",
            "note orleans.reminder   table:public.note"
        ]
    );
    pair.succeeds(SEPARATE).says("2 up to date");
    let separated = contents();
    for database in [&common, &pair.name] {
        migrate_by_url(&pair, database, 1).says("has a database of its own");
    }
    assert_eq!(contents(), separated);
    pair.on_server(EU, "ALTER DATABASE common_of_NAME RESET TimeZone");
    pair.succeeds("verify");

    pair.succeeds(REGISTER);
    pair.succeeds("tenant move --shard 1 --to us");
    pair.is_settled_on(US);
    assert_eq!(pair.sql(US, "SELECT body FROM note"), "late");
    pair.succeeds("tenant export --shard 1 archive");
    pair.script("2.sql", "CREATE SCHEMA billing");
    pair.succeeds("migrate");
    pair.succeeds("verify");
    assert_eq!(pair.sql_in(EU, &common, "SELECT billing.plans()"), "1");
}

#[test]
fn a_copy_that_becomes_another_shard_loses_the_common_tables() {
    let pair = started_from_a_url();
    copy(&pair);
    pair.sql_in(EU, &pair.common(), "DELETE FROM billing.plan");
    list_shard(&pair, 2, pair.servers[EU].host(), &pair.name);
    pair.succeeds("migrate --reassign --shard 2");
    let contents = pair.sql(EU, CONTENTS);
    assert_eq!(contents, "note orleans.reminder   table:public.note");
    pair.succeeds("verify --shard 2");
}

#[test]
fn a_common_database_alone_never_becomes_a_shard_that_is_elsewhere() {
    let pair = Pair::new(NOTES);
    migrate_by_url(&pair, &pair.common(), 1).says("has a database of its own");

    list_shard(
        &pair,
        2,
        pair.servers[EU].host(),
        &format!("{}_2", pair.name),
    );
    pair.on_server(EU, "CREATE DATABASE NAME_2 TEMPLATE common_of_NAME");
    (pair.fails("migrate --reassign --shard 2")).says("records that it is the common database");
}
