//! A move: the old database is made read-only, backed up, restored, compared and taken offline.
//!
//! A full backup beforehand and a differential one in the pause would be quicker. But the full one
//! would become the base of the tenant's regular backups, which a move that is undone would spoil.

use std::time::Duration;

use futures_util::future::try_join;

use super::backup::{Instance, back_up};
use super::contents::Contents;
use super::export::enter_source;
use super::folder::Folder;
use super::server::Server;
use super::users::{Others, Users, create_logins};
use crate::base::error::Error;
use crate::config::EndpointSettings;
use crate::migrate::Session;
use crate::migrate::errors::refusal;
use crate::tenants::progress::{Forecast, Reporter, Step};
use crate::tenants::transfer::clock;

/// Guesses, for a backup, a restore and a scan, one after the other.
const BYTES_PER_SECOND: u64 = 40_000_000;
const FIXED_SECONDS: u64 = 5;

const BYTES: &str = "SELECT SUM(CAST(FILEPROPERTY(name, 'SpaceUsed') AS bigint)) * 8192
    FROM sys.database_files WHERE type = 0";

/// What keeps a database from being moved, as the end of a sentence.
const OBSTACLE: &str = "SELECT CASE
        WHEN d.is_read_only = 1 THEN N'is read-only'
        WHEN d.user_access <> 0 THEN N'is not open to all of its users'
        WHEN d.replica_id IS NOT NULL THEN N'is in an availability group'
        WHEN m.mirroring_guid IS NOT NULL THEN N'is mirrored'
        WHEN d.is_published = 1 OR d.is_merge_published = 1 THEN N'is published for replication'
        WHEN d.is_cdc_enabled = 1 THEN N'has change data capture'
    END
    FROM sys.databases AS d LEFT JOIN sys.database_mirroring AS m ON m.database_id = d.database_id
    WHERE d.database_id = DB_ID()";

/// The options that are on, of those that a restore turns off.
const OPTIONS: &str = "SELECT v.name FROM sys.databases
    CROSS APPLY (VALUES (N'TRUSTWORTHY', is_trustworthy_on), (N'DB_CHAINING', is_db_chaining_on),
        (N'ENABLE_BROKER', is_broker_enabled), (N'HONOR_BROKER_PRIORITY', is_honor_broker_priority_on)) AS v (name, is_on)
    WHERE database_id = DB_ID() AND v.is_on = 1";

pub(crate) struct Move {
    /// It holds the migration lock until the fence ends it, and then no script can run.
    source: Session,
    target: Instance,
    /// One folder, as the old and the new server see it.
    folders: [Folder; 2],
    users: Users,
    options: Vec<String>,
    forecast: Forecast,
}

impl Move {
    pub async fn plan(
        from: &mut Server,
        to: &mut Server,
        reporter: &Reporter,
    ) -> Result<Self, Error> {
        let old = Instance::check(&mut from.session).await;
        let version = old.map_err(|it| it.within("the old server"))?.version;
        let target = Instance::check(&mut to.session).await;
        let target = target.map_err(|it| it.within("the new server"))?;
        target.check_takes(version)?;
        clock::check(&mut from.session, &mut to.session).await?;
        let folders = [Folder::of(&from.site)?, Folder::of(&to.site)?];

        let mut source = enter_source(&from.site, reporter).await?;
        let obstacle = source.rows::<1>(OBSTACLE).await?.concat().concat();
        if !obstacle.is_empty() {
            let database = from.site.database();
            return Err(refusal(format_args!(
                "`{database}` {obstacle}; undo that for the move"
            )));
        }
        let users = Users::read(&mut source, &from.site).await?;
        users.check_admits(to).await?;
        let bytes = source.rows::<1>(BYTES).await?.concat().concat();
        let bytes: u64 = bytes.parse().unwrap_or(0);
        Ok(Self {
            options: source.rows::<1>(OPTIONS).await?.concat(),
            source,
            target,
            folders,
            users,
            forecast: Forecast {
                bytes,
                pause: Duration::from_secs(FIXED_SECONDS + bytes / BYTES_PER_SECOND),
                is_live: false,
                reason: Some("SQL Server's databases move by backup and restore".to_owned()),
            },
        })
    }

    pub fn forecast(&self) -> &Forecast {
        &self.forecast
    }

    pub async fn prepare(
        &mut self,
        from: &mut Server,
        to: &mut Server,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        // A trial with the small database that every server has, so that a bad folder costs no pause.
        let ([old, new], quiet) = (&self.folders, reporter.only_notes());
        let trial = back_up(&mut from.session, "model", old, false, &quiet).await?;
        let path = to.session.literal(&new.on_server(&trial));
        let list = format!("RESTORE FILELISTONLY FROM DISK = {path}");
        let listed = to.session.execute(&list).await;
        listed.map_err(|it| it.within("the two servers must share their TransferFolder"))?;

        create_logins(to).await?;
        self.users.carry_others(from, to, reporter).await
    }

    pub async fn finish(
        mut self,
        from: &mut Server,
        to: &mut Server,
        staging: &str,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        let ([old, new], database) = (&self.folders, from.site.database().to_owned());
        // If the lock has been lost, a script may have changed what was planned for.
        self.source.execute("SELECT 1").await?;
        from.set(&database, "READ_ONLY").await?;
        drop(self.source);

        reporter.step(Step::Copying);
        let backup = back_up(&mut from.session, &database, old, false, reporter).await?;
        reporter.step(Step::Creating);
        let path = new.on_server(&backup);
        (self
            .target
            .restore(&mut to.session, &path, staging, &database))
        .await?;
        drop(backup);

        reporter.step(Step::Comparing);
        let (original, copy) = try_join(
            contents(&from.site.admin, &database),
            contents(&to.site.admin, staging),
        )
        .await?;
        original.check_equal(&copy)?;

        // The copy is read-only as its original is, until that is closed to readers too.
        reporter.step(Step::Finishing);
        from.set(&database, "OFFLINE").await?;
        to.set(staging, "READ_WRITE").await?;
        (self.users.map(to, staging, Others::Kept, reporter)).await?;
        for option in [
            "TRUSTWORTHY ON",
            "DB_CHAINING ON",
            "HONOR_BROKER_PRIORITY ON",
            "ENABLE_BROKER",
        ] {
            let name = option.trim_end_matches(" ON");
            if self.options.iter().any(|it| it == name) {
                to.set_gently(staging, option).await?;
            }
        }
        clock::catch_up(&mut from.session, &mut to.session).await
    }
}

async fn contents(admin: &EndpointSettings, database: &str) -> Result<Contents, Error> {
    let mut session = Session::open_another(admin, database).await?;
    let contents = Contents::read(&mut session).await;
    session.connection.close().await;
    contents
}
