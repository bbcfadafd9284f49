//! Silos on Restate's own server. `./x cluster` runs these tests, in a network namespace.

mod audit;
mod balancer;
mod calls;
mod faults;
mod http;
mod load;
mod probe;
mod process;
mod replays;
mod restate;
mod rig;
mod secrecy;
mod site;
mod speed;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU16, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const CRATE_DIR: &str = env!("CARGO_MANIFEST_DIR");
const TENANTS: [i16; 3] = [1, 2, 3];
/// As in the example's `serve`.
const LEASE: Duration = Duration::from_secs(3);
/// Only for what never happens. Times are printed, and not judged.
const PATIENCE: Duration = Duration::from_secs(90);

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        match look()? {
            Some(found) => return Ok(found),
            None => sleep(Duration::from_millis(100)),
        }
    }
    Err(format!("waited {PATIENCE:?} in vain for {what}").into())
}

/// The namespace is ours alone, and the system hands out only higher ports.
fn new_address() -> SocketAddr {
    static NEXT: AtomicU16 = AtomicU16::new(20_000);
    ([127, 0, 0, 1], NEXT.fetch_add(1, Ordering::Relaxed)).into()
}
