//! How a fingerprint's parts are joined. Scripts store the result, so it never changes.

pub const fn mix(mut words: &[u64]) -> u64 {
    let mut hash = 0x243f_6a88_85a3_08d3_u64;
    while let [word, rest @ ..] = words {
        hash = (hash ^ *word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash ^= hash >> 29;
        words = rest;
    }
    hash
}
