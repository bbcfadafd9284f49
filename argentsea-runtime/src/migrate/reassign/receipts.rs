//! The receipts of calls to grains, whose ids begin with the grain's shard.

use crate::base::error::Error;
use crate::migrate::session::{PerDialect, Session};

/// A copy of a database of release 0.1 lacks it until it is migrated.
const HAS_TABLE: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_tables WHERE schemaname = 'orleans' AND tablename = 'receipt'",
    "SELECT N'true' WHERE OBJECT_ID(N'orleans.Receipt', N'U') IS NOT NULL",
];

/// The hash tells them from receipts that an application has named alike.
const RENAME: PerDialect = [
    "UPDATE orleans.receipt SET receipt_id = $2 || substr(receipt_id, length($1) + 1)
    WHERE receipt_id ~ ('^' || $1 || '[0-9a-f]{32}(/|$)')",
    "UPDATE r SET ReceiptId = n.Id, KeyHash = HASHBYTES('SHA2_256', n.Id)
    FROM orleans.Receipt AS r
    CROSS APPLY (SELECT CAST(STUFF(r.ReceiptId, 1, LEN(@P1), @P2) AS nvarchar(255))) AS n (Id)
    WHERE (r.ReceiptId + N'/') COLLATE Latin1_General_BIN2 LIKE @P1 + REPLICATE(N'[0-9a-f]', 32) + N'/%'",
];

pub(super) async fn run(session: &mut Session, from: i16, to: i16) -> Result<(), Error> {
    if session.is_true(HAS_TABLE, &[]).await? {
        let [old, new] = [from, to].map(|shard| format!("call/{shard}/"));
        session.query(RENAME, &[&old, &new]).await?;
    }
    Ok(())
}
