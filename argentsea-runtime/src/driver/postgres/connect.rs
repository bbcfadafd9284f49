//! Opens a connection.

use std::collections::HashMap;

use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use secrecy::ExposeSecret;

use super::authenticate::Credentials;
use super::cancel::Canceller;
use super::channel::Channel;
use super::error::Failure;
use super::reset::Reset;
use super::socket::{self, Encryption};
use super::statement_cache::StatementCache;
use super::tls::{self, Tls};
use super::{Connection, failure};
use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;

/// What a server says when no line of `pg_hba.conf` admits a connection.
const NOT_ADMITTED: &str = "28000";

impl Connection {
    pub fn supports(settings: &EndpointSettings) -> Result<(), Error> {
        (settings.each_host().iter()).try_for_each(|host| tls::attempts(host).map(drop))
    }

    pub async fn open(settings: &EndpointSettings) -> Result<Self, Error> {
        let (first, second) = tls::attempts(settings)?;
        let password = settings.fetch_password().await;
        let password = password
            .map_err(|error| Error::new(ErrorKind::Config, format_args!("no password: {error}")))?;
        let password = password.as_ref().map(|it| it.expose_secret());
        let tls = Tls::new(settings).await?;
        let opened = Self::attempt(settings, password, (&tls, first)).await;
        match (opened, second) {
            (Err(error), Some(second))
                if error.code() == Some(NOT_ADMITTED) || error.kind() == ErrorKind::Config =>
            {
                let opened = Self::attempt(settings, password, (&tls, second)).await;
                // Report the second error only if it is a new refusal from the server.
                opened.map_err(|later| match later.code() {
                    None | Some(NOT_ADMITTED) => error,
                    Some(_) => later,
                })
            }
            (opened, _) => opened,
        }
    }

    async fn attempt(
        settings: &EndpointSettings,
        password: Option<&str>,
        (tls, encryption): (&Tls, Encryption),
    ) -> Result<Self, Error> {
        let (socket, peer) = socket::dial(settings, None).await.map_err(|error| {
            let EndpointSettings { host, port, .. } = settings;
            let message = format!("cannot reach {host} on port {port}: {error}");
            Error::new(ErrorKind::Unavailable, message).with_transient(true)
        })?;
        let log_in = async {
            let (socket, certificate) = tls::encrypt(socket, tls, encryption).await?;
            let credentials = Credentials {
                user: &settings.user,
                password,
                channel_binding: settings.postgres.channel_binding,
                certificate,
            };
            let (mut channel, options) = (Channel::new(socket), session_options(settings));
            let parameters = [
                ("client_encoding", Some("UTF8")),
                ("user", Some(&settings.user)),
                ("database", Some(&settings.database)),
                (
                    "replication",
                    settings.postgres.is_for_replication.then_some("database"),
                ),
                ("options", options.as_deref()),
                ("application_name", settings.application_name.as_deref()),
            ];
            let parameters = parameters.into_iter();
            let parameters = parameters.filter_map(|(name, value)| Some((name, value?)));
            channel.queue_request(|out| frontend::startup_message(parameters, out))?;
            credentials.prove(&mut channel).await?;

            let (key, reported) = greeting(&mut channel).await?;
            let reported = |name: &str| reported.get(name).map(String::as_str);
            Ok(Self {
                channel,
                canceller: Canceller {
                    peer,
                    tls: tls.clone(),
                    encryption,
                    key,
                },
                is_direct: false,
                is_read_only: false,
                transaction: Default::default(),
                reset: Reset::new(options.as_deref(), reported, key.0),
                #[cfg(feature = "migrate")]
                pinned: None,
                needs_reset: false,
                own_path: None,
                params: Vec::new(),
                statements: Vec::new(),
                money_scale: None,
                named: StatementCache::new(settings.postgres.max_auto_prepare),
            })
        };
        log_in.await.map_err(failure::of_connecting)
    }
}

/// The process id and secret for a cancellation, and the settings that the server reports.
async fn greeting(channel: &mut Channel) -> Result<((i32, i32), HashMap<String, String>), Failure> {
    let (mut key, mut reported) = ((0, 0), HashMap::new());
    loop {
        match channel.receive().await? {
            Message::BackendKeyData(body) => key = (body.process_id(), body.secret_key()),
            Message::ParameterStatus(body) => {
                let name = body.name().map_err(Failure::malformed)?;
                let value = body.value().map_err(Failure::malformed)?;
                reported.insert(name.to_owned(), value.to_owned());
            }
            Message::ReadyForQuery(_) => return Ok((key, reported)),
            _ => return Err(Failure::unexpected()),
        }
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
