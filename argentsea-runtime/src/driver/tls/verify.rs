//! What each `SslMode` checks of a server's certificate.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::{Decode, Encode};

use crate::config::TlsMode;

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(roots)
});

#[derive(Debug)]
pub(super) struct Verifier {
    /// Absent if the mode checks nothing.
    roots: Option<Arc<RootCertStore>>,
    /// The contents of `RootCertificate`.
    named: Vec<CertificateDer<'static>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Without `named` roots, it trusts the system's.
    pub fn new(
        mode: TlsMode,
        named: Option<Vec<CertificateDer<'static>>>,
        provider: &CryptoProvider,
    ) -> Result<Self, String> {
        let roots = match &named {
            _ if mode < TlsMode::VerifyCa => None,
            None => Some(SYSTEM_ROOTS.clone()),
            Some(named) => {
                let mut roots = RootCertStore::empty();
                (named.iter().try_for_each(|root| roots.add(root.clone())))
                    .map_err(|error| format!("the RootCertificate cannot be used: {error}"))?;
                Some(Arc::new(roots))
            }
        };
        Ok(Self {
            roots,
            named: named.unwrap_or_default(),
            checks_name: mode == TlsMode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        })
    }
}

/// `openssl req -x509` marks a self-signed certificate as an authority. Its dates are checked
/// before this is.
fn is_an_authority(error: &Error) -> bool {
    matches!(reason(error), Some(webpki::Error::CaUsedAsEndEntity))
}

/// `openssl x509 -req` makes such certificates, as PostgreSQL's manual uses it.
pub(super) fn is_of_version_1(error: &Error) -> bool {
    matches!(reason(error), Some(webpki::Error::UnsupportedCertVersion))
}

fn reason(error: &Error) -> Option<&webpki::Error> {
    match error {
        Error::InvalidCertificate(CertificateError::Other(other)) => other.0.downcast_ref(),
        _ => None,
    }
}

/// The key of a certificate that rustls cannot parse, such as one of version 1.
fn key_of_unparsed(certificate: &CertificateDer<'_>) -> Option<SubjectPublicKeyInfoDer<'static>> {
    ParsedCertificate::try_from(certificate).err()?;
    let parsed = x509_cert::Certificate::from_der(certificate).ok()?;
    Some(
        parsed
            .tbs_certificate
            .subject_public_key_info
            .to_der()
            .ok()?
            .into(),
    )
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let (parsed, all) = (
                ParsedCertificate::try_from(certificate)?,
                self.algorithms.all,
            );
            match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)
            {
                Err(error) if is_an_authority(&error) && self.named.contains(certificate) => {}
                verdict => verdict?,
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    // Channel binding trusts these signatures even where the certificate is not checked.
    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(key) = key_of_unparsed(certificate) else {
            return crypto::verify_tls12_signature(
                message,
                certificate,
                signature,
                &self.algorithms,
            );
        };
        let key = webpki::RawPublicKeyEntity::try_from(&key);
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        let mut algorithms = (self.algorithms.mapping.iter())
            .filter(|(scheme, _)| *scheme == signature.scheme)
            .flat_map(|(_, algorithms)| *algorithms);
        match algorithms.any(|it| {
            key.verify_signature(*it, message, signature.signature())
                .is_ok()
        }) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.algorithms;
        match key_of_unparsed(certificate) {
            Some(key) => {
                crypto::verify_tls13_signature_with_raw_key(message, &key, signature, algorithms)
            }
            None => crypto::verify_tls13_signature(message, certificate, signature, algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
