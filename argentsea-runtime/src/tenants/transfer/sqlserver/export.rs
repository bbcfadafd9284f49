//! A database to an archive, and back. The archive's dump is one backup file.

use argentsea_catalog::Dialect;
use serde::{Deserialize, Serialize};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::backup::{Instance, back_up};
use super::folder::Folder;
use super::server::Server;
use super::users::{Others, Users, create_logins};
use crate::base::error::Error;
use crate::migrate::{Session, lock};
use crate::tenants::progress::{Reporter, Step};
use crate::tenants::transfer::archive::{Reader, Writer};
use crate::tenants::transfer::site::Site;

const FRAME_BYTES: usize = 1 << 20;

/// This is a stored format.
#[derive(Serialize, Deserialize)]
struct Header {
    /// The major version of the server that made the backup.
    version: u32,
    users: Users,
}

/// Enters the site's database, once no migration is running there, and keeps later ones waiting.
pub(super) async fn enter_source(site: &Site, reporter: &Reporter) -> Result<Session, Error> {
    let (mut session, reporter) = (Session::open(&site.admin).await?, reporter.clone());
    lock::hold(&mut session, &site.admin, move |it| reporter.note(it)).await?;
    Ok(session)
}

pub(crate) async fn export(
    site: &Site,
    archive: &mut Writer<'_>,
    is_compressed: bool,
    reporter: &Reporter,
) -> Result<(), Error> {
    let mut session = enter_source(site, reporter).await?;
    let version = Instance::check(&mut session).await?.version;
    let folder = Folder::of(site)?;
    folder.sweep().await?;
    let users = Users::read(&mut session, site).await?;
    let backup = back_up(
        &mut session,
        site.database(),
        &folder,
        is_compressed,
        reporter,
    )
    .await?;
    session.connection.close().await;

    (archive.begin(Dialect::SqlServer, Header { version, users })).await?;
    let file = File::open(&backup.local).await;
    let (mut file, mut frame) = (file.map_err(|it| backup.failure(it))?, vec![0; FRAME_BYTES]);
    loop {
        match file
            .read(&mut frame)
            .await
            .map_err(|it| backup.failure(it))?
        {
            0 => return Ok(()),
            length => archive.write(&frame[..length]).await?,
        }
    }
}

pub(crate) async fn import(
    server: &mut Server,
    staging: &str,
    archive: &mut Reader<'_>,
    reporter: &Reporter,
) -> Result<(), Error> {
    let Header { version, users } = archive.header()?;
    let instance = Instance::check(&mut server.session).await?;
    instance.check_takes(version)?;
    let folder = Folder::of(&server.site)?;

    reporter.step(Step::Copying);
    let (backup, mut total) = (folder.new_file(), 0);
    let file = File::create_new(&backup.local).await;
    let mut file = file.map_err(|it| backup.failure(it))?;
    while let Some(bytes) = archive.next().await? {
        file.write_all(bytes)
            .await
            .map_err(|it| backup.failure(it))?;
        total += bytes.len() as u64;
        reporter.bytes(total);
    }
    // Over a network, the server sees only what has been written through and closed.
    file.flush().await.map_err(|it| backup.failure(it))?;
    file.sync_all().await.map_err(|it| backup.failure(it))?;
    drop(file);

    reporter.step(Step::Creating);
    let (path, label) = (folder.on_server(&backup), server.site.database());
    (instance.restore(&mut server.session, &path, staging, label)).await?;
    drop(backup);
    server.set(staging, "READ_WRITE").await?;
    // It ends the original's conversations, and gives the copy an id of its own.
    server.set_gently(staging, "NEW_BROKER").await?;
    create_logins(server).await?;
    users.map(server, staging, Others::ShutOut, reporter).await
}
