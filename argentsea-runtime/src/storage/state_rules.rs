//! A generated table's constraints and finders, as its derive copies them from the catalog.

use std::sync::OnceLock;

use argentsea_catalog::{Finder, Rules};

use crate::mapping::{Plan, WholePlan};

/// A state's constraints and finders in one dialect, and the references to it.
#[derive(Debug)]
pub struct StateRules {
    encoded: &'static [u8],
    /// The routine of each finder.
    routines: &'static [WholePlan],
    decoded: OnceLock<Rules>,
}

impl StateRules {
    /// They are decoded when they are first needed.
    pub const fn new(encoded: &'static [u8], routines: &'static [WholePlan]) -> Self {
        Self {
            encoded,
            routines,
            decoded: OnceLock::new(),
        }
    }

    pub(super) fn get(&self) -> &Rules {
        let decode = || Rules::from_bytes(self.encoded).expect("the derive has the same version");
        self.decoded.get_or_init(decode)
    }

    pub(super) fn finder(&self, name: &str) -> Option<(&Finder, &Plan)> {
        let mut finders = self.get().finders.iter().zip(self.routines);
        let (finder, routine) = finders.find(|(finder, _)| finder.name == name)?;
        Some((finder, routine.plan()))
    }
}
