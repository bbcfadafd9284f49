//! The rows of jobs: their grains and their metadata.

use serde_json::{Value, json};

use super::keys::Change;
use super::tables::send;
use super::tally::Tally;
use crate::base::error::Error;
use crate::migrate::session::{PerDialect, Session};

const PAGE: usize = 500;

/// A copy of a database of release 0.1 lacks it until it is migrated.
const HAS_TABLE: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_tables WHERE schemaname = 'orleans' AND tablename = 'job'",
    "SELECT N'true' WHERE OBJECT_ID(N'orleans.Job', N'U') IS NOT NULL",
];

const LOCK_TABLE: PerDialect = [
    "LOCK orleans.job IN EXCLUSIVE MODE",
    "DECLARE @any int; SELECT TOP (1) @any = 1 FROM orleans.Job WITH (TABLOCKX, HOLDLOCK);",
];

/// A page of rows after the id `$1`.
const JOBS: PerDialect = [
    "SELECT j.job_id::text, j.job FROM orleans.job AS j WHERE j.job_id > $1::text::uuid ORDER BY j.job_id LIMIT 500",
    "SELECT TOP (500) CAST(j.JobId AS nvarchar(36)), j.Job FROM orleans.Job AS j
    WHERE j.JobId > CAST(@P1 AS uniqueidentifier) ORDER BY j.JobId",
];

const REWRITE: PerDialect = [
    "UPDATE orleans.job AS j SET job = m.job
    FROM pg_catalog.json_to_recordset($1::json) AS m (id uuid, job text) WHERE j.job_id = m.id",
    "UPDATE j SET Job = m.job FROM OPENJSON(@P1) WITH (id uniqueidentifier, job nvarchar(max)) AS m
    JOIN orleans.Job AS j ON j.JobId = m.id",
];

const REMOVE: PerDialect = [
    "DELETE FROM orleans.job AS j USING pg_catalog.json_to_recordset($1::json) AS m (id uuid) WHERE j.job_id = m.id",
    "DELETE j FROM OPENJSON(@P1) WITH (id uniqueidentifier) AS m JOIN orleans.Job AS j ON j.JobId = m.id",
];

pub(super) async fn run(
    session: &mut Session,
    change: Change,
    tally: &mut Tally,
) -> Result<(), Error> {
    if !session.is_true(HAS_TABLE, &[]).await? {
        return Ok(());
    }
    session.execute(session.pick(LOCK_TABLE)).await?;
    let mut after = uuid::Uuid::nil().to_string();
    loop {
        let rows = session.query(JOBS, &[&after]).await?;
        let is_last = rows.len() < PAGE;
        let (mut rewritten, mut removed) = (Vec::new(), Vec::new());
        for [id, text] in rows
            .into_iter()
            .filter_map(|row| <[String; 2]>::try_from(row).ok())
        {
            after.clone_from(&id);
            // A cancellation's row has no job.
            let Ok(old) = serde_json::from_str::<Value>(&text) else {
                continue;
            };
            match reassigned(old.clone(), change) {
                None => removed.push(json!({ "id": id })),
                Some(new) if new == old => {}
                Some(new) => rewritten.push(json!({ "id": id, "job": new.to_string() })),
            }
        }
        send(session, REWRITE, &rewritten).await?;
        send(session, REMOVE, &removed).await?;
        tally.jobs += rewritten.len();
        tally.removed += removed.len();
        if is_last {
            return Ok(());
        }
    }
}

/// `None` if the job is to be removed.
fn reassigned(mut job: Value, change: Change) -> Option<Value> {
    let is_plain = job["has_plain_key"] == true;
    if let Some(Value::String(grain)) = job.get_mut("grain") {
        if change.removes(grain, is_plain) {
            return None;
        }
        if let Some(new) = change.grain(grain).filter(|_| !is_plain) {
            *grain = new;
        }
    }
    if let Some(Value::Object(metadata)) = job.get_mut("metadata") {
        let text = |old: &str| change.value(old).unwrap_or_else(|| old.to_owned());
        let pairs = std::mem::take(metadata).into_iter();
        metadata.extend(pairs.map(|(key, value)| {
            (
                text(&key),
                value.as_str().map(text).map_or(value, Value::String),
            )
        }));
    }
    Some(job)
}
