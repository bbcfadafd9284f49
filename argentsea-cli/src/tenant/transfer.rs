//! `argentsea tenant move`, `copy`, `export` and `import`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use argentsea::tenants::{Manager, MoveTo};
use tempfile::NamedTempFile;
use tokio::fs::File;
use tokio::signal;

use super::lifecycle::ShardArgs;
use super::manager::{ManagerArgs, NewArgs, print};
use crate::connect::block_on;
use crate::error::Result;
use crate::migrate::seconds;

#[derive(clap::Args)]
pub struct MoveArgs {
    /// The ServerKey of its new server
    #[arg(long, value_name = "KEY")]
    to: String,
    /// Say how long writes would pause, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Refuse to begin if the pause is expected to be longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_pause: Option<Duration>,
    /// Pause writes for the whole copy, even if they could go on
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    tenant: ShardArgs,
}

#[derive(clap::Args)]
pub struct CopyArgs {
    /// The new tenant's shard id. The default is one above the highest so far
    #[arg(long = "as", value_name = "N", allow_negative_numbers = true)]
    new_shard: Option<i16>,
    #[command(flatten)]
    new: NewArgs,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    original: ShardArgs,
}

#[derive(clap::Args)]
pub struct ExportArgs {
    /// The archive to write, or - for standard output
    file: PathBuf,
    #[command(flatten)]
    tenant: ShardArgs,
}

#[derive(clap::Args)]
pub struct ImportArgs {
    /// The archive to read, or - for standard input
    file: PathBuf,
    /// The new tenant's shard id. The default is one above the highest so far
    #[arg(
        long,
        visible_alias = "as",
        value_name = "N",
        allow_negative_numbers = true
    )]
    shard: Option<i16>,
    #[command(flatten)]
    new: NewArgs,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    manager: ManagerArgs,
}

#[derive(clap::Args)]
struct ColumnArgs {
    /// Change the original's shard id or keys in this column too
    #[arg(long, value_name = "SCHEMA.TABLE.COLUMN")]
    shard_column: Vec<String>,
    /// Leave this column as it is
    #[arg(long, value_name = "SCHEMA.TABLE.COLUMN")]
    keep_column: Vec<String>,
}

impl ColumnArgs {
    fn given_to(&self, manager: Manager) -> Manager {
        let changed = self.shard_column.iter().map(|name| (name, true));
        let columns = changed.chain(self.keep_column.iter().map(|name| (name, false)));
        manager.migrating(|it| columns.fold(it, |it, (name, holds)| it.shard_column(name, holds)))
    }
}

pub fn move_to(args: MoveArgs) -> Result<()> {
    let (manager, shard) = (
        args.tenant.manager.manager_without_scripts()?,
        args.tenant.shard,
    );
    let to = MoveTo::server(&args.to).paused(args.paused);
    let to = args.max_pause.into_iter().fold(to, MoveTo::max_pause);
    if args.dry_run {
        let forecast = block_on(async { Ok(manager.forecast(shard, to).await?) })?;
        return Ok(writeln!(io::stdout(), "{forecast}")?);
    }
    if let Some(moved) = until_interrupted(manager.move_to(shard, to))? {
        return print(&moved);
    }
    // The move ended with its runtime, as if it had been killed. The tenant's calls may be waiting.
    _ = writeln!(
        io::stderr(),
        "interrupted; bringing shard {shard} back into service"
    );
    let settled = until_interrupted(manager.settle(shard))?;
    print(&settled.ok_or("interrupted again; its calls may wait until you run the move again")?)?;
    Err("the move was interrupted".into())
}

/// `None` after Ctrl-C or SIGTERM.
fn until_interrupted<T>(
    work: impl Future<Output = std::result::Result<T, argentsea::Error>>,
) -> Result<Option<T>> {
    block_on(async {
        #[cfg(unix)]
        let mut terminate = signal::unix::signal(signal::unix::SignalKind::terminate())?;
        #[cfg(windows)]
        let mut terminate = signal::windows::ctrl_break()?;
        tokio::select! {
            biased;
            interrupt = signal::ctrl_c() => Ok(interrupt.map(|()| None)?),
            _ = terminate.recv() => Ok(None),
            outcome = work => Ok(Some(outcome?)),
        }
    })
}

pub fn copy(args: CopyArgs) -> Result<()> {
    let manager = args.columns.given_to(args.original.manager.manager()?);
    let (manager, new) = (args.new.sized(manager), args.new.tenant(args.new_shard));
    block_on(async { print(&manager.copy(args.original.shard, new).await?) })
}

pub fn export(ExportArgs { file, tenant }: ExportArgs) -> Result<()> {
    let (manager, shard) = (tenant.manager.manager_without_scripts()?, tenant.shard);
    if file == Path::new("-") {
        return block_on(async { Ok(manager.export(shard, tokio::io::stdout()).await?) });
    }
    let failed = |error: io::Error| format!("cannot write {}: {error}", file.display());
    // Renaming a file onto a pipe or a device would replace that.
    if file.exists() && !file.is_file() {
        let output = File::from_std(std::fs::File::create(&file).map_err(failed)?);
        return block_on(async { Ok(manager.export(shard, output).await?) });
    }
    // Only its owner can read it, and it takes the archive's name once it is whole.
    let partial = partial(&file).map_err(failed)?;
    let output = File::from_std(partial.as_file().try_clone()?);
    block_on(async { Ok(manager.export(shard, output).await?) })?;
    partial.as_file().sync_all().map_err(failed)?;
    partial.persist(&file).map_err(|it| failed(it.error))?;
    Ok(writeln!(
        io::stdout(),
        "shard {shard} is in {}",
        file.display()
    )?)
}

/// It removes those that killed runs have left, since they hold the tenant's data.
fn partial(file: &Path) -> io::Result<NamedTempFile> {
    let file = std::path::absolute(file)?;
    let folder = file.parent().unwrap_or(&file);
    let prefix = format!(
        "{}.partial-",
        file.file_name().unwrap_or_default().display()
    );
    for entry in folder.read_dir()?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            std::fs::remove_file(entry.path())?;
        }
    }
    tempfile::Builder::new().prefix(&prefix).tempfile_in(folder)
}

pub fn import(args: ImportArgs) -> Result<()> {
    let manager = args
        .new
        .sized(args.columns.given_to(args.manager.manager()?));
    let (new, file) = (args.new.tenant(args.shard), &args.file);
    block_on(async {
        if file == Path::new("-") {
            return print(&manager.import(tokio::io::stdin(), new).await?);
        }
        let archive = File::open(file).await;
        let archive =
            archive.map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        print(&manager.import(archive, new).await?)
    })
}
