//! Erases a tenant from every server.

use super::Manager;
use super::hosts::{HAS_LOGIN, SqlHosts, identity, on};
use super::staging::claim;
use super::transfer::State;
use super::turn::{Named, Turn, Work};
use crate::base::error::{Error, ErrorKind};
use crate::config::{Stage, TenantRecord};
use crate::migrate::session::pause;
use crate::migrate::{PerDialect, Session};

const FORGET_NOTES: PerDialect = [
    "DELETE FROM orleans.note WHERE shard_id = $1::smallint",
    "DELETE FROM orleans.Note WHERE ShardId = CAST(@P1 AS smallint)",
];

/// SQL Server has yet to notice that a login's last connection has closed.
const LOGGED_IN: &str = "15434";
const RETRIES: u32 = 6;

impl Manager {
    /// Drops a tenant's database, the copies that moves have left, and its own logins. `name` must
    /// be its name. Its shard id is never given out again. The default shard is refused.
    pub async fn delete(&self, shard: i16, name: &str) -> Result<(), Error> {
        let hosts = self.hosts()?;
        let mut turn = self.turn(&hosts, shard).await?;
        if turn.record.stage == Stage::Deleted {
            return Ok(());
        }
        if !turn.record.name.eq_ignore_ascii_case(name) {
            let message = format_args!("shard {shard} has another name, so it was not deleted");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        if turn.record.exists()
            && hosts
                .set()
                .is_some_and(|it| it.default_shard == Some(shard))
        {
            let message = format_args!(
                "shard {shard} is the default shard, which also holds the data of grains without a \
                 shard key; to delete it with that data, first name another as DefaultShardId"
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if let Some(hosts) = hosts.sql() {
            for place in databases(&turn).iter().chain(&turn.work.logins) {
                hosts.set.server(&place.server)?;
            }
            hosts.refuse_shared(&turn.record, "deleted").await?;
            refuse_absent(hosts, &mut turn).await?;
        }
        turn.record.stage = Stage::Deleting;
        turn.save().await?;
        self.announce().await;
        if let Some(hosts) = hosts.sql() {
            self.erase(hosts, &mut turn).await?;
        }
        turn.work = Work::default();
        turn.record = TenantRecord {
            shard,
            // No tenant can have this name.
            name: format!("#{shard}"),
            server: String::new(),
            database: String::new(),
            stage: Stage::Deleted,
            is_held: false,
            is_paused: false,
        };
        turn.save().await?;
        self.announce().await;
        Ok(())
    }

    async fn erase(&self, hosts: &SqlHosts, turn: &mut Turn) -> Result<(), Error> {
        let (record, databases) = (turn.record.clone(), databases(turn));
        for server in &hosts.set.servers {
            let here = |all: &[Named]| {
                let here = all.iter().filter(|it| it.server == server.key);
                Vec::from_iter(here.map(|it| it.name.clone()))
            };
            let (names, mut logins) = (here(&databases), here(&turn.work.logins));
            if names.is_empty() && logins.is_empty() {
                continue;
            }
            logins.extend(server.own_logins(record.shard, &record.database));
            let admin = hosts.admin(&server.of_tenant(record.shard, &record.database).write);
            let mut claimed = claim(hosts, turn, &server.key).await?;
            let erase = async {
                for name in names {
                    // A move leaves its old copy closed. That may be dropped, and its name used again.
                    if server.key != record.server
                        && name == record.database
                        && claimed.state(&name).await? == State::Open
                        && !identity(&admin).await?.contains(&Some(record.shard))
                    {
                        self.reporter.note(format_args!(
                            "`{name}` on `{}` is no longer a copy of this tenant, so it stays",
                            server.key
                        ));
                        continue;
                    }
                    self.say(format_args!("dropping `{name}` on `{}`", server.key));
                    claimed.drop_database(&name).await?;
                }
                for login in logins.iter().filter(|it| **it != admin.user) {
                    drop_login(claimed.session(), login).await?;
                }
                Ok(())
            };
            erase.await.map_err(|error| on(error, &server.key))?;
        }
        if hosts.config.cluster().shard_set == hosts.set.name {
            let id = record.shard.to_string();
            hosts
                .open_common()
                .await?
                .query(FORGET_NOTES, &[&id])
                .await?;
        }
        Ok(())
    }
}

/// A configuration that names another server would otherwise forget the tenant and leave its data.
async fn refuse_absent(hosts: &SqlHosts, turn: &mut Turn) -> Result<(), Error> {
    let TenantRecord {
        server, database, ..
    } = turn.record.clone();
    let is_whole = turn.record.exists() && turn.work.transfer.is_none();
    if !is_whole || claim(hosts, turn, &server).await?.state(&database).await? != State::Missing {
        return Ok(());
    }
    let message = format_args!(
        "`{server}` has no database `{database}`, so nothing was deleted; check that server's address \
         or, if the database is gone for good, create an empty one of that name and run again"
    );
    Err(Error::new(ErrorKind::Config, message))
}

/// Its own comes last.
fn databases(turn: &Turn) -> Vec<Named> {
    let (server, name) = (turn.record.server.clone(), turn.record.database.clone());
    Vec::from_iter(
        turn.work
            .copies
            .iter()
            .cloned()
            .chain([Named { server, name }]),
    )
}

async fn drop_login(server: &mut Session, login: &str) -> Result<(), Error> {
    if !server.is_true(HAS_LOGIN, &[login]).await? {
        return Ok(());
    }
    let kind = server.pick(["ROLE", "LOGIN"]);
    let sql = format!("DROP {kind} {}", server.dialect.quote(login));
    let mut retries = 0;
    let dropped = loop {
        match server.execute(&sql).await {
            Err(error) if retries < RETRIES && error.code() == Some(LOGGED_IN) => retries += 1,
            done => break done,
        }
        pause(retries).await;
    };
    dropped.map_err(|error| error.within(format_args!("cannot drop the login `{login}`")))
}
