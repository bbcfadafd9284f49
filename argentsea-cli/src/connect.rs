//! What the subcommands that connect to databases share.

use std::env;
use std::path::PathBuf;

use argentsea::Config;

use crate::error::Result;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct ConfigArgs {
    /// The application's configuration, as JSON or TOML. A later file overrides an earlier one,
    /// and environment variables such as PgGlobalSettings__Password override all
    #[arg(long = "config", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// One database for everything, as a postgres:// URL or SQL Server's connection string.
    /// Without a value it reads DATABASE_URL, which keeps the password out of the list of processes
    #[arg(long, value_name = "URL")]
    url: Option<Option<String>>,
}

impl ConfigArgs {
    pub fn load(&self) -> Result<Config> {
        let files = self.files.iter();
        let builder = match &self.url {
            None => files.fold(Config::builder(), |builder, file| builder.file(file)),
            Some(Some(url)) => Config::builder().url(url),
            Some(None) => {
                let url = env::var("DATABASE_URL");
                Config::builder().url(&url.or(Err("give --url a value, or set DATABASE_URL"))?)
            }
        };
        let config = builder.env().build()?;
        for warning in config.warnings() {
            eprintln!("warning: {warning}");
        }
        Ok(config)
    }
}

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(work)
}
