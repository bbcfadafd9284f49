//! A finder's routine, and the records in its reply.

use std::sync::Arc;
use std::time::Duration;

use argentsea_catalog::{Dialect, Scalar};

use super::cursor::Position;
use super::resolved::{Entry, Search};
use crate::base::error::{Error, ErrorKind, Reach};
use crate::client::Call;
use crate::driver::{Request, Step};
use crate::exec::{Link, Repeat, Statement, Title};
use crate::mapping::{FromValue, Plan, Row, RowSets, StoredEtag, ValueError};
use crate::storage::GrainState;
use crate::storage::etag::ReadEtag;
use crate::storage::rules::scalar::owned;
use crate::storage::store::{Store, column};

/// How often a page is read again because one of its records changed meanwhile.
const ATTEMPTS: u64 = 50;

pub async fn find<S: GrainState>(
    link: Arc<Link>,
    search: &Search<S>,
) -> Result<Vec<Entry<S>>, Error> {
    let (plan, params) = (search.plan, &search.params(link.shard()));
    let request = Request::new(None, Step { plan, params }, link.shard());
    for attempt in 0..ATTEMPTS {
        let entries = entries(
            &link,
            search,
            link.fetch(request, Repeat::READ, None).await?.rows(),
        );
        if let Some(mut entries) = entries? {
            add_older_etags(&link, &mut entries).await?;
            return Ok(entries);
        }
        tokio::time::sleep(Duration::from_millis(fastrand::u64(0..=attempt))).await;
    }
    let changing = Error::new(
        ErrorKind::Server,
        "the page kept changing while it was read",
    );
    let changing = changing.with_reach(Reach::Undone).with_transient(true);
    Err(changing.with_context(&link.destination))
}

/// Gives nothing if the records are not all of one moment.
fn entries<S: GrainState>(
    link: &Arc<Link>,
    search: &Search<S>,
    rows: &dyn RowSets,
) -> Result<Option<Vec<Entry<S>>>, Error> {
    let records = split(search, rows, link.shard()).map_err(|cause| {
        let message = format_args!(
            "a value that `{}` returned {cause}",
            search.plan.signature.name
        );
        Error::corrupt(message).with_context(&link.destination)
    })?;
    let entry = |(position, rows): (Position, Share)| {
        let record = search.key(&position).and_then(|key| {
            let found = Store::<S>::new(link.clone(), &key)?.found_in(&rows)?;
            Ok((key, found))
        });
        Entry { position, record }
    };
    Ok(records.map(|records| records.into_iter().map(entry).collect()))
}

/// One record's rows, by result set.
struct Share<'r>(Vec<Vec<&'r dyn Row>>);

impl RowSets for Share<'_> {
    fn count(&self, set: usize) -> usize {
        self.0.get(set).map_or(0, Vec::len)
    }

    fn row(&self, set: usize, index: usize) -> Option<&dyn Row> {
        self.0.get(set)?.get(index).copied()
    }
}

fn width(plan: &Plan, set: usize) -> usize {
    plan.signature
        .sets
        .get(set)
        .map_or(0, |set| set.columns.len())
}

fn rows_of(rows: &dyn RowSets, set: usize) -> impl Iterator<Item = &dyn Row> {
    (0..rows.count(set)).filter_map(move |index| rows.row(set, index))
}

/// On PostgreSQL a record is one row, which ends in its position. On SQL Server each row ends in its
/// record's place, and the last set has each position and whether its record is unchanged.
fn split<'r, S: GrainState>(
    search: &Search<S>,
    rows: &'r dyn RowSets,
    shard: Option<i16>,
) -> Result<Option<Vec<(Position, Share<'r>)>>, ValueError> {
    let (plan, count) = (search.plan, search.terms.len() + search.key_width);
    let position = |row: &dyn Row, first: usize| {
        let values = (first..first + count).map(|column| row.value(column).map(owned));
        let mut terms = values.collect::<Result<Vec<Scalar>, _>>()?;
        let key = terms.split_off(search.terms.len());
        Ok(Position { terms, shard, key })
    };
    if search.dialect == Dialect::Postgres {
        let first = width(plan, 0).saturating_sub(count);
        let records =
            rows_of(rows, 0).map(|row| Ok((position(row, first)?, Share(vec![vec![row]]))));
        return records.collect::<Result<_, _>>().map(Some);
    }
    let place =
        |row: &dyn Row, set| i32::from_value(row.value(width(plan, set).saturating_sub(1))?);
    let last = plan.signature.sets.len().saturating_sub(1);
    let (mut places, mut records) = (Vec::new(), Vec::new());
    for row in rows_of(rows, last) {
        if !bool::from_value(row.value(count)?)? {
            return Ok(None);
        }
        places.push(place(row, last)?);
        records.push((position(row, 0)?, Share(vec![Vec::new(); last])));
    }
    for set in 0..last {
        for row in rows_of(rows, set) {
            let index = places.binary_search(&place(row, set)?);
            records[index.map_err(|_| ValueError::Malformed)?].1.0[set].push(row);
        }
    }
    Ok(Some(records))
}

/// A row that is older than its etag column has its etag in the shipped table, under a text that only
/// the client can make. Any change since the page was read has given the row an etag of its own, so
/// a write then conflicts, whatever is read here.
async fn add_older_etags<S: GrainState>(
    link: &Arc<Link>,
    entries: &mut [Entry<S>],
) -> Result<(), Error> {
    let (mut versions, mut keys) = (Vec::new(), Vec::new());
    for (key, found) in entries
        .iter_mut()
        .filter_map(|entry| entry.record.as_mut().ok())
    {
        if found.version.etag.is_none()
            && let Some(address) = Store::<S>::new(link.clone(), key)?.address
        {
            versions.push(&mut found.version);
            keys.push(address.key);
        }
    }
    if keys.is_empty() {
        return Ok(());
    }
    let plan = link.plan(ReadEtag::operation(), S::SHAPE.name)?;
    let statements = Vec::from_iter(keys.iter().map(|key| {
        let call = ReadEtag {
            state_name: S::info().protocols[link.dialect() as usize].record_name,
            grain_key: key,
            former_name: None,
            former_key: None,
        };
        Statement::new(plan, call)
    }));
    let replies = link
        .run_sequence(Title::Command("READ ETAGS"), Repeat::READ, &statements)
        .await?;
    for (version, rows) in versions.into_iter().zip(&replies) {
        let etag = match column::<Option<StoredEtag>>(rows, 0, 0) {
            Err(ValueError::NoRow) => None,
            etag => etag.map_err(|cause| Error::corrupt(format_args!("an etag {cause}")))?,
        };
        version.etag = etag.map(|it| it.0);
    }
    Ok(())
}
