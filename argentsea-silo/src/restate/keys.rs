//! The cluster's secrets: names that reveal nothing, and sealed bytes.
//!
//! Sealed bytes are a version, a key's id, a random salt, and AES-256-GCM's output. Each has a key
//! of its own, the HMAC of all that comes before that output, so the nonce can be fixed and a
//! cluster's key never wears out.

use argentsea::{Error, GrainId};
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::{hmac, rand};

pub(super) const KEY_BYTES: usize = 32;
const VERSION: u8 = 1;
const ID_BYTES: usize = 8;
const SALT_BYTES: usize = 24;
const HEADER_BYTES: usize = 1 + ID_BYTES + SALT_BYTES;

pub(super) struct Keys {
    /// The first seals calls.
    sealing: Vec<SealingKey>,
    naming: hmac::Key,
    service: String,
}

pub(super) struct SealingKey {
    id: [u8; ID_BYTES],
    key: hmac::Key,
}

/// What sealed bytes belong to. They open for nothing else.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub direction: Direction,
    /// The virtual object's key, or a witness's id.
    pub object: &'a str,
    /// The invocation's idempotency key, or a claim's nonce.
    pub ticket: &'a str,
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Call,
    Answer,
    /// To a witness.
    Claim,
    /// From a witness.
    Grant,
}

impl Keys {
    pub fn new(sealing: &[impl AsRef<[u8]>], naming: &[u8], cluster_id: &str) -> Self {
        let derive = |secret: &[u8], purpose: &str| {
            let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
            let derived = hmac::sign(&key, format!("argentsea {purpose} {cluster_id}").as_bytes());
            hmac::Key::new(hmac::HMAC_SHA256, derived.as_ref())
        };
        let sealing = sealing.iter().map(|secret| {
            let key = derive(secret.as_ref(), "seal");
            let mut id = [0; ID_BYTES];
            id.copy_from_slice(&hmac::sign(&key, b"id").as_ref()[..ID_BYTES]);
            SealingKey { id, key }
        });
        let naming = derive(naming, "name");
        // No grain's id is without a slash.
        let service = hex(&hmac::sign(&naming, b"service").as_ref()[..8]);
        Self {
            sealing: sealing.collect(),
            naming,
            service: format!("argentsea_{service}"),
        }
    }

    /// The one service that stands for all grain types of this cluster.
    pub fn service(&self) -> &str {
        &self.service
    }

    pub fn object_of(&self, grain: &GrainId) -> String {
        hex(&hmac::sign(&self.naming, grain.as_str().as_bytes()).as_ref()[..16])
    }

    pub fn seal(&self, binding: Binding<'_>, plain: &[u8]) -> Result<Vec<u8>, Error> {
        (self.sealing.first().ok_or_else(cannot_seal)?).seal(binding, plain)
    }

    /// Also gives the key that opened it, which its sender is known to have.
    pub fn open(&self, binding: Binding<'_>, sealed: &[u8]) -> Option<(Vec<u8>, &SealingKey)> {
        let (header, body) = sealed.split_first_chunk::<HEADER_BYTES>()?;
        let id = &header.strip_prefix(&[VERSION])?[..ID_BYTES];
        let key = self.sealing.iter().find(|key| key.id == id)?;
        let mut plain = body.to_vec();
        let cipher = key.cipher(header)?;
        let length = (cipher
            .open_in_place(nonce(), binding.aad(), &mut plain)
            .ok()?)
        .len();
        plain.truncate(length);
        Some((plain, key))
    }
}

impl SealingKey {
    pub fn seal(&self, binding: Binding<'_>, plain: &[u8]) -> Result<Vec<u8>, Error> {
        let header = [&[VERSION][..], &self.id, &random::<SALT_BYTES>()?].concat();
        let cipher = self.cipher(&header).ok_or_else(cannot_seal)?;
        let mut sealed = Vec::with_capacity(HEADER_BYTES + plain.len() + AES_256_GCM.tag_len());
        sealed.extend_from_slice(&header);
        sealed.extend_from_slice(plain);
        let body = &mut sealed[HEADER_BYTES..];
        let tag = cipher.seal_in_place_separate_tag(nonce(), binding.aad(), body);
        sealed.extend_from_slice(tag.map_err(|_| cannot_seal())?.as_ref());
        Ok(sealed)
    }

