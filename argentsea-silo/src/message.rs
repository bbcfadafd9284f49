//! What grains are sent, and how they take it.

use argentsea::{Context, Error, Grain};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a grain can be [called](crate::GrainRef::call) with. [`messages`](macro@crate::messages) makes
/// these from methods.
///
/// It and its reply travel as MessagePack with the names of fields and variants, so callers and
/// silos of different builds agree as far as their serde attributes allow.
pub trait Message: Serialize + DeserializeOwned + Send + 'static {
    /// Tells it from the other messages of a grain type. Callers and silos must agree on it.
    const NAME: &'static str;

    /// The answer. Make it a `Result` for errors of your own that callers can match on.
    type Reply: Serialize + DeserializeOwned + Send + 'static;
}

/// A grain that takes the message `M`. A silo must also be [told](crate::GrainType::handles).
#[diagnostic::on_unimplemented(
    message = "the grain `{Self}` does not handle `{M}`",
    note = "implement `Handler<{M}>` for it"
)]
pub trait Handler<M: Message>: Grain {
    /// One turn, written as `async fn`. The grain takes no other until it ends. What it writes is
    /// committed if it returns `Ok`, and dropped otherwise.
    fn handle(
        &mut self,
        message: M,
        cx: &Context,
    ) -> impl Future<Output = Result<M::Reply, Error>> + Send;
}
