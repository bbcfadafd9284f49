//! Opens a connection.

use std::collections::HashSet;

use secrecy::ExposeSecret;
use tokio_postgres::{Config, NoTls};

use super::{Connection, failure};
use crate::config::{EndpointSettings, TlsMode};
use crate::error::{Error, Kind};

impl Connection {
    pub async fn open(settings: &EndpointSettings) -> Result<Self, Error> {
        if settings.tls.mode >= TlsMode::Require {
            return Err(Error::new(
                Kind::Config,
                "SslMode requires TLS, which is not supported on PostgreSQL",
            ));
        }
        let mut config = Config::new();
        config
            .host(&settings.host)
            .port(settings.port)
            .dbname(&settings.database)
            .user(&settings.user);
        let password = settings.fetch_password().await;
        let password = password
            .map_err(|error| Error::new(Kind::Config, format_args!("no password: {error}")))?;
        if let Some(password) = password {
            config.password(password.expose_secret());
        }
        if let Some(name) = &settings.application_name {
            config.application_name(name);
        }
        if let Some(options) = session_options(settings) {
            config.options(options);
        }

        let (client, connection) = config
            .connect(NoTls)
            .await
            .map_err(|error| failure::of_connecting(&error))?;
        Ok(Self {
            client,
            // Whoever uses the connection next learns of its failure.
            task: tokio::spawn(connection).abort_handle(),
            busy: false,
            params: Default::default(),
            money_scale: None,
            known_types: HashSet::new(),
        })
    }
}

fn session_options(settings: &EndpointSettings) -> Option<String> {
    let session = &settings.postgres;
    let named = [
        ("search_path", &session.search_path),
        ("TimeZone", &session.timezone),
    ];
    let named = named.into_iter().filter_map(|(name, value)| {
        let escaped = value
            .as_ref()?
            .replace('\\', "\\\\")
            .replace(char::is_whitespace, "\\ ");
        Some(format!("-c {name}={escaped}"))
    });
    let options: Vec<_> = session.options.clone().into_iter().chain(named).collect();
    (!options.is_empty()).then(|| options.join(" "))
}
