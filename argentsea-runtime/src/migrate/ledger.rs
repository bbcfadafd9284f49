//! What a database records of its scripts and of itself. This is a stored format: later releases
//! must read all that is written here.

use std::collections::HashMap;

use argentsea_catalog::bundle::{Runnable, Runs};
use argentsea_catalog::{Dialect, Scope};
use sha2::{Digest, Sha256};

use super::errors::refusal;
use super::session::{PerDialect, Session};
use crate::base::error::Error;
use crate::driver::Identity;

/// Format 2 added the columns `package`, `moved_entry` and `overrides`.
const FORMAT: &str = "2";

/// The outcome of a script that runs again when it changes.
const REPEATABLE: &str = "repeatable";

pub(super) const UNREADABLE: &str =
    "cannot read the ledger, which takes the login that migrates (--user)";

pub(super) const EXISTS: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_tables WHERE schemaname = 'argentsea_meta' AND tablename = 'ledger'",
    "SELECT N'true' WHERE OBJECT_ID(N'argentsea_meta.ledger', N'U') IS NOT NULL",
];

const CREATE: PerDialect = [
    "CREATE SCHEMA IF NOT EXISTS argentsea_meta;
    CREATE TABLE argentsea_meta.ledger (
        entry_no       integer PRIMARY KEY,
        format_version smallint NOT NULL,
        scope          text NOT NULL,
        script         text NOT NULL,
        sha256         text NOT NULL,
        outcome        text NOT NULL,
        shipped_in     text,
        recorded_at    timestamptz NOT NULL DEFAULT pg_catalog.clock_timestamp(),
        recorded_by    text NOT NULL DEFAULT session_user)",
    "IF SCHEMA_ID(N'argentsea_meta') IS NULL EXEC (N'CREATE SCHEMA argentsea_meta');
    CREATE TABLE argentsea_meta.ledger (
        entry_no       int NOT NULL CONSTRAINT PK_ledger PRIMARY KEY,
        format_version smallint NOT NULL,
        scope          nvarchar(16) NOT NULL,
        script         nvarchar(4000) NOT NULL,
        sha256         nvarchar(64) NOT NULL,
        outcome        nvarchar(16) NOT NULL,
        shipped_in     nvarchar(128) NULL,
        recorded_at    datetime2(3) NOT NULL DEFAULT SYSUTCDATETIME(),
        recorded_by    nvarchar(128) NULL DEFAULT SUSER_NAME())",
];

/// A new ledger gets these in the same way as one of format 1.
const ADD_COLUMNS: PerDialect = [
    "ALTER TABLE argentsea_meta.ledger
        ADD COLUMN IF NOT EXISTS package     text,
        ADD COLUMN IF NOT EXISTS moved_entry integer,
        ADD COLUMN IF NOT EXISTS overrides   integer",
    "IF COL_LENGTH(N'argentsea_meta.ledger', N'package') IS NULL
        ALTER TABLE argentsea_meta.ledger ADD package nvarchar(200) NULL;
    IF COL_LENGTH(N'argentsea_meta.ledger', N'moved_entry') IS NULL
        ALTER TABLE argentsea_meta.ledger ADD moved_entry int NULL;
    IF COL_LENGTH(N'argentsea_meta.ledger', N'overrides') IS NULL
        ALTER TABLE argentsea_meta.ledger ADD overrides int NULL",
];

/// Asked first, since a later format may have other columns.
const NEWEST_FORMAT: &str =
    "SELECT CAST(COALESCE(MAX(format_version), 1) AS varchar(10)) FROM argentsea_meta.ledger";

const READ_FORMAT_1: &str =
    "SELECT CAST(l.entry_no AS varchar(10)), scope, script, sha256, outcome, shipped_in, '', '', ''
    FROM argentsea_meta.ledger AS l ORDER BY l.entry_no";

const READ: &str =
    "SELECT CAST(l.entry_no AS varchar(10)), scope, script, sha256, outcome, shipped_in, package,
        CAST(moved_entry AS varchar(10)), CAST(overrides AS varchar(10))
    FROM argentsea_meta.ledger AS l ORDER BY l.entry_no";

