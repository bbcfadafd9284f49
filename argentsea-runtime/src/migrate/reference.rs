//! What a database records of the definitions that its scripts left. This is a stored format.

use serde::{Deserialize, Serialize};

use super::errors::refusal;
use super::ledger::UNREADABLE;
use super::objects::Snapshot;
use super::session::{PerDialect, Session};
use crate::base::error::Error;

const FORMAT: &str = "1";

const EXISTS: PerDialect = [
    "SELECT (pg_catalog.to_regclass('argentsea_meta.reference') IS NOT NULL)::text",
    "SELECT N'true' WHERE OBJECT_ID(N'argentsea_meta.reference', N'U') IS NOT NULL",
];

const CREATE: PerDialect = [
    "CREATE TABLE argentsea_meta.reference (
        format_version smallint PRIMARY KEY,
        entry_no       integer NOT NULL,
        is_finished    boolean NOT NULL,
        definitions    text NOT NULL)",
    "CREATE TABLE argentsea_meta.reference (
        format_version smallint NOT NULL CONSTRAINT PK_reference PRIMARY KEY,
        entry_no       int NOT NULL,
        is_finished    bit NOT NULL,
        definitions    nvarchar(max) NOT NULL)",
];

const WRITE: PerDialect = [
    "INSERT INTO argentsea_meta.reference VALUES ($1::smallint, $2::integer, $3::boolean, $4)
    ON CONFLICT (format_version) DO UPDATE
    SET entry_no = excluded.entry_no, is_finished = excluded.is_finished, definitions = excluded.definitions",
    "UPDATE argentsea_meta.reference SET entry_no = CAST(@P2 AS int), is_finished = CAST(@P3 AS bit), definitions = @P4
    WHERE format_version = CAST(@P1 AS smallint);
    IF @@ROWCOUNT = 0 INSERT INTO argentsea_meta.reference
    VALUES (CAST(@P1 AS smallint), CAST(@P2 AS int), CAST(@P3 AS bit), @P4)",
];

const READ: &str =
    "SELECT CAST(format_version AS varchar(10)), CAST(entry_no AS varchar(10)), definitions
    FROM argentsea_meta.reference AS r ORDER BY r.format_version DESC";

const FINISHED_AT: &str = "SELECT CAST(entry_no AS varchar(10)) FROM argentsea_meta.reference
    WHERE is_finished = 'true'";

/// There is one for the whole database, whichever crates and kinds of script it has had.
#[derive(Serialize, Deserialize)]
pub(super) struct Reference {
    /// The last row of the ledger that `expected` accounts for.
    #[serde(skip)]
    pub entry: u32,
    pub expected: Snapshot,
    /// What may or may not be the scripts' work, in words. `expected` is without it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<String>,
}

impl Reference {
    pub async fn read(session: &mut Session) -> Result<Option<Self>, Error> {
        let rows = rows(session, READ).await?;
        let Some([format, entry, definitions]) = rows.first() else {
            return Ok(None);
        };
        if format != FORMAT {
            return Err(refusal(
                "its reference was written by a newer release of ArgentSea; use that release",
            ));
        }
        // One that is damaged is made again, as one that is absent would be.
        let reference = serde_json::from_str(definitions)
            .ok()
            .zip(entry.parse().ok());
        Ok(reference.map(|(reference, entry)| Self { entry, ..reference }))
    }

    /// Whether the reference accounts for the ledger as far as `entry`, beyond doubt. This does not fetch it.
    pub async fn is_finished_at(session: &mut Session, entry: u32) -> Result<bool, Error> {
        Ok(rows(session, FINISHED_AT).await? == [[entry.to_string()]])
    }

    /// The ledger must exist.
    pub async fn write(&self, session: &mut Session) -> Result<(), Error> {
        let written = async {
            if !session.is_true(EXISTS, &[]).await? {
                session.execute(session.pick(CREATE)).await?;
            }
            let definitions = serde_json::to_string(self).map_err(refusal)?;
            let (entry, is_finished) = (
                self.entry.to_string(),
                self.unconfirmed.is_empty().to_string(),
            );
            (session.query(WRITE, &[FORMAT, &entry, &is_finished, &definitions])).await
        };
        let written = written.await.map(drop);
        written.map_err(|error| error.within("cannot record the definitions"))
    }
}

async fn rows<const N: usize>(session: &mut Session, sql: &str) -> Result<Vec<[String; N]>, Error> {
    if !session.is_true(EXISTS, &[]).await? {
        return Ok(Vec::new());
    }
    (session.rows(sql).await).map_err(|error| error.within(UNREADABLE))
}
