//! The connection and resilience properties that one level of the hierarchy sets.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use argentsea_catalog::Dialect::{self, Postgres, SqlServer};

use super::address::{DataSource, Hosts};
use super::connection_string;
use super::error::{ConfigError, closest};
use super::parse::{Intent, Keyword, Seconds};
use super::password::PasswordSource;
use super::resolved::{ChannelBinding, HostKind, Lengthening, TlsMode};
use super::section::Section;
use super::tree::NodeValue;
use super::url::Url;

/// Declares each property's field, its type and its key in each dialect that has it.
macro_rules! properties {
    ($($field:ident: $type:ty = $($($dialect:ident)|+ $key:literal),+;)+) => {
        #[derive(Clone, Default)]
        pub(super) struct Properties {
            pub password: Option<PasswordSource>,
            $(pub $field: Option<$type>,)+
        }

        /// Each dialect's keys, with the field that each sets.
        const KEYS: &[(Dialect, &str, &str)] = &[$($($(($dialect, $key, stringify!($field)),)+)+)+];

        impl Properties {
            /// Returns whether `key` is a property.
            fn set(&mut self, dialect: Dialect, key: &Section<'_>) -> Result<bool, ConfigError> {
                $($(if matches!(dialect, $($dialect)|+) && key.is_named($key) {
                    self.$field = key.parse()?;
                    return Ok(true);
                })+)+
                Ok(false)
            }

            /// These properties, with those of `lower` where these are not set.
            pub fn over(self, lower: &Self) -> Self {
                Self {
                    password: self.password.or_else(|| lower.password.clone()),
                    $($field: self.$field.or_else(|| Clone::clone(&lower.$field)),)+
                }
            }
        }
    };
}

properties! {
    host: Hosts = Postgres "Host";
    port: NonZeroU16 = Postgres "Port";
    host_kind: HostKind = Postgres "TargetSessionAttributes";
    data_source: DataSource = SqlServer "DataSource";
    database: String = Postgres "Database", SqlServer "InitialCatalog";
    user: String = Postgres | SqlServer "UserName";
    passfile: PathBuf = Postgres "Passfile";
    windows_auth: bool = SqlServer "WindowsAuth";
    application_name: String = Postgres | SqlServer "ApplicationName";
    connect_timeout: Seconds = Postgres "Timeout", SqlServer "ConnectTimeout";
    command_timeout: Seconds = Postgres | SqlServer "CommandTimeout";
    call_timeout: Seconds = Postgres | SqlServer "CallTimeout";
    cancellation_timeout: i32 = Postgres "CancellationTimeout";

    pooling: bool = Postgres | SqlServer "Pooling";
    min_pool_size: u16 = Postgres | SqlServer "MinPoolSize";
    max_pool_size: NonZeroU16 = Postgres | SqlServer "MaxPoolSize";
    max_server_connections: NonZeroU16 = Postgres | SqlServer "MaxServerConnections";
    max_waiting_calls: NonZeroU32 = Postgres | SqlServer "MaxWaitingCalls";
    max_batch_size: NonZeroU16 = Postgres | SqlServer "MaxBatchSize";
    connection_lifetime: Seconds = Postgres "ConnectionLifetime", SqlServer "LoadBalanceTimeout";
    idle_lifetime: Seconds = Postgres | SqlServer "ConnectionIdleLifetime";

    retry_count: u32 = Postgres | SqlServer "RetryCount";
    retry_interval: u32 = Postgres | SqlServer "RetryInterval";
    retry_lengthening: Lengthening = Postgres | SqlServer "RetryLengthening";
    breaker_failure_count: i32 = Postgres | SqlServer "CircuitBreakerFailureCount";
    breaker_test_interval: u32 = Postgres | SqlServer "CircuitBreakerTestInterval";

    ssl_mode: TlsMode = Postgres "SslMode";
    channel_binding: ChannelBinding = Postgres "ChannelBinding";
    root_certificate: PathBuf = Postgres | SqlServer "RootCertificate";
    client_certificate: PathBuf = Postgres "ClientCertificate";
    client_certificate_key: PathBuf = Postgres "ClientCertificateKey";
    check_revocation: bool = Postgres "CheckCertificateRevocation";
    encrypt: bool = SqlServer "Encrypt";
    trust_server_certificate: bool = Postgres | SqlServer "TrustServerCertificate";

    search_path: String = Postgres "SearchPath";
    timezone: String = Postgres "Timezone";
    options: String = Postgres "Options";
    keep_alive: Seconds = Postgres "KeepAlive";
    tcp_keep_alive: bool = Postgres "TcpKeepAlive";
    tcp_keep_alive_time: Seconds = Postgres "TcpKeepAliveTime";
    tcp_keep_alive_interval: Seconds = Postgres "TcpKeepAliveInterval";
    max_auto_prepare: u16 = Postgres "MaxAutoPrepare";

    intent: Intent = SqlServer "ApplicationIntent";
    failover_partner: DataSource = SqlServer "FailoverPartner";
    multi_subnet_failover: bool = SqlServer "MultiSubnetFailover";
    language: String = SqlServer "CurrentLanguage";
    packet_size: NonZeroU16 = SqlServer "PacketSize";
    workstation_id: String = SqlServer "WorkstationID";
    transfer_folder: String = SqlServer "TransferFolder";
    local_transfer_folder: PathBuf = SqlServer "LocalTransferFolder";
}

