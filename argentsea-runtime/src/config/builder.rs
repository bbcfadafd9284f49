//! Collects the sources of a configuration, and merges them.

use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use secrecy::{ExposeSecret, SecretString};

use super::error::{ConfigError, Location, Origin, advice};
use super::formats::{Document, Format, near_miss};
use super::orleans::Orleans;
use super::password::{Login, PasswordCallback};
use super::section::Section;
use super::section_names::{is_ours, our_sections, section_of};
use super::tree::{Node, NodeValue};
use super::{Config, databases, one_database};

/// Layers the sources of a [`Config`]. A later source overrides an earlier one key by key, and an
/// array's elements by position. Sources are read by [`build`](Self::build), afresh each time.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ConfigBuilder {
    sources: Vec<ConfigSource>,
}

#[derive(Clone, Debug)]
enum ConfigSource {
    File { path: PathBuf, optional: bool },
    Text(Format, SecretString),
    Environment { prefix: String },
    Url(SecretString),
    Key(String, NodeValue),
}

impl Config {
    /// Reads one file and nothing else: TOML if its name ends in `.toml`, otherwise JSON.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        Self::builder().file(path).build()
    }

    /// One database for everything, from a `postgres://` URL or SQL Server's connection string.
    ///
    /// It is the database `Common`, and shard 1, the default shard of the set `Default`. The storage
    /// providers are `Tenant` and `Common`.
    ///
    /// ```
    /// let config = argentsea::Config::from_url("postgres://app:secret@db.example.com/shop")?;
    /// # Ok::<(), argentsea::ConfigError>(())
    /// ```
    pub fn from_url(url: &str) -> Result<Self, ConfigError> {
        Self::builder().url(url).build()
    }

    /// Starts a configuration that is layered from files, the environment and code.
    pub fn builder() -> ConfigBuilder {
        ConfigBuilder::default()
    }

    /// No databases, and the cluster settings of `config` or else the defaults.
    #[cfg(feature = "testing")]
    pub(crate) fn without_databases(config: Option<&Self>) -> Self {
        let empty = Self::builder().build();
        let mut empty = empty.expect("an empty configuration has no mistakes");
        if let Some(config) = config {
            empty.orleans.cluster = config.cluster().clone();
        }
        empty
    }
}

impl ConfigBuilder {
    /// Adds a file: TOML if its name ends in `.toml`, otherwise JSON.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.with(ConfigSource::File {
            path: path.as_ref().to_owned(),
            optional: false,
        })
    }

    /// Adds a file that need not exist, such as `appsettings.Development.json`.
    pub fn optional_file(self, path: impl AsRef<Path>) -> Self {
        self.with(ConfigSource::File {
            path: path.as_ref().to_owned(),
            optional: true,
        })
    }

    /// Adds JSON text, which may have comments and trailing commas.
    pub fn json(self, text: impl Into<String>) -> Self {
        self.with(ConfigSource::Text(Format::Json, text.into().into()))
    }

    /// Adds TOML text.
    pub fn toml(self, text: impl Into<String>) -> Self {
        self.with(ConfigSource::Text(Format::Toml, text.into().into()))
    }

    /// Adds the keys that [`Config::from_url`] stands for, so that later sources can add to them.
    pub fn url(self, url: &str) -> Self {
        self.with(ConfigSource::Url(url.into()))
    }

    /// Adds the environment variables, as in `PgShardSets__0__Shards__1__Password`.
    pub fn env(self) -> Self {
        self.env_prefixed("")
    }

    /// Adds the environment variables whose names start with `prefix`, less that prefix.
    pub fn env_prefixed(self, prefix: impl Into<String>) -> Self {
        self.with(ConfigSource::Environment {
            prefix: prefix.into(),
        })
    }

    /// Sets one key, such as `PgShardSets:0:Shards:1:Password`. A number in the path is a position
    /// in an array, not a shard id.
    pub fn set(self, key: impl Into<String>, value: impl fmt::Display) -> Self {
        self.with(ConfigSource::Key(
            key.into(),
            NodeValue::Text(value.to_string().into()),
        ))
    }

    /// Gets the password from `callback` for each new connection, for short-lived tokens and vaults.
    /// It stands in for the `Password` key of `section`, such as `PgGlobalSettings` or
    /// `PgShardSets:0:Write`, and is inherited as that is.
    pub fn password_callback<Answer, E>(
        self,
        section: &str,
        callback: impl Fn(Login) -> Answer + Send + Sync + 'static,
    ) -> Self
    where
        Answer: Future<Output = Result<String, E>> + Send + 'static,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        let callback = NodeValue::Callback(PasswordCallback::new(callback));
        self.with(ConfigSource::Key(format!("{section}:Password"), callback))
    }

    /// Logs in with a Microsoft Entra ID access token, which `callback` gives for each new
    /// connection, so it should keep a token until that is about to expire. It is inherited as
    /// [`password_callback`](Self::password_callback) is.
    ///
    /// SQL Server then needs no `UserName`. PostgreSQL takes the token as the user's password. A
    /// token opens more than one server, so it is sent only over TLS with a verified certificate.
    pub fn access_token_callback<Answer, E>(
        self,
        section: &str,
        callback: impl Fn(Login) -> Answer + Send + Sync + 'static,
    ) -> Self
    where
        Answer: Future<Output = Result<String, E>> + Send + 'static,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        let mut callback = PasswordCallback::new(callback);
        callback.gives_token = true;
        self.with(ConfigSource::Key(
            format!("{section}:Password"),
            NodeValue::Callback(callback),
        ))
    }

    fn with(mut self, source: ConfigSource) -> Self {
        self.sources.push(source);
        self
    }

    /// Reads the sources and checks every key. Nothing is connected to.
    pub fn build(&self) -> Result<Config, ConfigError> {
        let mut merged = Merged {
            root: Node::root(),
            warnings: Vec::new(),
            layer: 0,
        };
        for source in &self.sources {
            merged.layer += 1;
            match source {
                ConfigSource::File { path, optional } => merged.add_file(path, *optional)?,
                ConfigSource::Text(format, text) => {
                    let name = format!("{format:?}").to_uppercase() + " text";
                    merged.add_text(*format, text.expose_secret(), &merged.origin(name))?;
                }
                ConfigSource::Environment { prefix } => {
                    merged.add_variables(prefix, env::vars_os())?
                }
                ConfigSource::Url(url) => merged.add_url(url.expose_secret())?,
                ConfigSource::Key(key, value) => merged.add_key(key, value.clone())?,
            }
        }
        let config = merged.resolve()?;
        for warning in config.warnings() {
            tracing::warn!("{warning}");
        }
        Ok(config)
    }
}

