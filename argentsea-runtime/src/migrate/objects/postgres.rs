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
    let mut snapshot = Snapshot::from_rows(
        version.unwrap_or_default(),
        session.planned_rows("argentsea_objects", OBJECTS).await?,
        session.planned_rows("argentsea_parts", PARTS).await?,
    );
    rights::leave_out(session, &mut snapshot).await?;
    Ok(snapshot)
}