    fn cipher(&self, header: &[u8]) -> Option<LessSafeKey> {
        let key = UnboundKey::new(&AES_256_GCM, hmac::sign(&self.key, header).as_ref());
        key.ok().map(LessSafeKey::new)
    }
}

impl Binding<'_> {
    fn aad(self) -> Aad<String> {
        let (direction, object, ticket) = (self.direction as u8, self.object, self.ticket);
        Aad::from(format!("{direction} {} {object}{ticket}", object.len()))
    }
}

/// An idempotency key for Restate, which nobody can guess and take first.
pub(super) fn new_ticket() -> Result<String, Error> {
    Ok(hex(&random::<16>()?))
}

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    rand::fill(&mut bytes).map_err(|_| cannot_seal())?;
    Ok(bytes)
}

fn nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; NONCE_LEN])
}

fn cannot_seal() -> Error {
    Error::other("the cryptographic library cannot seal a message")
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    (digits.filter_map(|digit| char::from_digit(digit.into(), 16))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BINDING: Binding<'_> = Binding {
        direction: Direction::Call,
        object: "ab",
        ticket: "cd",
    };

    fn keys(sealing: &[u8], cluster_id: &str) -> Keys {
        let sealing = Vec::from_iter(sealing.iter().map(|&byte| [byte; KEY_BYTES]));
        Keys::new(&sealing, &[0; KEY_BYTES], cluster_id)
    }

    #[test]
    fn sealed_bytes_open_only_whole_and_where_they_belong() {
        let own = keys(&[1], "a");
        let sealed = own.seal(BINDING, b"secret").unwrap();
        assert_eq!(own.open(BINDING, &sealed).unwrap().0, b"secret");
        assert_ne!(own.seal(BINDING, b"secret").unwrap()[33..], sealed[33..]);
        for (direction, object, ticket) in [
            (Direction::Answer, "ab", "cd"),
            (Direction::Call, "ax", "cd"),
            (Direction::Call, "ab", "cx"),
            (Direction::Call, "abc", "d"),
        ] {
            let other = Binding {
                direction,
                object,
                ticket,
            };
            assert!(own.open(other, &sealed).is_none());
        }
        for index in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[index] ^= 1;
            assert!(own.open(BINDING, &changed).is_none());
            assert!(own.open(BINDING, &sealed[..index]).is_none());
        }
        assert!(keys(&[2], "a").open(BINDING, &sealed).is_none());
        assert!(keys(&[1], "b").open(BINDING, &sealed).is_none());
    }

    #[test]
    fn neighbouring_steps_of_a_rotation_understand_each_other() {
        let steps = [&[1][..], &[1, 2], &[2, 1], &[2]].map(|sealing| keys(sealing, "a"));
        let grain = "cart/1".parse().unwrap();
        for pair in steps.windows(2) {
            for (from, to) in [(&pair[0], &pair[1]), (&pair[1], &pair[0])] {
                let sealed = from.seal(BINDING, b"call").unwrap();
                let answer = to
                    .open(BINDING, &sealed)
                    .unwrap()
                    .1
                    .seal(BINDING, b"answer");
                assert!(from.open(BINDING, &answer.unwrap()).is_some());
                assert_eq!(from.object_of(&grain), to.object_of(&grain));
            }
        }
    }

    /// Releases share a cluster during an upgrade. Python's `hmac` and `cryptography` gave these.
    #[test]
    fn names_and_sealed_bytes_keep_their_form() {
        let own = keys(&[1], "a");
        assert_eq!(own.service(), "argentsea_78ea1d57cbafd169");
        assert_eq!(
            own.object_of(&"cart/1".parse().unwrap()),
            "3891d0d501ef1b68fac1a9e4f5ff6c08"
        );
        let sealed = base64::Engine::decode(
            &base64::prelude::BASE64_STANDARD,
            "AREujZkwqkfKAAECAwQFBgcICQoLDA0ODxAREhMUFRYXdcNJFabJv4GXuAq45CHvIb++AP8BUw==",
        );
        assert_eq!(own.open(BINDING, &sealed.unwrap()).unwrap().0, b"secret");
    }
}
