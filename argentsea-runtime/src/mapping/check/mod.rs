//! The build-time check. All of it runs in `const` evaluation, in the user's crate.
//!
//! [`Fit`] matches a struct with its routine and never panics: it gives positions, or a
//! [`Mismatch`]. A [`Blame`] impl, which has the span of each field, then panics at the right one.

mod blame;
mod matcher;
mod message;
mod types;
mod wording;

use argentsea_catalog::Scope;

pub use blame::{Blame, Blameless, Mismatch, Verdict, blame_field, blame_site};
use matcher::Matcher;

use super::{Input, Matched, Part, Place, Shape, Signature};

/// Why a routine is called.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// For a `Call`: all fields are sent.
    Call,
    /// For a state's read: its key is sent, and the state comes back with or without it.
    Read,
    /// For a state's write: all fields are sent.
    Write,
    /// For a state's clear: its key is sent.
    Clear,
}

/// One use of a routine.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// Why it is called.
    pub purpose: Purpose,
    /// Where it runs.
    pub scope: Scope,
    /// The struct that gives the parameters.
    pub params: &'static Shape,
    /// What is read from the reply.
    pub reply: &'static Part,
    /// The routine's overloads in every dialect.
    pub signatures: &'static [Signature],
}

#[derive(Clone, Copy, Debug)]
struct Positions<const IN: usize, const OUT: usize> {
    signature: &'static Signature,
    inputs: [Input; IN],
    places: [Place; OUT],
}

/// The outcome of checking a [`Site`] that sends `IN` values and reads `OUT`.
#[derive(Debug)]
pub struct Fit<const IN: usize, const OUT: usize> {
    by_dialect: [Option<Positions<IN, OUT>>; 2],
    /// What is wrong, if anything.
    pub mismatch: Option<Mismatch>,
}

impl<const IN: usize, const OUT: usize> Fit<IN, OUT> {
    /// In each dialect, picks the one overload that fits, or else reports on the nearest.
    pub const fn of(site: &Site) -> Self {
        let mut by_dialect: [Option<Positions<IN, OUT>>; 2] = [None; 2];
        let mut nearest: [Option<(usize, Mismatch)>; 2] = [None; 2];
        let mut ambiguity = None;
        let mut rest = site.signatures;
        while let [signature, tail @ ..] = rest {
            rest = tail;
            let dialect = signature.dialect as usize;
            let mut positions = Positions {
                signature,
                inputs: [Input::UNSENT; IN],
                places: [Place::NOWHERE; OUT],
            };
            let faults = Matcher::run(
                site,
                signature,
                &mut positions.inputs,
                &mut positions.places,
            );
            match (faults, &by_dialect[dialect], &nearest[dialect]) {
                (None, None, _) => by_dialect[dialect] = Some(positions),
                (None, Some(other), _) => {
                    ambiguity = Some(wording::ambiguous(site, other.signature, signature));
                }
                (Some((count, _)), _, Some((fewest, _))) if count >= *fewest => {}
                (Some(_), ..) => nearest[dialect] = faults,
            }
        }
        let mismatch = match (&by_dialect, nearest) {
            ([None, _], [Some((_, mismatch)), _]) | ([_, None], [_, Some((_, mismatch))]) => {
                Some(mismatch)
            }
            _ => ambiguity,
        };
        Self {
            by_dialect,
            mismatch,
        }
    }

    /// The positions by dialect, for [`Operation::new`](super::Operation::new).
    pub const fn matched(&'static self) -> [Option<Matched>; 2] {
        [self.matched_in(0), self.matched_in(1)]
    }

    const fn matched_in(&'static self, dialect: usize) -> Option<Matched> {
        match &self.by_dialect[dialect] {
            Some(positions) => Some(Matched {
                signature: positions.signature,
                inputs: &positions.inputs,
                places: &positions.places,
            }),
            None => None,
        }
    }
}
