//! Reads PostgreSQL's catalogs.

use super::rights;
use super::snapshot::Snapshot;
use crate::base::error::Error;
use crate::migrate::session::Session;

/// Fixes every setting that changes how names and constants are printed.
pub(super) const SETTINGS: &str = "
    SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL quote_all_identifiers = off;
    SET LOCAL standard_conforming_strings = on; SET LOCAL DateStyle = 'ISO, MDY';
    SET LOCAL IntervalStyle = postgres; SET LOCAL TimeZone = 'UTC'; SET LOCAL lc_monetary = 'C';
    SET LOCAL extra_float_digits = 1; SET LOCAL bytea_output = hex;
    SET LOCAL jit = off; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '1min'";

const VERSION: &str = "SELECT (current_setting('server_version_num')::integer / 10000)::text";

const OBJECTS: &str = concat!(
    include_str!("postgres/listed.sql"),
    include_str!("postgres/objects.sql")
);

const PARTS: &str = concat!(
    include_str!("postgres/listed.sql"),
    include_str!("postgres/parts.sql")
);

/// The session must be in a transaction, whose settings this changes.
pub(super) async fn read(session: &mut Session) -> Result<Snapshot, Error> {
    session.execute(SETTINGS).await?;
    let version = session.rows(VERSION).await?;
    let version = version.first().and_then(|[it]| it.parse().ok());
    let [objects, parts] = queries(session).await?;
    let mut snapshot = Snapshot::from_rows(
        version.unwrap_or_default(),
        session.rows(objects).await?,
        session.rows(parts).await?,
    );
    rights::leave_out(session, &mut snapshot).await?;
    Ok(snapshot)
}

/// Planning these takes longer than running them. A run that is recording has its session to itself
/// and reads twice, so it keeps the plans. A script may have deallocated them.
async fn queries(session: &mut Session) -> Result<[&'static str; 2], Error> {
    const IS_PREPARED: &str =
        "SELECT 'true' FROM pg_prepared_statements WHERE name = 'argentsea_parts'";
    if session.writers.is_none() {
        return Ok([OBJECTS, PARTS]);
    }
    if !session.is_true([IS_PREPARED, ""], &[]).await? {
        let prepare =
            format!("PREPARE argentsea_objects AS {OBJECTS}; PREPARE argentsea_parts AS {PARTS}");
        session.execute(&prepare).await?;
    }
    Ok(["EXECUTE argentsea_objects", "EXECUTE argentsea_parts"])
}
