//! The engine's names for grains and silos: at most 63 lower-case letters, digits and hyphens.
//!
//! Silos of different releases must agree on them, or a grain could be active twice.

use std::borrow::Cow;
use std::net::{IpAddr, SocketAddr};

use argentsea::__engine::bad_value;
use argentsea::Error;
use coactor::ActorAddress;

/// The type of the one actor that stands for each silo itself.
pub(crate) const SILO_TYPE: &str = "x--silo";

/// Begins each actor type that is not a grain type's own name.
const RESERVED: &str = "x--";
const MAX_LABEL: usize = 63;
const BASE32: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";
/// The characters of a shard key's text, which take six bits each instead of eight.
const COMPACT: &[u8; 64] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_~";

pub(crate) fn of_grain(grain_type: &str, key: &str) -> Result<ActorAddress, Error> {
    let what = format_args!("the key of a `{grain_type}`");
    let id = encode("", key).map_err(|limit| too_long(what, key, limit))?;
    ActorAddress::new(actor_type(grain_type)?, id).map_err(bad_value)
}

pub(crate) fn actor_type(grain_type: &str) -> Result<Cow<'_, str>, Error> {
    if !grain_type.starts_with(RESERVED) && ActorAddress::new(grain_type, "0").is_ok() {
        return Ok(grain_type.into());
    }
    let what = format_args!("the grain type `{grain_type}`");
    let encoded =
        encode(RESERVED, grain_type).map_err(|limit| too_long(what, grain_type, limit))?;
    Ok(encoded.into())
}

pub(crate) fn of_silo(endpoint: SocketAddr) -> Result<ActorAddress, Error> {
    let id = match endpoint.ip() {
        IpAddr::V4(ip) => format!("4-{:x}-{}", ip.to_bits(), endpoint.port()),
        IpAddr::V6(ip) => format!("6-{:x}-{}", ip.to_bits(), endpoint.port()),
    };
    ActorAddress::new(SILO_TYPE, id).map_err(bad_value)
}

/// The endpoint that [`of_silo`] made the address from, if it did.
pub(crate) fn silo_of(address: &ActorAddress) -> Option<SocketAddr> {
    if address.actor_type() != SILO_TYPE {
        return None;
    }
    let (ip, port) = address.actor_id().rsplit_once('-')?;
    let ip = match ip.split_once('-')? {
        ("4", bits) => IpAddr::V4(u32::from_str_radix(bits, 16).ok()?.into()),
        (_, bits) => IpAddr::V6(u128::from_str_radix(bits, 16).ok()?.into()),
    };
    Some(SocketAddr::new(ip, port.parse().ok()?))
}

/// No two texts give one label. The error is how many bytes a text of this kind may have.
fn encode(prefix: &str, text: &str) -> Result<String, usize> {
    let compact = |byte| COMPACT.iter().position(|&digit| digit == byte);
    let is_compact = (text.bytes().take(MAX_LABEL)).all(|byte| compact(byte).is_some());
    let (mark, width) = if is_compact { ('k', 6) } else { ('t', 8) };
    let limit = (MAX_LABEL - prefix.len() - 1) * 5 / width;
    if text.len() > limit {
        return Err(limit);
    }
    let mut label = format!("{prefix}{mark}");
    let (mut bits, mut count) = (0_usize, 0);
    for byte in text.bytes() {
        let value = compact(byte).filter(|_| is_compact);
        (bits, count) = (bits << width | value.unwrap_or(byte.into()), count + width);
        while count >= 5 {
            count -= 5;
            label.push(BASE32[bits >> count & 31].into());
        }
    }
    if count > 0 {
        label.push(BASE32[bits << (5 - count) & 31].into());
    }
    Ok(label)
}

fn too_long(what: std::fmt::Arguments<'_>, text: &str, limit: usize) -> Error {
    bad_value(format_args!(
        "{what} has {} bytes as text, and only {limit} fit in the engine's names of {MAX_LABEL} characters",
        text.len()
    ))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use argentsea::{GrainKey, ShardKey};

    use super::*;

    #[test]
    fn addresses_never_change() {
        let address = |grain_type, key| of_grain(grain_type, key).unwrap().to_string();
        assert_eq!(address("cart", "1C720g00000"), "cart/k0j0s40l0000000");
        assert_eq!(address("Cart", "a+b"), "x--k696ne/tc4lm4");
        assert_eq!(address("cart", ""), "cart/k");
        assert_ne!(actor_type(SILO_TYPE).unwrap(), SILO_TYPE);
    }

    #[test]
    fn no_two_keys_share_an_address() {
        let (mut random, mut seen) = (fastrand::Rng::with_seed(9), HashMap::new());
        for _ in 0..20_000 {
            let letters = ['0', '1', 'a', 'A', '\0', 'é'];
            let key: String = (0..random.usize(..7))
                .map(|_| letters[random.usize(..6)])
                .collect();
            let address = of_grain("cart", &key).unwrap();
            assert_eq!(*seen.entry(address).or_insert(key.clone()), key);
        }
    }

    #[test]
    fn a_key_past_the_limit_is_refused_with_its_length() {
        let key = |bytes| ShardKey::new(7, "x".repeat(bytes)).to_key_text().unwrap();
        assert!(of_grain("cart", &key(33)).is_ok());
        let error = of_grain("cart", &key(34)).unwrap_err().to_string();
        assert!(
            error.contains("has 52 bytes as text, and only 51 fit"),
            "{error}"
        );
        assert!(of_grain("cart", &"-".repeat(38)).is_ok());
        assert!(of_grain("cart", &"-".repeat(39)).is_err());
    }

    #[test]
    fn a_silo_is_found_from_its_address() {
        for text in ["10.0.0.1:11111", "[::1]:1", "[ffff::ffff]:65535"] {
            let endpoint = text.parse().unwrap();
            assert_eq!(silo_of(&of_silo(endpoint).unwrap()), Some(endpoint));
        }
        assert_eq!(silo_of(&of_grain("cart", "1").unwrap()), None);
    }
}
