//! Makes a copy of one tenant's database wholly another's.
//!
//! It runs in the transaction that writes the new identity, so a killed run changes nothing. It
//! works on the stored formats, as the runtime would refuse the database until it is done.

mod columns;
mod content;
mod embedded;
mod hex;
mod jobs;
mod journals;
mod keys;
mod receipts;
mod tables;
mod tally;
mod values;

use self::keys::Change;
use self::tally::Tally;
use super::fleet::Target;
use super::options::Options;
use super::session::{PerDialect, Session};
use crate::base::error::Error;

const HAS_SHIPPED_TABLES: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_tables WHERE schemaname = 'orleans' AND tablename = 'journal_chunk'",
    "SELECT N'true' WHERE OBJECT_ID(N'orleans.JournalChunk', N'U') IS NOT NULL",
];

/// Keeps writers out, in case the tenant is already in use.
const LOCK_TABLES: PerDialect = [
    "LOCK orleans.grain_etag, orleans.reminder, orleans.journal, orleans.journal_chunk IN EXCLUSIVE MODE",
    "DECLARE @any int;
    SELECT TOP (1) @any = 1 FROM orleans.GrainEtag WITH (TABLOCKX, HOLDLOCK);
    SELECT TOP (1) @any = 1 FROM orleans.Reminder WITH (TABLOCKX, HOLDLOCK);
    SELECT TOP (1) @any = 1 FROM orleans.Journal WITH (TABLOCKX, HOLDLOCK);
    SELECT TOP (1) @any = 1 FROM orleans.JournalChunk WITH (TABLOCKX, HOLDLOCK);",
];

/// Rewrites what names the shard `from`, and returns a note of each thing that changed. A dry run
/// only names the columns.
///
/// Without `from`, the database already records the target's shard, or none. Then only the names of
/// journals, jobs, reminders and etags are corrected, since a value may truly refer to another tenant.
pub(super) async fn run(
    session: &mut Session,
    options: &Options,
    target: &Target<'_>,
    from: Option<i16>,
) -> Result<Vec<String>, Error> {
    let mut notes = Vec::new();
    // In the default shard, a plain key can read as a key of any shard.
    let Some(to) = (target.shard()).filter(|_| from.is_some() || !target.is_default) else {
        return Ok(notes);
    };
    let change = Change {
        from,
        to,
        keeps_plain_keys: target.is_default || from.is_none(),
    };
    if !options.dry_run && session.is_true(HAS_SHIPPED_TABLES, &[]).await? {
        session.execute(session.pick(LOCK_TABLES)).await?;
        let mut tally = Tally::default();
        tables::etags(session, change, &mut tally).await?;
        tables::reminders(session, change, &mut tally).await?;
        jobs::run(session, change, &mut tally).await?;
        journals::run(session, change, options, &mut tally).await?;
        if let Some(from) = from {
            receipts::run(session, from, to).await?;
        }
        notes.extend(tally.notes(to));
    }
    if let Some(from) = from {
        notes.extend(columns::run(session, options, change, from).await?);
    }
    Ok(notes)
}