const PASSWORD_KEYS: [&str; 2] = ["Password", "PasswordFile"];

/// The keys whose value holds several properties.
fn string_keys(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Postgres => &["ConnectionString", "Url"],
        SqlServer => &["ConnectionString"],
    }
}

/// Keys of the .NET drivers that mean nothing to ours. Ignoring them weakens no security.
fn keys_without_effect(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Postgres => &[
            "AutoPrepareMinUsages",
            "ClientEncoding",
            "ConnectionPruningInterval",
            "ConvertInfinityDateTime",
            "Encoding",
            "Enlist",
            "IncludeErrorDetails",
            "IncludeRealm",
            "InternalCommandTimeout",
            "KerberosServiceName",
            "LoadTableComposites",
            "LogParameters",
            "Multiplexing",
            "NoResetOnClose",
            "PersistSecurityInfo",
            "ReadBufferSize",
            "ServerCompatibilityMode",
            "SocketReceiveBufferSize",
            "SocketSendBufferSize",
            "TrustServerCertificate",
            "WindowsAuth",
            "WriteBufferSize",
            "WriteCoalescingBufferThresholdBytes",
            "WriteCoalescingDelayUs",
        ],
        SqlServer => &[
            "ConnectRetryCount",
            "ConnectRetryInterval",
            "Enlist",
            "MultipleActiveResultSets",
            "PersistSecurityInfo",
            "PoolBlockingPeriod",
            "Replication",
            "TransactionBinding",
            "TypeSystemVersion",
            "UserInstance",
        ],
    }
}

impl Properties {
    /// Reads an object that may hold `own_keys` beside properties. Where a key and a string of the
    /// object set one property, the later source wins, and within a source the key.
    pub fn read(
        section: &Section<'_>,
        dialect: Dialect,
        own_keys: &[&str],
        warnings: &mut Vec<String>,
    ) -> Result<Self, ConfigError> {
        // Each with its source's layer, and whether it is from a plain key.
        let mut parts: Vec<((usize, bool), Self)> = Vec::new();
        for key in section.members()? {
            let is_among = |keys: &[&str]| keys.iter().any(|name| key.is_named(name));
            let (layer, mut part) = (key.node.origin.layer, Self::default());
            if is_among(string_keys(dialect)) {
                let Some(text) = key.parse::<String>()? else {
                    continue;
                };
                if parts.iter().any(|(rank, _)| *rank == (layer, false)) {
                    return Err(key.error("is given beside ConnectionString; keep one of them"));
                }
                part.set_string(dialect, &key, &text, warnings)?;
                parts.push(((layer, false), part));
            } else if part.set_or_warn(dialect, &key, warnings)? {
                parts.push(((layer, true), part));
            } else if !(is_among(own_keys) || is_among(&PASSWORD_KEYS)) {
                let other_keys = [own_keys, &PASSWORD_KEYS, string_keys(dialect)].concat();
                return Err(unknown_key(&key, dialect, &other_keys));
            }
        }
        if let Some((layer, source)) = read_password(section)? {
            let part = Self {
                password: Some(source),
                ..Self::default()
            };
            parts.push(((layer, true), part));
        }
        parts.sort_by_key(|(rank, _)| *rank);
        let parts = parts.into_iter().map(|(_, part)| part);
        Ok((parts.reduce(|lower, part| part.over(&lower))).unwrap_or_default())
    }

