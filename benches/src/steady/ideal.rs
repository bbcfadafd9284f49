//! The most that batching could give: full batches one after another, with no callers to wait for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use futures_util::future::try_join_all;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Statement};
use uuid::Uuid;

use super::round::{Contender, RECORDS};
use crate::Result;
use crate::model::{Key, Profile};
use crate::report::figures::{Figures, milliseconds};
use crate::stores::statements::{Sql, connect, profile};
use crate::stores::{Handle, Record};
use crate::workload::{Call, Work};

/// The first of each calls the routine that ArgentSea calls. The second works on the table, and
/// neither finds tombstones nor passes over locked rows.
const LOAD: [&str; 2] = [
    "SELECT record_etag, name, email, city, plan, visits, score, active, token, seen
     FROM ws.batch_read_plain_v1(false, $1, $2)",
    "SELECT etag, name, email, city, plan, visits, score, active, token, seen FROM ws.plain WHERE id = ANY ($1)",
];
const WRITE: [&str; 2] = [
    "SELECT * FROM ws.batch_write_plain_v1(false, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $13, $11, $12, $14)",
    "UPDATE ws.plain AS t
     SET (name, email, city, plan, visits, score, active, token, seen, etag) = (k.b, k.c, k.d, k.e, k.f, k.g, k.h, k.i, k.j, k.l)
     FROM (SELECT unnest($1::integer[]), unnest($2::text[]), unnest($3::text[]), unnest($4::text[]),
         unnest($5::smallint[]), unnest($6::bigint[]), unnest($7::float8[]), unnest($8::boolean[]), unnest($9::uuid[]),
         unnest($10::timestamptz[]), unnest($11::uuid[]), unnest($12::uuid[])) AS k (a, b, c, d, e, f, g, h, i, j, k, l)
     WHERE t.id = k.a AND t.etag = k.k",
];

/// Planning each batch for its size would take longer than running it.
const ONE_PLAN: &str = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off";

pub struct Ideal(Vec<Arc<Lane>>);

/// A connection, and the records of the callers that share it, in ascending order.
struct Lane {
    client: Client,
    load: Statement,
    write: Statement,
    keys: Vec<Key>,
}

impl Ideal {
    /// Each tenant's callers are divided among `lanes` connections.
    pub async fn new(urls: &[String], work: Work, lanes: usize, sql: Sql) -> Result<Self> {
        let kind = usize::from(!matches!(sql, Sql::Routines));
        let open = async |tenant: usize, lane: usize| -> Result<_> {
            let client = connect(&urls[tenant]).await?;
            if kind == 1 {
                client.batch_execute(ONE_PLAN).await?;
            }
            let is_own = |key: &Key| key.tenant == tenant && key.id as usize % lanes == lane;
            Ok(Arc::new(Lane {
                load: client.prepare(LOAD[kind]).await?,
                write: client.prepare(WRITE[kind]).await?,
                keys: Vec::from_iter(work.keys().filter(is_own)),
                client,
            }))
        };
        let all =
            (0..work.tenants).flat_map(|tenant| (0..lanes).map(move |lane| open(tenant, lane)));
        try_join_all(all).await.map(Self)
    }
}

impl Contender for Ideal {
    fn run(&self, runtime: &Runtime, work: Work, length: Duration) -> Result<(Figures, u64)> {
        let load_all = || runtime.block_on(try_join_all(self.0.iter().map(|it| it.load(&it.keys))));
        let records = load_all()?;
        let (start, cpu) = (Instant::now(), ProcessTime::now());
        let lanes = (self.0.iter().zip(records))
            .map(|(lane, own)| tokio::spawn(lane.clone().run(work.call, own, start + length)));
        let ended = runtime.block_on(async { try_join_all(lanes).await })?;
        let (elapsed, cpu) = (start.elapsed(), cpu.elapsed());

        let mut latencies = Vec::new();
        for (ended, stored) in ended.into_iter().zip(load_all()?) {
            let (written, times) = ended?;
            if (written.iter().map(|it| &it.profile)).ne(stored.iter().map(|it| &it.profile)) {
                return Err("a record is not as it was last written".into());
            }
            latencies.extend(times);
        }
        let figures = Figures::of_calls(&mut latencies, elapsed, cpu);
        Ok((figures, latencies.len() as u64))
    }
}