const APPEND: PerDialect = [
    "INSERT INTO argentsea_meta.ledger
        (entry_no, format_version, scope, script, sha256, outcome, shipped_in, package, moved_entry, overrides)
    VALUES ($1::integer, $2::smallint, $3, $4, $5, $6, NULLIF($7, ''), NULLIF($8, ''),
        NULLIF($9, '')::integer, $10::integer)",
    "INSERT INTO argentsea_meta.ledger
        (entry_no, format_version, scope, script, sha256, outcome, shipped_in, package, moved_entry, overrides)
    VALUES (CAST(@P1 AS int), CAST(@P2 AS smallint), @P3, @P4, @P5, @P6, NULLIF(@P7, N''), NULLIF(@P8, N''),
        CAST(NULLIF(@P9, N'') AS int), CAST(@P10 AS int))",
];

/// A script as a database last recorded it.
#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    /// The crate that has it. Shipped scripts and the rows of format 1 have none.
    pub package: Option<String>,
    pub script: String,
    pub checksum: String,
    /// For a shipped script, its release.
    pub release: Option<String>,
    /// The key of the last row that ran, adopted or accepted it.
    pub number: u32,
    /// Whether it ran as a script that may change, and so may also be deleted.
    pub is_repeatable: bool,
    /// How many shipped routines it replaces.
    pub overrides: usize,
    /// The crates that had it before, each with its checksum at the time.
    pub former: Vec<(String, String)>,
}

/// Why a row was added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Event {
    Applied,
    Adopted,
    EditAccepted,
}

/// The ledger, as far as it concerns one kind of database. Rows are only added, until the
/// database ceases to be of that kind.
pub(super) struct Ledger {
    pub exists: bool,
    /// Whether the table is known to have the columns of the current format.
    pub is_current: bool,
    /// In the order in which the scripts first ran.
    pub entries: Vec<Entry>,
    pub scope: Scope,
    /// The key of the last row. Two runs that got past the lock could not both add the next.
    pub last: u32,
}

