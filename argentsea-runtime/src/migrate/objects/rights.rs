//! What `migrate` grants and revokes for logins differs by tenant, and has a record of its own. A
//! snapshot shows the database without it.

use std::collections::HashMap;

use super::snapshot::{Definition, Part, Snapshot};
use crate::base::error::Error;
use crate::migrate::ledger::UNREADABLE;
use crate::migrate::session::{PerDialect, Session};

const EXISTS: PerDialect = [
    "SELECT (pg_catalog.to_regclass('argentsea_meta.rights') IS NOT NULL)::text",
    "SELECT N'true' WHERE OBJECT_ID(N'argentsea_meta.rights', N'U') IS NOT NULL",
];

/// Objects are found by name, since a restore changes their ids.
const READ: PerDialect = [
    "SELECT DISTINCT o.id, grantee, privilege FROM argentsea_meta.rights JOIN (
        SELECT 's' || oid, format('SCHEMA %I', nspname) COLLATE \"default\" FROM pg_namespace
        UNION ALL SELECT 'r' || oid, CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass
            FROM pg_class WHERE oid >= 16384
        UNION ALL SELECT 'f' || oid, 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE oid >= 16384
    ) AS o (id, securable) USING (securable)
    UNION SELECT 'database', grantee, 'CONNECT' FROM argentsea_meta.rights WHERE securable = ''",
    "SELECT DISTINCT CONCAT(N'o', o.id), r.grantee, r.privilege FROM argentsea_meta.rights AS r JOIN (
        SELECT object_id, CONCAT(N'OBJECT::', QUOTENAME(SCHEMA_NAME(schema_id)), N'.', QUOTENAME(name)) FROM sys.objects
        UNION ALL SELECT type_table_object_id, CONCAT(N'TYPE::', QUOTENAME(SCHEMA_NAME(schema_id)), N'.', QUOTENAME(name))
            FROM sys.table_types
    ) AS o (id, securable) ON o.securable COLLATE DATABASE_DEFAULT = r.securable
    UNION SELECT N'database', grantee, N'CONNECT' FROM argentsea_meta.rights WHERE securable = N''",
];

pub(super) async fn leave_out(session: &mut Session, snapshot: &mut Snapshot) -> Result<(), Error> {
    if !session.is_true(EXISTS, &[]).await? {
        return Ok(());
    }
    let rows = session.rows(session.pick(READ)).await;
    let objects = snapshot.objects.values_mut();
    let mut by_id = HashMap::<_, _>::from_iter(objects.map(|it| (it.id.clone(), it)));
    for [id, grantee, privilege] in rows.map_err(|error| error.within(UNREADABLE))? {
        let Some(object) = by_id.get_mut(&id) else {
            continue;
        };
        // A row for `public` stands for a `REVOKE`.
        if grantee != "public" {
            let part = Part::grant(&privilege, &grantee);
            object.parts.remove(&part);
            object.left_out.push(part);
        } else {
            (object.parts).insert(Part::grant(&privilege, "PUBLIC"), Definition::default());
        }
    }
    Ok(())
}
