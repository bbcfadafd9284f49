//! Opens a connection.

use std::future::poll_fn;
use std::sync::Arc;

use secrecy::ExposeSecret;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_postgres::config;
use tokio_postgres::{AsyncMessage, Config};

use super::backend_pid::announced_pid;
use super::reset::Reset;
use super::socket::Socket;
use super::statement_cache::StatementCache;
use super::syncs::{AboveTls, SyncFilter, Syncs};
use super::tls::{self, Tls};
use super::{Connection, failure};
use crate::base::error::{Error, ErrorKind};
use crate::config::{ChannelBinding, EndpointSettings};

/// What a server says when no line of `pg_hba.conf` admits a connection.
const NOT_ADMITTED: &str = "28000";

impl Connection {
    pub fn supports(settings: &EndpointSettings) -> Result<(), Error> {
        tls::attempts(settings).map(drop)
    }

    pub async fn open(settings: &EndpointSettings) -> Result<Self, Error> {
        let (first, second) = tls::attempts(settings)?;
        let (mut login, tls) = (login(settings).await?, Arc::new(Tls::new(settings).await?));
        let opened = Self::log_in(settings, login.ssl_mode(first), tls.clone()).await;
        match (opened, second) {
            (Err(error), Some(second))
                if error.code() == Some(NOT_ADMITTED) || error.kind() == ErrorKind::Config =>
            {
                let opened = Self::log_in(settings, login.ssl_mode(second), tls).await;
                // Report the second error only if it is a new refusal from the server.
                opened.map_err(|later| match later.code() {
                    None | Some(NOT_ADMITTED) => error,
                    Some(_) => later,
                })
            }
            (opened, _) => opened,
        }
    }

    async fn log_in(
        settings: &EndpointSettings,
        login: &Config,
        tls: Arc<Tls>,
    ) -> Result<Self, Error> {
        let socket = Socket::dial(settings, None).await.map_err(|error| {
            let EndpointSettings { host, port, .. } = settings;
            let message = format!("cannot reach {host} on port {port}: {error}");
            Error::new(ErrorKind::Unavailable, message).with_transient(true)
        })?;
        let peer = socket.peer;
        let syncs = Arc::<Syncs>::default();
        let socket = SyncFilter::new(socket, syncs.clone());
        let connected = login.connect_raw(socket, AboveTls(tls.connector())).await;
        let (client, connection) = connected.map_err(failure::of_connecting)?;
        syncs.logged_in();
        let pid = announced_pid(&client).await.unwrap_or_default();
        let reported = |name: &str| connection.parameter(name);
        let reset = Reset::new(login.get_options(), reported, pid, syncs);
        Ok(Self {
            client,
            // Whoever uses the connection next learns of its failure.
            task: Some(tokio::spawn(reset.drive(Box::pin(serve(connection))))),
            peer,
            tls,
            busy: false,
            is_read_only: false,
            transaction: Default::default(),
            reset,
            #[cfg(feature = "migrate")]
            pinned: None,
            needs_reset: false,
            own_path: None,
            params: Default::default(),
            money_scale: None,
            types: Default::default(),
            named: StatementCache::new(settings.postgres.max_auto_prepare),
        })
    }
}

/// Left to itself the driver logs every notice, and the server's own can quote values.
async fn serve(
    mut connection: tokio_postgres::Connection<
        SyncFilter<Socket>,
        impl AsyncRead + AsyncWrite + Unpin,
    >,
) -> Result<(), tokio_postgres::Error> {
    while let Some(message) = poll_fn(|cx| connection.poll_message(cx)).await {
        if let AsyncMessage::Notice(notice) = message?
            && failure::is_raised_by_user(&notice)
        {
            tracing::info!(target: "argentsea", severity = notice.severity(), "{}", notice.message());
        }
    }
    Ok(())
}

async fn login(settings: &EndpointSettings) -> Result<Config, Error> {
    let mut config = Config::new();
    config.dbname(&settings.database).user(&settings.user);
    let password = settings.fetch_password().await;
    let password = password
        .map_err(|error| Error::new(ErrorKind::Config, format_args!("no password: {error}")))?;
    if let Some(password) = password {
        config.password(password.expose_secret());
    }
    config.channel_binding(match settings.postgres.channel_binding {
        ChannelBinding::Disable => config::ChannelBinding::Disable,
        ChannelBinding::Prefer => config::ChannelBinding::Prefer,
        ChannelBinding::Require => config::ChannelBinding::Require,
    });
    if let Some(name) = &settings.application_name {
        config.application_name(name);
    }
    if let Some(options) = session_options(settings) {
        config.options(options);
    }
    Ok(config)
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
