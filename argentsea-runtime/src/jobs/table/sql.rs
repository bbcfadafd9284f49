//! The table of jobs in a tenant's database, through the shipped routines.

use std::time::SystemTime;

use uuid::Uuid;

use super::row::{Change, Edit, Reservation, Reserved, Row, Status, Summary, from_nanos, to_nanos};
use crate::base::error::Error;
use crate::exec::{Link, Statement};
use crate::unit::statement;
use crate::{Call, Client, Endpoint, Model, Tenant};

#[derive(Clone, Debug)]
pub struct SqlTable {
    writer: Endpoint<Tenant>,
    service_id: String,
}

impl SqlTable {
    pub fn new(client: &Client, set: &str, service_id: &str, tenant: i16) -> Result<Self, Error> {
        Ok(Self {
            writer: client.shard_set(set)?.shard(tenant)?.writer(),
            service_id: service_id.to_owned(),
        })
    }

    pub async fn summary(&self) -> Result<Summary, Error> {
        let service_id = &*self.service_id;
        let row = self.writer.query(&ReadSummary { service_id }).await?;
        let count = |count: Option<i64>| count.unwrap_or(0).unsigned_abs();
        Ok(Summary {
            next_at: row.next_at.map(from_nanos),
            failed: count(row.failed),
            poisoned: count(row.poisoned),
        })
    }

    pub async fn list(&self, status: Status, limit: usize) -> Result<Vec<Row>, Error> {
        let list = List {
            service_id: &self.service_id,
            status: status.name(),
            max_jobs: limit.try_into().unwrap_or(i32::MAX),
        };
        let rows = self.writer.query(&list).await?;
        Ok(rows.into_iter().filter_map(JobRow::read).collect())
    }

    pub async fn cancel(&self, job_id: Uuid, is_in_old_shard: bool) -> Result<bool, Error> {
        let cancel = Cancel {
            service_id: &self.service_id,
            job_id,
            is_in_old_shard,
        };
        self.writer.query(&cancel).await
    }

    pub async fn retry(&self, job_id: Uuid, at: SystemTime) -> Result<bool, Error> {
        let retry = Retry {
            service_id: &self.service_id,
            job_id,
            next_at: to_nanos(at),
        };
        self.writer.query(&retry).await
    }

    pub async fn reserve(&self, reservation: &Reservation) -> Result<Reserved, Error> {
        let reserve = Reserve {
            service_id: &self.service_id,
            shard: &reservation.shard,
            due_by: to_nanos(reservation.due_by).min(i64::MAX - 1),
            reserved_until: to_nanos(reservation.until),
            max_jobs: reservation.limit.try_into().unwrap_or(i32::MAX),
        };
        let rows = self.writer.query(&reserve).await?;
        let last = rows.iter().find(|row| row.job_id.is_none());
        Ok(Reserved {
            next_at: last.map(|row| from_nanos(row.next_at)),
            rows: rows.into_iter().filter_map(JobRow::read).collect(),
        })
    }
}

impl Edit {
    pub fn statement<'a>(
        &'a self,
        link: &Link,
        service_id: &'a str,
    ) -> Result<Statement<'a>, Error> {
        match *self {
            Self::Add(ref row) => {
                let add = Add {
                    service_id,
                    job_id: row.id,
                    next_at: to_nanos(row.at),
                    job: &row.job,
                };
                statement(link, add)
            }
            Self::Cancel {
                id,
                is_in_old_shard,
            } => {
                let cancel = Cancel {
                    service_id,
                    job_id: id,
                    is_in_old_shard,
                };
                statement(link, cancel)
            }
            Self::Change {
                ref shard,
                ref changes,
            } => {
                let changes = changes.iter().map(ChangeRow::new).collect();
                statement(link, ChangeRows { shard, changes })
            }
        }
    }
}

#[derive(Model)]
struct JobRow {
    job_id: Option<Uuid>,
    next_at: i64,
    job: String,
}

impl JobRow {
    fn read(self) -> Option<Row> {
        Some(Row {
            id: self.job_id?,
            at: from_nanos(self.next_at),
            job: self.job,
        })
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "rdr.orleans_job_summary_v1"),
    sqlserver(routine = "rdr.OrleansJobSummaryV1"),
    returns = SummaryRow
)]
struct ReadSummary<'a> {
    service_id: &'a str,
}

#[derive(Model)]
struct SummaryRow {
    next_at: Option<i64>,
    failed: Option<i64>,
    poisoned: Option<i64>,
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "rdr.orleans_job_list_v1"),
    sqlserver(routine = "rdr.OrleansJobListV1"),
    returns = Vec<JobRow>
)]
struct List<'a> {
    service_id: &'a str,
    status: &'a str,
    max_jobs: i32,
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_job_add_v1"),
    sqlserver(routine = "wtr.OrleansJobAddV1")
)]
struct Add<'a> {
    service_id: &'a str,
    job_id: Uuid,
    next_at: i64,
    job: &'a str,
}

/// Not idempotent: a repeat would answer that there was no such job.
#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_job_cancel_v1"),
    sqlserver(routine = "wtr.OrleansJobCancelV1"),
    returns = bool
)]
struct Cancel<'a> {
    service_id: &'a str,
    job_id: Uuid,
    is_in_old_shard: bool,
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_job_retry_v1"),
    sqlserver(routine = "wtr.OrleansJobRetryV1"),
    returns = bool
)]
struct Retry<'a> {
    service_id: &'a str,
    job_id: Uuid,
    next_at: i64,
}

/// What a lost reply had reserved comes back when the reservation lapses.
#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "wtr.orleans_job_reserve_v1"),
    sqlserver(routine = "wtr.OrleansJobReserveV1"),
    returns = Vec<JobRow>
)]
struct Reserve<'a> {
    service_id: &'a str,
    shard: &'a str,
    due_by: i64,
    reserved_until: i64,
    max_jobs: i32,
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_job_change_v1"),
    sqlserver(routine = "wtr.OrleansJobChangeV1")
)]
struct ChangeRows<'a> {
    shard: &'a str,
    #[argentsea(children)]
    changes: Vec<ChangeRow>,
}

#[derive(Model)]
struct ChangeRow {
    id: Uuid,
    status: Option<String>,
    next_at: i64,
    job: Option<String>,
}

impl ChangeRow {
    fn new(change: &Change) -> Self {
        Self {
            id: change.id,
            status: change.status.map(|status| status.name().to_owned()),
            next_at: to_nanos(change.at),
            job: change.job.clone(),
        }
    }
}
