//! Where a password comes from. Files and callbacks are asked at each connection, so that a
//! rotated password takes effect without a restart.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io, mem};

use futures_util::future::{BoxFuture, FutureExt};
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

pub(super) type BoxError = Box<dyn Error + Send + Sync>;

/// The connection that a [password callback](crate::ConfigBuilder::password_callback) is asked about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Login {
    /// The server's name or address.
    pub host: String,
    /// The server's port.
    pub port: u16,
    /// The database's name on the server.
    pub database: String,
    /// The user who logs in. With an access token on SQL Server it may be empty.
    pub user: String,
}

#[derive(Clone)]
pub(crate) struct PasswordCallback {
    ask: Arc<dyn Fn(Login) -> BoxFuture<'static, Result<String, BoxError>> + Send + Sync>,
    /// Whether the answer is an Entra ID access token.
    pub(super) gives_token: bool,
}

impl PasswordCallback {
    pub(super) fn new<Answer, E>(callback: impl Fn(Login) -> Answer + Send + Sync + 'static) -> Self
    where
        Answer: Future<Output = Result<String, E>> + Send + 'static,
        E: Into<BoxError>,
    {
        let ask = move |login| {
            callback(login)
                .map(|answer| answer.map_err(E::into))
                .boxed()
        };
        Self {
            ask: Arc::new(ask),
            gives_token: false,
        }
    }
}

impl fmt::Debug for PasswordCallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

#[derive(Clone, Debug)]
pub(crate) enum PasswordSource {
    None,
    Fixed(SecretString),
    /// A file that holds the password alone.
    File(PathBuf),
    /// A file in the format of `.pgpass`.
    Passfile(PathBuf),
    Callback(PasswordCallback),
    /// A secret from which each login gets a password of its own.
    Derived(Box<Self>),
}

impl PartialEq for PasswordSource {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Fixed(a), Self::Fixed(b)) => a.expose_secret() == b.expose_secret(),
            (Self::File(a), Self::File(b)) | (Self::Passfile(a), Self::Passfile(b)) => a == b,
            (Self::Callback(a), Self::Callback(b)) => Arc::ptr_eq(&a.ask, &b.ask),
            (Self::Derived(a), Self::Derived(b)) => a == b,
            _ => false,
        }
    }
}

impl PasswordSource {
    pub(crate) fn is_access_token(&self) -> bool {
        matches!(self, Self::Callback(callback) if callback.gives_token)
    }

    pub(super) async fn fetch(&self, login: Login) -> Result<Option<SecretString>, BoxError> {
        Ok(match self {
            Self::None => None,
            Self::Fixed(password) => Some(password.clone()),
            Self::File(path) => Some(
                read(path)
                    .await?
                    .expose_secret()
                    .trim_end_matches(['\r', '\n'])
                    .into(),
            ),
            Self::Passfile(path) => look_up(read(path).await?.expose_secret(), &login),
            Self::Callback(callback) => Some((callback.ask)(login).await?.into()),
            Self::Derived(secret) => match Box::pin(secret.fetch(login.clone())).await? {
                Some(secret) => Some(derive(&secret, &login.user)?),
                None => None,
            },
        })
    }
}

/// Logins are stored with these passwords, so it never changes. The prefix meets SQL Server's policy.
fn derive(secret: &SecretString, user: &str) -> Result<SecretString, BoxError> {
    let mac = Hmac::<Sha256>::new_from_slice(secret.expose_secret().as_bytes())?;
    let digest = mac.chain_update(user).finalize().into_bytes();
    let digits = String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")));
    Ok(format!("As1-{digits}").into())
}

async fn read(path: &Path) -> Result<SecretString, BoxError> {
    let owned = path.to_owned();
    let bytes = tokio::task::spawn_blocking(|| fs::read(owned)).await?;
    let text = bytes.and_then(|bytes| match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.as_ref().into()),
        _ => Err(io::Error::other("it is not UTF-8")),
    });
    Ok(text.map_err(|error| format!("cannot read the password file {}: {error}", path.display()))?)
}

/// The password on the first line of `host:port:database:user:password` that fits. `*` fits anything.
fn look_up(passfile: &str, login: &Login) -> Option<SecretString> {
    let wanted = [
        &login.host,
        &login.port.to_string(),
        &login.database,
        &login.user,
    ];
    passfile
        .lines()
        .filter(|line| !line.starts_with('#'))
        .find_map(|line| {
            let mut fields = passfile_fields(line).into_iter();
            let mut fits = |value| {
                fields
                    .next()
                    .is_some_and(|field| field == "*" || &field == value)
            };
            wanted
                .into_iter()
                .all(&mut fits)
                .then(|| fields.next())?
                .map(SecretString::from)
        })
}

fn passfile_fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            _ => field.push(character),
        }
    }
    fields.push(field);
    fields
}
