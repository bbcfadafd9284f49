//! Reaching a cluster's grains without a silo at hand.

use argentsea::__engine::restate_settings;
use argentsea::{Client, Error};

use crate::{Grains, embedded};

impl Grains {
    /// The grains of the client's cluster, which need have no silo yet.
    ///
    /// An embedded silo takes calls only from its own process, but [sent](crate::GrainCall::send)
    /// messages from any. With `Orleans:Restate` configured, any process can call.
    pub async fn connect(client: &Client) -> Result<Self, Error> {
        let transport = match restate_settings(client) {
            None => embedded::transport(client)?,
            #[cfg(feature = "restate")]
            Some(settings) => crate::restate::transport(settings)?,
            #[cfg(not(feature = "restate"))]
            Some(_) => return Err(lacks_restate()),
        };
        Ok(Self::new(client.clone(), transport))
    }
}

#[cfg(not(feature = "restate"))]
pub(crate) fn lacks_restate() -> Error {
    argentsea::__engine::bad_setting("`Orleans:Restate` needs argentsea-silo's feature `restate`")
}
