//! A journal's codec as reassigning uses it, which builds without the feature `journal` too.

use std::sync::Arc;

use crate::base::error::Error;

type Step = dyn Fn(&[u8]) -> Result<Vec<u8>, Error> + Send + Sync;

#[derive(Clone)]
pub(super) struct Recoder {
    pub name: String,
    /// Whether its commands are JSON, and not MessagePack.
    pub is_json: bool,
    pub decode: Arc<Step>,
    pub encode: Arc<Step>,
}

#[cfg(feature = "journal")]
impl Recoder {
    pub fn new(codec: impl crate::journal::Codec) -> Self {
        let codec = Arc::new(codec);
        let decoder = codec.clone();
        Self {
            name: codec.name().to_owned(),
            is_json: codec.commands() == crate::journal::Format::JsonLines,
            decode: Arc::new(move |stored| {
                let mut command = Vec::new();
                decoder.decode(stored, &mut command).map(|()| command)
            }),
            encode: Arc::new(move |command| crate::journal::encode_checked(&*codec, command)),
        }
    }
}
