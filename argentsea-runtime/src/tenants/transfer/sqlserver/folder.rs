//! The folder through which backups pass. A file's name shows its tenant, so that the next operator
//! can remove what a killed one has left.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

use crate::base::error::{Error, ErrorKind};
use crate::tenants::transfer::site::Site;

#[derive(Clone)]
pub(super) struct Folder {
    /// As the server sees it.
    remote: String,
    local: PathBuf,
    prefix: String,
}

/// A backup in the folder. It is removed when this is dropped.
pub(super) struct BackupFile {
    name: String,
    pub local: PathBuf,
}

/// A short name for a tenant's database that is safe in a path. Every release must give the same.
pub(super) fn tag(site: &Site) -> String {
    let digest = Sha256::digest(site.database().to_lowercase());
    let digits = String::from_iter(digest[..8].iter().map(|byte| format!("{byte:02x}")));
    format!("argentsea_{digits}")
}

/// A path on a server, whose system may not be this one's.
pub(super) fn join(folder: &str, name: &str) -> String {
    let separator = if folder.contains('\\') { '\\' } else { '/' };
    format!("{}{separator}{name}", folder.trim_end_matches(['/', '\\']))
}

impl Folder {
    pub fn of(site: &Site) -> Result<Self, Error> {
        let own = &site.admin.sql_server;
        let remote = own.transfer_folder.clone().ok_or_else(|| {
            let message = "on SQL Server this takes a TransferFolder in the configuration: a folder \
                           that the servers and this process can all read and write";
            Error::new(ErrorKind::Config, message)
        })?;
        Ok(Self {
            local: (own.local_transfer_folder.clone()).unwrap_or_else(|| remote.clone().into()),
            remote,
            prefix: tag(site) + "_",
        })
    }

    /// Removes the tenant's files. Only the holder of its turn may call this.
    pub async fn sweep(&self) -> Result<(), Error> {
        let sweep = async {
            let mut entries = tokio::fs::read_dir(&self.local).await?;
            while let Some(entry) = entries.next_entry().await? {
                let is_ours = |name: &str| name.starts_with(&self.prefix) && name.ends_with(".bak");
                if entry.file_name().to_str().is_some_and(is_ours) {
                    remove(&entry.path());
                }
            }
            Ok(())
        };
        sweep.await.map_err(|error| unreachable(error, &self.local))
    }

    /// Each attempt has a name of its own, which an operator that outlives its turn cannot touch.
    pub fn new_file(&self) -> BackupFile {
        let name = format!("{}{}.bak", self.prefix, uuid::Uuid::new_v4().simple());
        BackupFile {
            local: self.local.join(&name),
            name,
        }
    }

    pub fn on_server(&self, file: &BackupFile) -> String {
        join(&self.remote, &file.name)
    }
}

impl BackupFile {
    pub async fn size(&self) -> Result<u64, Error> {
        let metadata = tokio::fs::metadata(&self.local).await;
        Ok(metadata.map_err(|error| self.failure(error))?.len())
    }

    pub fn failure(&self, error: io::Error) -> Error {
        unreachable(error, &self.local)
    }
}

impl Drop for BackupFile {
    fn drop(&mut self) {
        remove(&self.local);
    }
}

fn remove(path: &Path) {
    if let Err(error) = fs::remove_file(path)
        && error.kind() != io::ErrorKind::NotFound
    {
        let path = path.display();
        tracing::warn!(target: "argentsea", "cannot remove the backup {path}: {error}");
    }
}

fn unreachable(error: io::Error, path: &Path) -> Error {
    Error::other(error).within(format_args!(
        "this process cannot use {}, which should be in the servers' TransferFolder \
         (set LocalTransferFolder if that has another path here)",
        path.display()
    ))
}
