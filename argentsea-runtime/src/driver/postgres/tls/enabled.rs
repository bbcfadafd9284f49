//! TLS through rustls.

use std::io;
use std::sync::LazyLock;

use tokio_postgres::config::SslMode;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::base::error::{Error, ErrorKind};
use crate::config::{EndpointSettings, TlsMode, TlsSettings};
use crate::driver::postgres::socket::Socket;
use crate::driver::tls;

/// The mode of the first attempt to connect, and that of a second if the server refuses it.
pub fn attempts(settings: &EndpointSettings) -> Result<(SslMode, Option<SslMode>), Error> {
    Ok(match settings.tls.mode {
        TlsMode::Disable => (SslMode::Disable, None),
        TlsMode::Allow => (SslMode::Disable, Some(SslMode::Require)),
        TlsMode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
        _ => (SslMode::Require, None),
    })
}

/// What went wrong in the handshake, if that is what failed.
pub fn failure(error: &io::Error) -> Option<String> {
    error.get_ref()?.downcast_ref().map(tls::describe)
}

pub struct Tls {
    connectors: MakeRustlsConnect,
    host: String,
}

impl Tls {
    pub async fn new(settings: &EndpointSettings) -> Result<Self, Error> {
        static WITHOUT_FILES: LazyLock<Result<MakeRustlsConnect, String>> = LazyLock::new(|| {
            tls::configure(&TlsSettings {
                mode: TlsMode::Require,
                root_certificate: None,
                client_certificate: None,
                client_certificate_key: None,
            })
            .map(MakeRustlsConnect::new)
        });
        let tls = &settings.tls;
        let needs_files = tls.mode >= TlsMode::VerifyCa
            || (tls.mode > TlsMode::Disable && tls.client_certificate.is_some());
        let config = if needs_files {
            tls::load(tls).await.map(MakeRustlsConnect::new)
        } else {
            WITHOUT_FILES.clone()
        };
        Ok(Self {
            connectors: config.map_err(|cause| Error::new(ErrorKind::Config, cause))?,
            host: settings.host.clone(),
        })
    }

    pub(in crate::driver::postgres) fn connector(
        &self,
    ) -> impl TlsConnect<Socket, Stream: Send + 'static, Future: Send + 'static> + use<> {
        let mut connectors = self.connectors.clone();
        let Ok(connector) = MakeTlsConnect::<Socket>::make_tls_connect(&mut connectors, &self.host);
        connector
    }
}
