//! Turns an endpoint's inherited properties into its settings. The defaults are here.

use std::path::PathBuf;
use std::time::Duration;

use argentsea_catalog::Dialect;

use super::parse::{Intent, Seconds};
use super::password::PasswordSource;
use super::properties::Properties;
use super::resolved::*;

impl Properties {
    /// A database's read and write endpoint. The error names the one that is at fault.
    pub fn into_endpoints(
        [read, write]: [Self; 2],
        dialect: Dialect,
    ) -> Result<(EndpointSettings, EndpointSettings), String> {
        let names_kind = read.host_kind.is_some();
        let resolve = |properties: Self, role| {
            let resolved = properties.into_endpoint(dialect);
            resolved.map_err(|problem| format!("the {role} endpoint {problem}"))
        };
        let (mut read, mut write) = (resolve(read, "read")?, resolve(write, "write")?);
        // On the write endpoint's hosts, reads see the writes. A list of its own is of replicas.
        if !names_kind && !read.addresses().eq(write.addresses()) {
            read.host_kind = HostKind::Any;
        }
        if write.host_kind != HostKind::Primary {
            write.host_kind = HostKind::for_writing(dialect, &write.other_hosts);
        }
        Ok((read, write))
    }

    /// The error says what the endpoint lacks, or which of its settings conflict.
    fn into_endpoint(self, dialect: Dialect) -> Result<EndpointSettings, String> {
        let (address_key, database_key, port, connect_timeout, lifetime) = match dialect {
            Dialect::Postgres => ("Host", "Database", 5432, 2, 3600),
            Dialect::SqlServer => ("DataSource", "InitialCatalog", 1433, 5, 0),
        };
        let missing = |key| format!("has no {key}, here or at a level that it inherits from");
        let limit = |given: Option<Seconds>, default| given.unwrap_or(Seconds(default)).limit();

        let (retry, breaker, tls) = (self.retry(), self.breaker(), self.tls(dialect)?);
        let port = self.port.map_or(port, u16::from);
        let hosts = self.host.map(|hosts| hosts.0);
        let hosts = hosts.or(self.data_source.map(|source| vec![source.0]));
        let mut hosts = hosts.into_iter().flatten();
        let address = hosts.next().ok_or_else(|| missing(address_key))?;
        let other_hosts = hosts.chain(self.failover_partner.map(|partner| partner.0));
        let other_hosts = Vec::from_iter(other_hosts.map(|other| Address {
            port: other.port.or(Some(port)),
            ..other
        }));
        let read_only_intent = self.intent == Some(Intent::ReadOnly);
        let host_kind = self.host_kind.unwrap_or(match read_only_intent {
            true => HostKind::Any,
            false => HostKind::for_writing(dialect, &other_hosts),
        });
        let windows_auth = self.windows_auth.unwrap_or(false);
        let has_token = self
            .password
            .as_ref()
            .is_some_and(PasswordSource::is_access_token);
        if has_token && tls.mode < TlsMode::VerifyFull {
            return Err(match dialect {
                Dialect::Postgres => "has an access token, which needs SslMode VerifyFull",
                Dialect::SqlServer => {
                    "has an access token, which needs a verified certificate: remove \
                     TrustServerCertificate, and do not turn Encrypt off"
                }
            }
            .into());
        }
        let needs_no_user = windows_auth || (has_token && dialect == Dialect::SqlServer);
        let user = self.user.or(needs_no_user.then(String::new));
        let command_timeout = limit(self.command_timeout, 30);
        let min_pool_size = self.min_pool_size.unwrap_or(0);
        let max_pool_size = self.max_pool_size.map_or(100, u16::from);
        if min_pool_size > max_pool_size {
            return Err(format!(
                "has a MinPoolSize of {min_pool_size}, above its MaxPoolSize of {max_pool_size}"
            ));
        }

        Ok(EndpointSettings {
            dialect,
            host: address.host,
            port: address.port.unwrap_or(port),
            other_hosts,
            host_kind,
            database: self.database.ok_or_else(|| missing(database_key))?,
            user: user.ok_or_else(|| missing("UserName"))?,
            password: (self
                .password
                .or(self.passfile.map(PasswordSource::Passfile)))
            .unwrap_or(PasswordSource::None),
            password_database: None,
            application_name: self.application_name,
            connect_timeout: limit(self.connect_timeout, connect_timeout),
            command_timeout,
            call_timeout: match self.call_timeout {
                Some(given) => given.limit(),
                None => command_timeout.map(|limit| limit + Duration::from_secs(30)),
            },
            max_waiting_calls: (self.max_waiting_calls).map_or(10_000, |most| most.get() as usize),
            max_batch_size: self.max_batch_size.map_or(256, u16::from).into(),
            pooling: self.pooling.unwrap_or(true),
            min_pool_size: min_pool_size.into(),
            max_pool_size: max_pool_size.into(),
            max_server_connections: self.max_server_connections.map(|most| most.get().into()),
            connection_lifetime: limit(self.connection_lifetime, lifetime),
            idle_lifetime: limit(self.idle_lifetime, 300),
            retry,
            breaker,
            tls,
            postgres: PostgresSettings {
                channel_binding: self.channel_binding.unwrap_or(ChannelBinding::Prefer),
                search_path: self.search_path,
                timezone: self.timezone,
                options: self.options,
                keep_alive_query: limit(self.keep_alive, 0),
                tcp_keep_alive: self.tcp_keep_alive.unwrap_or(false),
                tcp_keep_alive_time: limit(self.tcp_keep_alive_time, 0),
                tcp_keep_alive_interval: limit(self.tcp_keep_alive_interval, 0),
                is_for_replication: false,
                max_auto_prepare: self.max_auto_prepare.unwrap_or(200).into(),
                cancellation_timeout: match self.cancellation_timeout.unwrap_or(2000) {
                    0 => None,
                    wait => Some(milliseconds(wait.try_into().unwrap_or(0))),
                },
            },
            sql_server: SqlServerSettings {
                instance: address.instance,
                windows_auth,
                read_only_intent,
                multi_subnet_failover: self.multi_subnet_failover.unwrap_or(false),
                language: self.language,
                packet_size: self.packet_size.map(u16::from),
                workstation_id: self.workstation_id,
                transfer_folder: self.transfer_folder,
                local_transfer_folder: self.local_transfer_folder,
            },
        })
    }

