//! Restate's request signature: a JWT signed with Ed25519, for one path and a minute.
//!
//! The SDK's own check needs `jsonwebtoken`, which panics if an application enables its other back end.

use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hyper::HeaderMap;
use serde::Deserialize;

/// The public keys that Restate may sign with. Without any, every request passes.
pub(super) struct Signers(pub Vec<[u8; 32]>);

#[derive(Deserialize)]
struct Claims {
    aud: String,
    nbf: u64,
    exp: u64,
}

impl Signers {
    pub fn parse_key(text: &str) -> Option<[u8; 32]> {
        let key = bs58::decode(text.trim().strip_prefix("publickeyv1_")?);
        key.into_vec().ok()?.try_into().ok()
    }

    /// The error says what is wrong with the request.
    pub fn check(
        &self,
        headers: &HeaderMap,
        path: &str,
        now: SystemTime,
    ) -> Result<(), &'static str> {
        if self.0.is_empty() {
            return Ok(());
        }
        let token = headers.get("x-restate-jwt-v1").ok_or(
            "it has no signature; Restate needs request-identity-private-key-pem-file, and a \
             balancer must pass its headers on",
        )?;
        let claims = token.to_str().ok().and_then(|it| self.signed_claims(it));
        let claims = claims.ok_or(
            "no key of Orleans:Restate:IdentityKeys has signed it; Restate logs its key as `kid` \
             when it starts",
        )?;
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        if claims.aud != path {
            Err("its signature is for another path")
        } else if !(claims.nbf..=claims.exp).contains(&now) {
            Err("its signature is for another time; compare the clocks of Restate and the silo")
        } else {
            Ok(())
        }
    }

    /// The token's header is not read, so it cannot choose the algorithm.
    fn signed_claims(&self, token: &str) -> Option<Claims> {
        let (signed, signature) = token.rsplit_once('.')?;
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?;
        let mut keys = (self.0.iter()).map(|key| UnparsedPublicKey::new(&ED25519, key));
        keys.find(|key| key.verify(signed.as_bytes(), &signature).is_ok())?;
        let claims = BASE64_URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1);
        serde_json::from_slice(&claims.ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Restate 1.8.1 logged the key, and sent the token at `SENT`.
    const KEY: &str = "publickeyv1_6uvkwxAWx2aBwjYasfRD4QUD5KiCyBtXsR1XMaZjkPgv";
    const TOKEN: &str = "eyJ0eXAiOiJKV1QiLCJhbGciOiJFZERTQSIsImtpZCI6InB1YmxpY2tleXYxXzZ1dmt3eEFXeDJhQndqWWFzZlJENFFVRDVLaUN5QnRYc1IxWE1hWmprUGd2In0.\
        eyJhdWQiOiIvZGlzY292ZXIiLCJleHAiOjE3OTg3MTk3OTYsImlhdCI6MTc5ODcxOTczNiwibmJmIjoxNzk4NzE5Njc2fQ.\
        ZW8yNVIwYHjdVQLr0AzQaME-MbZwRIzmUyElWvLTzGmJnELplNZkYux5u6yuSgovCEJbWDePJ0GRAO3W1RNxAg";
    const SENT: u64 = 1_798_719_736;

    #[test]
    fn a_token_holds_only_whole_and_for_its_key_path_and_time() {
        let (key, other) = (Signers::parse_key(KEY).unwrap(), [7; 32]);
        let check = |keys: &[[u8; 32]], token: &str, path, now| {
            let header = ("x-restate-jwt-v1".parse().unwrap(), token.parse().unwrap());
            let now = UNIX_EPOCH + Duration::from_secs(now);
            Signers(keys.to_vec()).check(&HeaderMap::from_iter([header]), path, now)
        };
        assert_eq!(check(&[other, key], TOKEN, "/discover", SENT), Ok(()));
        for (key, path, now, expected) in [
            (other, "/discover", SENT, "IdentityKeys"),
            (key, "/invoke/s/turn", SENT, "another path"),
            (key, "/discover", SENT + 61, "clocks"),
            (key, "/discover", SENT - 61, "clocks"),
        ] {
            let cause = check(&[key], TOKEN, path, now).unwrap_err();
            assert!(cause.contains(expected), "{cause}");
        }
        for length in 0..TOKEN.len() {
            assert!(check(&[key], &TOKEN[..length], "/discover", SENT).is_err());
        }
        let unsigned = Signers(vec![key]).check(&HeaderMap::new(), "/discover", UNIX_EPOCH);
        assert!(unsigned.unwrap_err().contains("no signature"));
    }
}
