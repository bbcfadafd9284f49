//! The turns that are waiting for a call.

use std::net::SocketAddr;

use argentsea::__engine::misuse;
use argentsea::{Error, GrainId};
use serde::{Deserialize, Serialize};

use crate::Grains;

const MAX_TURNS: usize = 64;

tokio::task_local! {
    static CURRENT: (Grains, Chain);
}

/// Each waiting turn's grain and silo, outermost first. It is empty for a client's call.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Chain(Vec<(String, SocketAddr)>);

impl Chain {
    pub fn current() -> Self {
        let chain = CURRENT.try_with(|(_, chain)| chain.clone());
        chain.unwrap_or_default()
    }

    pub fn current_grains() -> Option<Grains> {
        CURRENT.try_with(|(grains, _)| grains.clone()).ok()
    }

    /// Runs a turn of `grain`, whose calls then carry this chain with the turn added.
    pub fn enter<F: Future>(
        mut self,
        grain: &GrainId,
        silo: SocketAddr,
        grains: &Grains,
        turn: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        self.0.push((grain.to_string(), silo));
        CURRENT.scope((grains.clone(), self), turn)
    }

    pub fn passes_through(&self, silo: SocketAddr) -> bool {
        self.0.iter().any(|(_, own)| *own == silo)
    }

    /// Refuses a call that could only wait for itself.
    pub fn admit(&self, grain: &GrainId) -> Result<(), Error> {
        if self.0.iter().any(|(waiting, _)| waiting == grain.as_str()) {
            let types = self.0.iter().filter_map(|(id, _)| id.split('/').next());
            let path = Vec::from_iter(types.chain([grain.grain_type()])).join(" -> ");
            return Err(misuse(format_args!(
                "the grain is waiting for this very call ({path}); call it from a spawned task or a job"
            )));
        }
        if self.0.len() >= MAX_TURNS {
            let message = format_args!("calls between grains nest at most {MAX_TURNS} deep");
            return Err(misuse(message));
        }
        Ok(())
    }
}
