//! A move: live, where the log can be decoded, and otherwise with writes paused for the whole copy.

use std::time::Duration;

use tokio::time::Instant;

use super::blueprint::{Blueprint, Shell};
use super::database::Database;
use super::decoding::Decoding;
use super::dump::{Dump, Restore};
use super::export::enter_source;
use super::follower::{self, Ends, Follower};
use super::programs::Programs;
use super::server::{Memo, Server};
use super::sql::{self, json, parsed, value};
use super::tables::{self, Table};
use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;
use crate::migrate::errors::refusal;
use crate::migrate::session::Session;
use crate::tenants::progress::{Forecast, Reporter, Step};
use crate::tenants::transfer::clock;

/// What estimates assume, for copying and comparing.
const BYTES_PER_SECOND: f64 = 40e6;
const LEAST_PAUSE: Duration = Duration::from_secs(1);

/// The pause begins after a round as short as this, or after so many of at most `SLOW_ROUND`.
const QUICK_ROUND: Duration = Duration::from_millis(200);
const SLOW_ROUND: Duration = Duration::from_millis(750);
const PATIENT_ROUNDS: usize = 5;
const MOST_ROUNDS: usize = 50;

const HAS_SUBSCRIPTIONS: &str = "SELECT 'true' FROM pg_subscription
    WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database()) LIMIT 1";

const SLOTS: &str = "SELECT string_agg(slot_name, ', ') FROM pg_replication_slots
    WHERE database = current_database() AND NOT temporary";

pub(crate) struct Move {
    /// It holds the lock that migrations take.
    old: Session,
    old_pid: String,
    programs: Programs,
    blueprint: Blueprint,
    tables: Vec<Table>,
    /// As they were before all the above was read.
    definitions: String,
    forecast: Forecast,
    /// Absent if writes pause for the whole copy.
    follower: Option<Follower>,
    stage: Stage,
}

enum Stage {
    Planned,
    Created(Shell),
    Compared(Box<Session>),
}

impl Move {
    pub async fn plan(
        from: &mut Server,
        to: &mut Server,
        wants_pause: bool,
        reporter: &Reporter,
    ) -> Result<Self, Error> {
        let programs = Programs::find(from.version).await?;
        let (mut old, _) = enter_source(&from.site, reporter).await?;
        let definitions = tables::definitions(&mut old, true).await?;
        let blueprint = Blueprint::read(&mut old, &from.site, programs.version).await?;
        let tables = Table::all(&mut old).await?;
        if let Some(table) = tables.iter().find(|it| !it.is_readable) {
            return Err(refusal(format_args!(
                "`{}` may not read all of {}, for lack of a privilege or because of a policy",
                from.site.admin.user, table.name
            )));
        }
        if old.is_true([HAS_SUBSCRIPTIONS, ""], &[]).await? {
            return Err(refusal(
                "it has a subscription; drop that, and create it again after the move",
            ));
        }
        match &*value(&mut old, SLOTS, &[]).await? {
            "" => {}
            slots => reporter.note(format_args!("its replication slots will not move: {slots}")),
        }
        clock::check(&mut old, &mut to.session).await?;
        blueprint.check(to).await?;
        from.refuse_prepared().await?;
        from.rehearse_fence().await?;

        let mut reason = match wants_pause {
            true => Some("that was asked for".to_owned()),
            false => obstacle(&mut old, to, &blueprint, &tables).await?,
        };
        let mut follower = None;
        if reason.is_none() {
            match Decoding::start(&from.site.admin, &mut old, &tables).await {
                Ok(decoding) => follower = Some(Follower::new(decoding, &mut old).await?),
                Err(error) => reason = Some(format!("its changes cannot be read ({error})")),
            }
        }
        let size = "SELECT pg_database_size(current_database())::text";
        Ok(Self {
            forecast: forecast(parsed(&mut old, size, &[]).await?, &tables, reason),
            old_pid: value(&mut old, "SELECT pg_backend_pid()::text", &[]).await?,
            old,
            programs,
            blueprint,
            tables,
            definitions,
            follower,
            stage: Stage::Planned,
        })
    }

