//! Runs `pg_dump` and `pg_restore`. Their data passes through this process, so they end with it.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::task::JoinHandle;

use super::programs::Programs;
use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;

const CHUNK_BYTES: usize = 1 << 18;

/// Tablespaces are the server's, and a subscription would be a second reader of its slot.
const LEFT_OUT: [&str; 4] = [
    "--no-owner",
    "--no-privileges",
    "--no-tablespaces",
    "--no-subscriptions",
];

/// Statements that may fail. Servers before 17 lack the setting, and only a superuser may repeat
/// the comments that come with an extension or with a new database.
const HARMLESS: [&str; 3] = [
    "SET transaction_timeout",
    "COMMENT ON EXTENSION",
    "COMMENT ON SCHEMA public",
];

struct Running {
    program: &'static str,
    child: Child,
    /// It ends at the first error that matters. Otherwise it says whether some were passed over.
    complaints: JoinHandle<Result<bool, String>>,
}

pub struct Dump {
    running: Running,
    chunk: Vec<u8>,
    pub bytes: u64,
}

pub struct Restore(Running);

impl Dump {
    pub async fn start(
        programs: &Programs,
        admin: &EndpointSettings,
        snapshot: Option<&str>,
        is_compressed: bool,
    ) -> Result<Self, Error> {
        let mut command = programs.command("pg_dump", admin, &admin.database).await?;
        command.args(["--format=custom", "--lock-wait-timeout=60000"]);
        command.arg(format!("--compress={}", u8::from(is_compressed)));
        command.args(snapshot.map(|it| format!("--snapshot={it}")));
        command.args(LEFT_OUT).stdout(Stdio::piped());
        Ok(Self {
            running: Running::start("pg_dump", command)?,
            chunk: Vec::with_capacity(CHUNK_BYTES),
            bytes: 0,
        })
    }

    /// `None` means that the whole dump has been given.
    pub async fn next(&mut self) -> Result<Option<&[u8]>, Error> {
        self.chunk.clear();
        let Some(output) = &mut self.running.child.stdout else {
            return Ok(None);
        };

        let mut output = output.take(CHUNK_BYTES as u64);
        (output.read_to_end(&mut self.chunk).await).map_err(Error::other)?;
        if self.chunk.is_empty() {
            self.running.child.stdout = None;
            return self.running.finish().await.map(|()| None);
        }
        self.bytes += self.chunk.len() as u64;
        Ok(Some(&self.chunk))
    }
}

impl Restore {
    pub async fn start(
        programs: &Programs,
        admin: &EndpointSettings,
        database: &str,
    ) -> Result<Self, Error> {
        let mut command = programs.command("pg_restore", admin, database).await?;
        command.arg("--format=custom").args(LEFT_OUT);
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        Running::start("pg_restore", command).map(Self)
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let Some(input) = &mut self.0.child.stdin else {
            return Ok(());
        };
        if self.0.complaints.is_finished() || input.write_all(bytes).await.is_err() {
            return self.finish().await;
        }
        Ok(())
    }

    pub async fn finish(&mut self) -> Result<(), Error> {
        match self.0.child.stdin.take().map(drop) {
            Some(()) => self.0.finish().await,
            None => Ok(()),
        }
    }
}

impl Running {
    fn start(program: &'static str, mut command: Command) -> Result<Self, Error> {
        let mut child = command.spawn().map_err(|error| failed(program, error))?;
        let complaints = tokio::spawn(listen(child.stderr.take()));
        Ok(Self {
            program,
            child,
            complaints,
        })
    }

    async fn finish(&mut self) -> Result<(), Error> {
        let heard = (&mut self.complaints).await.map_err(Error::other)?;
        let has_passed_over = heard.map_err(|error| failed(self.program, error))?;
        match self.child.wait().await.map_err(Error::other)? {
            status if status.success() || (has_passed_over && status.code() == Some(1)) => Ok(()),
            status => Err(failed(self.program, status)),
        }
    }
}

fn failed(program: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Server, format_args!("{program} failed: {cause}"))
}

/// Keeps only an error's first line, since its details may quote rows.
async fn listen(errors: Option<ChildStderr>) -> Result<bool, String> {
    let mut lines = BufReader::new(errors.ok_or("it cannot be heard")?).split(b'\n');
    let (mut open, mut has_passed_over) = (None::<String>, false);
    while let Some(line) = lines.next_segment().await.map_err(|it| it.to_string())? {
        let line = String::from_utf8_lossy(&line);
        let message = (line.strip_prefix("pg_restore: ")).or(line.strip_prefix("pg_dump: "));
        if let Some(error) = message.and_then(|it| it.strip_prefix("error: ")) {
            open.map_or(Ok(()), Err)?;
            match error.strip_prefix("could not execute query: ") {
                Some(refusal) => open = Some(refusal.to_owned()),
                None if error.starts_with("COPY failed") => {
                    return Err(error.split(": ").take(3).collect::<Vec<_>>().join(": "));
                }
                None => return Err(error.to_owned()),
            }
        } else if let Some(command) = line.strip_prefix("Command was: ") {
            let is_harmless = HARMLESS.iter().any(|it| command.starts_with(it));
            open.take().filter(|_| !is_harmless).map_or(Ok(()), Err)?;
        }
        // It says this last, so it has not stopped early.
        has_passed_over |= message.is_some_and(|it| it.starts_with("warning: errors ignored"));
    }
    open.map_or(Ok(has_passed_over), Err)
}
