//! What finders return, in which order, and what a page costs.

use std::ops::Bound::{Excluded, Included, Unbounded};

use argentsea::{ErrorKind, Finder, ShardKey, Storage};
use chrono::DateTime;
use conformance::library::{Book, Genre, Note, Stage, Writer};
use conformance::{Backend, Db, assert_fails, on_every_backend};
use uuid::Uuid;

use super::{all, book, writer};

on_every_backend![
    pages_follow_the_index_in_either_order,
    text_is_in_the_order_of_its_code_points_in_all_tenants,
    a_record_with_several_children_is_found_once,
    a_unique_finds_one_record_that_can_be_written,
    a_single_database_has_finders_too,
    a_cursor_serves_only_its_own_query,
];

async fn tenants(backend: &Backend) -> Storage {
    let storage = backend.client().storage("Tenant").unwrap();
    for (shard, id) in [(1, 1), (1, 2), (2, 1)] {
        writer(&storage, shard, id, |_| {})
            .await
            .write()
            .await
            .unwrap();
    }
    storage
}

/// Of tenant 1, in pages of two.
async fn ids<F>(storage: &Storage, finder: Finder<Book, F>) -> Vec<i64> {
    let found = all(finder, 2, async |it| storage.in_tenant(1).find(it).await).await;
    found.iter().map(|book| *book.key.id()).collect()
}

async fn pages_follow_the_index_in_either_order(backend: Backend) {
    let storage = &tenants(&backend).await;
    let books = [
        (1, Some(5)),
        (1, None),
        (2, Some(1)),
        (1, Some(5)),
        (1, Some(-3)),
        (1, None),
        (1, None),
        (1, Some(5)),
    ];
    for (values, id) in books.into_iter().zip(1..) {
        let mut book = book(storage, 1, id, |it| (it.writer, it.year) = values).await;
        if id % 2 == 0 {
            book.state_mut().stage = Stage::Sold { copies: -id as i32 };
        }
        book.write().await.unwrap();
    }
    let by = Book::by_writer_and_year;
    assert_eq!(ids(storage, by()).await, [2, 6, 7, 5, 1, 4, 8, 3]);
    assert_eq!(
        ids(storage, by().descending()).await,
        [3, 8, 4, 1, 5, 7, 6, 2]
    );
    assert_eq!(
        ids(storage, by().eq(1).descending()).await,
        [8, 4, 1, 5, 7, 6, 2]
    );
    assert_eq!(ids(storage, by().eq(1).eq(5)).await, [1, 4, 8]);
    assert_eq!(ids(storage, by().eq(1).eq(None)).await, [2, 6, 7]);
    assert_eq!(ids(storage, by().eq(1).range(..5)).await, [5]);
    assert_eq!(
        ids(storage, by().eq(1).range(..=5).descending()).await,
        [8, 4, 1, 5]
    );
    assert_eq!(ids(storage, by().eq(1).range(-3..)).await, [5, 1, 4, 8]);
    assert_eq!(
        ids(storage, by().range::<i32>((Excluded(1), Unbounded))).await,
        [3]
    );
    assert!(
        ids(storage, by().range::<i32>((Included(2), Excluded(2))))
            .await
            .is_empty()
    );
    assert!(ids(storage, by().none()).await.is_empty());

    let by = Book::by_stage_and_stage_sold_copies;
    assert_eq!(
        ids(storage, by().eq(Stage::Draft).none()).await,
        [1, 3, 5, 7]
    );
    assert_eq!(
        ids(storage, by().eq(Stage::Sold { copies: 0 }).range(..-2)).await,
        [8, 6, 4]
    );
    assert_eq!(ids(storage, Book::on_sale()).await, [2, 6]);
}

async fn text_is_in_the_order_of_its_code_points_in_all_tenants(backend: Backend) {
    let storage = &tenants(&backend).await;
    let titles = ["", "B", "Z", "a", "a", "a", "a ", "a b", "ab", "é", "é"];
    let shards = [2, 1, 2, 1, 1, 2, 2, 1, 2, 1, 2];
    let mut books = Vec::new();
    for ((title, shard), id) in titles
        .into_iter()
        .zip(shards)
        .zip([9, 8, 7, 5, 6, 1, 2, 3, 4, 2, 3])
    {
        let mut book = book(storage, shard, id, |it| it.title = title.into()).await;
        book.state_mut().stage = Stage::Sold { copies: 1 };
        book.state_mut().notes = vec![Note::default(); id as usize % 3];
        book.write().await.unwrap();
        books.push(book.into_state());
    }
    let find = async |it| storage.across_tenants().find(it).await;
    assert_eq!(all(Book::on_sale(), 1, find).await, books);
    let find = async |it| storage.across_tenants().find(it).await;
    assert_eq!(all(Book::on_sale().eq("a"), 2, find).await, books[3..6]);
    assert_eq!(
        all(Book::on_sale().range("Z".."ab"), 4, find).await,
        books[2..8]
    );
    assert!(
        all(Book::on_sale().eq("a".repeat(99)), 4, find)
            .await
            .is_empty()
    );
    books.reverse();
    let find = async |it| storage.across_tenants().find(it).await;
    assert_eq!(all(Book::on_sale().descending(), 3, find).await, books);
}

