//! From settings to a logged-in connection.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use argentsea_catalog::Dialect;
use rustls::ClientConfig;
use secrecy::ExposeSecret;
use socket2::{SockRef, TcpKeepalive};
use tiberius::{AuthMethod, Client, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;

use super::{Connection, Socket, Stream, failure, prelogin, unlogged};
use crate::base::error::{Error, ErrorKind};
use crate::config::{EndpointSettings, TlsMode};
use crate::driver::tls;

const BROWSER_PORT: u16 = 1434;
const MAX_REDIRECTS: usize = 3;

/// As in Microsoft's drivers. Azure's gateways and load balancers drop a silent connection.
const KEEP_ALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(30))
    .with_interval(Duration::from_secs(1));

#[derive(Clone, Copy)]
struct Server<'a> {
    host: &'a str,
    port: u16,
    instance: Option<&'a str>,
}

/// What is the same for each server that an endpoint may lead to.
struct Login {
    config: Config,
    has_token: bool,
    /// Present if the server's certificate is verified.
    tls: Option<Arc<ClientConfig>>,
}

impl Connection {
    pub fn supports(settings: &EndpointSettings) -> Result<(), Error> {
        if settings.sql_server.windows_auth {
            let cause =
                "WindowsAuth is not supported; give a UserName and a Password, or an access token";
            return Err(Error::new(ErrorKind::Config, cause));
        }
        Ok(())
    }

    /// Boxed, as otherwise every call's future would hold tens of kilobytes for a login.
    pub fn open(settings: &EndpointSettings) -> impl Future<Output = Result<Self, Error>> {
        Box::pin(Self::open_unboxed(settings))
    }

    async fn open_unboxed(settings: &EndpointSettings) -> Result<Self, Error> {
        let password = settings.fetch_password().await;
        let password = password
            .map_err(|error| Error::new(ErrorKind::Config, format_args!("no password: {error}")))?;
        let config = config(
            settings,
            password
                .as_ref()
                .map_or("", |password| password.expose_secret()),
        );
        let tls = match settings.tls.mode >= TlsMode::VerifyCa {
            true => Some(tls::load(&settings.tls).await),
            false => None,
        };
        let tls = (tls.transpose()).map_err(|cause| Error::new(ErrorKind::Config, cause))?;
        let login = Login {
            config,
            has_token: settings.password.is_access_token(),
            tls: tls.map(Arc::new),
        };
        let server = Server {
            host: &settings.host,
            port: settings.port,
            instance: settings.sql_server.instance.as_deref(),
        };
        Self::open_at(server, &login, settings).await
    }

    async fn open_at(
        server: Server<'_>,
        login: &Login,
        settings: &EndpointSettings,
    ) -> Result<Self, Error> {
        let mut opened = Self::log_in(server, server.host, login).await;
        for _ in 0..MAX_REDIRECTS {
            let Err(tiberius::error::Error::Routing { host: name, port }) = opened else {
                break;
            };
            // A gateway may add an instance, which belongs in the login but not in the address.
            let host = name.split_once('\\').map_or(&*name, |(host, _)| host);
            opened = Self::log_in(
                Server {
                    host,
                    port,
                    instance: None,
                },
                &name,
                login,
            )
            .await;
        }
        let mut connection = opened.map_err(failure::of_connecting)?;
        if let Some(language) = &settings.sql_server.language {
            let sql = format!("SET LANGUAGE {}", Dialect::SqlServer.quote(language));
            let set = connection.batch(&sql).await;
            set.map_err(failure::of_connecting)?;
        }
        Ok(connection)
    }

    async fn log_in(server: Server<'_>, name: &str, login: &Login) -> tiberius::Result<Self> {
        let stream = dial(server, login.config.get_multi_subnet_failover()).await?;
        SockRef::from(&stream).set_tcp_keepalive(&KEEP_ALIVE)?;
        let socket = Socket(Arc::new(stream));
        let mut config = login.config.clone();
        config.host(name);
        config.hostname_in_certificate(server.host);
        let stream = match &login.tls {
            Some(tls) => {
                prelogin::verified(socket.clone(), server.host, tls, login.has_token).await?
            }
            None => Stream::Plain(socket.clone()),
        };
        Ok(Self {
            client: Box::new(unlogged(Box::pin(Client::connect(config, stream))).await?),
            socket,
            busy: false,
            transaction: None,
            is_changed: false,
            code_page: None,
            checked_tables: HashSet::new(),
        })
    }
}

async fn dial(server: Server<'_>, all_addresses_at_once: bool) -> tiberius::Result<TcpStream> {
    let mut address = Config::new();
    if server.host.contains(':') {
        address.host(format!("[{}]", server.host));
    } else {
        address.host(server.host);
    }
    address.port(server.port);
    if let Some(instance) = server.instance {
        address.instance_name(instance);
        address.port(BROWSER_PORT);
    }
    address.multi_subnet_failover(all_addresses_at_once);
    TcpStream::connect_named(&address)
        .await
        .map_err(|error| match error {
            // How tiberius says that SQL Server Browser did not answer.
            tiberius::error::Error::Conversion(message) => std::io::Error::other(message).into(),
            error => error,
        })
        .map_err(|error| match error {
            tiberius::error::Error::Io { kind, message } => {
                let message = format!("cannot reach {}: {message}", address.get_addr());
                tiberius::error::Error::Io { kind, message }
            }
            error => error,
        })
}

fn config(settings: &EndpointSettings, password: &str) -> Config {
    let own = &settings.sql_server;
    let mut config = Config::new();
    config.authentication(match settings.password.is_access_token() {
        true => AuthMethod::aad_token(password),
        false => AuthMethod::sql_server(&settings.user, password),
    });
    config.database(&settings.database);
    config.application_name(settings.application_name.as_deref().unwrap_or("argentsea"));
    config.readonly(own.read_only_intent);
    config.multi_subnet_failover(own.multi_subnet_failover);
    if let Some(size) = own.packet_size {
        config.packet_size(size.into());
    }
    if let Some(name) = &own.workstation_id {
        config.client_name(name);
    }
    // The pool applies the connect timeout.
    config.handshake_timeout(None);
    config.command_timeout(None);

    config.encryption(match settings.tls.mode {
        // Even without `Encrypt`, the login is encrypted.
        mode if mode < TlsMode::Require => EncryptionLevel::Off,
        TlsMode::Require => EncryptionLevel::Required,
        // The stream that tiberius gets is already encrypted and verified.
        _ => EncryptionLevel::NotSupported,
    });
    config.trust_cert();
    config
}
