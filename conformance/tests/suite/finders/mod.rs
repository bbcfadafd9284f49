//! Constraints and finders.

mod constraints;
mod pages;
mod property;

use argentsea::{Error, Finder, GrainState, Page, Persistent, ShardKey, Storage};
use conformance::library::{Book, Writer};

/// A writer whose email is its id, until `change` says otherwise.
async fn writer(
    storage: &Storage,
    shard: i16,
    id: i32,
    change: impl FnOnce(&mut Writer),
) -> Persistent<Writer> {
    let mut writer = storage
        .load::<Writer>(ShardKey::new(shard, id))
        .await
        .unwrap();
    writer.state_mut().email = id.to_string();
    change(writer.state_mut());
    writer
}

/// A book by writer 1, until `change` says otherwise.
async fn book(
    storage: &Storage,
    shard: i16,
    id: i64,
    change: impl FnOnce(&mut Book),
) -> Persistent<Book> {
    let mut book = storage
        .load::<Book>(ShardKey::new(shard, id))
        .await
        .unwrap();
    book.state_mut().writer = 1;
    change(book.state_mut());
    book
}

/// The records of every page.
async fn all<S: GrainState, F>(
    finder: Finder<S, F>,
    limit: usize,
    find: impl AsyncFn(Finder<S, F>) -> Result<Page<S>, Error>,
) -> Vec<S> {
    let (mut found, mut cursor) = (Vec::new(), None::<String>);
    loop {
        let page = find(finder.clone().limit(limit).after(cursor.as_deref()))
            .await
            .unwrap();
        assert!(page.items.len() == limit || page.next.is_none());
        assert!(cursor.is_none() || !page.items.is_empty());
        found.extend(page.items.into_iter().map(Persistent::into_state));
        assert!(found.len() < 1000, "the pages do not end");
        cursor = page.next;
        if cursor.is_none() {
            return found;
        }
    }
}
