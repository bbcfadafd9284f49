//! Drops objects, and never what depends on them.

use argentsea_catalog::Dialect;

use crate::base::error::Error;
use crate::migrate::objects::Name;
use crate::migrate::session::{PerDialect, Session};

/// Those that depend on others mostly come first. Other kinds, such as extensions, hold no data and stay.
const KINDS: [&str; 13] = [
    "security policy",
    "synonym",
    "view",
    "materialized view",
    "table",
    "foreign table",
    "aggregate",
    "procedure",
    "function",
    "sequence",
    "domain",
    "type",
    "schema",
];

const FOREIGN_KEYS: &str =
    "SELECT name FROM sys.foreign_keys WHERE parent_object_id = OBJECT_ID(@P1)";

const IS_NESTED: &str = "SELECT N'true' WHERE @@TRANCOUNT >= 2";

/// The etags and tombstones of a table's states, whether it is generated or has hand-written routines.
const FORGET_ETAGS: PerDialect = [
    "DELETE FROM orleans.grain_etag
    WHERE state_name IN ($1, 'table:' || $1) OR starts_with(state_name, 'table:' || $1 || '/')",
    "DELETE FROM orleans.GrainEtag
    WHERE StateName IN (@P1, N'table:' + @P1) OR CHARINDEX(N'table:' + @P1 + N'/', StateName) = 1",
];

pub(super) fn quoted(dialect: Dialect, name: &Name) -> String {
    let parts = [&name.schema, &name.name].into_iter();
    let parts = parts.filter(|it| !it.is_empty());
    Vec::from_iter(parts.map(|it| dialect.quote(it))).join(".")
}

/// The session must be in a transaction. A schema that still holds something stays.
pub(super) async fn run(session: &mut Session, names: &[&Name]) -> Result<(), Error> {
    let dialect = session.dialect;
    let (mut statements, mut schemas) = (Vec::new(), Vec::new());
    for kind in KINDS {
        for name in names.iter().filter(|it| it.kind == kind) {
            let (kind, quoted) = (kind.to_uppercase(), quoted(dialect, name));
            let sql = format!("DROP {kind} IF EXISTS {quoted}{}", name.arguments);
            match &*name.kind {
                "schema" if ["public", "dbo"].contains(&&*name.schema) => {}
                "schema" => schemas.push(sql),
                _ => statements.push(sql),
            }
        }
    }
    // Tables may refer to each other in a circle.
    let mut tables = Vec::new();
    for name in names.iter().filter(|it| it.kind == "table") {
        let (plain, table) = (
            format!("{}.{}", name.schema, name.name),
            quoted(dialect, name),
        );
        session.query(FORGET_ETAGS, &[&plain]).await?;
        if dialect == Dialect::SqlServer {
            for key in session.query(["", FOREIGN_KEYS], &[&table]).await?.concat() {
                let sql = format!(
                    "ALTER TABLE {table} DROP CONSTRAINT {}",
                    dialect.quote(&key)
                );
                session.execute(&sql).await?;
            }
        }
        tables.push(table);
    }
    if dialect == Dialect::Postgres && !tables.is_empty() {
        statements.insert(0, format!("DROP TABLE IF EXISTS {}", tables.join(", ")));
    }

    while !statements.is_empty() {
        let (count, mut failure) = (statements.len(), None);
        for sql in std::mem::take(&mut statements) {
            if let Some(error) = attempt(session, &sql).await? {
                failure.get_or_insert(error);
                statements.push(sql);
            }
        }
        if let Some(error) = failure.filter(|_| statements.len() == count) {
            return Err(error);
        }
    }
    for sql in schemas {
        attempt(session, &sql).await?;
    }
    Ok(())
}

/// Returns the statement's error, if the transaction can go on after it.
async fn attempt(session: &mut Session, sql: &str) -> Result<Option<Error>, Error> {
    if session.dialect == Dialect::SqlServer {
        return match session.execute(sql).await {
            Err(error) if !session.is_true(["", IS_NESTED], &[]).await? => Err(error),
            done => Ok(done.err()),
        };
    }
    session.execute("SAVEPOINT argentsea_drop").await?;
    let error = session.execute(sql).await.err();
    if error.is_some() {
        session.execute("ROLLBACK TO argentsea_drop").await?;
    }
    session.execute("RELEASE argentsea_drop").await?;
    Ok(error)
}