async fn a_record_with_several_children_is_found_once(backend: Backend) {
    let storage = &tenants(&backend).await;
    let notes: [&[(&str, i16)]; 5] = [
        &[("x", 9), ("x", 2), ("y", 1), ("x", 2)],
        &[("x", 5)],
        &[("y", 3), ("x", 0), ("x", 7)],
        &[],
        &[("X", 4), ("x", 2)],
    ];
    for (notes, id) in notes.into_iter().zip(1..) {
        let notes = notes.iter().map(|(tag, page)| Note {
            tag: (*tag).into(),
            page: (*page > 0).then_some(*page),
            ..Note::default()
        });
        book(storage, 1, id, |it| it.notes = notes.collect())
            .await
            .write()
            .await
            .unwrap();
    }
    let by = Book::by_notes_tag_and_notes_page;
    assert_eq!(ids(storage, by()).await, [5, 3, 1, 2]);
    assert_eq!(ids(storage, by().eq("x")).await, [3, 1, 5, 2]);
    assert_eq!(ids(storage, by().eq("x").descending()).await, [1, 3, 2, 5]);
    assert_eq!(ids(storage, by().eq("x").range(3..)).await, [2, 3, 1]);
    assert_eq!(ids(storage, by().eq("x").eq(2)).await, [1, 5]);

    let mut page = storage.in_tenant(1).find(by().eq("y")).await.unwrap();
    let found = &mut page.items[0];
    assert_eq!(found.state().notes.len(), 4);
    found
        .update(|it| it.notes[2].serial = Some(8))
        .await
        .unwrap();
    let again = storage
        .in_tenant(1)
        .find_one(Book::by_notes_serial().eq(8))
        .await;
    assert_eq!(again.unwrap().unwrap().state(), found.state());
}

async fn a_unique_finds_one_record_that_can_be_written(backend: Backend) {
    let storage = &tenants(&backend).await;
    let (tenant, mentor) = (storage.in_tenant(1), ShardKey::new(1, 1));
    let mut stored = writer(storage, 1, 3, |it| it.email = "Émile".into()).await;
    (stored.state_mut().desk, stored.state_mut().mentor) = (Some(4), Some(mentor));
    stored.write().await.unwrap();
    let mut found = tenant
        .find_one(Writer::by_email().eq("éMILE"))
        .await
        .unwrap()
        .unwrap();
    assert_eq!(
        (found.key(), found.state(), found.etag()),
        (stored.key(), stored.state(), stored.etag())
    );
    assert!(
        tenant
            .find_one(Writer::by_desk().eq(4))
            .await
            .unwrap()
            .is_none()
    );
    found.state_mut().active = true;
    found.write().await.unwrap();
    assert!(stored.write().await.unwrap_err().is_conflict());
    assert!(
        tenant
            .find_one(Writer::by_desk().eq(4))
            .await
            .unwrap()
            .is_some()
    );
    assert!(
        tenant
            .find_one(Writer::by_nick().eq(None))
            .await
            .unwrap()
            .is_none()
    );
    assert_eq!(
        all(Writer::by_nick(), 1, async |it| tenant.find(it).await)
            .await
            .len(),
        3
    );

    // The column has no shard, but the same id in another tenant is another key.
    let mut other = writer(storage, 2, 3, |it| it.mentor = Some(ShardKey::new(2, 1))).await;
    other.write().await.unwrap();
    let page = storage
        .across_tenants()
        .find(Writer::by_mentor().eq(mentor))
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(page.items.iter().map(|it| it.key())),
        [found.key()]
    );
    let (own, finder) = (storage.clone(), Writer::by_nick());
    let spawned = tokio::spawn(async move { own.across_tenants().find(finder).await });
    assert_eq!(spawned.await.unwrap().unwrap().items.len(), 5);
    let unknown = storage.in_tenant(9).find(Writer::by_nick()).await;
    assert_eq!(unknown.unwrap_err().kind(), ErrorKind::UnknownTenant);
}

