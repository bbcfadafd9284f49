//! The sudden death of a test's own server.

use std::process::{Command, Stdio};

use argentsea::testing::Postgres;

use crate::eventually;

/// Sends SIGKILL to the postmaster and to each of its processes.
pub async fn kill_and_restart(server: &Postgres) {
    let postmaster = "SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)";
    let id = server.query("postgres", postmaster).unwrap();
    // `pg_stat_activity` lacks the sessions that are still starting, and one that survived would
    // block the restart. A stopped postmaster starts no more.
    let script = r#"kill -STOP "$1"; pkill -9 -P "$1"; found=$?; kill -9 "$1"; exit $found"#;
    let mut kill = Command::new("sh");
    kill.args(["-c", script, "sh"]).stdin(Stdio::null());
    kill.args(id.into_iter().flatten().flatten());
    assert!(kill.status().unwrap().success());
    // The old processes hold the data folder until the system has cleared them away.
    eventually("a restart", async || server.restart().is_ok()).await;
}
