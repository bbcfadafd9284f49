//! The sudden death of a test's own server.

use std::process::{Command, Stdio};

use argentsea::testing::Postgres;

use crate::eventually;

/// Sends SIGKILL to the postmaster and to each of its processes.
pub async fn kill_and_restart(server: &Postgres) {
    let processes = "SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1) UNION ALL \
                     SELECT pid::text FROM pg_stat_activity WHERE pid <> pg_backend_pid()";
    let ids = server.query("postgres", processes).unwrap();
    let mut kill = Command::new("sh");
    kill.args(["-c", r#"kill -9 "$@""#, "sh"])
        .stderr(Stdio::null());
    kill.args(ids.into_iter().flatten().flatten())
        .status()
        .unwrap();
    // The old processes hold the data folder until the system has cleared them away.
    eventually("a restart", async || server.restart().is_ok()).await;
}
