//! Measures how many writes share a storage operation, and how fast a journal replays and compacts.
//!
//! Run it with `./x journal`.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use argentsea::journal::{Format, JournalOptions, Journals};
use argentsea::testing::Postgres;
use argentsea::{Client, DurableMap, Error, Journal, JournalId};
use futures_util::future::try_join_all;

const CALLERS: u32 = 64;
const WRITES_EACH: u32 = 200;
const KEYS: u32 = 10_000;

type Stock = DurableMap<String, u32>;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = Postgres::builder().setting("fsync", "on").start()?;
    let no_scripts = tempfile::tempdir()?;
    let cluster = server.cluster(no_scripts.path(), &[1])?;
    // Without compaction, a journal has a row for each operation and keeps every entry.
    let journals = Client::new(cluster.config())?
        .journals(1)?
        .compact_after(u64::MAX, u64::MAX);

    for callers in [1, CALLERS] {
        let id = format!("callers-{callers}");
        let elapsed = write_concurrently(&journals, &id, callers).await?;
        let query = format!("SELECT 1 FROM orleans.journal_chunk WHERE journal_id = '{id}'");
        let operations = server.query(cluster.tenant(1), &query)?.len();
        let writes = f64::from(callers * WRITES_EACH);
        println!(
            "{callers:>2} callers: {:>4.1} writes per storage operation, {:>7.0} writes/s",
            writes / operations as f64,
            writes / elapsed.as_secs_f64()
        );
    }
    for format in [Format::Binary, Format::JsonLines] {
        for entries in [100_000, 1_000_000] {
            let elapsed = replay(&journals, format, entries).await?;
            println!(
                "{format:>10}, {entries:>7} entries: replay in {:>4} ms, {:.2} million entries/s",
                elapsed.as_millis(),
                f64::from(entries) / elapsed.as_secs_f64() / 1e6
            );
        }
    }
    for items in [100_000, 1_000_000] {
        let (captured, stored) = compact(&journals, items).await?;
        println!(
            "snapshot of {items:>7} items: captured in {:>4} ms, stored after {:>4} ms",
            captured.as_millis(),
            stored.as_millis()
        );
    }
    Ok(())
}

async fn open(journals: &Journals, id: &str, format: Format) -> Result<(Journal, Stock), Error> {
    let options = JournalOptions::default().format(format);
    let journal = Journal::with_options(journals.clone(), JournalId::new(id)?, options);
    let stock = journal.map("stock")?;
    journal.initialize().await?;
    Ok((journal, stock))
}

async fn write_concurrently(
    journals: &Journals,
    id: &str,
    callers: u32,
) -> Result<Duration, Error> {
    let grain = Arc::new(Mutex::new(open(journals, id, Format::Binary).await?));
    let start = Instant::now();
    let caller = |caller| {
        let grain = grain.clone();
        tokio::spawn(async move {
            for count in 0..WRITES_EACH {
                let write = {
                    let (journal, stock) = &mut *grain.lock().expect("no caller panics");
                    stock.set(format!("item-{caller}"), count)?;
                    journal.write()
                };
                write.await?;
            }
            Ok(())
        })
    };
    let outcomes = try_join_all((0..callers).map(caller))
        .await
        .map_err(Error::other)?;
    outcomes.into_iter().collect::<Result<(), Error>>()?;
    Ok(start.elapsed())
}

/// The median of five recoveries from the database, of a journal with 100 entries to a row.
async fn replay(journals: &Journals, format: Format, entries: u32) -> Result<Duration, Error> {
    let id = format!("{format}-{entries}");
    let (journal, mut stock) = open(journals, &id, format).await?;
    let mut random = fastrand::Rng::with_seed(1);
    for count in 1..=entries {
        stock.set(format!("item-{}", random.u32(..KEYS)), count)?;
        if count % 100 == 0 {
            journal.write().await?;
        }
    }
    let mut times = Vec::new();
    for _ in 0..5 {
        let start = Instant::now();
        let (_, recovered) = open(journals, &id, format).await?;
        times.push(start.elapsed());
        assert_eq!(*recovered, *stock);
    }
    times.sort();
    Ok(times[2])
}

/// How long `write` takes to capture a binary snapshot, and until the snapshot is acknowledged.
async fn compact(journals: &Journals, items: u32) -> Result<(Duration, Duration), Error> {
    let journals = journals.clone().compact_after(1, u64::MAX);
    let (journal, mut stock) = open(&journals, &format!("large-{items}"), Format::Binary).await?;
    for item in 0..items {
        stock.set(format!("item-{item}"), item)?;
    }
    journal.write().await?;
    let start = Instant::now();
    let write = journal.write();
    let captured = start.elapsed();
    write.await?;
    Ok((captured, start.elapsed()))
}
