//! A child process that takes signals, and is killed when it is dropped.

use std::process::{Child, Command};

use crate::Result;

#[derive(Default)]
pub struct Process(pub Option<Child>);

impl Process {
    pub fn signal(&self, signal: &str) -> Result {
        let child = self.0.as_ref().ok_or("it is not running")?;
        let script = format!("kill -s {signal} {}", child.id());
        match Command::new("sh").args(["-c", &script]).status()?.success() {
            true => Ok(()),
            false => Err(format!("`{script}` failed").into()),
        }
    }

    /// Says whether it ended with success.
    pub fn end(&mut self, signal: &str) -> Result<bool> {
        self.signal(signal)?;
        let mut child = self.0.take().ok_or("it is not running")?;
        Ok(child.wait()?.success())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
