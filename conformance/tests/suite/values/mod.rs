//! What is acknowledged is read back, and what a build does not know is kept.

use argentsea::{Error, GrainState, Persistent, Storage};
use conformance::Backend;

/// A state over `ws.paper`, whose two documents have this type.
macro_rules! paper {
    ($name:ident, $($document:tt)*) => {
        #[derive(argentsea::GrainState)]
        #[argentsea(read = "ws.read_paper_v1", write = "ws.write_paper_v1", clear = "ws.clear_paper_v1")]
        #[argentsea(postgres(param_prefix = "p_"), name = "paper")]
        struct $name {
            #[argentsea(key)]
            id: i32,
            visits: i32,
            parsed: Option<$($document)*>,
            exact: Option<$($document)*>,
        }
    };
}

mod enums;
mod members;
mod parcels;
mod read_back;
mod sums;
mod times;
mod variants;

fn common(backend: &Backend) -> Storage {
    backend.client().storage("Common").unwrap()
}

async fn load<S: GrainState<Key = i32>>(storage: &Storage, id: i32) -> Persistent<S> {
    storage.load(id).await.unwrap()
}

#[track_caller]
fn assert_refused(outcome: Result<(), Error>, texts: &[&str]) -> String {
    let error = outcome.expect_err(&format!("not refused with {texts:?}"));
    let message = error.to_string();
    assert!(
        texts.iter().all(|text| message.contains(text)),
        "no {texts:?} in: {message}"
    );
    assert!(!error.may_have_committed());
    message
}
