//! A server's folder, the user that it runs as, and the process that cleans up after it.

use std::io::{self, PipeWriter};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fs, path};

use super::error::{Context, ServerError};
use super::programs;

/// Waits until its input is closed, which the system does however the test process ends.
///
/// A client that connects during the shutdown and stays silent holds the server for a minute. The
/// server then ends by itself, so the watchdog does not wait that long.
const WATCHDOG: &str = r#"
trap '' HUP INT TERM
read -r _
"$1" stop --mode=immediate --timeout=5 --pgdata="$2/data"
rm -rf -- "$2"
"#;

/// PostgreSQL refuses to run as root, so root runs it as this user.
const UNPRIVILEGED_USER: &str = "nobody";

#[derive(Clone, Copy)]
struct User {
    uid: u32,
    gid: u32,
}

impl User {
    fn unprivileged() -> Result<Self, ServerError> {
        let id = |flag| {
            programs::run(Command::new("id").args([flag, UNPRIVILEGED_USER]))?
                .trim()
                .parse()
                .cannot(format_args!("read the id of the user {UNPRIVILEGED_USER}"))
        };
        Ok(Self {
            uid: id("-u")?,
            gid: id("-g")?,
        })
    }
}

pub(super) struct Sandbox {
    programs: PathBuf,
    folder: PathBuf,
    user: Option<User>,
    // Fields drop in order: closing the pipe starts the clean-up, which is then awaited.
    lifeline: PipeWriter,
    _watchdog: Watchdog,
}

struct Watchdog(Child);

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

impl Sandbox {
    pub(super) fn new() -> Result<Self, ServerError> {
        const CREATE: &str = "create the server's folder";
        let programs = programs::find()?;
        let temporary = tempfile::Builder::new()
            .prefix("argentsea-postgres-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir()
            .cannot(CREATE)?;
        let folder = path::absolute(&temporary).cannot(CREATE)?;
        let is_root = folder.metadata().cannot(CREATE)?.uid() == 0;
        let user = is_root.then(User::unprivileged).transpose()?;
        hand_over(&folder, user).cannot(CREATE)?;

        let (watched, lifeline) = io::pipe().cannot("create a pipe")?;
        let watchdog = command_as(user, "/bin/sh".as_ref(), &folder)
            .args(["-c", WATCHDOG, "argentsea-watchdog"])
            .args([&programs.join("pg_ctl"), &folder])
            // Ctrl-C and test runners signal the test's whole process group.
            .process_group(0)
            .stdin(watched)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .cannot(format_args!(
                "work in {}{}",
                folder.display(),
                as_user(user)
            ))?;
        let _ = temporary.keep();
        Ok(Self {
            programs,
            folder,
            user,
            lifeline,
            _watchdog: Watchdog(watchdog),
        })
    }

    pub(super) fn program(&self, name: &str) -> PathBuf {
        self.programs.join(name)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Adds to a file that the server reads.
    pub(super) fn append(&self, name: &str, text: &str) -> Result<(), ServerError> {
        let path = self.path(name);
        (fs::File::options().create(true).append(true).open(&path))
            .and_then(|mut file| io::Write::write_all(&mut file, text.as_bytes()))
            .and_then(|()| hand_over(&path, self.user))
            .cannot(format_args!("write {}", path.display()))
    }

    /// Runs `initdb` or `pg_ctl` on the data folder.
    pub(super) fn run(&self, program: &str, arguments: &[&str]) -> Result<(), ServerError> {
        // Holding the pipe keeps the watchdog from cleaning up under a server that is still starting.
        let lifeline = self.lifeline.try_clone().cannot("share a pipe")?;
        let mut command = command_as(self.user, &self.program(program), &self.folder);
        command
            .env("PGDATA", self.path("data"))
            .args(arguments)
            .stdin(lifeline);
        programs::run(&mut command)
            .map(drop)
            .cannot(format_args!("run {program}{}", as_user(self.user)))
    }
}

fn command_as(user: Option<User>, program: &Path, folder: &Path) -> Command {
    let mut command = programs::command(program);
    command.current_dir(folder);
    if let Some(user) = user {
        command.uid(user.uid).gid(user.gid);
    }
    command
}

fn hand_over(path: &Path, user: Option<User>) -> io::Result<()> {
    user.map_or(Ok(()), |user| chown(path, Some(user.uid), Some(user.gid)))
}

fn as_user(user: Option<User>) -> String {
    user.map_or_else(String::new, |_| format!(" as the user {UNPRIVILEGED_USER}"))
}
