//! Silos on a test's databases.

use std::time::Duration;

use argentsea::memory::Memory;
use argentsea::{Client, ShardKey};
use argentsea_silo::{Silo, SiloBuilder};
use conformance::Backend;

use crate::probe::{Do, Key, Probe};

/// Only for what never happens.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn client(backend: &Backend) -> Client {
    let provider = backend.either("ArgentSeaPg", "ArgentSeaSql");
    let config = (backend.config())
        .set("Orleans:Reminders:ProviderType", provider)
        .set("Orleans:Reminders:MinimumReminderPeriod", "00:00:01");
    backend.client_with(config.build().unwrap())
}

/// A silo without grains. Its lease outlasts the test, so a busy machine stops none.
pub fn bare(client: Client) -> SiloBuilder {
    let silo = SiloBuilder::new(client).lease(PATIENCE * 2);
    silo.call_timeout(PATIENCE)
}

pub fn builder(backend: &Backend) -> SiloBuilder {
    bare(client(backend)).grain::<Probe>(|probe| probe.handles::<Do>())
}

pub async fn silo(backend: &Backend) -> Silo {
    builder(backend).start().await.unwrap()
}

pub fn memory(backend: &Backend) -> &Memory {
    let Backend::Memory(memory) = backend else {
        panic!("this test is for memory");
    };
    memory
}

/// A key that no other test has.
pub fn key() -> Key {
    key_in(1)
}

pub fn key_in(shard: i16) -> Key {
    use std::sync::atomic::{AtomicI32, Ordering};
    static NEXT: AtomicI32 = AtomicI32::new(1);
    ShardKey::new(shard, NEXT.fetch_add(1, Ordering::Relaxed))
}

/// On a paused clock, returns once no other task can go on.
pub async fn settle() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}
