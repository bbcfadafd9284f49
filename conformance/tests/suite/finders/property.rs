//! A database and memory agree on random changes, and on every page afterwards.

use argentsea::{Client, ErrorKind, Finder, GrainState, Persistent, ShardKey};
use conformance::library::{Book, Note, Stage, Writer};
use conformance::{Backend, on_every_database};
use fastrand::Rng;

use super::all;

on_every_database![memory_agrees_with_a_database];

const TEXTS: [&str; 8] = ["a", "A", "a ", "b", "É", "é", "a-b", "_"];

fn text(rng: &mut Rng) -> String {
    TEXTS[rng.usize(..TEXTS.len())].to_owned()
}

fn maybe<T>(rng: &mut Rng, draw: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    rng.bool().then(|| draw(rng))
}

fn change_writer(rng: &mut Rng, it: &mut Writer) {
    (it.email, it.nick) = (text(rng), maybe(rng, text));
    (it.active, it.desk) = (rng.bool(), maybe(rng, |rng| rng.i16(0..2)));
    it.mentor = maybe(rng, |rng| ShardKey::new(it.key.shard(), rng.i32(0..3)));
}

fn change_book(rng: &mut Rng, it: &mut Book) {
    (it.writer, it.year) = (rng.i32(0..3), maybe(rng, |rng| rng.i16(0..3)));
    (it.title, it.price) = (text(rng), rng.i32(-1..9).into());
    let sold = maybe(rng, |rng| Stage::Sold {
        copies: rng.i32(0..3),
    });
    it.stage = sold.unwrap_or_default();
    rng.shuffle(&mut it.notes);
    it.notes.truncate(rng.usize(..4));
    it.notes.extend((0..rng.usize(..3)).map(|_| {
        Note {
            tag: text(rng),
            page: maybe(rng, |rng| rng.i16(1..4)),
            serial: maybe(rng, |rng| rng.i32(0..25)),
            editor: (rng.u8(..6) == 0).then(|| rng.i32(0..4)),
            marks: (0..rng.usize(..3))
                .map(|_| (text(rng).replace(' ', ""), rng.u8(..12)))
                .collect(),
        }
    }));
}

/// Writes or clears a writer, a book or both.
async fn step(client: &Client, mut rng: Rng) -> Result<(), ErrorKind> {
    let (storage, shard) = (client.storage("Tenant").unwrap(), rng.i16(1..=2));
    let mut writer = storage
        .load(ShardKey::new(shard, rng.i32(0..4)))
        .await
        .unwrap();
    let mut book = storage
        .load(ShardKey::new(shard, rng.i64(0..12)))
        .await
        .unwrap();
    change_writer(&mut rng, writer.state_mut());
    change_book(&mut rng, book.state_mut());
    let mut work = client.unit_of_work();
    let (mut writer, mut book): (Option<&mut Persistent<Writer>>, _) =
        (Some(&mut writer), Some(&mut book));
    for _ in 0..2 {
        match (rng.u8(..3), rng.u8(..8)) {
            (0, 0) => writer.take().into_iter().for_each(|it| work.clear(it)),
            (0, _) => writer.take().into_iter().for_each(|it| work.write(it)),
            (_, 0) => book.take().into_iter().for_each(|it| work.clear(it)),
            _ => book.take().into_iter().for_each(|it| work.write(it)),
        }
    }
    work.commit().await.map_err(|error| error.kind())
}

/// Returns how many records there were.
async fn compare<S, F>(clients: &[Client; 2], rng: &mut Rng, finder: Finder<S, F>) -> usize
where
    S: GrainState + argentsea::TableState<Scope = argentsea::Tenant> + PartialEq + std::fmt::Debug,
{
    let finder = if rng.bool() {
        finder.descending()
    } else {
        finder
    };
    let (shard, mut found) = (rng.i16(0..=2), Vec::new());
    // Memory gives one page, so its cursors cannot make the same mistake.
    for (client, limit) in clients.iter().zip([rng.usize(1..5), 1000]) {
        let storage = client.storage("Tenant").unwrap();
        let find = async |it| match shard {
            0 => storage.across_tenants().find(it).await,
            _ => storage.in_tenant(shard).find(it).await,
        };
        found.push(all(finder.clone(), limit, find).await);
    }
    assert_eq!(found[0], found[1], "{finder:?}");
    found[0].len()
}

async fn memory_agrees_with_a_database(backend: Backend) {
    let clients = &[backend.client(), Backend::memory().client()];
    let (rng, mut refused, mut found) = (&mut Rng::with_seed(19), 0, 0);
    for round in 0..backend.either(6, 2) {
        for _ in 0..40 {
            let own = rng.fork();
            let outcome = step(&clients[0], own.clone()).await;
            assert_eq!(outcome, step(&clients[1], own).await, "in round {round}");
            assert!(matches!(outcome, Ok(()) | Err(ErrorKind::Constraint)));
            refused += usize::from(outcome.is_err());
        }
        let (low, high, number) = (text(rng), text(rng), rng.i16(0..3));
        let (by_writer, by_note) = (Book::by_writer_and_year, Book::by_notes_tag_and_notes_page);
        found += compare(clients, rng, by_writer()).await
            + compare(
                clients,
                rng,
                by_writer().eq(i32::from(number)).range(..=number),
            )
            .await
            + compare(clients, rng, Book::on_sale().range(low.clone()..)).await
            + compare(clients, rng, Book::by_stage_and_stage_sold_copies()).await
            + compare(clients, rng, by_note()).await
            + compare(clients, rng, by_note().range(low.clone()..=high.clone())).await
            + compare(clients, rng, by_note().eq(&high)).await
            + compare(clients, rng, Book::by_notes_serial()).await
            + compare(clients, rng, Writer::by_email().range(..=low)).await
            + compare(
                clients,
                rng,
                Book::by_notes_marks_key().range(..=high.as_str()),
            )
            .await
            + compare(clients, rng, Book::by_key_and_notes_tag()).await
            + compare(clients, rng, Writer::by_nick()).await
            + compare(clients, rng, Writer::by_desk()).await;
    }
    assert!(
        refused > 20 && found > backend.either(150, 10),
        "{refused} refused, {found} found"
    );
}
