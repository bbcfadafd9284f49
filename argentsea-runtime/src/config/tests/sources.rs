use std::process::Command;
use std::{env, fs};

use super::{BASE, base, endpoint, refusal};
use crate::config::{Config, ConfigError};

fn load(name: &str, contents: impl AsRef<[u8]>) -> Result<Config, ConfigError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    Config::from_file(folder.path().join(name))
}

#[test]
fn files_as_people_save_them_read_alike() {
    let expected = base().build().unwrap();
    let annotated = BASE
        .replace("\"app\"", "\"app\", /* why */")
        .replace('\n', " // note\r\n");
    let utf16 = format!("\u{feff}{BASE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let toml = "\u{feff}[PgGlobalSettings]\r\nHost = 'db'\nUserName = 'app'\n
        [[PgDbConnections]]\nDatabaseKey = 'Common'\nDatabase = 'common'\n
        [[PgShardSets]]\n[[PgShardSets.Shards]]\nShardId = 0x7\nDatabase = 'seven'\n
        [[PgShardSets.Shards]]\nShardId = +3\nDatabase = 'three'";
    for (name, contents) in [
        ("a.json", format!("\u{feff}{annotated}").into_bytes()),
        ("a.json", utf16),
        (
            "a.json",
            BASE.replace("Shard", "SHARD")
                .replace("Host", "host")
                .into(),
        ),
        ("a.json", BASE.replace(": 7", ": \" 7\"").into()),
        ("a.TOML", toml.into()),
    ] {
        let config = load(name, contents).unwrap();
        assert_eq!(config.databases(), expected.databases());
        assert_eq!(config.shard_sets(), expected.shard_sets());
    }
}

#[test]
fn errors_name_the_file_and_line() {
    for (name, contents, problem) in [
        (
            "a.json",
            BASE.replace("ShardId", "ShardIdd").into(),
            "a.json:5: PgShardSets:0:Shards:0:ShardIdd: unknown",
        ),
        (
            "a.json",
            BASE.replace("}],", "}]").into(),
            "a.json:3: not valid JSON",
        ),
        (
            "a.json",
            BASE.replace("UserName", "HOST").into(),
            "a.json:2: PgGlobalSettings:HOST: is given twice",
        ),
        (
            "a.json",
            b"{\n// caf\xe9\n}".to_vec(),
            "a.json:2: is not UTF-8",
        ),
        (
            "a.json",
            b"[]".to_vec(),
            "a.json: must hold one JSON object",
        ),
        (
            "a.toml",
            b"[PgGlobalSettings]\n\nPort = 'x'".to_vec(),
            "a.toml:3: PgGlobalSettings:Port: must be",
        ),
        ("a.toml", b"\nPort = ".to_vec(), "a.toml:2: not valid TOML"),
    ] {
        let message = load(name, contents).unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
    assert!(refusal(base().file("absent.json")).starts_with("absent.json: cannot be read"));
    assert_eq!(
        endpoint(base().optional_file("absent.json")),
        endpoint(base())
    );
}

#[test]
fn arrays_merge_by_position_and_null_takes_back() {
    let config = base()
        .json(r#"{"pgshardsets": [{"shards": [null, {"host": "moved"}]}]}"#)
        .json(r#"{"PgShardSets:0:Shards:10": {"ShardId": 9, "Database": "nine"}}"#)
        .build()
        .unwrap();
    let shards = config.shard_sets()[0].shards.iter();
    let shards = shards.map(|shard| (shard.id, &*shard.write.host, &*shard.write.database));
    assert_eq!(
        Vec::from_iter(shards),
        [(3, "moved", "three"), (9, "db", "nine")]
    );
}

/// Runs itself again with the variables set, as a process cannot safely change its own.
#[test]
fn the_environment_is_a_layer() {
    if env::var_os("CONFIG_TEST_CHILD").is_none() {
        let output = Command::new(env::current_exe().unwrap())
            .arg("the_environment_is_a_layer")
            .env("CONFIG_TEST_CHILD", "1")
            .env("PGSHARDSETS__0__SHARDS__1__PORT", "6432")
            .env("Orleans", "not a section")
            .env("Logging__Level", "not ours")
            .env("APP_PgGlobalSettings__Hots", "x")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{report}");
        return;
    }
    let config = base().env().build().unwrap();
    let shard = &config.shard_sets()[0].shards[0];
    assert_eq!((shard.id, shard.read.port), (3, 6432));
    assert_eq!(
        refusal(base().env_prefixed("APP_")),
        "environment variable APP_PgGlobalSettings__Hots: PgGlobalSettings:Hots: unknown key; did you mean Host?"
    );
}
