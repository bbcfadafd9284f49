//! Etags are stored under a key's identity, so none of these spellings may ever change.

use argentsea::{GrainKey, ShardKey};
use rust_decimal::Decimal;

fn identity(key: impl GrainKey, fold_case: bool) -> String {
    let mut text = String::new();
    key.write_identity(fold_case, &mut text).unwrap();
    text
}

#[test]
fn a_plain_key_is_its_own_identity() {
    assert_eq!(identity(ShardKey::new(7, 42), true), "1C720g00000");
    assert_eq!(identity((255_u8, "Ab".to_owned()), false), "FF+Ab");
    let key = ShardKey::new(7, "Ab".to_owned());
    assert_eq!(identity(key.clone(), false), key.to_string());
}

#[test]
fn equal_decimals_share_an_identity() {
    let mut negative_zero = Decimal::new(0, 2);
    negative_zero.set_sign_negative(true);
    for (spelled, plain) in [
        (Decimal::new(100, 2), Decimal::ONE),
        (negative_zero, Decimal::ZERO),
    ] {
        let plain_key = ShardKey::new(1, plain).to_string();
        assert_ne!(ShardKey::new(1, spelled).to_string(), plain_key);
        assert_eq!(identity(ShardKey::new(1, spelled), false), plain_key);
        assert_eq!(identity(spelled, false), plain.to_string());
    }
}

#[test]
fn case_is_folded_on_request() {
    assert_eq!(identity((255_u8, "ÀİΣς".to_owned()), true), "FF+àiσσ");
    assert_eq!(
        identity(ShardKey::new(1, ("ÀB".to_owned(), 'Q')), true),
        ShardKey::new(1, ("àb".to_owned(), 'q')).to_string(),
    );
}

#[test]
fn folding_may_lengthen_a_string_past_the_limit() {
    let key = |last: &str| {
        let part = || "Ⱥ".repeat(63) + last;
        identity(ShardKey::new(1, (part(), part(), part(), part())), true)
    };
    assert_eq!(key("A"), key("a"));
    assert_ne!(key("a"), key("b"));
}

#[test]
fn folding_stays_within_the_room_reserved_for_it() {
    for letter in '\0'..='\u{1ffff}' {
        let lower = letter.to_lowercase().next().unwrap();
        assert!(2 * lower.len_utf8() <= 3 * letter.len_utf8(), "{letter}");
        assert_eq!(lower.len_utf16(), letter.len_utf16(), "{letter}");
    }
}
