//! The configuration after inheritance and defaults, as the rest of the runtime reads it.

use std::path::PathBuf;
use std::time::Duration;

use argentsea_catalog::Dialect;
use secrecy::SecretString;

use super::password::{BoxError, Login, PasswordSource};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DatabaseSettings {
    pub key: String,
    pub read: EndpointSettings,
    pub write: EndpointSettings,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ShardSetSettings {
    pub name: String,
    pub dialect: Dialect,
    /// `None` if no default is named and there can be no shard 0.
    pub default_shard: Option<i16>,
    /// In ascending order of id.
    pub shards: Vec<ShardSettings>,
    /// Where registered tenants are. With none, the set has no registry.
    pub servers: Vec<ServerSettings>,
}

/// The endpoints lack a database, and their logins may hold placeholders.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ServerSettings {
    pub key: String,
    pub read: EndpointSettings,
    pub write: EndpointSettings,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ShardSettings {
    pub id: i16,
    pub read: EndpointSettings,
    pub write: EndpointSettings,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StorageSettings {
    pub name: String,
    pub target: StorageTarget,
    pub validate_keys: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StorageTarget {
    Database(String),
    ShardSet(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClusterSettings {
    pub cluster_id: String,
    pub service_id: String,
    /// The default database. It is known to exist only if the configuration names it.
    pub database_key: String,
    /// Holds journals and jobs. It is known to exist only if the configuration names it.
    pub shard_set: String,
    /// `database_key`, unless the clustering provider names another.
    pub membership_database: String,
    /// `shard_set`, unless the reminder provider names another.
    pub reminder_shard_set: String,
    pub minimum_reminder_period: Duration,
    pub gateway_list_query: Option<String>,
    pub gateway_refresh_interval: Duration,
}

/// How to connect to one database. A duration of `None` means no limit, or off.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EndpointSettings {
    pub dialect: Dialect,
    /// A name, an address without brackets or, on PostgreSQL, the folder of a Unix socket.
    pub host: String,
    pub port: u16,
    /// The rest of `Host`'s list, or the `FailoverPartner`. Each has its port.
    pub other_hosts: Vec<Address>,
    pub host_kind: HostKind,
    pub database: String,
    /// Empty only with Windows authentication.
    pub user: String,
    /// Ask [`EndpointSettings::fetch_password`] for each new connection.
    pub password: PasswordSource,
    /// The database whose password is asked for first, where `database` only stands in for it.
    pub password_database: Option<String>,
    pub application_name: Option<String>,
    pub connect_timeout: Option<Duration>,
    pub command_timeout: Option<Duration>,
    /// For a whole call, with its waits and retries.
    pub call_timeout: Option<Duration>,
    /// At least 1.
    pub max_waiting_calls: usize,
    /// At least 1, which turns batching off.
    pub max_batch_size: usize,
    pub pooling: bool,
    pub min_pool_size: usize,
    /// At least 1, and at least `min_pool_size`.
    pub max_pool_size: usize,
    /// At least 1. Endpoints on one server may disagree.
    pub max_server_connections: Option<usize>,
    pub connection_lifetime: Option<Duration>,
    pub idle_lifetime: Option<Duration>,
    pub retry: RetrySettings,
    pub breaker: Option<BreakerSettings>,
    pub tls: TlsSettings,
    /// Holds its defaults on SQL Server.
    pub postgres: PostgresSettings,
    /// Holds its defaults on PostgreSQL.
    pub sql_server: SqlServerSettings,
}

impl EndpointSettings {
    /// The password for a new connection, or `None` to log in without one.
    #[cfg_attr(
        not(any(feature = "postgres", feature = "sqlserver")),
        allow(dead_code, reason = "only drivers use it")
    )]
    pub async fn fetch_password(&self) -> Result<Option<SecretString>, BoxError> {
        let login = Login {
            host: self.host.clone(),
            port: self.port,
            database: self.database.clone(),
            user: self.user.clone(),
        };
        if let Some(database) = self.password_database.clone() {
            let login = Login {
                database,
                ..login.clone()
            };
            if let Ok(Some(password)) = self.password.fetch(login).await {
                return Ok(Some(password));
            }
        }
        self.password.fetch(login).await
    }

    /// Each host with its port and instance.
    pub fn addresses(&self) -> impl Iterator<Item = (&str, u16, Option<&str>)> {
        let first = (&*self.host, self.port, self.sql_server.instance.as_deref());
        let others = self.other_hosts.iter();
        let others = others.map(|it| {
            (
                &*it.host,
                it.port.unwrap_or(self.port),
                it.instance.as_deref(),
            )
        });
        [first].into_iter().chain(others)
    }

    /// These settings for each of their hosts alone.
    pub fn each_host(&self) -> Vec<Self> {
        let each = self.addresses().map(|(host, port, instance)| {
            let mut alone = self.clone();
            (alone.host, alone.port) = (host.to_owned(), port);
            alone.sql_server.instance = instance.map(str::to_owned);
            alone.other_hosts.clear();
            alone
        });
        each.collect()
    }

    /// The hosts and their ports, for a message.
    pub fn host_list(&self) -> String {
        let each = self.addresses().map(|address| match address {
            (host, _, Some(instance)) => format!(r"{host}\{instance}"),
            (host, port, None) if host.contains(':') => format!("[{host}]:{port}"),
            (host, port, None) => format!("{host}:{port}"),
        });
        Vec::from_iter(each).join(",")
    }
}

/// Which of an endpoint's hosts a connection is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HostKind {
    Any,
    Primary,
    PreferPrimary,
    Standby,
    PreferStandby,
    ReadOnly,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RetrySettings {
    /// Retries after the first attempt.
    pub count: u32,
    pub interval: Duration,
    pub lengthening: Lengthening,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lengthening {
    Linear,
    /// `Lengthening`, or `Fibonacci`, in a configuration.
    OddNumbers,
    HalfSquare,
    /// `Squaring` in a configuration.
    Doubling,
}

impl RetrySettings {
    /// The delay, before jitter, ahead of retry number `retry`, counted from 1.
    pub fn delay(&self, retry: u32) -> Duration {
        self.interval.saturating_mul(match self.lengthening {
            Lengthening::Linear => retry,
            Lengthening::OddNumbers => retry.saturating_mul(2).saturating_sub(1),
            Lengthening::HalfSquare => retry.saturating_mul(retry) / 2,
            Lengthening::Doubling => 2_u32.saturating_pow(retry.saturating_sub(1)),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BreakerSettings {
    /// At least 1.
    pub failure_count: u32,
    pub test_interval: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TlsSettings {
    /// At least `VerifyCa` if there is a root certificate.
    pub mode: TlsMode,
    pub root_certificate: Option<PathBuf>,
    pub client_certificate: Option<PathBuf>,
    /// Without it, the key is in the certificate's file.
    pub client_certificate_key: Option<PathBuf>,
}

/// Ordered from the weakest. On SQL Server it is `Allow` without `Encrypt`, `Require` with
/// `TrustServerCertificate`, and otherwise `VerifyFull`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TlsMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// Whether a SCRAM login proves that no one stands between the two ends of its TLS connection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ChannelBinding {
    Disable,
    Prefer,
    Require,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PostgresSettings {
    pub channel_binding: ChannelBinding,
    pub search_path: Option<String>,
    pub timezone: Option<String>,
    /// Command-line options for the server's session, as libpq takes them.
    pub options: Option<String>,
    pub keep_alive_query: Option<Duration>,
    pub tcp_keep_alive: bool,
    pub tcp_keep_alive_time: Option<Duration>,
    pub tcp_keep_alive_interval: Option<Duration>,
    /// Above 0, statements are prepared under names.
    pub max_auto_prepare: usize,
    /// How long to wait for the server to confirm a cancellation.
    pub cancellation_timeout: Option<Duration>,
    /// Whether the connection is for logical decoding. No configuration sets it.
    pub is_for_replication: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SqlServerSettings {
    /// A named instance, whose port is to be asked of the server. `None` if a port is given.
    pub instance: Option<String>,
    pub windows_auth: bool,
    pub read_only_intent: bool,
    pub multi_subnet_failover: bool,
    pub language: Option<String>,
    pub packet_size: Option<u16>,
    pub workstation_id: Option<String>,
    /// Where the backups of moves and copies go, as the server sees it.
    pub transfer_folder: Option<String>,
    /// The same folder as this process sees it, if that differs.
    pub local_transfer_folder: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Address {
    pub host: String,
    pub port: Option<u16>,
    pub instance: Option<String>,
}
