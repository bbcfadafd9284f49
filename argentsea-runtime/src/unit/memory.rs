//! Units of work and their receipts in memory.

use std::collections::{BTreeSet, HashMap};
use std::time::SystemTime;

use super::commit::Commit;
use super::receipt::Receipt;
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
        let of_receipt = self.receipt.as_ref().map(|_| Service::Storage);
        let mut services = Vec::new();
        for service in self.parts.iter().map(|it| it.service()).chain(of_receipt) {
            if !services.contains(&service) {
                services.push(service);
            }
        }
        let mut failed = None;
        let transaction = |tables: &mut Tables<'_>| {
            let now = self.client.clock().now();
            if let Some(receipt) = &self.receipt
                && (tables.get::<Receipts>().reply(name, &receipt.id, now)).is_some()
            {
                let message = "an earlier unit of work has this receipt";
                return Err(Error::new(ErrorKind::Duplicate, message));
            }
            for (index, part) in self.parts.iter().enumerate() {
                part.check(tables).inspect_err(|_| failed = Some(index))?;
            }
            if let Some(receipt) = &self.receipt {
                tables.get::<Receipts>().add(name, receipt, now);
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

/// The name of a database or a shard set, and an id.
type Key = (String, String);

#[derive(Default)]
pub(super) struct Receipts {
    replies: HashMap<Key, (String, SystemTime)>,
    by_expiry: BTreeSet<(SystemTime, Key)>,
}

impl Receipts {
    pub fn reply(&self, name: &str, id: &str, now: SystemTime) -> Option<&String> {
        let (reply, expiry) = self.replies.get(&(name.to_owned(), id.to_owned()))?;
        (now < *expiry).then_some(reply)
    }

    fn add(&mut self, name: &str, receipt: &Receipt, now: SystemTime) {
        while self.by_expiry.first().is_some_and(|first| first.0 <= now)
            && let Some((_, key)) = self.by_expiry.pop_first()
        {
            self.replies.remove(&key);
        }
        let key = (name.to_owned(), receipt.id.clone());
        let expiry = now + receipt.lifetime;
        self.by_expiry.insert((expiry, key.clone()));
        self.replies.insert(key, (receipt.reply.clone(), expiry));
    }
}
