//! `BACKUP` and `RESTORE`. Both check every page's checksum, and that of the whole.

use std::pin::pin;
use std::time::Duration;

use argentsea_catalog::Dialect;
use tokio::time::timeout;

use super::folder::{BackupFile, Folder, join};
use crate::base::error::{Error, ErrorKind};
use crate::migrate::Session;
use crate::migrate::errors::refusal;
use crate::tenants::progress::Reporter;

const FACTS: &str = "SELECT CAST(SERVERPROPERTY('EngineEdition') AS int),
    IS_SRVROLEMEMBER(N'sysadmin'),
    CAST(PARSENAME(CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(128)), 4) AS int),
    CAST(SERVERPROPERTY('InstanceDefaultDataPath') AS nvarchar(260)),
    CAST(SERVERPROPERTY('InstanceDefaultLogPath') AS nvarchar(260))";

/// Standard, Enterprise and Express. The others are Azure's services, which have no disk to back up to.
const EDITIONS: [&str; 3] = ["2", "3", "4"];

const CANNOT_COMPRESS: &str = "1844";

/// A server that can take part.
pub(super) struct Instance {
    /// The major version, such as 16 for SQL Server 2022.
    pub version: u32,
    data_folder: String,
    log_folder: String,
}

impl Instance {
    pub async fn check(session: &mut Session) -> Result<Self, Error> {
        let facts = session.rows(FACTS).await?.into_iter().next();
        let [edition, is_sysadmin, version, data_folder, log_folder] = facts.unwrap_or_default();
        if !EDITIONS.contains(&&*edition) {
            return Err(refusal(
                "this takes BACKUP and RESTORE with a disk, which Azure SQL lacks; copy the \
                 database with Azure's tools, and register the copy",
            ));
        }
        if is_sysadmin != "1" {
            return Err(refusal(
                "this takes a login in the role sysadmin; connect as one (--user)",
            ));
        }
        Ok(Self {
            version: version.parse().unwrap_or(0),
            data_folder,
            log_folder,
        })
    }

    pub fn check_takes(&self, version: u32) -> Result<(), Error> {
        if self.version < version {
            return Err(refusal(format_args!(
                "SQL Server of version {} cannot restore a backup from version {version}",
                self.version
            )));
        }
        Ok(())
    }

    /// Creates `staging`, open to administrators only. Its files get names of their own, since those in
    /// the backup may be in use here. They start with `label`, since a rename leaves them as they are.
    pub async fn restore(
        &self,
        session: &mut Session,
        path: &str,
        staging: &str,
        label: &str,
    ) -> Result<(), Error> {
        let (path, mut moves) = (session.literal(path), String::new());
        let list = format!("RESTORE FILELISTONLY FROM DISK = {path}");
        let files = session.connection.query_text(&list, &[]).await;
        let files = files.map_err(|error| error.within("cannot read the backup"))?;
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        let label = String::from_iter(label.chars().filter(is_plain).take(40));
        let unique = uuid::Uuid::new_v4().simple();
        for (index, file) in files.iter().enumerate() {
            let [logical_name, _, kind, ..] = &file[..] else {
                let message = "the server gave a row of another width";
                return Err(Error::new(ErrorKind::Server, message));
            };
            let (folder, ending) = match kind.trim() {
                "L" => (&self.log_folder, ".ldf"),
                "D" if index == 0 => (&self.data_folder, ".mdf"),
                "D" => (&self.data_folder, ".ndf"),
                // A folder, of FILESTREAM data or of memory-optimized tables.
                _ => (&self.data_folder, ""),
            };
            let place = join(folder, &format!("{label}_{unique}_{index}{ending}"));
            let [from, to] = [logical_name, &place].map(|it| session.literal(it));
            moves += &format!(", MOVE {from} TO {to}");
        }
        let staging = Dialect::SqlServer.quote(staging);
        let sql = format!(
            "RESTORE DATABASE {staging} FROM DISK = {path} WITH RECOVERY, RESTRICTED_USER, CHECKSUM{moves}"
        );
        (session.execute(&sql).await).map_err(|error| error.within("cannot restore the backup"))
    }
}

/// The database as it is when the backup ends. `COPY_ONLY` leaves the chain of its regular backups whole.
pub(super) async fn back_up(
    session: &mut Session,
    database: &str,
    folder: &Folder,
    is_compressed: bool,
    reporter: &Reporter,
) -> Result<BackupFile, Error> {
    let (file, database) = (folder.new_file(), Dialect::SqlServer.quote(database));
    let path = session.literal(&folder.on_server(&file));
    let sql = format!("BACKUP DATABASE {database} TO DISK = {path} WITH COPY_ONLY, CHECKSUM");
    let mut backup = pin!(async {
        if is_compressed {
            match session.execute(&format!("{sql}, COMPRESSION")).await {
                Err(error) if error.code() == Some(CANNOT_COMPRESS) => {}
                done => return done,
            }
        }
        session.execute(&sql).await
    });
    loop {
        match timeout(Duration::from_secs(1), &mut backup).await {
            Ok(done) => break done.map_err(|error| error.within("cannot make the backup"))?,
            Err(_) => reporter.bytes(file.size().await.unwrap_or(0)),
        }
    }
    reporter.bytes(file.size().await?);
    Ok(file)
}
