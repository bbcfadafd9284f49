//! What can be chosen for a manager.

use std::sync::Arc;
use std::time::Duration;

use crate::base::clock::Clock;
use crate::base::error::Error;
use crate::journal::format::{Encoding, Splitter, check_name};
use crate::journal::{Codec, Format};

/// The settings of a [`Journal`](super::Journal).
#[derive(Clone, Debug)]
#[must_use]
pub struct JournalOptions {
    pub(super) format: Encoding,
    /// Those that can be read.
    pub(in crate::journal) codecs: Vec<Arc<dyn Codec>>,
    pub(super) retirement_grace: Duration,
    pub(super) clock: Clock,
}

impl Default for JournalOptions {
    fn default() -> Self {
        Self {
            format: Encoding::default(),
            codecs: Vec::new(),
            retirement_grace: Duration::from_secs(7 * 24 * 60 * 60),
            clock: Clock::default(),
        }
    }
}

impl JournalOptions {
    /// The format to write. The default is JSON Lines.
    ///
    /// A journal in another format keeps that for as long as a change would lose something.
    pub fn format(self, format: Format) -> Self {
        let format = format.into();
        Self { format, ..self }
    }

    /// A codec to write and read with, in place of a [`format`](Self::format).
    pub fn codec(mut self, codec: impl Codec) -> Self {
        let codec: Arc<dyn Codec> = Arc::new(codec);
        self.format = Encoding::from(&codec);
        self.codecs.push(codec);
        self
    }

    /// A codec that journals may still be stored by. They change to the format that is written.
    pub fn also_read(mut self, codec: impl Codec) -> Self {
        self.codecs.insert(0, Arc::new(codec));
        self
    }

    /// For reading a journal. It fails if a codec's name could not be stored.
    pub(in crate::journal) fn splitter(&self) -> Result<Splitter, Error> {
        (self.codecs.iter()).try_for_each(|codec| check_name(&**codec))?;
        Ok(Splitter::new(self.format.clone()))
    }

    /// How long the entries of a state that is no longer declared are kept. The default is 7 days.
    pub fn retirement_grace(self, retirement_grace: Duration) -> Self {
        Self {
            retirement_grace,
            ..self
        }
    }

    /// The clock that times retirement. The default is the system's.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }
}
