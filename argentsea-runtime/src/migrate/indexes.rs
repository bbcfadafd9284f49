//! PostgreSQL keeps an index whose concurrent build failed, marked invalid. It serves no query and
//! may enforce nothing, yet `IF NOT EXISTS` takes it for the real one.

use argentsea_catalog::bundle::{IndexBuild, Step};

use super::session::Session;
use crate::base::error::{Error, ErrorKind};

/// The invalid indexes on the table `$1`, or on any, that have the name `$2` or fit the pattern
/// `$3`, each with whether another session may be building it. That of a partitioned table is
/// invalid by design until its parts are attached.
const INVALID: &str = "SELECT pg_catalog.format('%I.%I', n.nspname, c.relname), EXISTS (
        SELECT FROM pg_catalog.pg_stat_progress_create_index AS p
        WHERE p.datname = pg_catalog.current_database() AND COALESCE(p.relid = i.indrelid, true)
    )::text
    FROM pg_catalog.pg_index AS i
    JOIN pg_catalog.pg_class AS c ON c.oid = i.indexrelid
    JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
    WHERE NOT i.indisvalid AND c.relkind = 'i'
      AND ($1 = '' OR i.indrelid = pg_catalog.to_regclass(NULLIF($1, '')))
      AND (c.relname::text = $2 OR c.relname::text ~ NULLIF($3, ''))
      AND pg_catalog.pg_has_role(c.relowner, 'USAGE') AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')";

/// The invalid indexes, each with whether another session may still be building it.
async fn invalid(session: &mut Session, build: &IndexBuild) -> Result<Vec<(String, bool)>, Error> {
    let params = match build {
        IndexBuild::Create {
            table,
            name: Some(name),
            ..
        } => [table.as_str(), name, ""],
        IndexBuild::Create {
            table,
            concurrently: true,
            ..
        } => [table, "", "_idx[0-9]*$"],
        IndexBuild::Create { .. } => return Ok(Vec::new()),
        IndexBuild::Rebuild => ["", "", "_cc(new|old)[0-9]*$"],
    };
    let rows = session.connection.query_text(INVALID, &params).await?;
    let rows = rows.into_iter().filter_map(|row| row.try_into().ok());
    let index = |[name, is_busy]: [String; 2]| (name, is_busy == "true");
    Ok(rows.map(index).collect())
}

/// Drops the invalid indexes that an earlier attempt at the step left.
pub(super) async fn drop_invalid(session: &mut Session, step: &Step) -> Result<(), Error> {
    for build in &step.builds {
        let how = match build {
            IndexBuild::Create { concurrently, .. } if !concurrently => "",
            _ => "CONCURRENTLY",
        };
        for (name, is_busy) in invalid(session, build).await? {
            if !is_busy {
                (session.execute(&format!("DROP INDEX {how} IF EXISTS {name}"))).await?;
            }
        }
    }
    Ok(())
}

/// Drops what a step that has just failed left, as it would slow or refuse writes. If that cannot
/// be done soon, the next run does it.
pub(super) async fn clean_up(session: &mut Session, step: &Step) {
    if !step.builds.is_empty() && session.execute("SET lock_timeout = '2s'").await.is_ok() {
        let _ = drop_invalid(session, step).await;
    }
}

/// The indexes that a statement with `CONCURRENTLY` may build or drop, by id. Each has whether it
/// took several transactions, as one that was built in that way does.
pub(super) async fn named(session: &mut Session, step: &Step) -> Result<Vec<[String; 2]>, Error> {
    const NAMED: &str = "SELECT c.oid::text, (NOT c.xmin = i.xmin)::text
        FROM pg_catalog.pg_index AS i JOIN pg_catalog.pg_class AS c ON c.oid = i.indexrelid
        WHERE pg_catalog.to_regclass($1) IN (c.oid, i.indrelid) AND ($2 = '' OR c.relname = $2::name)";
    let params = match step.builds.first() {
        Some(IndexBuild::Create { table, name, .. }) => {
            [table, name.as_deref().unwrap_or_default()]
        }
        _ => match dropped(&step.sql) {
            Some(name) => [name, ""],
            None => return Ok(Vec::new()),
        },
    };
    let rows = session.connection.query_text(NAMED, &params).await?;
    Ok(rows.into_iter().flat_map(<[String; 2]>::try_from).collect())
}

/// The name in `DROP INDEX CONCURRENTLY`, as it is written.
fn dropped(sql: &str) -> Option<&str> {
    const AROUND: &[&str] = &["drop", "index", "concurrently", "if", "exists", "restrict"];
    let words = sql.trim_end().trim_end_matches(';').split_whitespace();
    let mut rest = words.filter(|it| !AROUND.contains(&&*it.to_lowercase()));
    rest.next().filter(|_| rest.next().is_none())
}

/// Which of them the statement has built or dropped, now that it has run.
pub(super) async fn changed(
    session: &mut Session,
    step: &Step,
    before: &[[String; 2]],
) -> Result<Vec<String>, Error> {
    let after = named(session, step).await?;
    let only = |of: &[[String; 2]], other: &[[String; 2]]| {
        Vec::from_iter(
            of.iter()
                .filter(|it| other.iter().all(|other| other[0] != it[0]))
                .cloned(),
        )
    };
    let (mut built, mut gone) = (only(&after, before), only(before, &after));
    built.retain(|it| it[1] == "true");
    // One without a name may be any of the table's.
    if built.len() > 1 {
        built.clear();
    }
    if matches!(step.builds[..], [IndexBuild::Create { name: None, .. }]) {
        gone.clear();
    }
    Ok(built.into_iter().chain(gone).map(|[id, _]| id).collect())
}

/// Fails if the step skipped an invalid index, as after another session's failed build.
pub(super) async fn refuse_invalid(session: &mut Session, step: &Step) -> Result<(), Error> {
    for build in &step.builds {
        let is_named = matches!(build, IndexBuild::Create { name: Some(_), .. });
        let left = invalid(session, build).await?;
        if let Some((name, _)) = left.iter().find(|(_, is_busy)| is_named || !is_busy) {
            let problem = format!("the index {name} is invalid; run again to rebuild it");
            return Err(Error::new(ErrorKind::Server, problem));
        }
    }
    Ok(())
}
