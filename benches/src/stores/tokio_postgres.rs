//! Hand-written code over prepared statements: the deadpool peer, and the three baselines.

use deadpool_postgres::{Manager, Pool};
use tokio_postgres::types::{Json, ToSql, Type};
use tokio_postgres::{Client, NoTls, Row, Statement};
use uuid::Uuid;

use super::{LOAD, Record, Store, WRITE, phones};
use crate::Result;
use crate::model::{Key, Phone, Profile};

/// The work of the routines, by a login that may use the tables. It needs no key's text.
const PLAIN_LOAD: [&str; 2] = [
    "SELECT etag, name, email, city, plan, visits, score, active, token, seen FROM ws.plain WHERE id = $1",
    "SELECT etag, name, email, city, plan, visits, score, active, token, seen, c.*
     FROM ws.parent,
     (SELECT array_agg(number ORDER BY ordinal), array_agg(kind ORDER BY ordinal)
      FROM ws.parent_phones WHERE id = $1) AS c
     WHERE id = $1",
];
const PLAIN_WRITE: [&str; 2] = [
    "UPDATE ws.plain
     SET (etag, name, email, city, plan, visits, score, active, token, seen) = ($2, $4, $5, $6, $7, $8, $9, $10, $11, $12)
     WHERE id = $3 AND etag = $1",
    "UPDATE ws.parent
     SET (etag, name, email, city, plan, visits, score, active, token, seen) = ($2, $4, $5, $6, $7, $8, $9, $10, $11, $12)
     WHERE id = $3 AND etag = $1",
];

/// The key's text, if it is the statement's first parameter, as it is of the routines.
fn key_text(statement: &Statement, key: Key) -> Option<String> {
    (statement.params()[0] == Type::TEXT).then(|| key.sharded().to_string())
}

pub fn profile(row: &Row) -> Result<Profile> {
    Ok(Profile {
        name: row.try_get(1)?,
        email: row.try_get(2)?,
        city: row.try_get(3)?,
        plan: row.try_get(4)?,
        visits: row.try_get(5)?,
        score: row.try_get(6)?,
        active: row.try_get(7)?,
        token: row.try_get(8)?,
        seen: row.try_get(9)?,
    })
}

async fn load(client: &Client, statement: &Statement, key: Key) -> Result<Record> {
    let text = key_text(statement, key);
    let params: [&(dyn ToSql + Sync); 2] = [&text, &key.id];
    let row = (client.query_one(statement, &params[usize::from(text.is_none())..])).await?;
    Ok(Record {
        key,
        etag: row.try_get(0)?,
        profile: profile(&row)?,
        phones: match key.has_children {
            true => phones(row.try_get(10)?, row.try_get(11)?),
            false => Vec::new(),
        },
    })
}

async fn write(client: &Client, statement: &Statement, record: &mut Record) -> Result<()> {
    let (key, it, etag) = (record.key, &record.profile, Uuid::new_v4());
    let text = key_text(statement, key);
    let params: [&(dyn ToSql + Sync); 13] = [
        &text,
        &record.etag,
        &etag,
        &key.id,
        &it.name,
        &it.email,
        &it.city,
        &it.plan,
        &it.visits,
        &it.score,
        &it.active,
        &it.token,
        &it.seen,
    ];
    let params = &params[usize::from(text.is_none())..];
    let count = client.execute(statement, params).await?;
    settle(record, count, etag)
}

fn settle(record: &mut Record, changed: u64, etag: Uuid) -> Result<()> {
    record.etag = etag;
    (changed == 1)
        .then_some(())
        .ok_or_else(|| "a conflict".into())
}

fn pools(urls: &[String], size: usize) -> Result<Vec<Pool>> {
    let pool = |url: &String| {
        let manager = Manager::new(url.parse()?, NoTls);
        Ok(Pool::builder(manager).max_size(size).build()?)
    };
    urls.iter().map(pool).collect()
}