struct Merged {
    root: Node,
    warnings: Vec<String>,
    layer: usize,
}

impl Merged {
    fn origin(&self, source: impl fmt::Display) -> Origin {
        Origin {
            source: source.to_string().into(),
            line: None,
            layer: self.layer,
        }
    }

    fn add_file(&mut self, path: &Path, optional: bool) -> Result<(), ConfigError> {
        let origin = self.origin(path.display());
        let bytes = match fs::read(path) {
            Err(error) if optional && error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(|error| origin.error(format_args!("cannot be read: {error}")))?,
        };
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            let origin = Document::new(&text, &origin).origin_at(offset);
            return Err(origin.error("is not UTF-8: save the file in that encoding"));
        }
        let is_toml = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        self.add_text(
            if is_toml { Format::Toml } else { Format::Json },
            &text,
            &origin,
        )
    }

    fn add_text(&mut self, format: Format, text: &str, origin: &Origin) -> Result<(), ConfigError> {
        Document::new(text, origin).merge_into(format, &mut self.root, &mut self.warnings)
    }

    fn add_variables(&mut self, prefix: &str, variables: env::VarsOs) -> Result<(), ConfigError> {
        let variables =
            variables.filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        let mut variables: Vec<(String, OsString)> = variables.collect();
        variables.sort();
        for (name, value) in variables {
            let key = match name.split_at_checked(prefix.len()) {
                Some((start, key)) if start.eq_ignore_ascii_case(prefix) => key.replace("__", ":"),
                _ => continue,
            };
            let origin = self.origin(format_args!("environment variable {name}"));
            if !key.contains(':') {
                continue;
            } else if is_ours(&key) {
                let text = value
                    .into_string()
                    .map_err(|_| origin.error("is not UTF-8"))?;
                self.root
                    .insert(&mut Vec::new(), &key, NodeValue::Text(text.into()), &origin)?;
            } else {
                self.warnings.extend(near_miss(&key, &origin));
            }
        }
        Ok(())
    }

    fn add_url(&mut self, url: &str) -> Result<(), ConfigError> {
        let origin = self.origin("the URL");
        for (key, value) in one_database::keys(url).map_err(|problem| origin.error(problem))? {
            let value = NodeValue::Text(value.into());
            self.root.insert(&mut Vec::new(), &key, value, &origin)?;
        }
        Ok(())
    }

    fn add_key(&mut self, key: &str, value: NodeValue) -> Result<(), ConfigError> {
        let origin = self.origin("set in code");
        if !is_ours(key) {
            let advice = advice(section_of(key), &Vec::from_iter(our_sections()));
            return Err(Location::new(&origin, key).error(format_args!("unknown section{advice}")));
        }
        self.root
            .insert(&mut Vec::new(), key, value, &origin)
            .map(drop)
    }

    fn resolve(mut self) -> Result<Config, ConfigError> {
        let root = Section::root(&self.root);
        let (databases, shard_sets) = databases::read(&root, &mut self.warnings)?;
        let orleans = Orleans::read(&root, &mut self.warnings)?;
        Ok(Config {
            databases,
            shard_sets,
            orleans,
            warnings: self.warnings,
            is_for_inspection: false,
        })
    }
}
