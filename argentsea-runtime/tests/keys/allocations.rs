use std::fmt::Write;

use argentsea::{GrainKey, ShardKey};
use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::{Plan, UserId};

fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

#[test]
fn fixed_size_shard_keys_never_allocate() {
    let key = ShardKey::new(
        7,
        (
            Uuid::max(),
            Decimal::MAX,
            DateTime::<Utc>::default(),
            Plan::Paid,
        ),
    );
    let mut buffer = [0; 100];
    let mut text = String::with_capacity(300);
    let counted = allocations(|| {
        assert_eq!(
            ShardKey::from_bytes(key.encode_bytes(&mut buffer).unwrap()).as_ref(),
            Ok(&key)
        );
        assert_eq!(
            key.encode_text(&mut buffer).unwrap().parse().as_ref(),
            Ok(&key)
        );
        let external = key.encode_external(&mut buffer).unwrap();
        assert_eq!(ShardKey::from_external(external).as_ref(), Ok(&key));
        assert!("1C720g00000".parse::<ShardKey<i64>>().is_err());
        write!(text, "{key}").unwrap();
        key.write_identity(true, &mut text).unwrap();
    });
    assert_eq!(counted, 0);
    assert_eq!(allocations(|| text = key.to_text().unwrap()), 1);
}

#[test]
fn fixed_size_single_database_keys_never_allocate() {
    let key = (UserId(-1), Uuid::max(), Decimal::new(-150, 2));
    let mut text = String::with_capacity(100);
    let counted = allocations(|| {
        key.write_text(&mut text).unwrap();
        assert_eq!(GrainKey::parse_text(&text).as_ref(), Ok(&key));
    });
    assert_eq!(counted, 0);
}
