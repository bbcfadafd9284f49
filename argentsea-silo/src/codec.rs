//! Messages and replies as MessagePack, with the names of fields and variants.

use std::any::type_name;

use argentsea::__engine::bad_value;
use argentsea::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_PAYLOAD_BYTES: usize = 4_000_000;
const MAX_DEPTH: usize = 128;

pub(crate) fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, Error> {
    let name = type_name::<T>();
    let bytes = rmp_serde::to_vec_named(value)
        .map_err(|cause| bad_value(format_args!("cannot serialize `{name}`: {cause}")))?;
    match bytes.len() {
        length if length > MAX_PAYLOAD_BYTES => Err(bad_value(format_args!(
            "this `{name}` has {length} bytes, and the limit is {MAX_PAYLOAD_BYTES}"
        ))),
        _ => Ok(bytes),
    }
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut reader).map_err(|cause| {
        let name = type_name::<T>();
        // Serde's own message can quote a value, unless it is about a name.
        let cause = cause.to_string();
        let cause = match cause.rsplit_once(", expected ") {
            Some((_, expected)) if cause.starts_with("invalid ") => &format!("expected {expected}"),
            _ => &cause,
        };
        bad_value(format_args!("what arrived is no `{name}`: {cause}"))
    })
}
