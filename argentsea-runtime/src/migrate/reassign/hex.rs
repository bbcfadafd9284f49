//! Bytes as the text in which they are read and sent.

use std::fmt::Write;

pub(super) fn from_hex(hex: &str) -> impl Iterator<Item = u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    (hex.as_bytes().chunks_exact(2)).map(move |pair| digit(pair[0]) << 4 | digit(pair[1]))
}

pub(super) fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        _ = write!(hex, "{byte:02x}");
        hex
    })
}
