//! The keys of a configuration with one database, which is given by a URL.

use std::env;
use std::path::Path;

use argentsea_catalog::Dialect;

use super::section_names::dialect_sections;
use super::url::{OTHER_SCHEME, Url};

const SHARD: &str = "1";

/// `text` is a PostgreSQL URL, or else a connection string for SQL Server.
pub(super) fn keys(text: &str) -> Result<Vec<(String, String)>, String> {
    let is_url = text.split_once('=').is_none_or(|it| it.0.contains(':'));
    let is_for_postgres = |pair: &str| {
        let (keyword, value) = pair.split_once('=').unwrap_or_default();
        keyword.trim().eq_ignore_ascii_case("host")
            || value.contains("postgres://")
            || value.contains("postgresql://")
    };
    if !is_url && text.split(';').any(is_for_postgres) {
        return Err(OTHER_SCHEME.into());
    }
    let (dialect, string_key, provider) = match is_url {
        true => (Dialect::Postgres, "Url", "ArgentSeaPg"),
        false => (Dialect::SqlServer, "ConnectionString", "ArgentSeaSql"),
    };
    let [global, databases, sets] = dialect_sections(dialect);
    let provider_type = |name| format!("Orleans:GrainStorage:{name}:ProviderType");
    let mut keys = vec![
        (format!("{global}:{string_key}"), text.to_owned()),
        (format!("{databases}:0:DatabaseKey"), "Common".to_owned()),
        (format!("{sets}:0:Shards:0:ShardId"), SHARD.to_owned()),
        (format!("{sets}:0:DefaultShardId"), SHARD.to_owned()),
        (provider_type("Tenant"), provider.to_owned()),
        (provider_type("Common"), format!("{provider}Db")),
    ];
    if is_url {
        let defaults = defaults(&Url::parse(text)?).into_iter();
        keys.extend(defaults.filter_map(|(key, value)| Some((format!("{global}:{key}"), value?))));
    }
    Ok(keys)
}

/// What libpq takes for the parts that a URL lacks.
fn defaults(url: &Url) -> [(&'static str, Option<String>); 3] {
    let named_user = url.get("UserName").map(str::to_owned);
    let own_user = || env::var("USER").or_else(|_| env::var("USERNAME")).ok();
    let user = named_user.or_else(own_user);
    let host = url.hosts.is_none().then(|| {
        // Linux's packages move the socket from PostgreSQL's own place for it.
        let folders = ["/var/run/postgresql", "/tmp"];
        let folder = folders
            .into_iter()
            .find(|it| cfg!(unix) && Path::new(it).is_dir());
        folder.unwrap_or("localhost").to_owned()
    });
    let if_absent = |key| (key, user.clone().filter(|_| url.get(key).is_none()));
    [("Host", host), if_absent("UserName"), if_absent("Database")]
}
