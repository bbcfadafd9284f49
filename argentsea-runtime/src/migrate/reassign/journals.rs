//! Journals and job shards: their ids, their entries and their owners.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::hex::{from_hex, to_hex};
use super::keys::Change;
use super::tables::send;
use super::tally::Tally;
use super::{columns, content, embedded};
use crate::base::error::Error;
use crate::migrate::errors::refusal;
use crate::migrate::options::Options;
use crate::migrate::recode::Recoder;
use crate::migrate::session::{PerDialect, Session};

/// Journals are read together until they have this many bytes, and written in chunks of that size.
const BYTES: usize = 1 << 20;
const PAGE: usize = 1000;

const JOB_SHARDS: &str = "jobs/shards/";

/// A page of journals after the one that `$1` stands for. Each row starts with what stands for it.
const HEADS: PerDialect = [
    "SELECT journal_id, journal_id, format, content_length::text, snapshot_length::text, properties
    FROM orleans.journal WHERE journal_id > $1 ORDER BY 1 LIMIT 1000",
    "SELECT TOP (1000) CONVERT(varchar(64), KeyHash, 2), JournalId, Format, ContentLength, SnapshotLength, Properties
    FROM orleans.Journal WHERE KeyHash > CONVERT(varbinary(32), @P1, 2) ORDER BY KeyHash",
];

const CHUNKS: PerDialect = [
    "SELECT j.journal_id, pg_catalog.encode(c.bytes, 'hex')
    FROM pg_catalog.json_array_elements_text($1::json) AS m (id)
    JOIN orleans.journal AS j ON j.journal_id = m.id
    JOIN orleans.journal_chunk AS c ON (c.journal_id, c.segment) = (j.journal_id, j.segment)
    ORDER BY c.start_at",
    "SELECT j.JournalId, CONVERT(varchar(max), c.Bytes, 2)
    FROM OPENJSON(@P1) AS m
    JOIN orleans.Journal AS j ON j.KeyHash = HASHBYTES('SHA2_256', CAST(m.[value] AS nvarchar(2000)))
    JOIN orleans.JournalChunk AS c ON c.KeyHash = j.KeyHash AND c.Segment = j.Segment
    ORDER BY c.StartAt",
];

/// Gives how many it renamed.
const RENAME: PerDialect = [
    "WITH moved AS (
        UPDATE orleans.journal AS j SET journal_id = m.new_id
        FROM pg_catalog.json_to_recordset($1::json) AS m (id text, new_id text)
        WHERE j.journal_id = m.id AND NOT EXISTS (SELECT FROM orleans.journal AS t WHERE t.journal_id = m.new_id)
        RETURNING m.id, m.new_id),
    chunks AS (
        UPDATE orleans.journal_chunk AS c SET journal_id = m.new_id FROM moved AS m WHERE c.journal_id = m.id)
    SELECT count(*)::text FROM moved",
    "DECLARE @moved TABLE (OldHash varbinary(32) NOT NULL PRIMARY KEY, NewHash varbinary(32) NOT NULL, NewId nvarchar(2000) NOT NULL);
    INSERT INTO @moved (OldHash, NewHash, NewId)
    SELECT HASHBYTES('SHA2_256', m.id), HASHBYTES('SHA2_256', m.new_id), m.new_id
    FROM OPENJSON(@P1) WITH (id nvarchar(2000), new_id nvarchar(2000)) AS m
    WHERE NOT EXISTS (SELECT 1 FROM orleans.Journal AS t WHERE t.KeyHash = HASHBYTES('SHA2_256', m.new_id));
    UPDATE j SET KeyHash = m.NewHash, JournalId = m.NewId, IdStart = LEFT(m.NewId COLLATE Latin1_General_BIN2, 400)
    FROM @moved AS m JOIN orleans.Journal AS j ON j.KeyHash = m.OldHash;
    UPDATE c SET KeyHash = m.NewHash FROM @moved AS m JOIN orleans.JournalChunk AS c ON c.KeyHash = m.OldHash;
    SELECT COUNT(*) FROM @moved",
];

