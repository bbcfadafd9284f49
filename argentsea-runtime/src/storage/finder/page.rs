//! Runs a finder in one database or in many, and makes a page of what they give.

use std::fmt;

use argentsea_catalog::Scalar;
use futures_util::{StreamExt, stream};

use super::builder::{Finder, Unique};
use crate::base::error::Error;
use crate::client::{Common, Tenant};
use crate::mapping::TableState;
use crate::storage::search::{self, Entry, KeyReader, Query, Search};
use crate::storage::seen_at::SeenAt;
use crate::storage::{GrainState, Persistent, Storage};

/// How many tenants are asked at a time.
const AT_ONCE: usize = 64;

/// What a [`Finder`] found.
#[non_exhaustive]
pub struct Page<S: GrainState> {
    /// The records, in order.
    pub items: Vec<Persistent<S>>,
    /// If there are more, the cursor to give to [`Finder::after`]. It is safe in a URL. It holds the
    /// last record's key and indexed values, unencrypted.
    pub next: Option<String>,
}

/// One tenant or all, from [`Storage::in_tenant`] or [`Storage::across_tenants`].
#[derive(Clone, Copy)]
pub struct Tenants<'s, const ALL: bool = false> {
    storage: &'s Storage,
    which: search::Tenants,
}

impl Storage {
    /// Runs finders in one tenant's database.
    pub fn in_tenant(&self, shard: i16) -> Tenants<'_> {
        let (storage, which) = (self, search::Tenants::One(shard));
        Tenants { storage, which }
    }

    /// Runs finders in every tenant's database, and merges what they find.
    pub fn across_tenants(&self) -> Tenants<'_, true> {
        let (storage, which) = (self, search::Tenants::All);
        Tenants { storage, which }
    }

    /// A page of records in a single database. For a state with a `ShardKey`, start with
    /// [`in_tenant`](Self::in_tenant).
    pub async fn find<S: GrainState + TableState<Scope = Common>, Fields>(
        &self,
        finder: Finder<S, Fields>,
    ) -> Result<Page<S>, Error> {
        self.page(search::Tenants::None, finder.query, finder.read_key)
            .await
    }

    /// The record in a single database that has these values in a `unique`.
    pub async fn find_one<S: GrainState + TableState<Scope = Common>>(
        &self,
        finder: Finder<S, Unique>,
    ) -> Result<Option<Persistent<S>>, Error> {
        self.one(search::Tenants::None, finder).await
    }

    async fn one<S: GrainState>(
        &self,
        tenants: search::Tenants,
        finder: Finder<S, Unique>,
    ) -> Result<Option<Persistent<S>>, Error> {
        let mut firsts = finder.query.fixed.iter().map(|it| it.values.first());
        if firsts.any(|first| first.is_none_or(|it| *it == Scalar::Null)) {
            return Ok(None);
        }
        let finder = finder.limit(1);
        Ok(self
            .page(tenants, finder.query, finder.read_key)
            .await?
            .items
            .pop())
    }

    async fn page<S: GrainState>(
        &self,
        tenants: search::Tenants,
        query: Query,
        read_key: KeyReader<S>,
    ) -> Result<Page<S>, Error> {
        let (dialect, mut shards) = self.databases::<S>(tenants).await?;
        let (search, seen) = (
            &Search::new(&query, read_key, tenants, dialect)?,
            SeenAt::now(),
        );
        shards.retain(|shard| search.can_find_in(*shard));
        let finds = Vec::from_iter(shards.into_iter().map(|shard| self.search(search, shard)));
        let mut finds = stream::iter(finds).buffer_unordered(AT_ONCE);
        let mut entries = Vec::new();
        while let Some(found) = finds.next().await {
            entries = merged(search, entries, found?);
        }
        let has_more = entries.len() > query.limit;
        entries.truncate(query.limit);
        let next = entries
            .last()
            .filter(|_| has_more)
            .map(|last| search.cursor(&last.position));
        let handles = entries.into_iter().map(|entry| {
            let (key, found) = entry.record?;
            Ok(Persistent::of(self.clone(), key, found, seen))
        });
        let items = handles.collect::<Result<_, Error>>()?;
        Ok(Page { items, next })
    }
}

/// The first entries of two sorted lists, which are of different databases.
fn merged<S: GrainState>(
    search: &Search<S>,
    one: Vec<Entry<S>>,
    other: Vec<Entry<S>>,
) -> Vec<Entry<S>> {
    let (mut one, mut other) = (one.into_iter().peekable(), other.into_iter().peekable());
    let next = || match (one.peek(), other.peek()) {
        (Some(own), Some(its)) if search.order(&its.position, &own.position).is_lt() => {
            other.next()
        }
        _ => one.next().or_else(|| other.next()),
    };
    std::iter::from_fn(next).take(search.size).collect()
}

impl<const ALL: bool> Tenants<'_, ALL> {
    /// A page of records. Across tenants, ties go to the lower shard, and any tenant's failure is
    /// that of the whole.
    pub async fn find<S: GrainState + TableState<Scope = Tenant>, Fields>(
        self,
        finder: Finder<S, Fields>,
    ) -> Result<Page<S>, Error> {
        self.storage
            .page(self.which, finder.query, finder.read_key)
            .await
    }
}

impl Tenants<'_> {
    /// The tenant's record that has these values in a `unique`. `None` is no value, and finds none.
    pub async fn find_one<S: GrainState + TableState<Scope = Tenant>>(
        self,
        finder: Finder<S, Unique>,
    ) -> Result<Option<Persistent<S>>, Error> {
        self.storage.one(self.which, finder).await
    }
}

impl<const ALL: bool> fmt::Debug for Tenants<'_, ALL> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tenants").field(self.storage).finish()
    }
}

// The cursor holds values, so it stays out.
impl<S: GrainState> fmt::Debug for Page<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("items", &self.items)
            .field("has_next", &self.next.is_some())
            .finish()
    }
}
