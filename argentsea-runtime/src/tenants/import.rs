//! Makes a new tenant from an archive, or from another tenant.

use futures_util::future::try_join;
use serde_json::json;
use tokio::io::AsyncRead;

use super::hosts::{Hosts, SqlHosts};
use super::progress::Step;
use super::staging::{self, claim, site};
use super::transfer::archive::{Reader, Writer};
use super::transfer::{self, Server, State};
use super::turn::{Named, Turn};
use super::{Manager, NewTenant, TenantInfo};
use crate::base::error::{Error, ErrorKind};
use crate::config::Stage;

const PIPE_BYTES: usize = 1 << 20;

/// Where a new tenant's data comes from.
enum Source<'a, 'r> {
    Archive(&'a mut Reader<'r>),
    Tenant(i16),
}

impl Manager {
    /// Makes a new tenant from an archive that [`export`](Self::export) wrote, and applies the scripts
    /// that it lacks. Its jobs and reminders are held until it is [resumed](Self::resume).
    ///
    /// The archive's SQL runs as the administrator, so import only what you trust.
    pub async fn import(
        &self,
        mut archive: impl AsyncRead + Send + Unpin,
        new: impl Into<NewTenant>,
    ) -> Result<TenantInfo, Error> {
        let (new, hosts) = (new.into(), self.hosts()?);
        let mut reader = Reader::open(&mut archive, hosts.databases()?.set.dialect).await?;
        Box::pin(self.make(&hosts, &new, Source::Archive(&mut reader))).await
    }

    /// Makes a new tenant with the data that `shard` has at one moment, as an export and an
    /// [`import`](Self::import) would.
    pub async fn copy(&self, shard: i16, new: impl Into<NewTenant>) -> Result<TenantInfo, Error> {
        let (new, hosts) = (new.into(), self.hosts()?);
        // No name is taken for a copy of nothing. Only a new tenant's turn is held while waiting for another's.
        drop(self.turn_of_existing(&hosts, shard).await?);
        Box::pin(self.make(&hosts, &new, Source::Tenant(shard))).await
    }

    async fn make(
        &self,
        hosts: &Hosts,
        new: &NewTenant,
        source: Source<'_, '_>,
    ) -> Result<TenantInfo, Error> {
        let sql = hosts.databases()?;
        // An import that failed may be run again with another archive.
        let (transfer, origin) = match &source {
            Source::Archive(reader) => {
                (json!({ "import": {} }), format!("archive {}", reader.id()))
            }
            Source::Tenant(shard) => (json!({ "copy": { "of": shard } }), format!("shard {shard}")),
        };
        let mut turn = self.reserve(hosts, new, Some(transfer)).await?;
        let (name, shard) = (turn.record.name.clone(), turn.record.shard);
        if turn.record.stage != Stage::Creating {
            if turn.work.origin != Some(origin) {
                let message = format_args!("the name `{name}` is taken");
                return Err(Error::new(ErrorKind::Conflict, message));
            }
            (self.reporter).note(format_args!(
                "an earlier run has made `{name}`, so nothing was copied"
            ));
            return Ok(turn.record.into());
        }
        turn.work.origin = Some(origin);
        if let Err(error) = self.fill(hosts, &mut turn, source).await {
            let key = turn.record.server.clone();
            if turn.record.stage == Stage::Creating {
                let _ = staging::discard(sql, &mut turn, &key).await;
            }
            return Err(error.within(format_args!(
                "`{name}` was not made; once the cause is mended run again, or else delete shard {shard}"
            )));
        }
        self.announce().await;
        Ok(turn.record.into())
    }

    async fn fill(
        &self,
        hosts: &Hosts,
        turn: &mut Turn,
        source: Source<'_, '_>,
    ) -> Result<(), Error> {
        let (sql, reporter, key) = (
            hosts.databases()?,
            &self.reporter,
            turn.record.server.clone(),
        );
        reporter.step(Step::Planning);
        let mut server = claim(sql, turn, &key).await?;
        let staging = staging::begin(sql, turn, &mut server, &key).await?;
        match source {
            Source::Archive(reader) => server.import(&staging, reader, reporter).await?,
            Source::Tenant(shard) => self.pipe(hosts, shard, &mut server, &staging).await?,
        }
        reporter.step(Step::Migrating);
        migrate(sql, turn, &staging).await?;

        reporter.step(Step::Opening);
        let name = turn.record.database.clone();
        if server.state(&name).await? != State::Missing {
            let message = format_args!("`{key}` has another database named `{name}`");
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        // So that the next run drops it, if this one gets no further.
        turn.work.copies.push(Named { server: key, name });
        turn.save().await?;
        server.publish(&staging).await?;

        reporter.step(Step::Switching);
        (turn.work.copies, turn.work.transfer) = (Vec::new(), None);
        (turn.record.stage, turn.record.is_held) = (Stage::Active, true);
        turn.save().await
    }

    async fn pipe(
        &self,
        hosts: &Hosts,
        shard: i16,
        server: &mut Server,
        staging: &str,
    ) -> Result<(), Error> {
        let (sql, original) = (hosts.databases()?, self.settled_turn(hosts, shard).await?);
        sql.refuse_shared(&original.record, "copied").await?;
        let site = site(sql, &original.record, &original.record.server)?;
        let (mut output, mut input) = tokio::io::duplex(PIPE_BYTES);
        let notes = self.reporter.only_notes();
        let export = transfer::export(&site, Writer::new(&mut output), false, &notes);
        let import = async {
            let mut reader = Reader::open(&mut input, sql.set.dialect).await?;
            server.import(staging, &mut reader, &self.reporter).await
        };
        try_join(export, import).await.map(drop)
    }
}

async fn migrate(hosts: &SqlHosts, turn: &mut Turn, staging: &str) -> Result<(), Error> {
    let mut endpoints = hosts.set.endpoints_of(&turn.record)?;
    endpoints.write.database = staging.to_owned();
    endpoints.read.database = staging.to_owned();
    let migrator = hosts.migrator_at(&endpoints, &turn.others);
    migrator.reassign(true).run().await?.into_result()
}
