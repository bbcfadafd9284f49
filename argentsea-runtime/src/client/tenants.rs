//! The tenants that hold journals and jobs: the cluster's shard set, or memory's shards.

use super::{Client, Shard, ShardSet};
use crate::error::{Error, Kind};
use crate::key::GrainId;

impl Client {
    /// None, if there is no such shard set.
    pub(crate) fn tenants(&self) -> Vec<i16> {
        #[cfg(feature = "testing")]
        if let Some(memory) = self.memory() {
            return memory.shards();
        }
        let shards = self.cluster_shards().map(|set| set.shards());
        shards.iter().flatten().map(Shard::id).collect()
    }

    pub(crate) fn tenant_of(&self, grain: &GrainId) -> Result<i16, Error> {
        let default = match grain.shard() {
            Some(shard) => return Ok(shard),
            None => self.default_tenant()?,
        };
        default.ok_or_else(|| {
            let message = format_args!(
                "`{}` grains have no shard key, so their journals and jobs need a default shard: \
                 set DefaultShardId",
                grain.grain_type()
            );
            Error::new(Kind::Config, message)
        })
    }

    fn default_tenant(&self) -> Result<Option<i16>, Error> {
        #[cfg(feature = "testing")]
        if let Some(memory) = self.memory() {
            return Ok(memory.default_shard());
        }
        let shard = self.cluster_shards()?.default_shard();
        Ok(shard.ok().as_ref().map(Shard::id))
    }

    fn cluster_shards(&self) -> Result<ShardSet, Error> {
        self.shard_set(&self.config().cluster().shard_set)
    }
}
