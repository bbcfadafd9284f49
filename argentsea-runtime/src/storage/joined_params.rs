//! The parameters of one statement that calls several routines.

use crate::driver::Step;
use crate::mapping::{Bind, Binder, Plan, Subject, Value};

/// The parameters of each step in turn, then those of a shipped call, then extra values.
pub(super) struct Joined<'a, C, const STEPS: usize, const MORE: usize> {
    pub steps: [Step<'a>; STEPS],
    pub call: Option<(&'static Plan, C)>,
    pub more: [More<'a>; MORE],
}

/// For a statement without a shipped call.
pub(super) const NO_CALL: Option<(&Plan, Step<'_>)> = None;

/// A [`Value`] that can be shared between threads.
#[derive(Clone, Copy)]
pub(super) enum More<'a> {
    Bool(bool),
    Text(&'a str),
    Bytes(Option<&'a [u8]>),
    Etag(Option<crate::base::etag::Etag>),
}

impl<C: Bind, const STEPS: usize, const MORE: usize> Bind for Joined<'_, C, STEPS, MORE> {
    fn bind<'a>(&'a self, binder: &mut Binder<'a, '_>) {
        let call = self
            .call
            .as_ref()
            .map(|(plan, params)| Step { plan, params });
        let mut offset = 0;
        for step in self.steps.into_iter().chain(call) {
            binder.nest(step.plan, step.params, offset);
            offset += step.plan.signature.params.len();
        }
        binder.forward(|sink| {
            (offset..).zip(self.more).try_for_each(|(slot, more)| {
                let value = match more {
                    More::Bool(flag) => Value::Bool(flag),
                    More::Text(text) => Value::Text(text),
                    More::Bytes(bytes) => bytes.map_or(Value::Null, Value::Bytes),
                    More::Etag(etag) => etag.map_or(Value::Null, crate::base::etag::Etag::value),
                };
                sink.value(slot, value)
            })
        });
    }

    fn subject(&self) -> Subject {
        (self.steps.first()).map_or(Subject::Call, |step| step.params.subject())
    }
}