pub struct Pooled {
    pools: Vec<Pool>,
    load: [&'static str; 2],
    write: [&'static str; 2],
}

impl Pooled {
    pub fn with_routines(urls: &[String], size: usize) -> Result<Self> {
        Ok(Self {
            pools: pools(urls, size)?,
            load: LOAD,
            write: WRITE,
        })
    }

    pub fn with_plain_sql(urls: &[String], size: usize) -> Result<Self> {
        Ok(Self {
            pools: pools(urls, size)?,
            load: PLAIN_LOAD,
            write: PLAIN_WRITE,
        })
    }
}

impl Store for Pooled {
    type Handle = Record;

    async fn load(&self, key: Key) -> Result<Record> {
        let client = self.pools[key.tenant].get().await?;
        let sql = self.load[usize::from(key.has_children)];
        load(&client, &client.prepare_cached(sql).await?, key).await
    }

    async fn write(&self, record: &mut Record) -> Result<()> {
        let client = self.pools[record.key.tenant].get().await?;
        let sql = self.write[usize::from(record.key.has_children)];
        write(&client, &client.prepare_cached(sql).await?, record).await
    }
}

pub async fn connect(url: &str) -> Result<Client> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

/// Callers share a few connections, and send without waiting for each other's replies.
pub struct Pipelined(Vec<Vec<Line>>);

struct Line {
    client: Client,
    load: [Statement; 2],
    write: [Statement; 2],
}

impl Pipelined {
    pub async fn new(urls: &[String], size: usize) -> Result<Self> {
        let mut tenants = Vec::new();
        for url in urls {
            let mut lines = Vec::new();
            for _ in 0..size {
                let client = connect(url).await?;
                lines.push(Line {
                    load: [
                        client.prepare(LOAD[0]).await?,
                        client.prepare(LOAD[1]).await?,
                    ],
                    write: [
                        client.prepare(WRITE[0]).await?,
                        client.prepare(WRITE[1]).await?,
                    ],
                    client,
                });
            }
            tenants.push(lines);
        }
        Ok(Self(tenants))
    }

    fn line(&self, key: Key) -> &Line {
        let lines = &self.0[key.tenant];
        &lines[key.id as usize % lines.len()]
    }
}

impl Store for Pipelined {
    type Handle = Record;

    async fn load(&self, key: Key) -> Result<Record> {
        let line = self.line(key);
        load(&line.client, &line.load[usize::from(key.has_children)], key).await
    }

    async fn write(&self, record: &mut Record) -> Result<()> {
        let line = self.line(record.key);
        let statement = &line.write[usize::from(record.key.has_children)];
        write(&line.client, statement, record).await
    }
}

pub struct Blob(Vec<Pool>);

impl Blob {
    pub fn new(urls: &[String], size: usize) -> Result<Self> {
        pools(urls, size).map(Self)
    }

    /// Copies the records from the tables.
    pub const FILL: &str = "
        INSERT INTO ws.blob
        SELECT 'ws.plain', id, gen_random_uuid(), json_build_array(t, '[]'::json) FROM ws.plain AS t
        UNION ALL
        SELECT 'ws.parent', id, gen_random_uuid(), json_build_array(t, (
            SELECT json_agg(json_build_object('number', number, 'kind', kind) ORDER BY ordinal)
            FROM ws.parent_phones AS c WHERE c.id = t.id))
        FROM ws.parent AS t";
}

impl Store for Blob {
    type Handle = Record;

    async fn load(&self, key: Key) -> Result<Record> {
        let client = self.0[key.tenant].get().await?;
        let sql = "SELECT etag, state FROM ws.blob WHERE state_name = $1 AND id = $2";
        let statement = client.prepare_cached(sql).await?;
        let row = (client.query_one(&statement, &[&key.state_name(), &key.id])).await?;
        let Json::<(Profile, Vec<Phone>)>((profile, phones)) = row.try_get(1)?;
        Ok(Record {
            key,
            etag: row.try_get(0)?,
            profile,
            phones,
        })
    }

    async fn write(&self, record: &mut Record) -> Result<()> {
        let (key, etag) = (record.key, Uuid::new_v4());
        let client = self.0[key.tenant].get().await?;
        let sql = "UPDATE ws.blob SET etag = $4, state = $5 WHERE state_name = $1 AND id = $2 AND etag = $3";
        let statement = client.prepare_cached(sql).await?;
        let state = Json((&record.profile, &record.phones));
        let params: [&(dyn ToSql + Sync); 5] =
            [&key.state_name(), &key.id, &record.etag, &etag, &state];
        let count = client.execute(&statement, &params).await?;
        settle(record, count, etag)
    }
}
