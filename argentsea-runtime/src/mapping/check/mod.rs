//! The build-time check. All of it runs in `const` evaluation, in the user's crate.
//!
//! [`Fit`] matches a struct with its routine and never panics: it gives positions, or a
//! [`Mismatch`]. A [`Blame`] impl, which has the span of each field, then panics at the right one.

mod blame;
mod matcher;
mod message;
mod path;
mod slots;
mod types;
mod wording;

use argentsea_catalog::Scope;

pub use blame::{Blame, Blameless, Mismatch, Verdict, blame_call, blame_field, blame_state};
use matcher::Matcher;

use super::operation::Matched;
use super::{Input, Layout, Operation, PackedSignature, Part, Place, Shape};

/// Why a routine is called.
#[derive(Clone, Copy, Debug)]
enum Purpose {
    /// For a `Call`: all fields are sent.
    Call,
    /// For a state's read: its key is sent, and the state comes back with or without it.
    Read,
    /// For a state's write: all fields are sent.
    Write,
    /// For a state's clear: its key is sent.
    Clear,
}

/// A routine's overloads in every dialect.
type Overloads = &'static [PackedSignature];

/// One use of a routine.
struct Site<'a> {
    purpose: Purpose,
    scope: Scope,
    /// The struct that gives the parameters.
    params: &'static Shape,
    reply: &'a Part,
    overloads: Overloads,
}

/// The positions of a site's values. Those that are left over lead nowhere.
#[derive(Clone, Copy, Debug)]
struct Positions<const ROOM: usize> {
    signature: &'static PackedSignature,
    inputs: [Input; ROOM],
    places: [Place; ROOM],
}

/// The outcome of checking a struct's `SITES` uses of routines, none of which sends or reads more
/// than `ROOM` values.
#[derive(Debug)]
pub struct Fit<const SITES: usize, const ROOM: usize> {
    /// By site and dialect.
    positions: [[Option<Positions<ROOM>>; 2]; SITES],
    /// The first thing that is wrong. A wrong field usually disagrees with a state's read and its
    /// write alike, and is still one mistake.
    mismatch: Option<Mismatch>,
}

/// The `ROOM` of a call.
pub const fn room(params: &Shape, reply: &Part) -> usize {
    let (sent, read) = (params.width, reply.width());
    if sent > read { sent } else { read }
}

impl<const ROOM: usize> Fit<1, ROOM> {
    /// Checks a call.
    pub const fn of_call(
        scope: Scope,
        params: &'static Shape,
        reply: &Part,
        overloads: Overloads,
    ) -> Self {
        let mut fit = Self::UNCHECKED;
        let site = Site {
            purpose: Purpose::Call,
            scope,
            params,
            reply,
            overloads,
        };
        fit.check(0, &site);
        fit
    }
}

impl<const ROOM: usize> Fit<3, ROOM> {
    /// Checks a state's read, write and clear. It needs room for one more than the state's width.
    pub const fn of_state(scope: Scope, state: &'static Shape, routines: [Overloads; 3]) -> Self {
        let (record, nothing) = (Part::Optional(Layout::Model(state)), Part::Group(&[]));
        let uses = [
            (Purpose::Read, &record),
            (Purpose::Write, &nothing),
            (Purpose::Clear, &nothing),
        ];
        let (mut fit, mut index) = (Self::UNCHECKED, 0);
        while index < uses.len() {
            let site = Site {
                purpose: uses[index].0,
                scope,
                params: state,
                reply: uses[index].1,
                overloads: routines[index],
            };
            fit.check(index, &site);
            index += 1;
        }
        fit
    }
}

impl<const SITES: usize, const ROOM: usize> Fit<SITES, ROOM> {
    /// For a struct with another mistake, which is the one to show.
    pub const UNCHECKED: Self = Self {
        positions: [[None; 2]; SITES],
        mismatch: None,
    };

    /// In each dialect, picks the one overload that fits, or else reports on the nearest.
    const fn check(&mut self, index: usize, site: &Site) {
        let by_dialect = &mut self.positions[index];
        let mut nearest: [Option<(usize, Mismatch)>; 2] = [None; 2];
        let mut ambiguity = None;
        let mut rest = site.overloads;
        while let [signature, tail @ ..] = rest {
            rest = tail;
            let dialect = signature.dialect as usize;
            let (mut inputs, mut places) = ([Input::UNSENT; ROOM], [Place::NOWHERE; ROOM]);
            let faults = Matcher::run(site, signature, &mut inputs, &mut places);
            match (faults, &by_dialect[dialect], &nearest[dialect]) {
                (None, None, _) => {
                    by_dialect[dialect] = Some(Positions {
                        signature,
                        inputs,
                        places,
                    });
                }
                (None, Some(other), _) => {
                    ambiguity = Some(wording::ambiguous(site, other.signature, signature));
                }
                (Some((count, _)), _, Some((fewest, _))) if count >= *fewest => {}
                (Some(_), ..) => nearest[dialect] = faults,
            }
        }
        let mismatch = match (by_dialect, nearest) {
            ([None, _], [Some((_, mismatch)), _]) | ([_, None], [_, Some((_, mismatch))]) => {
                Some(mismatch)
            }
            _ => ambiguity,
        };
        if self.mismatch.is_none() {
            self.mismatch = mismatch;
        }
    }

    /// For the struct's [`Verdict`].
    pub const fn mismatch(&'static self) -> Option<&'static Mismatch> {
        self.mismatch.as_ref()
    }

    /// How to run a site.
    pub const fn operation(&'static self, site: usize) -> Operation {
        let [postgres, sqlserver] = &self.positions[site];
        Operation::new([matched(postgres), matched(sqlserver)])
    }
}

const fn matched<const ROOM: usize>(
    positions: &'static Option<Positions<ROOM>>,
) -> Option<Matched> {
    match positions {
        Some(Positions {
            signature,
            inputs,
            places,
        }) => Some(Matched {
            signature,
            inputs,
            places,
        }),
        None => None,
    }
}