    /// Returns whether `key` is a property or a key without effect.
    fn set_or_warn(
        &mut self,
        dialect: Dialect,
        key: &Section<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<bool, ConfigError> {
        let is_idle = (keys_without_effect(dialect).iter()).any(|name| key.is_named(name));
        warnings.extend(is_idle.then(|| key.location().remark("has no effect here")));
        // It is still set, because `TrustServerCertificate` can contradict another key.
        Ok(self.set(dialect, key)? || is_idle)
    }

    /// Sets what `text`, the value of a `Url` or `ConnectionString`, holds.
    fn set_string(
        &mut self,
        dialect: Dialect,
        key: &Section<'_>,
        text: &str,
        warnings: &mut Vec<String>,
    ) -> Result<(), ConfigError> {
        let keywords = if key.is_named("Url") {
            let url = Url::parse(text).map_err(|problem| key.error(problem))?;
            self.host = url.hosts;
            self.root_certificate = (url.root_certificate).map(|it| it.unwrap_or_default().into());
            url.keywords
        } else {
            connection_string::parse(text, dialect).map_err(|problem| key.error(problem))?
        };
        for keyword in &keywords {
            self.set_keyword(dialect, key, keyword, warnings)?;
        }
        if let (Some(hosts), None) = (&mut self.host, self.port) {
            self.port = Some(hosts.take_port());
        }
        Ok(())
    }

    fn set_keyword(
        &mut self,
        dialect: Dialect,
        string: &Section<'_>,
        keyword: &Keyword,
        warnings: &mut Vec<String>,
    ) -> Result<(), ConfigError> {
        if keyword.key == "Password" {
            let password = Some(&*keyword.value).filter(|text| !text.is_empty());
            self.password = password.map(|text| PasswordSource::Fixed(text.into()));
            return Ok(());
        }
        string.with_keyword(keyword, |key| {
            let known = KEYS.iter().map(|(_, name, _)| *name);
            if self.set_or_warn(dialect, key, warnings)? {
                Ok(())
            } else if keyword.may_be_secret && closest(&keyword.key, known).is_none() {
                Err(string.error(
                    "the keyword after the password is unknown; put quotes around a value that holds ;",
                ))
            } else {
                Err(unknown_key(key, dialect, &["Password"]))
            }
        })
    }
}

/// `Password` and `PasswordFile` are one property. Where one object has both, the later source wins.
/// Its layer comes with it.
fn read_password(section: &Section<'_>) -> Result<Option<(usize, PasswordSource)>, ConfigError> {
    let [password, file] = PASSWORD_KEYS.map(|key| section.child(key));
    let mut given = Vec::new();
    if let Some(key) = password {
        let source = match &key.node.value {
            NodeValue::Callback(callback) => Some(PasswordSource::Callback(callback.clone())),
            _ => key
                .parse::<String>()?
                .map(|text| PasswordSource::Fixed(text.into())),
        };
        given.extend(source.map(|source| (key.node.origin.layer, source)));
    }
    if let Some(key) = file {
        given.extend(
            key.parse()?
                .map(|path| (key.node.origin.layer, PasswordSource::File(path))),
        );
        if matches!(given[..], [(first, _), (second, _)] if first == second) {
            return Err(key.error("is given beside Password; keep one of them"));
        }
    }
    Ok(given.into_iter().max_by_key(|(layer, _)| *layer))
}

fn unknown_key(key: &Section<'_>, dialect: Dialect, other_keys: &[&str]) -> ConfigError {
    if dialect == SqlServer && key.is_named("Url") {
        return key.error(format_args!(
            "is a key for {Postgres}; for {dialect}, use ConnectionString"
        ));
    }
    let ours = KEYS.iter().filter(|(owner, ..)| *owner == dialect);
    if let Some((other, _, field)) = KEYS.iter().find(|(_, name, _)| key.is_named(name)) {
        let field = match *field {
            "host" | "port" => "data_source",
            "data_source" => "host",
            "ssl_mode" => "encrypt",
            "encrypt" => "ssl_mode",
            field => field,
        };
        return key.error(match ours.clone().find(|(.., same)| *same == field) {
            Some((_, name, _)) => format!("is a key for {other}; for {dialect}, use {name}"),
            None => format!("is a key for {other}, not for {dialect}"),
        });
    }
    let mut known = [other_keys, keys_without_effect(dialect)].concat();
    known.extend(ours.map(|(_, name, _)| *name));
    // Names that connection strings or other levels use, each with the keys probably meant.
    let synonyms: [(&[&str], &[&str]); 5] = [
        (&["Server", "HostName"], &["Host", "DataSource"]),
        (&["User", "UserId", "Uid"], &["UserName"]),
        (&["Pwd"], &["Password"]),
        (&["Read", "ReadConnection"], &["Read", "ReadConnection"]),
        (&["Write", "WriteConnection"], &["Write", "WriteConnection"]),
    ];
    let meant = (synonyms.iter())
        .filter(|(written, _)| written.iter().any(|name| key.is_named(name)))
        .find_map(|(_, meant)| meant.iter().find(|name| known.contains(name)));
    match meant {
        Some(name) => key.error(format_args!("unknown key; did you mean {name}?")),
        None => key.unknown_key(&known),
    }
}
