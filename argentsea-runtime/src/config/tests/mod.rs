mod endpoints;
mod mistakes;
mod overlaps;
mod passwords;
mod services;
mod sources;
mod storage;
mod strings;

use super::{Config, ConfigBuilder, EndpointSettings};

/// A database `Common`, and a shard set `Default` with shards 7 and 3, in that order.
const BASE: &str = r#"{
    "PgGlobalSettings": { "Host": "db", "UserName": "app" },
    "PgDbConnections": [{ "DatabaseKey": "Common", "Database": "common" }],
    "PgShardSets": [{
        "Shards": [{ "ShardId": 7, "Database": "seven" }, { "ShardId": 3, "Database": "three" }]
    }]
}"#;

fn base() -> ConfigBuilder {
    Config::builder().json(BASE)
}

/// The write endpoint of the last database.
#[track_caller]
fn endpoint(builder: ConfigBuilder) -> EndpointSettings {
    builder
        .build()
        .unwrap()
        .databases()
        .last()
        .unwrap()
        .write
        .clone()
}

/// The message that a program would stop with at start-up.
#[track_caller]
fn refusal(builder: ConfigBuilder) -> String {
    builder
        .build()
        .and_then(|config| config.validate())
        .unwrap_err()
        .to_string()
}
