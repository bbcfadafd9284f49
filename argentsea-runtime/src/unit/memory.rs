//! A unit's commit in memory.

use super::commit::Commit;
use super::receipt_table::Receipts;
use crate::base::error::{Error, ErrorKind};
use crate::memory::{Memory, Service, Tables};

impl Commit<'_, '_> {
    /// `name` is that of the database or the shard set.
    pub(super) async fn apply_in(
        &self,
        memory: &Memory,
        name: &str,
        shard: Option<i16>,
    ) -> Result<(), Error> {
        let of_receipt = self.receipts.first().map(|_| Service::Storage);
        let mut services = Vec::new();
        for service in self.parts.iter().map(|it| it.service()).chain(of_receipt) {
            if !services.contains(&service) {
                services.push(service);
            }
        }
        let mut failed = None;
        let transaction = |tables: &mut Tables<'_>| {
            let now = self.client.clock().now();
            let stored = tables.get::<Receipts>();
            if (self.receipts.iter()).any(|it| stored.reply(name, &it.id, now).is_some()) {
                let message = "an earlier unit of work has this receipt";
                return Err(Error::new(ErrorKind::Duplicate, message));
            }
            for (index, part) in self.parts.iter().enumerate() {
                part.check(tables).inspect_err(|_| failed = Some(index))?;
            }
            for receipt in &self.receipts {
                let (key, reply) = ((name.to_owned(), receipt.id.clone()), receipt.reply.clone());
                (tables.get::<Receipts>()).add(key, reply, now, receipt.lifetime);
            }
            self.parts.iter().for_each(|part| part.apply(tables));
            Ok(())
        };
        let outcome = memory.transact(&services, shard, transaction).await;
        outcome.map_err(|error| match failed {
            Some(index) => self.blame(index, error),
            None => error,
        })
    }
}