    fn retry(&self) -> RetrySettings {
        RetrySettings {
            count: self.retry_count.unwrap_or(6),
            interval: milliseconds(self.retry_interval.unwrap_or(250)),
            lengthening: self.retry_lengthening.unwrap_or(Lengthening::OddNumbers),
        }
    }

    fn breaker(&self) -> Option<BreakerSettings> {
        let failure_count = self.breaker_failure_count.unwrap_or(20);
        (failure_count > 0).then(|| BreakerSettings {
            failure_count: failure_count.unsigned_abs(),
            test_interval: milliseconds(self.breaker_test_interval.unwrap_or(5000)),
        })
    }

    fn tls(&self, dialect: Dialect) -> Result<TlsSettings, String> {
        if self.check_revocation == Some(true) {
            return Err(
                "asks for CheckCertificateRevocation, which is not supported, and unsafe to ignore"
                    .into(),
            );
        }
        if self.client_certificate_key.is_some() && self.client_certificate.is_none() {
            return Err("has a ClientCertificateKey but no ClientCertificate".into());
        }
        Ok(TlsSettings {
            mode: self.tls_mode(dialect)?,
            root_certificate: self.named_root().cloned(),
            client_certificate: self.client_certificate.clone(),
            client_certificate_key: self.client_certificate_key.clone(),
        })
    }

    /// A URL asks for the system's roots with an empty path, which overrides an inherited one.
    fn named_root(&self) -> Option<&PathBuf> {
        let path = self.root_certificate.as_ref();
        path.filter(|path| !path.as_os_str().is_empty())
    }

    /// A root certificate means TLS that is verified against it.
    fn tls_mode(&self, dialect: Dialect) -> Result<TlsMode, String> {
        let trusts_any = self.trust_server_certificate == Some(true);
        let mode = match dialect {
            Dialect::Postgres => self.ssl_mode.unwrap_or(TlsMode::Prefer),
            Dialect::SqlServer if self.encrypt == Some(false) => TlsMode::Allow,
            Dialect::SqlServer if trusts_any => TlsMode::Require,
            Dialect::SqlServer => TlsMode::VerifyFull,
        };
        let contrary = match mode {
            _ if self.named_root().is_none() => return Ok(mode),
            TlsMode::Disable => "SslMode Disable",
            _ if self.encrypt == Some(false) => "Encrypt false",
            _ if trusts_any => "TrustServerCertificate true",
            _ => return Ok(mode.max(TlsMode::VerifyCa)),
        };
        Err(format!(
            "has a RootCertificate, which asks for verified TLS, and also {contrary}; \
             keep one of them"
        ))
    }
}

impl HostKind {
    fn for_writing(dialect: Dialect, other_hosts: &[Address]) -> Self {
        match dialect {
            _ if other_hosts.is_empty() => Self::Any,
            Dialect::Postgres => Self::Primary,
            // A replica cannot be told from a primary whose database is set to be read-only.
            Dialect::SqlServer => Self::PreferPrimary,
        }
    }
}

fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}
