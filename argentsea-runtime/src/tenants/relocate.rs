//! Moves a tenant to another server.
//!
//! One write of the registry's row decides a move. Before it, the new copy is closed and has a name
//! that nothing uses, and an unfinished move is undone. After it, the old copy is never opened again,
//! and an unfinished move is finished.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::hosts::{HAS_LOGIN, Hosts, SqlHosts, on};
use super::progress::{Forecast, Progress, Step};
use super::staging::{self, claim};
use super::transfer::{Move, Server, State};
use super::turn::{Named, Turn};
use super::{Manager, TenantInfo};
use crate::base::error::{Error, ErrorKind};
use crate::config::{PasswordSource, TenantRecord};
use crate::migrate::Session;
use crate::migrate::errors::refusal;

/// Where a tenant is to move, and how. A `&str` converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct MoveTo {
    server: String,
    is_paused: bool,
    max_pause: Option<Duration>,
}

impl MoveTo {
    /// `key` is the `ServerKey` of the new server.
    pub fn server(key: &str) -> Self {
        Self {
            server: key.to_owned(),
            is_paused: false,
            max_pause: None,
        }
    }

    /// Whether to pause writes for the whole copy, even if they could go on.
    pub fn paused(mut self, paused: bool) -> Self {
        self.is_paused = paused;
        self
    }

    /// Refuses to begin if the [forecast](Forecast::pause) is of a longer pause.
    pub fn max_pause(mut self, pause: Duration) -> Self {
        self.max_pause = Some(pause);
        self
    }
}

impl From<&str> for MoveTo {
    fn from(key: &str) -> Self {
        Self::server(key)
    }
}

/// What the registry keeps of a move that is under way. This is a stored format.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Transfer {
    Move {
        to: String,
        staging: String,
        /// How to undo the fence, which may exist only while the row is paused.
        memo: String,
    },
}

impl Manager {
    /// Moves a tenant to another server while it is in use. Calls wait during the switch, and the
    /// old database is left closed. To the server that it is on, this only settles an unfinished move.
    ///
    /// It runs as a task, so it goes on if its future is dropped.
    pub async fn move_to(&self, shard: i16, to: impl Into<MoveTo>) -> Result<TenantInfo, Error> {
        let (manager, to) = (self.clone(), to.into());
        let moved = tokio::spawn(async move {
            let moved = manager.relocate(shard, &to).await;
            manager.announce().await;
            moved
        });
        moved.await.map_err(Error::other)?
    }

    /// Finishes a move that was killed after its switch, and undoes one that was killed before.
    pub async fn settle(&self, shard: i16) -> Result<TenantInfo, Error> {
        let turn = self.settled_turn(&self.hosts()?, shard).await?;
        self.announce().await;
        Ok(turn.record.into())
    }

    /// Says what [`move_to`](Self::move_to) would take, or why it would be refused. It changes nothing.
    pub async fn forecast(&self, shard: i16, to: impl Into<MoveTo>) -> Result<Forecast, Error> {
        let (hosts, to) = (self.hosts()?, to.into());
        let mut turn = self.turn_of_existing(&hosts, shard).await?;
        let hosts = hosts.databases()?;
        if turn.work.transfer.is_some() {
            return Err(refusal("it has an unfinished move; run that again"));
        }
        if turn.record.server == to.server {
            return Err(refusal(format_args!("it is on `{}` already", to.server)));
        }
        let (.., planned) = self.plan(hosts, &mut turn, &to).await?;
        Ok(planned.forecast().clone())
    }

    async fn relocate(&self, shard: i16, to: &MoveTo) -> Result<TenantInfo, Error> {
        let hosts = self.hosts()?;
        (hosts.set().map(|set| set.server(&to.server))).transpose()?;
        let mut turn = self.settled_turn(&hosts, shard).await?;
        if turn.record.server == to.server {
            return Ok(turn.record.into());
        }
        let Some(sql) = hosts.sql() else {
            turn.record.server.clone_from(&to.server);
            return turn.save().await.map(|()| turn.record.into());
        };
        let error = match Box::pin(self.carry(sql, &mut turn, to)).await {
            Ok(()) => return Ok(turn.record.into()),
            Err(error) => error,
        };
        // The turn may have been lost, and its last write may or may not have been made.
        drop(turn);
        match self.settled_turn(&hosts, shard).await {
            Ok(turn) if turn.record.server == to.server => Ok(turn.record.into()),
            Ok(_) => Err(error.within(format_args!("shard {shard} was not moved"))),
            Err(later) => Err(error.within(format_args!(
                "the move of shard {shard} could be neither finished nor undone ({later}), so run it again"
            ))),
        }
    }

    async fn plan(
        &self,
        hosts: &SqlHosts,
        turn: &mut Turn,
        to: &MoveTo,
    ) -> Result<(Server, Server, Move), Error> {
        self.reporter.step(Step::Planning);
        hosts.refuse_shared(&turn.record, "moved").await?;
        check_passwords(hosts, &turn.record).await?;
        let home = turn.record.server.clone();
        let mut old = claim(hosts, turn, &home).await?;
        let mut new = claim(hosts, turn, &to.server).await?;
        (check_room(hosts, turn, &mut new, &to.server).await).map_err(|it| on(it, &to.server))?;
        let planned = Move::plan(&mut old, &mut new, to.is_paused, &self.reporter).await?;
        match to.max_pause {
            Some(most) if planned.forecast().pause > most => Err(refusal(format_args!(
                "the pause would be longer than {most:?}: {}",
                planned.forecast()
            ))),
            _ => Ok((old, new, planned)),
        }
    }

