//! Refuses two tenants in one database. Rows do not say which shard they belong to, so theirs
//! would mix, whatever login or search path each uses.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use argentsea_catalog::Dialect;

use super::resolved::{EndpointSettings, ShardSetSettings};

/// PostgreSQL cuts longer names short.
const MAX_NAME_BYTES: usize = 63;

/// A server's address, normalized so that different spellings compare equal.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Server {
    host: String,
    port_or_instance: String,
}

/// A shard id, and the name of its set.
type Owner = (i16, String);

/// The databases of the shards so far. Sets may share a database under one shard id, which is one
/// tenant.
#[derive(Default)]
pub(super) struct ShardDatabases(HashMap<(Dialect, Server, String), Owner>);

impl ShardDatabases {
    pub fn add(&mut self, set: &ShardSetSettings) -> Result<(), String> {
        for shard in &set.shards {
            let owner = (shard.id, set.name.clone());
            for endpoint in [&shard.write, &shard.read] {
                for server in servers(endpoint) {
                    let location = (set.dialect, server, database(endpoint));
                    let first = self.0.entry(location).or_insert_with(|| owner.clone());
                    if first.0 != shard.id {
                        return Err(shared(&endpoint.database, first, &owner));
                    }
                }
            }
        }

        // A replica is on another server, so only its name shows whose database it copies.
        let writers = set.shards.iter().map(|it| (database(&it.write), it.id));
        let writers = HashMap::<_, _>::from_iter(writers);
        for shard in &set.shards {
            let read = database(&shard.read);
            if let Some(other) = writers
                .get(&read)
                .filter(|_| read != database(&shard.write))
            {
                return Err(format!(
                    "shard {} reads from `{}`, which is the database of shard {other}",
                    shard.id, shard.read.database
                ));
            }
        }
        Ok(())
    }
}

fn shared(database: &str, (first, first_set): &Owner, (second, set): &Owner) -> String {
    let of_set = match first_set == set {
        true => String::new(),
        false => format!(" of `{first_set}`"),
    };
    format!(
        "`{database}` is configured as both shard {first}{of_set} and shard {second}, \
         whose rows would mix; give each a database of its own"
    )
}

fn servers(endpoint: &EndpointSettings) -> impl Iterator<Item = Server> {
    (endpoint.addresses()).map(|(host, port, instance)| server(host, port, instance))
}

fn server(host: &str, port: u16, instance: Option<&str>) -> Server {
    let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let host = match host.parse().map(|ip: IpAddr| ip.to_canonical()) {
        Ok(ip) if loopback.contains(&ip) => "localhost".to_owned(),
        Ok(ip) => ip.to_string(),
        Err(_) if host.starts_with('/') => host.trim_end_matches('/').to_owned(),
        Err(_) => host.trim_end_matches('.').to_lowercase(),
    };
    Server {
        host,
        port_or_instance: instance.map_or_else(|| port.to_string(), str::to_lowercase),
    }
}

/// The name as the server compares it.
fn database(endpoint: &EndpointSettings) -> String {
    let name = &endpoint.database;
    match endpoint.dialect {
        Dialect::Postgres => name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned(),
        Dialect::SqlServer => name.trim_end().to_lowercase(),
    }
}
