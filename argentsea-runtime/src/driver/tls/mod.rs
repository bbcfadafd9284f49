//! What both drivers ask of rustls.

mod verify;

use std::path::Path;
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use x509_cert::der::Decode;

use crate::config::TlsSettings;
use verify::Verifier;

/// What went wrong in a handshake.
pub(super) fn describe(error: &rustls::Error) -> String {
    match verify::is_of_version_1(error) {
        true => "a certificate of the server's is of version 1, which cannot be verified. Sign it \
                 again with an extension, which makes it version 3: add `-extfile FILE` to `openssl \
                 x509 -req`, with the line `subjectAltName=DNS:<host>` in FILE".to_owned(),
        false => error.to_string(),
    }
}

/// Reads the certificates' files, so that a renewed one needs no restart.
pub(super) async fn load(tls: &TlsSettings) -> Result<ClientConfig, String> {
    let tls = tls.clone();
    let configured = tokio::task::spawn_blocking(move || configure(&tls)).await;
    configured.unwrap_or_else(|error| Err(error.to_string()))
}

/// It blocks if the settings name files or need the system's roots.
pub(super) fn configure(tls: &TlsSettings) -> Result<ClientConfig, String> {
    // rustls panics if it has to choose between two providers that a program has enabled.
    let installed = CryptoProvider::get_default().cloned();
    let provider = installed.unwrap_or_else(|| Arc::new(aws_lc_rs::default_provider()));
    let roots = tls.root_certificate.as_ref();
    let roots = (roots.map(|path| certificates("RootCertificate", path))).transpose()?;
    let verifier = Verifier::new(tls.mode, roots, &provider)?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let Some(path) = &tls.client_certificate else {
        return Ok(builder.with_no_client_auth());
    };
    let chain = certificates("ClientCertificate", path)?;
    let key_path = tls.client_certificate_key.as_ref().unwrap_or(path);
    let key =
        PrivateKeyDer::from_pem_slice(&read("ClientCertificateKey", key_path)?).map_err(|_| {
            format!(
                "{} holds no unencrypted private key in PEM form",
                key_path.display()
            )
        })?;
    let config = builder.with_client_auth_cert(chain, key);
    config.map_err(|error| format!("the ClientCertificate cannot be used: {error}"))
}

fn read(key: &str, path: &Path) -> Result<Vec<u8>, String> {
    let bytes = std::fs::read(path);
    let bytes =
        bytes.map_err(|error| format!("cannot read the {key} {}: {error}", path.display()))?;
    Ok(match is_der_certificate(&bytes) {
        true => bytes,
        false => encoding_rs::UTF_8.decode(&bytes).0.into_owned().into(),
    })
}

/// Windows exports a certificate in this form by default.
fn is_der_certificate(bytes: &[u8]) -> bool {
    x509_cert::Certificate::from_der(bytes).is_ok()
}

fn certificates(key: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let bytes = read(key, path)?;
    if is_der_certificate(&bytes) {
        return Ok(vec![bytes.into()]);
    }
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&bytes).collect();
    (found.ok().filter(|found| !found.is_empty())).ok_or_else(|| {
        format!(
            "the {key} {} holds no certificate in PEM form",
            path.display()
        )
    })
}
