//! A claimed session in `master`, through which a tenant's database is closed, opened and dropped.

use std::time::Duration;

use argentsea_catalog::Dialect;
use tokio::time::{Instant, sleep};

use super::folder::{Folder, tag};
use crate::base::error::{Error, ErrorKind};
use crate::migrate::errors::refusal;
use crate::migrate::session::pause;
use crate::migrate::{NO_LIMITS, Session, open_server};
use crate::tenants::transfer::site::{Site, State};

/// A killed session keeps its lock until its last statement has been rolled back.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

const TRY_LOCK: &str = "DECLARE @result int;
    EXEC @result = sp_getapplock @Resource = @P1, @LockMode = N'Exclusive',
        @LockOwner = N'Session', @LockTimeout = 0;
    SELECT CAST(CASE WHEN @result >= 0 THEN 1 ELSE 0 END AS bit)";

/// The description shows a lock's name up to 32 characters.
const KILL_HOLDER: &str = "DECLARE @kill nvarchar(20);
    SELECT @kill = CONCAT(N'KILL ', request_session_id) FROM sys.dm_tran_locks
    WHERE resource_type = N'APPLICATION' AND request_status = N'GRANT' AND resource_database_id = DB_ID()
      AND CHARINDEX(@P1, resource_description) > 0;
    IF @kill IS NOT NULL EXEC (@kill)";

const STATUS: &str = "SELECT state_desc, is_read_only FROM sys.databases WHERE name = @P1";

/// Someone entered the database between two statements, or the statement lost a race for its lock.
const IN_USE: [&str; 6] = ["924", "1205", "3702", "5030", "5061", "5064"];
const RETRIES: u32 = 6;

pub(crate) struct Server {
    pub session: Session,
    pub(super) site: Site,
}

impl Server {
    pub async fn claim(site: &Site) -> Result<Self, Error> {
        let (_, mut session) = open_server(&site.admin).await?;
        session.execute(session.pick(NO_LIMITS)).await?;
        let (name, start) = (tag(site), Instant::now());
        while !session.is_true(["", TRY_LOCK], &[&name]).await? {
            // Without the right to end it, it can still be waited for.
            let killed = session.query(["", KILL_HOLDER], &[&name]).await;
            if start.elapsed() > LONGEST_WAIT {
                let error = Error::new(ErrorKind::Unavailable, "it does not end");
                return Err(killed
                    .err()
                    .unwrap_or(error)
                    .within("an earlier operator's session"));
            }
            sleep(Duration::from_millis(100)).await;
        }
        // A folder that is out of reach must not keep a fence from being undone.
        if let Ok(folder) = Folder::of(site)
            && let Err(error) = folder.sweep().await
        {
            tracing::warn!(target: "argentsea", "{error}");
        }
        Ok(Self {
            session,
            site: site.clone(),
        })
    }

    /// The state's name, and whether it is read-only.
    async fn status(&mut self, database: &str) -> Result<Option<(String, bool)>, Error> {
        let rows = self.session.query(["", STATUS], &[database]).await?;
        Ok(match &rows.concat()[..] {
            [state, is_read_only] => Some((state.clone(), is_read_only == "true")),
            _ => None,
        })
    }

    pub async fn state(&mut self, database: &str) -> Result<State, Error> {
        Ok(match self.status(database).await? {
            None => State::Missing,
            Some((state, false)) if state == "ONLINE" => State::Open,
            // An old copy is online but read-only if its drop was cut short.
            Some(_) => State::Closed,
        })
    }

    /// Sets an option, and ends the sessions that are in the way.
    pub(super) async fn set(&mut self, database: &str, option: &str) -> Result<(), Error> {
        let set = self.insist(&forced(database, option)).await;
        set.map_err(|error| error.within(format_args!("cannot set `{database}` to {option}")))
    }

    /// Sets an option with which the server allows no `ROLLBACK`.
    pub(super) async fn set_gently(&mut self, database: &str, option: &str) -> Result<(), Error> {
        let quoted = Dialect::SqlServer.quote(database);
        (self.insist(&format!("ALTER DATABASE {quoted} SET {option}"))).await
    }

    async fn insist(&mut self, sql: &str) -> Result<(), Error> {
        let mut retries = 0;
        loop {
            match self.session.execute(sql).await {
                Err(error) if retries < RETRIES && is_in_use(&error) => retries += 1,
                done => return done,
            }
            pause(retries).await;
        }
    }

    pub async fn drop_database(&mut self, database: &str) -> Result<(), Error> {
        let drop = format!("DROP DATABASE {}", Dialect::SqlServer.quote(database));
        let mut retries = 0;
        while let Some((state, _)) = self.status(database).await? {
            // Otherwise its files would stay. A copy that a move has left is read-only as well.
            if state == "OFFLINE" {
                self.set(database, "ONLINE").await?;
            }
            // Azure SQL lacks this and ends the sessions by itself. A restore that was cut short has none.
            _ = self.session.execute(&forced(database, "SINGLE_USER")).await;
            match self.session.execute(&drop).await {
                Err(error) if retries < RETRIES && is_in_use(&error) => retries += 1,
                done => return done,
            }
            pause(retries).await;
        }
        Ok(())
    }

    /// The rename comes last, so a database under the tenant's name is always open.
    pub async fn publish(&mut self, staging: &str) -> Result<(), Error> {
        if self.status(staging).await?.is_none() {
            let name = self.site.database().to_owned();
            return match self.state(&name).await? {
                State::Open => Ok(()),
                _ => Err(refusal(format_args!("the database `{staging}` is gone"))),
            };
        }
        // A rename takes a database with no sessions.
        self.set(staging, "SINGLE_USER").await?;
        self.set(staging, "MULTI_USER").await?;
        let [old, new] = [staging, self.site.database()].map(|it| Dialect::SqlServer.quote(it));
        (self.insist(&format!("ALTER DATABASE {old} MODIFY NAME = {new}"))).await
    }

    /// A move begins only with a database that is online and takes writes, so it needs no memo.
    pub async fn unfence(&mut self, _memo: &str) -> Result<(), Error> {
        let database = self.site.database().to_owned();
        let status = self.status(&database).await?;
        if status.is_some_and(|(state, _)| state == "OFFLINE") {
            self.set(&database, "ONLINE").await?;
        }
        match self.status(&database).await? {
            Some((_, true)) => self.set(&database, "READ_WRITE").await,
            _ => Ok(()),
        }
    }
}

fn forced(database: &str, option: &str) -> String {
    let database = Dialect::SqlServer.quote(database);
    format!("ALTER DATABASE {database} SET {option} WITH ROLLBACK IMMEDIATE")
}

fn is_in_use(error: &Error) -> bool {
    error.code().is_some_and(|code| IN_USE.contains(&code))
}
