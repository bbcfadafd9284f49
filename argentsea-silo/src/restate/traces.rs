//! Carries a trace from a caller's span to the silo's.

use std::collections::HashMap;
use std::sync::OnceLock;

use argentsea::__engine::misuse;
use argentsea::Error;
use tracing::Span;

type Fields = HashMap<String, String>;
type Inject = fn(&Span) -> Fields;
type Extract = fn(&Span, &Fields);

static PROPAGATOR: OnceLock<(Inject, Extract)> = OnceLock::new();

/// Joins the spans of callers and silos on Restate into one trace. Call it once in each process,
/// where the subscriber is set up.
///
/// `inject` gives the fields that identify the caller's span, such as `traceparent`. They travel
/// inside the seal. On the silo, `extract` gets them with a span that has not yet been entered, and
/// sets that span's parent.
pub fn propagate_traces(
    inject: fn(&Span) -> HashMap<String, String>,
    extract: fn(&Span, &HashMap<String, String>),
) -> Result<(), Error> {
    let twice = |_| misuse("`propagate_traces` can be called only once");
    PROPAGATOR.set((inject, extract)).map_err(twice)
}

pub(super) fn inject(span: &Span) -> Fields {
    (PROPAGATOR.get()).map_or_else(Fields::new, |(inject, _)| inject(span))
}

pub(super) fn extract(span: &Span, fields: &Fields) {
    if let Some((_, extract)) = PROPAGATOR.get() {
        extract(span, fields);
    }
}
