//! Setup that grains of every type share.

use std::fmt;
use std::sync::Arc;

use super::Declarations;
use crate::error::Error;

type Hook = dyn Fn(&mut Declarations) -> Result<(), Error> + Send + Sync;

/// Functions that run for each activation, after [`Grain::setup`](super::Grain::setup) and in the
/// order in which they were added. See [`Activation::start_with`](super::Activation::start_with).
#[derive(Clone, Default)]
pub struct Hooks(Vec<Arc<Hook>>);

impl Hooks {
    /// No hooks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a hook. It may declare states and subscribe participants; an error fails the activation.
    #[must_use]
    pub fn with(
        mut self,
        hook: impl Fn(&mut Declarations) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        self.0.push(Arc::new(hook));
        self
    }

    pub(super) fn run(&self, declarations: &mut Declarations) -> Result<(), Error> {
        self.0.iter().try_for_each(|hook| hook(declarations))
    }
}

impl fmt::Debug for Hooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hooks").field(&self.0.len()).finish()
    }
}
