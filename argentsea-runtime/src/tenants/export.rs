//! Writes a tenant to an archive.

use tokio::io::AsyncWrite;

use super::Manager;
use super::progress::Step;
use super::staging::site;
use super::transfer::{self, archive::Writer};
use crate::base::error::Error;

impl Manager {
    /// Writes a tenant's database, as it is at one moment, for [`import`](Self::import). The tenant
    /// stays in service. After an error, what has been written is an archive that `import` refuses.
    pub async fn export(
        &self,
        shard: i16,
        mut archive: impl AsyncWrite + Send + Unpin,
    ) -> Result<(), Error> {
        let hosts = self.hosts()?;
        let turn = self.settled_turn(&hosts, shard).await?;
        let hosts = hosts.databases()?;
        hosts.refuse_shared(&turn.record, "exported").await?;
        let site = site(hosts, &turn.record, &turn.record.server)?;
        self.reporter.step(Step::Copying);
        Box::pin(transfer::export(
            &site,
            Writer::new(&mut archive),
            true,
            &self.reporter,
        ))
        .await
    }
}
