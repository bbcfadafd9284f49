//! Takes a tenant out of service, and back.

use super::{Manager, TenantInfo};
use crate::base::error::Error;
use crate::config::{Stage, TenantRecord};

impl Manager {
    /// Has every client refuse a tenant's calls as `Suspended`, and holds its jobs and reminders.
    /// Its database is still migrated, and can be moved, copied and exported.
    pub async fn suspend(&self, shard: i16) -> Result<TenantInfo, Error> {
        (self.change(shard, |record| record.stage = Stage::Suspended)).await
    }

    /// Ends a tenant's suspension or, if it has none, starts the jobs and reminders that a copy or
    /// an import has held. Both this and `suspend` first [`settle`](Self::settle) a move.
    pub async fn resume(&self, shard: i16) -> Result<TenantInfo, Error> {
        let resume = |record: &mut TenantRecord| match record.stage {
            Stage::Suspended => record.stage = Stage::Active,
            _ => record.is_held = false,
        };
        self.change(shard, resume).await
    }

    async fn change(
        &self,
        shard: i16,
        change: impl FnOnce(&mut TenantRecord),
    ) -> Result<TenantInfo, Error> {
        let mut turn = self.settled_turn(&self.hosts()?, shard).await?;
        change(&mut turn.record);
        turn.save().await?;
        self.announce().await;
        Ok(turn.record.into())
    }
}
