//! What a host starts a silo from.

use std::net::SocketAddr;
use std::sync::Arc;

use argentsea::Client;
use argentsea::membership::SiloOptions;
use parking_lot::Mutex;

use crate::Grains;
use crate::activations::{Activations, Ownership, Types};
use crate::settings::Settings;

pub(crate) type Describe = Box<dyn FnOnce(SiloOptions) -> SiloOptions + Send>;

/// A builder's choices, once they have been checked.
pub(crate) struct Plan {
    pub client: Client,
    pub types: Types,
    pub settings: Settings,
    /// Taken by [`options`](Self::options).
    pub describe: Mutex<Option<Describe>>,
}

impl Plan {
    /// The silo's entry in the membership table. Call it once.
    pub fn options(&mut self, endpoint: SocketAddr, gateway_port: u16) -> SiloOptions {
        let beat = self.settings.beat();
        let options = SiloOptions::new(endpoint).gateway_port(gateway_port);
        let options = options.heartbeat_interval(beat).refresh_interval(beat);
        match self.describe.get_mut().take() {
            Some(describe) => describe(options),
            None => options,
        }
    }

    pub fn activations(&self, grains: &Grains, ownership: Ownership) -> Arc<Activations> {
        Activations::new(self.types.clone(), &self.settings, grains, ownership)
    }
}
