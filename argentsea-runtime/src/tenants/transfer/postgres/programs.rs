//! Finds `pg_dump` and `pg_restore`, and tells them where to connect.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use secrecy::ExposeSecret;
use tokio::process::Command;

use crate::base::error::{Error, ErrorKind};
use crate::config::{ChannelBinding, EndpointSettings, TlsMode};
use crate::driver::installed;

/// Where systems keep the roots that they trust. libpq must be told of a file.
const SYSTEM_ROOTS: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// A path at which there is no file, to keep libpq from those in the user's home.
const NO_FILE: &str = "/dev/null/none";

pub struct Programs {
    folder: PathBuf,
    /// Their major version.
    pub version: u32,
}

impl Programs {
    /// The oldest that are at least of this major version, since newer ones may write what an older
    /// server refuses.
    pub async fn find(least: u32) -> Result<Self, Error> {
        let folders = match installed::chosen() {
            Some(folder) => vec![folder],
            None => Vec::from_iter(installed::versioned().chain(installed::on_path())),
        };
        let mut best = None::<Self>;
        for folder in folders {
            let Some(version) = version(&folder).await.filter(|it| *it >= least) else {
                continue;
            };
            if best.as_ref().is_none_or(|it| version < it.version) {
                best = Some(Self { folder, version });
            }
            if version == least {
                break;
            }
        }
        best.ok_or_else(|| {
            let message = format_args!(
                "this takes pg_dump and pg_restore of PostgreSQL {least} or later: install them, or \
                 set {} to their folder",
                installed::OVERRIDE
            );
            Error::new(ErrorKind::Config, message)
        })
    }

    /// The password goes in the environment, which other users cannot read.
    pub async fn command(
        &self,
        program: &str,
        admin: &EndpointSettings,
        database: &str,
    ) -> Result<Command, Error> {
        let mut command = bare(&self.folder, program);
        let password = admin.fetch_password().await;
        let password = password
            .map_err(|error| Error::new(ErrorKind::Config, format_args!("no password: {error}")))?;
        command.envs(password.iter().map(|it| ("PGPASSWORD", it.expose_secret())));
        command.envs(environment(admin));
        // A bare name with `=` in it would be read as a connection string.
        let database = database.replace('\\', "\\\\").replace('\'', "\\'");
        command.args(["--no-password", &format!("--dbname=dbname='{database}'")]);
        Ok(command)
    }
}

fn environment(admin: &EndpointSettings) -> Vec<(&'static str, std::ffi::OsString)> {
    let tls = &admin.tls;
    let mode = match tls.mode {
        TlsMode::Disable => "disable",
        TlsMode::Allow => "allow",
        TlsMode::Prefer => "prefer",
        TlsMode::Require => "require",
        TlsMode::VerifyCa => "verify-ca",
        TlsMode::VerifyFull => "verify-full",
    };
    let binding = match admin.postgres.channel_binding {
        ChannelBinding::Disable => "disable",
        ChannelBinding::Prefer => "prefer",
        ChannelBinding::Require => "require",
    };
    let roots = match tls.mode >= TlsMode::VerifyCa {
        true => Some(tls.root_certificate.clone().unwrap_or_else(system_roots)),
        false => None,
    };
    let key = (tls.client_certificate_key.as_ref()).or(tls.client_certificate.as_ref());
    let file = |path: Option<&PathBuf>| path.map_or(NO_FILE.into(), Into::into);
    let mut variables = vec![
        ("PGHOST", (&admin.host).into()),
        ("PGPORT", admin.port.to_string().into()),
        ("PGUSER", (&admin.user).into()),
        ("PGPASSFILE", NO_FILE.into()),
        ("PGCONNECT_TIMEOUT", "60".into()),
        ("PGSSLMODE", mode.into()),
        ("PGGSSENCMODE", "disable".into()),
        ("PGCHANNELBINDING", binding.into()),
        ("PGSSLROOTCERT", file(roots.as_ref())),
        ("PGSSLCERT", file(tls.client_certificate.as_ref())),
        ("PGSSLKEY", file(key)),
    ];
    variables.extend((admin.postgres.options.iter()).map(|it| ("PGOPTIONS", it.into())));
    variables
}

/// From version 16, libpq takes the word `system`.
fn system_roots() -> PathBuf {
    let named = env::var_os("SSL_CERT_FILE").map(PathBuf::from);
    let mut files = named.into_iter().chain(SYSTEM_ROOTS.map(PathBuf::from));
    files.find(|it| it.is_file()).unwrap_or("system".into())
}

fn path(folder: &Path, program: &str) -> PathBuf {
    folder.join(format!("{program}{}", env::consts::EXE_SUFFIX))
}

fn bare(folder: &Path, program: &str) -> Command {
    let mut command = Command::from(installed::command(path(folder, program)));
    command.stderr(Stdio::piped()).kill_on_drop(true);
    command
}

/// Reads `pg_dump (PostgreSQL) 17.2 (Debian 17.2-1)`.
async fn version(folder: &Path) -> Option<u32> {
    if !path(folder, "pg_restore").is_file() {
        return None;
    }
    let output = bare(folder, "pg_dump")
        .arg("--version")
        .output()
        .await
        .ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.split(|it: char| !it.is_ascii_digit());
    numbers.find_map(|it| it.parse().ok())
}
