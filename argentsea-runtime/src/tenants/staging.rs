//! The database that a move, a copy or an import fills before it gets the tenant's name.
//!
//! Each attempt has a name of its own, so a `pg_restore` that outlives its operator harms no other.

use super::hosts::{HAS_LOGIN, SqlHosts, on};
use super::transfer::{Server, Site};
use super::turn::{Named, Turn};
use crate::base::error::Error;
use crate::config::TenantRecord;

const PREFIX: &str = "argentsea_incoming_";

/// The tenant's place on the server `key`.
pub(super) fn site(hosts: &SqlHosts, record: &TenantRecord, key: &str) -> Result<Site, Error> {
    let server = hosts.set.server(key)?;
    let endpoints = server.of_tenant(record.shard, &record.database);
    Ok(Site {
        own_logins: server.own_logins(record.shard, &record.database),
        admin: hosts.admin(&endpoints.write),
        write: endpoints.write,
        read: endpoints.read,
    })
}

/// Ends the claims of earlier operators, and then makes sure that this one has not become one.
pub(super) async fn claim(hosts: &SqlHosts, turn: &mut Turn, key: &str) -> Result<Server, Error> {
    turn.confirm().await?;
    let server = Server::claim(&site(hosts, &turn.record, key)?).await;
    let server = server.map_err(|error| on(error, key))?;
    turn.confirm().await.map(|()| server)
}

/// Drops the tenant's older copies on the server, and records a name for the new one.
pub(super) async fn begin(
    hosts: &SqlHosts,
    turn: &mut Turn,
    server: &mut Server,
    key: &str,
) -> Result<String, Error> {
    drop_copies(turn, server, key, |_| true).await?;
    let named = |name| Named {
        server: key.to_owned(),
        name,
    };
    let mut logins = site(hosts, &turn.record, key)?.own_logins;
    // A login from before it was registered is created where it is missing, as any role is.
    for Named { server: home, name } in &turn.work.logins {
        let is_former =
            site(hosts, &turn.record, home).is_ok_and(|it| !it.own_logins.contains(name));
        if is_former && !server.session().is_true(HAS_LOGIN, &[name]).await? {
            logins.push(name.clone());
        }
    }
    for login in logins.into_iter().map(named) {
        if !turn.work.logins.contains(&login) {
            turn.work.logins.push(login);
        }
    }
    let name = format!("{PREFIX}{}", uuid::Uuid::new_v4().simple());
    turn.work.copies.push(named(name.clone()));
    turn.save().await.map(|()| name)
}

/// Drops what attempts that failed have left on the server `key`.
pub(super) async fn discard(hosts: &SqlHosts, turn: &mut Turn, key: &str) -> Result<(), Error> {
    let mut server = claim(hosts, turn, key).await?;
    drop_copies(turn, &mut server, key, |name| name.starts_with(PREFIX)).await?;
    turn.save().await
}

async fn drop_copies(
    turn: &mut Turn,
    server: &mut Server,
    key: &str,
    is_meant: fn(&str) -> bool,
) -> Result<(), Error> {
    let copies = &mut turn.work.copies;
    while let Some(place) = (copies.iter()).position(|it| it.server == key && is_meant(&it.name)) {
        (server.drop_database(&copies[place].name).await).map_err(|error| on(error, key))?;
        copies.remove(place);
    }
    Ok(())
}
