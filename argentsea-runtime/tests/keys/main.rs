//! The key formats: shared vectors, refusals, allocations and list helpers.

mod alike;
mod allocations;
mod grain_ids;
mod identity;
mod lists;
mod refusals;
mod vectors;

use argentsea::__private::{key_part_enum, key_part_newtype};
use argentsea::{KeyError, KeyParts, ShardKey};

#[derive(Debug, PartialEq)]
struct UserId(i32);
key_part_newtype!(UserId { 0: i32 });

#[derive(Debug, PartialEq)]
#[repr(u8)]
enum Plan {
    Free = 0,
    Paid = 2,
}
key_part_enum!(Plan: u8 { Free, Paid });

fn bytes_of<K: KeyParts>(key: &ShardKey<K>) -> Result<Vec<u8>, KeyError> {
    key.encode_bytes(&mut [0; ShardKey::<()>::MAX_LEN])
        .map(<[u8]>::to_vec)
}

#[test]
fn a_newtype_is_keyed_as_its_field() {
    use argentsea::GrainKey;

    assert_eq!(ShardKey::new(7, UserId(42)).to_string(), "1C720g00000");
    assert_eq!("1C720g00000".parse(), Ok(ShardKey::new(7, UserId(42))));
    assert_eq!(UserId(42).to_key_text().unwrap(), "2A");
    assert_eq!(UserId::from_key_text("2A"), Ok(UserId(42)));

    // A newtype whose field can be in no key still compiles.
    struct Weight {
        grams: f64,
    }
    key_part_newtype!(Weight { grams: f64 });
    assert_eq!(Weight { grams: 1.5 }.grams, 1.5);
}

#[test]
fn serde_uses_the_external_form() {
    let key = ShardKey::new(7, 42);
    assert_eq!(serde_json::to_string(&key).unwrap(), r#""C-s2pdSvDLtE5""#);
    let read: ShardKey<i32> = serde_json::from_reader(&br#""C-s2pdSvDLtE5""#[..]).unwrap();
    assert_eq!(read, key);
    assert!(serde_json::from_str::<ShardKey<i32>>(r#""1C720g00000""#).is_err());
    assert!(serde_json::to_string(&ShardKey::new(7, '😀')).is_err());
}