/// The SHA-256 of the text in UTF-8, with line feeds for line breaks, and with no byte order mark
/// and no white space at its end.
pub(super) fn checksum(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let text = text.trim_end_matches([' ', '\t', '\n', '\r', '\u{1a}']);
    let digest = Sha256::digest(text.replace("\r\n", "\n").replace('\r', "\n"));
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Entry {
    pub fn move_to(&mut self, package: Option<String>, script: String, overrides: usize) {
        let former = std::mem::replace(&mut self.package, package);
        self.former
            .extend(former.map(|name| (name, self.checksum.clone())));
        (self.script, self.overrides) = (script, overrides);
    }
}

impl Ledger {
    pub fn absent(scope: Scope) -> Self {
        Self {
            exists: false,
            is_current: false,
            entries: Vec::new(),
            scope,
            last: 0,
        }
    }

    pub async fn read(session: &mut Session, scope: Scope) -> Result<Self, Error> {
        let mut ledger = Self::absent(scope);
        ledger.exists = session.is_true(EXISTS, &[]).await?;
        if !ledger.exists {
            return Ok(ledger);
        }
        let format = session.rows(NEWEST_FORMAT).await;
        let format = format.map_err(|error| error.within(UNREADABLE))?;
        ledger.is_current = format == [[FORMAT]];
        if !ledger.is_current && format != [["1"]] {
            return Err(refusal(
                "its ledger was written by a newer release of ArgentSea; use that release",
            ));
        }
        let read = if ledger.is_current {
            READ
        } else {
            READ_FORMAT_1
        };
        let present = |text: String| Some(text).filter(|text| !text.is_empty());
        let mut places = HashMap::new();
        for row in session.rows(read).await? {
            let [
                number,
                of,
                script,
                checksum,
                outcome,
                release,
                package,
                moved,
                overrides,
            ] = row;
            ledger.last = number.parse().unwrap_or(ledger.last);
            if of != scope.keyword() {
                continue;
            }
            let (package, overrides) = (present(package), overrides.parse().unwrap_or(0));
            let key = (package.clone(), script.clone());
            let moved = moved.parse::<u32>().ok();
            if let Some(place) =
                moved.and_then(|it| ledger.entries.iter().position(|entry| entry.number == it))
            {
                let entry = &mut ledger.entries[place];
                places.remove(&(entry.package.clone(), entry.script.clone()));
                places.insert(key, place);
                entry.move_to(package, script, overrides);
                continue;
            }
            let place = *places.entry(key).or_insert(ledger.entries.len());
            let mut entry = Entry {
                package,
                script,
                checksum,
                release: present(release),
                number: ledger.last,
                is_repeatable: outcome == REPEATABLE,
                overrides,
                former: Vec::new(),
            };
            match ledger.entries.get_mut(place) {
                Some(earlier) => {
                    entry.former = std::mem::take(&mut earlier.former);
                    *earlier = entry;
                }
                None => ledger.entries.push(entry),
            }
        }
        Ok(ledger)
    }

    /// Creates the table, or adds the columns that it lacks.
    pub async fn prepare(&self, session: &mut Session) -> Result<(), Error> {
        if !self.exists {
            session.execute(session.pick(CREATE)).await?;
        }
        if !self.is_current {
            session.execute(session.pick(ADD_COLUMNS)).await?;
        }
        Ok(())
    }

    /// Adds a row which says that an entry now has the package and the name given in it.
    pub async fn append_move(&mut self, session: &mut Session, entry: &Entry) -> Result<(), Error> {
        self.last += 1;
        let row = [
            &self.last.to_string(),
            FORMAT,
            self.scope.keyword(),
            &entry.script,
            &entry.checksum,
            "moved",
            "",
            entry.package.as_deref().unwrap_or_default(),
            &entry.number.to_string(),
            &entry.overrides.to_string(),
        ];
        session.query(APPEND, &row).await.map(drop)
    }

    /// Adds the row with the key `number`.
    pub async fn append(
        &self,
        session: &mut Session,
        number: u32,
        package: Option<&str>,
        script: &Runnable,
        event: Event,
    ) -> Result<(), Error> {
        let outcome = match event {
            Event::Applied if matches!(script.runs, Runs::OnChange | Runs::WithOthers) => {
                REPEATABLE
            }
            Event::Applied => "applied",
            Event::Adopted => "adopted",
            Event::EditAccepted => "edit accepted",
        };
        let row = [
            &number.to_string(),
            FORMAT,
            self.scope.keyword(),
            &script.name,
            &checksum(&script.text),
            outcome,
            script.release.as_deref().unwrap_or_default(),
            package.unwrap_or_default(),
            "",
            &script.overrides.len().to_string(),
        ];
        session.query(APPEND, &row).await.map(drop)
    }
}

/// Replaces the record that each new connection reads.
pub(super) async fn write_identity(
    session: &mut Session,
    identity: &Identity,
) -> Result<(), Error> {
    let labels = identity.0.iter().map(|part| match part {
        Some(id) => format!("'shard {id}'"),
        None => "'common'".to_owned(),
    });
    let labels = Vec::from_iter(labels);
    let name = "argentsea_meta.shard_identity";
    let steps = match session.dialect {
        Dialect::Postgres => vec![
            format!("DROP TYPE IF EXISTS {name}"),
            format!("CREATE TYPE {name} AS ENUM ({})", labels.join(", ")),
        ],
        Dialect::SqlServer => vec![
            format!("DROP PROCEDURE IF EXISTS {name}"),
            format!(
                "CREATE PROCEDURE {name} AS SELECT N{}",
                labels.join(" UNION ALL SELECT N")
            ),
            format!("GRANT EXECUTE ON {name} TO public"),
        ],
    };
    for sql in steps {
        session.execute(&sql).await?;
    }
    Ok(())
}
