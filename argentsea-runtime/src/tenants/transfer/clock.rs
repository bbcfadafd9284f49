//! Keeps time from going backwards for a tenant that moves.
//!
//! Silos ask for the reminders changed after a time that the tenant's server gave. So the new copy
//! stays closed until its server's clock has passed the old one's.

use std::time::Duration;

use tokio::time::sleep;

use crate::base::error::{Error, ErrorKind};
use crate::migrate::errors::refusal;
use crate::migrate::{PerDialect, Session};

/// Microseconds since 1970.
const NOW: PerDialect = [
    "SELECT (extract(epoch FROM pg_catalog.clock_timestamp()) * 1000000)::bigint::text",
    "SELECT DATEDIFF_BIG(microsecond, CAST(N'19700101' AS datetime2), SYSUTCDATETIME())",
];

const LONGEST_LAG: Duration = Duration::from_secs(1);

/// Refuses a new server that the pause would have to wait long for.
pub(super) async fn check(old: &mut Session, new: &mut Session) -> Result<(), Error> {
    lag(new, now(old).await?).await.map(drop)
}

/// Call it once nothing can use the old database.
pub(super) async fn catch_up(old: &mut Session, new: &mut Session) -> Result<(), Error> {
    let fenced_at = now(old).await?;
    while let Some(lag) = lag(new, fenced_at).await? {
        sleep(lag).await;
    }
    Ok(())
}

/// `None` if the server's clock has passed `time`.
async fn lag(new: &mut Session, time: u64) -> Result<Option<Duration>, Error> {
    match time.checked_sub(now(new).await?).map(Duration::from_micros) {
        Some(lag) if lag > LONGEST_LAG => Err(refusal(
            "the new server's clock is more than a second behind the old one's",
        )),
        lag => Ok(lag),
    }
}

async fn now(session: &mut Session) -> Result<u64, Error> {
    let text = session.query(NOW, &[]).await?.concat().concat();
    (text.parse()).map_err(|_| Error::new(ErrorKind::Server, "the server did not give its time"))
}