    async fn carry(&self, hosts: &SqlHosts, turn: &mut Turn, to: &MoveTo) -> Result<(), Error> {
        let reporter = &self.reporter;
        let (mut old, mut new, mut planned) = self.plan(hosts, turn, to).await?;
        reporter.tell(Progress::Forecast(planned.forecast()));
        let staging = staging::begin(hosts, turn, &mut new, &to.server).await?;
        let transfer = Transfer::Move {
            to: to.server.clone(),
            staging: staging.clone(),
            memo: planned.memo(),
        };
        turn.work.transfer = Some(serde_json::to_value(transfer).map_err(Error::other)?);
        turn.save().await?;
        (planned.prepare(&mut old, &mut new, &staging, reporter)).await?;

        reporter.step(Step::Pausing);
        let start = Instant::now();
        turn.record.is_paused = true;
        turn.save().await?;
        (planned.finish(&mut old, &mut new, &staging, reporter)).await?;

        reporter.step(Step::Switching);
        let server = std::mem::replace(&mut turn.record.server, to.server.clone());
        let name = turn.record.database.clone();
        turn.work.copies.push(Named { server, name });
        turn.save().await?;
        self.open(turn, &mut new, &staging).await?;
        reporter.tell(Progress::Paused(start.elapsed()));
        Ok(())
    }

    async fn open(&self, turn: &mut Turn, server: &mut Server, staging: &str) -> Result<(), Error> {
        self.reporter.step(Step::Opening);
        server.publish(staging).await?;
        turn.work.copies.retain(|it| it.name != staging);
        (turn.work.transfer, turn.record.is_paused) = (None, false);
        turn.save().await
    }

    /// Waits for a tenant's turn, and finishes or undoes a move that was left unfinished.
    pub(super) async fn settled_turn(&self, hosts: &Hosts, shard: i16) -> Result<Turn, Error> {
        let mut turn = self.turn_of_existing(hosts, shard).await?;
        let (Some(hosts), Some(transfer)) = (hosts.sql(), turn.work.transfer.clone()) else {
            return Ok(turn);
        };
        let Ok(Transfer::Move { to, staging, memo }) = serde_json::from_value(transfer) else {
            return Err(refusal(
                "a newer release of ArgentSea has left work on it unfinished; use that release",
            ));
        };
        self.reporter.step(Step::Settling);
        let home = turn.record.server.clone();
        if home == to {
            let mut server = claim(hosts, &mut turn, &home).await?;
            return self
                .open(&mut turn, &mut server, &staging)
                .await
                .map(|()| turn);
        }
        if turn.record.is_paused {
            let mut server = claim(hosts, &mut turn, &home).await?;
            server.unfence(&memo).await.map_err(|it| on(it, &home))?;
        }
        (turn.work.transfer, turn.record.is_paused) = (None, false);
        turn.save().await?;
        // The tenant is back in service, even if the other server is down.
        if let Err(error) = staging::discard(hosts, &mut turn, &to).await {
            (self.reporter).note(format_args!(
                "`{staging}` stays on `{to}` until the tenant moves there or is deleted: {error}"
            ));
        }
        Ok(turn)
    }
}

/// The new server's logins get this configuration's passwords, which must be the application's.
async fn check_passwords(hosts: &SqlHosts, tenant: &TenantRecord) -> Result<(), Error> {
    const WRONG_PASSWORD: [&str; 2] = ["28P01", "18456"];
    let endpoint = hosts.set.endpoints_of(tenant)?.write;
    if endpoint.password == PasswordSource::None || hosts.admin(&endpoint).user == endpoint.user {
        return Ok(());
    }
    match Session::open(&endpoint).await {
        Err(error) if error.code().is_some_and(|it| WRONG_PASSWORD.contains(&it)) => {
            Err(refusal(format_args!(
                "`{}` refuses this configuration's password for `{}`, so the application may have another \
             and be shut out after the move",
                tenant.server, endpoint.user
            )))
        }
        _ => Ok(()),
    }
}

/// Fails if the server has a database or a login under the tenant's names that is not the tenant's.
async fn check_room(
    hosts: &SqlHosts,
    turn: &mut Turn,
    server: &mut Server,
    key: &str,
) -> Result<(), Error> {
    let (database, work) = (&turn.record.database, &turn.work);
    let has = |all: &[Named], name: &str| all.iter().any(|it| it.server == key && it.name == name);
    let is_ours = has(&work.copies, database);
    let taken = |what: String| Err(Error::new(ErrorKind::Conflict, what));
    match server.state(database).await? {
        State::Missing => {}
        State::Closed if is_ours => {}
        _ if is_ours => {
            return taken(format!(
                "the old copy `{database}` has been opened again; drop it first"
            ));
        }
        _ => return taken(format!("it has another database named `{database}`")),
    }
    for login in (hosts.set.server(key)?).own_logins(turn.record.shard, database) {
        let is_known = is_ours || has(&work.logins, &login);
        if !is_known && server.session().is_true(HAS_LOGIN, &[&login]).await? {
            return taken(format!("it has another login named `{login}`"));
        }
    }
    Ok(())
}
