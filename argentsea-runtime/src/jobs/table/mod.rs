//! The table of jobs in a tenant's database, or in memory.
//!
//! A job has a row until it ends. A silo first *reserves* the rows that are due, which only puts
//! them off, so a reservation lapses by itself. Then one unit marks them as running and appends them
//! to the silo's shard. That unit is refused if one of the rows has been cancelled meanwhile.

#[cfg(feature = "testing")]
mod memory;
mod row;
mod sql;

use std::time::SystemTime;

use uuid::Uuid;

pub(super) use row::{Change, Edit, Reservation, Reserved, Row, Status, Summary};

use crate::backend::backend;
use crate::base::error::Error;
use crate::client::Client;

backend! {
    pub(super) enum Table(sql::SqlTable, memory::MemoryTable);
    fn new(set: &str, service_id: &str, tenant: i16);

    async fn summary() -> Summary;
    /// The earliest rows of one status, in order.
    async fn list(status: Status, limit: usize) -> Vec<Row>;
    async fn cancel(id: Uuid, is_in_old_shard: bool) -> bool;
    /// Makes a failed or poisoned job wait again.
    async fn retry(id: Uuid, at: SystemTime) -> bool;
    async fn reserve(reservation: &Reservation) -> Reserved;
}

impl Table {
    pub fn of(client: &Client, tenant: i16) -> Result<Self, Error> {
        let config = client.config();
        let cluster = config.cluster();
        Self::new(client, &cluster.shard_set, &cluster.service_id, tenant)
    }
}