    pub fn forecast(&self) -> &Forecast {
        &self.forecast
    }

    pub fn memo(&self) -> String {
        let setting = |name: &str| self.blueprint.database.setting(name);
        json(Memo::new(self.follower.is_none(), setting))
    }

    pub async fn prepare(
        &mut self,
        from: &mut Server,
        to: &mut Server,
        staging: &str,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        let passwords = self.blueprint.roles.passwords(&mut self.old).await?;
        let shell = (self.blueprint).begin(to, staging, Some(&passwords), reporter);
        let shell = shell.await?;
        if self.follower.is_none() {
            self.stage = Stage::Created(shell);
            return Ok(());
        }
        let mut new = self
            .copy(&from.site.admin, to, staging, &shell, reporter)
            .await?;
        reporter.step(Step::CatchingUp);
        self.round(from, &mut new, Round::Keyed).await?;
        reporter.step(Step::Comparing);
        self.round(from, &mut new, Round::Compared).await?;
        self.blueprint.end(to, &mut new, &shell).await?;
        reporter.step(Step::CatchingUp);
        for round in 1..=MOST_ROUNDS {
            let start = Instant::now();
            self.round(from, &mut new, Round::Keyed).await?;
            let limit = [QUICK_ROUND, SLOW_ROUND][usize::from(round > PATIENT_ROUNDS)];
            if start.elapsed() <= limit {
                self.stage = Stage::Compared(Box::new(new));
                return Ok(());
            }
        }
        Err(Error::new(
            ErrorKind::Overloaded,
            "rows change faster than they can be copied; run again at a quieter time, or pause for \
             the whole copy (--paused)",
        ))
    }

    pub async fn finish(
        mut self,
        from: &mut Server,
        to: &mut Server,
        staging: &str,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        let mut kept = vec![self.old_pid.clone()];
        kept.extend(self.follower.iter().map(|it| it.decoding.pid.clone()));
        let mut new = match std::mem::replace(&mut self.stage, Stage::Planned) {
            Stage::Compared(mut new) => {
                from.fence(&kept).await?;
                reporter.step(Step::Finishing);
                self.round(from, &mut new, Round::Full).await?;
                *new
            }
            Stage::Created(shell) => {
                // `pg_dump` must still get in. The locks stop a session that asks to write.
                from.stop_writes(&kept).await?;
                self.old.execute("BEGIN").await?;
                tables::lock(&mut self.old, &self.tables, "SHARE").await?;
                let (admin, holder) = (from.site.admin.clone(), self.old_pid.clone());
                let copy = self.copy(&admin, to, staging, &shell, reporter);
                let mut new = from.turning_away(&holder, copy).await?;
                from.fence(&kept).await?;
                self.old.execute("COMMIT").await?;
                reporter.step(Step::Comparing);
                self.require_same_definitions().await?;
                tables::compare(&mut self.old, &mut new, &self.tables).await?;
                self.blueprint.end(to, &mut new, &shell).await?;
                new
            }
            Stage::Planned => return Err(refusal("the move has not been prepared")),
        };
        let mut database = Database::read(&mut self.old).await?;
        if self.follower.is_none() {
            database
                .settings
                .clone_from(&self.blueprint.database.settings);
        }
        if database != self.blueprint.database {
            return Err(changed());
        }
        tables::copy_sequences(&mut self.old, &mut new).await?;
        clock::catch_up(&mut self.old, &mut new).await?;
        new.connection.close().await;
        Ok(())
    }

