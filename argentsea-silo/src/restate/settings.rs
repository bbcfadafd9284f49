//! The section `Orleans:Restate`, checked.

use std::sync::Arc;

use argentsea::__engine::{RestateSettings, bad_setting};
use argentsea::Error;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::Uri;
use secrecy::zeroize::Zeroizing;
use secrecy::{ExposeSecret, SecretString};

use super::keys::{KEY_BYTES, Keys};
use super::signature::Signers;

pub(super) struct Settings {
    /// Each is without a slash at its end.
    pub ingress: Vec<String>,
    pub keys: Arc<Keys>,
    pub signers: Signers,
}

impl Settings {
    pub fn check((written, cluster_id): (RestateSettings, String)) -> Result<Self, Error> {
        let sealing = each("Keys", &written.keys, SECRET, secret)?;
        let naming = secret(&written.name_key).ok_or_else(|| mistake("NameKey", SECRET))?;
        let public = "a public key as Restate logs it, which begins with publickeyv1_";
        let signers = each("IdentityKeys", &written.identity_keys, public, |text| {
            Signers::parse_key(text)
        })?;
        let url = "a URL such as http://10.0.0.1:8080, without TLS, a login or a query";
        Ok(Self {
            ingress: each("Ingress", &written.ingress, url, |text| base_url(text))?,
            keys: Arc::new(Keys::new(&sealing, &naming, &cluster_id)),
            signers: Signers(signers),
        })
    }
}

const SECRET: &str = "32 bytes in base64, as `openssl rand -base64 32` prints them";

fn each<S, T>(
    name: &str,
    written: &[S],
    expected: &str,
    parse: impl Fn(&S) -> Option<T>,
) -> Result<Vec<T>, Error> {
    let wrong = || mistake(&format!("{name}: each"), expected);
    (written.iter().map(|text| parse(text).ok_or_else(wrong))).collect()
}

fn mistake(name: &str, expected: &str) -> Error {
    bad_setting(format_args!("Orleans:Restate:{name} must be {expected}"))
}

fn secret(text: &SecretString) -> Option<Zeroizing<Vec<u8>>> {
    let bytes = Zeroizing::new(BASE64_STANDARD.decode(text.expose_secret().trim()).ok()?);
    (bytes.len() == KEY_BYTES).then_some(bytes)
}

fn base_url(text: &str) -> Option<String> {
    let text = text.trim().trim_end_matches('/');
    let url: Uri = text.parse().ok()?;
    let is_plain = url.scheme_str() == Some("http") && !text.contains(['@', '?', '#']);
    (is_plain && !url.host()?.is_empty()).then(|| text.to_owned())
}
