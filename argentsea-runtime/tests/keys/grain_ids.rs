//! Grain ids: their hashes, which Orleans computed, and their tenants.

use argentsea::{GrainId, ShardKey};
use serde_json::Value;

fn vectors(lines: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    lines.lines().map(parse).collect()
}

#[test]
fn the_hash_is_that_of_orleans() {
    let vectors = vectors(include_str!("vectors/grain-hashes.jsonl"));
    assert_eq!(vectors.len(), 70);
    for vector in vectors {
        let [grain_type, key] = ["grain_type", "key"].map(|field| vector[field].as_str().unwrap());
        let id = GrainId::new(grain_type, key).unwrap();
        assert_eq!(id.stable_hash(), vector["hash"], "{id}");
        let read: GrainId = id.to_string().parse().unwrap();
        assert_eq!((read.grain_type(), read.key()), (grain_type, key));
    }
}

#[test]
fn a_shard_key_of_any_shape_gives_its_tenant() {
    for vector in vectors(include_str!("vectors/shard-keys.jsonl")) {
        let key = vector["utf8"].as_str().unwrap();
        let shard = |key: &str| GrainId::new("t", key).unwrap().shard();
        assert_eq!(shard(key).unwrap(), vector["shard"], "{key}");
        assert_eq!(shard(&format!("{key}0000")), None, "{key}");
        assert_eq!(shard(&key[..key.len() - 4]), None, "{key}");
    }
}

#[test]
fn other_keys_have_no_tenant() {
    for key in ["", "alice", "2A", "a/b", "C-s2pdSvDLtE5"] {
        assert_eq!(GrainId::new("t", key).unwrap().shard(), None, "{key}");
    }
    let number = GrainId::of("t", &0x1C7_2000_0000_i64).unwrap();
    let sharded = GrainId::of("t", &ShardKey::new(7, 0)).unwrap();
    assert_eq!(number.key(), sharded.key());
    assert_eq!((number.shard(), sharded.shard()), (None, Some(7)));
}

#[test]
fn a_type_that_would_not_read_back_is_refused() {
    assert!(GrainId::new("", "1").is_err());
    assert!(GrainId::new("a/b", "1").is_err());
    assert!("no slash".parse::<GrainId>().is_err());
}