    /// Returns the only session that the new database will have until it is opened.
    async fn copy(
        &mut self,
        from: &EndpointSettings,
        to: &mut Server,
        staging: &str,
        shell: &Shell,
        reporter: &Reporter,
    ) -> Result<Session, Error> {
        reporter.step(Step::Copying);
        let mut dump = Dump::start(&self.programs, from, None, false).await?;
        let mut restore = Restore::start(&self.programs, &to.site.admin, staging).await?;
        while let Some(bytes) = dump.next().await? {
            restore.write(bytes).await?;
            reporter.bytes(dump.bytes);
        }
        restore.finish().await?;
        let new = self.blueprint.furnish(to, staging, shell).await?;
        to.shut(staging).await?;
        Ok(new)
    }

    async fn round(
        &mut self,
        from: &mut Server,
        new: &mut Session,
        round: Round,
    ) -> Result<(), Error> {
        follower::snapshot(&mut self.old, &self.tables, round == Round::Compared).await?;
        self.require_same_definitions().await?;
        let mut ends = Ends {
            from,
            old: &mut self.old,
            new,
            tables: &self.tables,
        };
        if let Some(follower) = &mut self.follower {
            follower.round(&mut ends, round != Round::Keyed).await?;
        }
        if round == Round::Compared {
            tables::compare(ends.old, ends.new, ends.tables).await?;
        }
        self.old.execute("COMMIT").await
    }

    async fn require_same_definitions(&mut self) -> Result<(), Error> {
        match tables::definitions(&mut self.old, true).await? == self.definitions {
            true => Ok(()),
            false => Err(changed()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// Only the tables that have keys.
    Keyed,
    Full,
    /// A full one, after which the copy is compared with its snapshot.
    Compared,
}

fn changed() -> Error {
    Error::conflict(
        "its definitions, privileges or settings were changed during the move; run again, or pause \
         for the whole copy (--paused)",
    )
}

/// Why the copy could not be kept in step.
async fn obstacle(
    old: &mut Session,
    to: &mut Server,
    blueprint: &Blueprint,
    tables: &[Table],
) -> Result<Option<String>, Error> {
    let has_large_objects = "SELECT 'true' FROM pg_largeobject_metadata LIMIT 1";
    let as_replica = ["SET LOCAL session_replication_role = replica".to_owned()];
    Ok(Some(
        if value(old, "SELECT current_setting('wal_level')", &[]).await? != "logical" {
            "the old server's wal_level is not logical".to_owned()
        } else if old.is_true([has_large_objects, ""], &[]).await? {
            "it has large objects".to_owned()
        } else if blueprint.database.encoding == "SQL_ASCII" {
            "its encoding is SQL_ASCII".to_owned()
        } else if let Some(table) = tables.iter().find(|it| it.fires_always) {
            format!("{} has a trigger or rule that replicas fire", table.name)
        } else if sql::rehearse(&mut to.session, &as_replica).await.is_err() {
            let admin = &to.site.admin.user;
            format!("`{admin}` may not set session_replication_role on the new server")
        } else {
            return Ok(None);
        },
    ))
}

fn forecast(bytes: u64, tables: &[Table], obstacle: Option<String>) -> Forecast {
    let time = |bytes: u64| Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
    if obstacle.is_some() {
        return Forecast {
            bytes,
            pause: LEAST_PAUSE + time(bytes),
            is_live: false,
            reason: obstacle,
        };
    }
    let whole = || tables.iter().filter(|it| !it.is_keyed());
    let extra = Some(time(whole().map(|it| it.bytes).sum())).filter(|it| *it > QUICK_ROUND);
    let largest = whole()
        .max_by_key(|it| it.bytes)
        .filter(|_| extra.is_some());
    Forecast {
        bytes,
        pause: LEAST_PAUSE + extra.unwrap_or_default(),
        is_live: true,
        reason: largest.map(|it| {
            format!(
                "what has no primary key, is unlogged or is a materialized view may have to be \
                 copied again then, such as {}",
                it.name
            )
        }),
    }
}
