use argentsea::ShardKey;

fn key(shard: i16, id: i32) -> ShardKey<i32> {
    ShardKey::new(shard, id)
}

#[test]
fn groups_keep_the_order_of_ids() {
    let groups = ShardKey::group_by_shard([key(2, 9), key(-1, 5), key(2, 3)]);
    assert_eq!(Vec::from_iter(groups), [(-1, vec![5]), (2, vec![9, 3])]);
}

#[test]
fn foreign_shards_leave_out_the_own_one() {
    let contacts = [key(9, 1), key(2, 1), key(0, 1), key(9, 2)];
    assert_eq!(ShardKey::new(2, 'x').foreign_shards(&contacts), [0, 9]);
}

#[test]
fn merging_replaces_by_shard_and_id() {
    let mut records = [
        (key(1, 1), "stub"),
        (key(2, 1), "stub"),
        (key(1, 1), "stub"),
    ];
    let updates = vec![
        (key(1, 1), "old"),
        (key(3, 1), "stranger"),
        (key(1, 1), "new"),
    ];
    let unmatched = ShardKey::merge(&mut records, updates, |record| &record.0);
    assert_eq!(records.map(|record| record.1), ["new", "stub", "new"]);
    assert_eq!(unmatched, [(key(3, 1), "stranger")]);
}