/// Starts a new segment, which is also the new version, and drops the old ones.
const RESTART: PerDialect = [
    "WITH heads AS (
        UPDATE orleans.journal AS j
        SET version = m.segment, segment = m.segment, content_length = m.total, snapshot_length = m.snapshot_total
        FROM pg_catalog.json_to_recordset($1::json) AS m (id text, segment uuid, total bigint, snapshot_total bigint)
        WHERE j.journal_id = m.id RETURNING m.id)
    DELETE FROM orleans.journal_chunk AS c USING heads WHERE c.journal_id = heads.id",
    "UPDATE j SET Version = m.segment, Segment = m.segment, ContentLength = m.total, SnapshotLength = m.snapshot_total
    FROM OPENJSON(@P1) WITH (id nvarchar(2000), segment uniqueidentifier, total bigint, snapshot_total bigint) AS m
    JOIN orleans.Journal AS j ON j.KeyHash = HASHBYTES('SHA2_256', m.id);
    DELETE c FROM OPENJSON(@P1) WITH (id nvarchar(2000)) AS m
    JOIN orleans.JournalChunk AS c ON c.KeyHash = HASHBYTES('SHA2_256', m.id)",
];

const ADD_CHUNKS: PerDialect = [
    "INSERT INTO orleans.journal_chunk (journal_id, segment, start_at, bytes)
    SELECT id, segment, start_at, pg_catalog.decode(hex, 'hex')
    FROM pg_catalog.json_to_recordset($1::json) AS m (id text, segment uuid, start_at bigint, hex text)",
    "INSERT INTO orleans.JournalChunk (KeyHash, Segment, StartAt, Bytes)
    SELECT HASHBYTES('SHA2_256', m.id), m.segment, m.start_at, CONVERT(varbinary(max), m.hex, 2)
    FROM OPENJSON(@P1) WITH (id nvarchar(2000), segment uniqueidentifier, start_at bigint, hex nvarchar(max)) AS m",
];

const SET_PROPERTIES: PerDialect = [
    "UPDATE orleans.journal AS j SET properties = m.properties, etag = m.etag
    FROM pg_catalog.json_to_recordset($1::json) AS m (id text, properties text, etag uuid) WHERE j.journal_id = m.id",
    "UPDATE j SET Properties = m.properties, Etag = m.etag
    FROM OPENJSON(@P1) WITH (id nvarchar(2000), properties nvarchar(max), etag uniqueidentifier) AS m
    JOIN orleans.Journal AS j ON j.KeyHash = HASHBYTES('SHA2_256', m.id)",
];

struct StoredJournal {
    id: String,
    format: String,
    length: usize,
    snapshot_length: usize,
    properties: String,
}

/// Contents come first, so that a journal which is renamed and met again is not read twice.
pub(super) async fn run(
    session: &mut Session,
    change: Change,
    options: &Options,
    tally: &mut Tally,
) -> Result<(), Error> {
    let (mut after, mut renames) = (String::new(), Vec::new());
    loop {
        let rows = session.query(HEADS, &[&after]).await?;
        let is_last = rows.len() < PAGE;
        let (mut group, mut bytes) = (Vec::new(), 0);
        for row in rows.into_iter().filter_map(|row| row.try_into().ok()) {
            let [place, id, format, length, snapshot, properties]: [String; 6] = row;
            after = place;
            let new_id = change.journal(&id);
            renames.extend(new_id.map(|new_id| json!({ "id": id, "new_id": new_id })));
            if change.from.is_none() && !id.starts_with(JOB_SHARDS) {
                continue;
            }
            let length = length.parse().unwrap_or(0);
            group.push(StoredJournal {
                id,
                format,
                length,
                snapshot_length: snapshot.parse().unwrap_or(0),
                properties,
            });
            bytes += length;
            if bytes >= BYTES {
                rewrite(session, &std::mem::take(&mut group), change, options, tally).await?;
                bytes = 0;
            }
        }
        rewrite(session, &group, change, options, tally).await?;
        if is_last {
            break;
        }
    }
    let renamed = send(session, RENAME, &renames).await?;
    tally.journals += renamed;
    tally.left += renames.len().saturating_sub(renamed);
    Ok(())
}