impl Lane {
    /// Returns each call's milliseconds.
    async fn run(
        self: Arc<Self>,
        call: Call,
        mut own: Vec<Record>,
        end: Instant,
    ) -> Result<(Vec<Record>, Vec<f64>)> {
        let (mut random, mut keys) = (fastrand::Rng::new(), self.keys.clone());
        let (replies, callers): (Vec<_>, Vec<_>) = (keys.iter())
            .map(|_| {
                let (reply, replies) = mpsc::unbounded_channel();
                (reply, tokio::spawn(caller(replies)))
            })
            .unzip();
        loop {
            if call == Call::Load {
                // One from each part of the table, so that they differ and ascend.
                let part = RECORDS / keys.len() as i32;
                for (key, place) in keys.iter_mut().zip(0..) {
                    key.id = place * part + random.i32(0..part);
                }
                for (reply, record) in replies.iter().zip(self.load(&keys).await?) {
                    reply.send(Some(record)).map_err(|_| "a caller has gone")?;
                }
            } else {
                self.write(&mut own).await?;
                for reply in &replies {
                    reply.send(None).map_err(|_| "a caller has gone")?;
                }
            }
            if Instant::now() >= end {
                break;
            }
        }
        drop(replies);
        Ok((own, try_join_all(callers).await?.concat()))
    }

    async fn load(&self, keys: &[Key]) -> Result<Vec<Record>> {
        let ids = Vec::from_iter(keys.iter().map(|key| key.id));
        let texts = texts(keys, self.load.params().len() > 1);
        let values: [&(dyn ToSql + Sync); 2] = [&ids, &texts];
        let rows = (self
            .client
            .query(&self.load, &values[..self.load.params().len()]))
        .await?;
        if rows.len() != keys.len() {
            return Err("a batch gave other records".into());
        }
        let record = |(row, &key)| -> Result<Record> {
            let (profile, phones) = (profile(row)?, Vec::new());
            let mut record = Record {
                key,
                etag: row.try_get(0)?,
                profile,
                phones,
            };
            record.check(key).map(|()| record)
        };
        rows.iter().zip(keys).map(record).collect()
    }

    async fn write(&self, records: &mut [Record]) -> Result<()> {
        fn column<'a, T>(records: &'a [Record], field: fn(&'a Profile) -> T) -> Vec<T> {
            Vec::from_iter(records.iter().map(|it| field(&it.profile)))
        }
        let expected = Vec::from_iter(records.iter().map(|it| it.etag));
        for record in records.iter_mut() {
            record.profile.visits += 1;
            record.etag = Uuid::from_u128(fastrand::u128(..));
        }
        let count = self.write.params().len();
        let values: [&(dyn ToSql + Sync); 14] = [
            &Vec::from_iter(self.keys.iter().map(|key| key.id)),
            &column(records, |it| &it.name),
            &column(records, |it| &it.email),
            &column(records, |it| &it.city),
            &column(records, |it| it.plan),
            &column(records, |it| it.visits),
            &column(records, |it| it.score),
            &column(records, |it| it.active),
            &column(records, |it| it.token),
            &column(records, |it| it.seen),
            &expected,
            &Vec::from_iter(records.iter().map(|it| it.etag)),
            &texts(&self.keys, count > 12),
            &column(records, |_| true),
        ];
        match self.client.execute(&self.write, &values[..count]).await? == records.len() as u64 {
            true => Ok(()),
            false => Err("a conflict".into()),
        }
    }
}

/// A task that is woken with each reply, as any client's caller is. Returns each call's milliseconds.
async fn caller(mut replies: mpsc::UnboundedReceiver<Option<Record>>) -> Vec<f64> {
    let (mut latencies, mut start) = (Vec::with_capacity(1024), Instant::now());
    while replies.recv().await.is_some() {
        let now = Instant::now();
        latencies.push(milliseconds(now - start));
        start = now;
    }
    latencies
}

fn texts(keys: &[Key], is_needed: bool) -> Vec<String> {
    let needed = keys.iter().filter(|_| is_needed);
    Vec::from_iter(needed.map(|key| key.sharded().to_string()))
}
