//! A database to an archive, and back.

use argentsea_catalog::Dialect;

use super::blueprint::Blueprint;
use super::dump::{Dump, Restore};
use super::programs::Programs;
use super::server::{Server, yield_to_next_claim};
use super::{sql, tables};
use crate::base::error::Error;
use crate::config::EndpointSettings;
use crate::migrate::lock;
use crate::migrate::session::Session;
use crate::tenants::progress::{Reporter, Step};
use crate::tenants::transfer::archive::{Reader, Writer};
use crate::tenants::transfer::site::Site;

const ATTEMPTS: usize = 5;

/// Enters the site's database, once no migration is running there, and keeps later ones waiting.
pub(super) async fn enter_source(
    site: &Site,
    reporter: &Reporter,
) -> Result<(Session, EndpointSettings), Error> {
    let open = |host| async move { Session::open(&host).await };
    let (mut session, admin) = sql::on_one_host(&site.admin, open).await?;
    if sql::is_shared(&mut session, &admin).await? {
        return Err(sql::behind_pooler(&admin));
    }
    sql::set_up(&mut session).await?;
    let reporter = reporter.clone();
    lock::hold(&mut session, &admin, move |it| reporter.note(it)).await?;
    yield_to_next_claim(&mut session).await?;
    Ok((session, admin))
}

pub(crate) async fn export(
    site: &Site,
    archive: &mut Writer<'_>,
    is_compressed: bool,
    reporter: &Reporter,
) -> Result<(), Error> {
    let (mut session, admin) = enter_source(site, reporter).await?;
    let programs = Programs::find(sql::version(&mut session).await?).await?;
    for _ in 0..ATTEMPTS {
        session
            .execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            .await?;
        let snapshot = sql::value(&mut session, "SELECT pg_export_snapshot()", &[]).await?;
        let definitions = tables::definitions(&mut session, false).await?;
        let blueprint = Blueprint::read(&mut session, site, programs.version).await?;
        let mut dump = Dump::start(&programs, &admin, Some(&snapshot), is_compressed).await?;
        // By now it has locked the tables and read the definitions, partly outside the snapshot.
        let first = dump.next().await;
        session.execute("COMMIT").await?;
        if tables::definitions(&mut session, false).await? != definitions {
            continue;
        }
        archive.begin(Dialect::Postgres, &blueprint).await?;
        archive.write(first?.unwrap_or_default()).await?;
        while let Some(bytes) = dump.next().await? {
            archive.write(bytes).await?;
            reporter.bytes(dump.bytes);
        }
        session.connection.close().await;
        return Ok(());
    }
    Err(Error::conflict("its definitions keep changing"))
}

pub(crate) async fn import(
    server: &mut Server,
    staging: &str,
    archive: &mut Reader<'_>,
    reporter: &Reporter,
) -> Result<(), Error> {
    let mut blueprint: Blueprint = archive.header()?;
    blueprint.shut_others_out();
    let programs = Programs::find(blueprint.dumped_by).await?;
    blueprint.check(server).await?;
    let shell = blueprint.begin(server, staging, None, reporter).await?;
    reporter.step(Step::Copying);
    let mut restore = Restore::start(&programs, &server.site.admin, staging).await?;
    let mut total = 0;
    while let Some(bytes) = archive.next().await? {
        restore.write(bytes).await?;
        total += bytes.len() as u64;
        reporter.bytes(total);
    }
    restore.finish().await?;
    let mut session = blueprint.furnish(server, staging, &shell).await?;
    blueprint.end(server, &mut session, &shell).await?;
    session.connection.close().await;
    Ok(())
}