async fn a_single_database_has_finders_too(backend: Backend) {
    let storage = backend.client().storage("Common").unwrap();
    let added = DateTime::from_timestamp(1_900_000_000, 123_456_789).unwrap();
    for ((name, weight), token) in [("b", 0.5), ("a", 0.5), ("B", 0.5), ("c", -1e300)]
        .into_iter()
        .zip(1..)
    {
        let mut genre = storage.load::<Genre>(name.into()).await.unwrap();
        let state = genre.state_mut();
        (state.weight, state.token, state.added) = (weight, Uuid::from_u128(token), added);
        genre.write().await.unwrap();
    }
    let names = |found: Vec<Genre>| String::from_iter(found.into_iter().map(|it| it.name));
    let by = Genre::by_weight_and_added;
    assert_eq!(
        names(all(by(), 1, async |it| storage.find(it).await).await),
        "cBab"
    );
    assert_eq!(
        names(all(by().eq(0.5).eq(added), 2, async |it| storage.find(it).await).await),
        "Bab"
    );
    let found = storage
        .find_one(Genre::by_token().eq(Uuid::from_u128(3)))
        .await
        .unwrap();
    assert_eq!(found.unwrap().key(), "B");
}

async fn a_cursor_serves_only_its_own_query(backend: Backend) {
    let storage = &tenants(&backend).await;
    let (tenant, by) = (storage.in_tenant(1), Writer::by_email);
    let cursor = tenant.find(by().limit(1)).await.unwrap().next.unwrap();
    assert!(
        cursor
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
    );
    let cursor = cursor.as_str();
    // The record that it names need not be there any more.
    writer(storage, 1, 1, |_| {}).await.clear().await.unwrap();
    assert_eq!(
        tenant.find(by().after(cursor)).await.unwrap().items.len(),
        1
    );

    let other = "of another finder";
    assert_fails!(tenant.find(by().descending().after(cursor)).await, other);
    assert_fails!(tenant.find(by().range("0"..).after(cursor)).await, other);
    assert_fails!(tenant.find(Writer::by_nick().after(cursor)).await, other);
    assert_fails!(storage.in_tenant(2).find(by().after(cursor)).await, other);
    assert_fails!(
        storage.across_tenants().find(by().after(cursor)).await,
        other
    );
    for at in 0..cursor.len() {
        let letter = if &cursor[at..=at] == "A" { "B" } else { "A" };
        for damaged in [
            &cursor[..at],
            &[&cursor[..at], letter, &cursor[at + 1..]].concat(),
        ] {
            let error = assert_fails!(tenant.find(by().after(damaged)).await, "damaged");
            assert_eq!(error.kind(), ErrorKind::InvalidValue);
        }
    }
    for limit in [0, 1001, usize::MAX] {
        assert_fails!(tenant.find(by().limit(limit)).await, "from 1 to 1000");
    }
}

/// Half of the books are writer 1's, and they all come last in the table and tie in their year.
#[tokio::test]
async fn a_late_page_reads_as_few_rows_as_the_first() {
    let backend = Backend::postgres();
    let storage = tenants(&backend).await;
    let fill = "INSERT INTO ws.book (book_id, writer, year, title, price, stage)
            SELECT n, 2 - n / 10000, 2000, '', 0, 'Draft' FROM generate_series(0, 19999) AS n;
        INSERT INTO ws.book_notes (book_id, ordinal, tag, page)
            SELECT n / 2, 1 + n % 2, 'x', 4 + n / 20 FROM generate_series(0, 19999) AS n";
    backend.execute(Db::Tenant(1), fill).await;
    let page = storage
        .in_tenant(1)
        .find(Book::by_writer_and_year().eq(1))
        .await
        .unwrap();
    assert_eq!((page.items.len(), page.items[0].key().id()), (50, &10000));

    let calls = [
        "writer_and_year_v1('=**', false, 51, 1, false, false, 1, NULL, NULL",
        "writer_and_year_v1('==>=>*', false, 51, 1, false, false, 1, 2000::smallint, 19900",
        "writer_and_year_v1('==<=<*=N*', true, 51, 1, false, false, 2, 2000::smallint, 99",
        "writer_and_year_v1('==>=>*>**', false, 51, 0, false, false, 1, 2000::smallint, 19990",
        "notes_tag_and_notes_page_v1('=**', false, 51, 1, false, false, 'x', NULL, NULL",
        "notes_tag_and_notes_page_v1('==>=>*', false, 51, 1, false, false, 'x', 900::smallint, 8995",
    ];
    for statistics in ["SELECT", "ANALYZE"] {
        backend.execute(Db::Tenant(1), statistics).await;
        for call in calls {
            let query = format!(
                "SELECT (SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                         WHERE relname LIKE 'book%' AND found = 51)
                 FROM (SELECT count(*) AS found FROM ws.find_book_by_{call}, NULL, NULL, NULL, NULL)) AS page"
            );
            let read: u32 = backend.column(Db::Tenant(1), &query).await[0]
                .parse()
                .unwrap();
            assert!(
                (51..800).contains(&read),
                "{read} rows for {call} after {statistics}"
            );
        }
    }
}
