//! Loads of many records.

use argentsea_catalog::Dialect;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::GrainState;
use super::store::{Found, Store};
use crate::base::error::Error;
use crate::exec::{Repeat, Title};

/// How many loads share a round trip, so that a time-out means the same for any number of keys.
const IN_ONE_TRIP: usize = 1000;

/// How many requests are under way at once.
const AT_ONCE: usize = 32;

/// What each store's read finds, in order.
pub(super) async fn read_all<S: GrainState>(
    stores: &[Store<'_, S>],
) -> Result<Vec<Found<S>>, Error> {
    let mut sorted = Vec::from_iter(stores.iter().zip(0..));
    sorted.sort_by_key(|(store, _)| store.link.shard());
    let mut reads = Vec::new();
    for of_database in sorted.chunk_by(|one, other| one.0.link.shard() == other.0.link.shard()) {
        let goes_together = of_database.first().is_some_and(|(store, _)| {
            store.link.dialect() == Dialect::Postgres && store.reads_in_one_statement()
        });
        for group in of_database.chunks(if goes_together { IN_ONE_TRIP } else { 1 }) {
            reads.push(read_group(group));
        }
    }
    let groups = stream::iter(reads).buffer_unordered(AT_ONCE);
    let mut found: Vec<_> = groups.try_concat().await?;
    found.sort_unstable_by_key(|(_, position)| *position);
    Ok(found.into_iter().map(|(found, _)| found).collect())
}

async fn read_group<S: GrainState>(
    group: &[(&Store<'_, S>, usize)],
) -> Result<Vec<(Found<S>, usize)>, Error> {
    let link = match group {
        [] => return Ok(Vec::new()),
        [(only, position)] => return Ok(vec![(only.read().await?, *position)]),
        [(first, _), ..] => &first.link,
    };
    let mut statements = Vec::with_capacity(group.len());
    for (store, _) in group {
        statements.push(store.read_statement()?);
    }
    let title = Title::Command("LOAD MANY");
    let rows = link.run_sequence(title, Repeat::READ, &statements).await?;
    let found = group.iter().zip(&rows);
    found
        .map(|((store, position), rows)| Ok((store.found_in(rows)?, *position)))
        .collect()
}
