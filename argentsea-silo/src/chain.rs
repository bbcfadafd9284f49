//! The turns that are waiting for a call.

use argentsea::__engine::misuse;
use argentsea::{Error, GrainId};
use serde::{Deserialize, Serialize};

const MAX_TURNS: usize = 64;

/// The id of each waiting turn's grain, outermost first. It is empty for a call from outside any turn.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Chain(Vec<String>);

impl Chain {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The chain of a call from a turn of `caller`. It refuses one that could only wait for itself.
    pub fn through(&self, caller: &GrainId, callee: &GrainId) -> Result<Self, Error> {
        let mut turns = self.0.clone();
        turns.push(caller.to_string());
        if turns.iter().any(|waiting| waiting == callee.as_str()) {
            let types = turns.iter().filter_map(|id| id.split('/').next());
            let path = Vec::from_iter(types.chain([callee.grain_type()])).join(" -> ");
            return Err(misuse(format_args!(
                "the grain is waiting for this very call ({path}); `send` the message instead"
            )));
        }
        if turns.len() >= MAX_TURNS {
            let message = format_args!("calls between grains nest at most {MAX_TURNS} deep");
            return Err(misuse(message));
        }
        Ok(Self(turns))
    }
}
