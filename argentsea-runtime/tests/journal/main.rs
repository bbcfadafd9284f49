//! The journal's manager, states and formats. The providers are tested in the conformance suite.

mod codecs;
mod compaction;
mod custom;
mod disk;
mod failure;
mod fixtures;
mod formats;
mod registry;
mod simulation;
mod states;
mod threads;
mod unknown;
mod values;
mod writing;

use std::fmt::Debug;

use argentsea::Error;

/// Asserts that `result` is an error whose message holds `text`, and gives the error.
#[track_caller]
fn fails<T: Debug>(result: Result<T, Error>, text: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(text), "no {text:?} in: {error}");
    error
}

/// Lets the manager's task go as far as it can.
async fn settle() {
    for _ in 0..10 {
        tokio::task::yield_now().await;
    }
}

async fn is_pending(future: &mut (impl Future + Unpin)) -> bool {
    settle().await;
    futures_util::FutureExt::now_or_never(future).is_none()
}