async fn rewrite(
    session: &mut Session,
    group: &[StoredJournal],
    change: Change,
    options: &Options,
    tally: &mut Tally,
) -> Result<(), Error> {
    let ids = json!(Vec::from_iter(group.iter().map(|it| &it.id))).to_string();
    let mut contents = HashMap::<String, Vec<u8>>::new();
    for row in session.query(CHUNKS, &[&ids]).await? {
        if let Ok([id, hex]) = <[String; 2]>::try_from(row) {
            contents.entry(id).or_default().extend(from_hex(&hex));
        }
    }
    let (mut heads, mut chunks, mut released) = (Vec::new(), Vec::new(), Vec::new());
    for journal in group {
        let (id, old) = (
            &journal.id,
            contents.remove(&journal.id).unwrap_or_default(),
        );
        let new = match old.len() == journal.length {
            true => match journal.rewritten(&old, change, &options.codecs, tally)? {
                None => journal.searched(&old, change, options, session)?,
                new => new,
            },
            false => None,
        };
        let new = new.filter(|(new, _)| *new != old);
        if id.starts_with(JOB_SHARDS) && (change.from.is_some() || new.is_some()) {
            released.extend(journal.without_owner());
        }
        let Some((new, snapshot)) = new else {
            continue;
        };
        tally.journals += usize::from(change.journal(id).is_none());
        let segment = Uuid::new_v4().to_string();
        heads.push(
            json!({ "id": id, "segment": segment, "total": new.len(), "snapshot_total": snapshot }),
        );
        chunks.extend(new.chunks(BYTES).zip((0_usize..).step_by(BYTES)).map(|(bytes, start)| {
            json!({ "id": id, "segment": segment, "start_at": start, "hex": to_hex(bytes) })
        }));
    }
    send(session, RESTART, &heads).await?;
    // Only a journal's last chunk is short, so a request has at most a few full ones.
    let is_short = |chunk: &Value| chunk["hex"].as_str().is_some_and(|it| it.len() < 2 * BYTES);
    for some in chunks.split_inclusive(|chunk| !is_short(chunk)) {
        send(session, ADD_CHUNKS, some).await?;
    }
    send(session, SET_PROPERTIES, &released).await.map(drop)
}

impl StoredJournal {
    /// Its new content, and how much of that is the snapshot.
    fn rewritten(
        &self,
        old: &[u8],
        change: Change,
        codecs: &[Recoder],
        tally: &mut Tally,
    ) -> Result<Option<(Vec<u8>, usize)>, Error> {
        let new = if self.id.starts_with(JOB_SHARDS) {
            let new = content::rewrite_jobs(old, change);
            tally.removed += new.as_ref().map_or(0, |(_, removed)| *removed);
            new.map(|(new, _)| new)
        } else {
            content::rewrite(&self.format, old, change, codecs)?
        };
        // The snapshot's length only decides when to compact, so it need not be exact.
        Ok(new.map(|new| {
            let snapshot = self.snapshot_length.min(new.len());
            (new, snapshot)
        }))
    }

    /// The same for bytes that no `Journal` wrote, which are treated as a column's value is.
    fn searched(
        &self,
        old: &[u8],
        change: Change,
        options: &Options,
        session: &Session,
    ) -> Result<Option<(Vec<u8>, usize)>, Error> {
        let (format, name) = (&self.format, session.pick(columns::JOURNALS));
        let is_keys = columns::stated(options, session.dialect, name);
        if change.from.is_none() || is_keys == Some(false) {
            return Ok(None);
        }
        let new = embedded::rewrite(old, change, is_keys.is_some()).map_err(|_| {
            refusal(format_args!(
                "a journal in the format `{format}` holds what may be keys of the old shard; say \
                 whether such journals' keys change (--shard-column {name}) or stay (--keep-column {name})"
            ))
        })?;
        let snapshot = self.snapshot_length.min(new.as_ref().map_or(0, Vec::len));
        Ok(new.map(|new| (new, snapshot)))
    }

    /// The silo that owns the original does not know of the copy, and no other would claim it.
    fn without_owner(&self) -> Option<Value> {
        let mut properties: Map<String, Value> = serde_json::from_str(&self.properties).ok()?;
        properties.remove("owner")?;
        properties.insert("closed".into(), "true".into());
        let (properties, etag) = (json!(properties).to_string(), Uuid::new_v4().to_string());
        Some(json!({ "id": self.id, "properties": properties, "etag": etag }))
    }
}
