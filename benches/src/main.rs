//! ArgentSea beside its peers, interleaved in one run on one server. See docs/performance.md.

mod delay;
mod field;
mod lines;
mod measure;
mod model;
mod report;
mod rows;
mod stores;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use tokio::runtime::Builder;

use field::{Field, Who};
use measure::{Figures, Work};
use report::Heat;
use rows::Reader;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
struct Args {
    /// Only the headline work: one tenant on loopback, no children, 1 and 64 callers
    #[arg(long)]
    quick: bool,
    /// Only a write of one changed line among many, beside hand-written SQL
    #[arg(long)]
    lines: bool,
    /// Only these contestants
    #[arg(long, value_delimiter = ',')]
    only: Vec<Who>,
    /// How often each contestant runs the headline work; the rest is run three times
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// The client's threads. With more than one, allocations are not counted
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Write a chart in SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[arg(long, hide = true)]
    relay_to: Option<u16>,
    #[arg(long, hide = true)]
    read_rows: Option<Reader>,
    #[arg(long, hide = true, default_value_t = 1)]
    reads: u32,
}

const HEADLINE: Work = Work {
    writes: false,
    has_children: false,
    callers: 64,
    tenants: 1,
    is_distant: false,
};

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(port) = args.relay_to {
        return delay::serve(port);
    }
    let runtime = match args.threads {
        0 | 1 => Builder::new_current_thread().enable_all().build()?,
        threads => (Builder::new_multi_thread()
            .worker_threads(threads)
            .enable_all())
        .build()?,
    };
    if let Some(reader) = args.read_rows {
        return runtime.block_on(rows::read(reader, args.reads));
    }
    if args.lines {
        return runtime.block_on(lines::run());
    }
    let handle = runtime.handle().clone();
    let _entered = handle.enter();
    let field = Field::new(runtime, if args.quick { 1 } else { 20 })?;

    let mut heats = Vec::new();
    let places = [(1, false), (20, false), (1, true), (20, true)];
    for (tenants, is_distant) in places.into_iter().take(if args.quick { 1 } else { 4 }) {
        for writes in [false, true] {
            let work = Work {
                writes,
                tenants,
                is_distant,
                ..HEADLINE
            };
            heats.extend(race(&field, &args, work)?);
        }
    }
    report::print_ratios(&heats);
    if let Err(error) = print_rows(&field.url(0)) {
        println!("\nThe instructions of a large read were not counted: {error}");
    }

    let is_headline = |heat: &&Heat| {
        Work {
            writes: false,
            ..heat.work
        } == HEADLINE
    };
    let headlines = Vec::from_iter(heats.iter().filter(is_headline));
    if let Some(path) = &args.chart {
        std::fs::write(path, report::chart(&headlines)?)?;
    }
    if let Some((loads, writes)) = headlines[0].ratio().zip(headlines[1].ratio()) {
        println!("\nloads {loads:.1}x writes {writes:.1}x");
    }
    Ok(())
}

/// Tunes each contestant for `base`, and runs that with each number of callers and both records.
fn race(field: &Field, args: &Args, base: Work) -> Result<Vec<Heat>> {
    let mut contestants = Vec::new();
    for &who in Who::value_variants() {
        if args.only.is_empty() || args.only.contains(&who) {
            contestants.push((who, field.best(who, base)?));
        }
    }
    let mut heats = Vec::new();
    for (has_children, callers) in [false, true]
        .into_iter()
        .flat_map(|it| [(it, 1), (it, 64), (it, 1024)])
    {
        let work = Work {
            has_children,
            callers,
            ..base
        };
        let has_target = !has_children && callers <= 64 && base.tenants == 1 && !base.is_distant;
        let (rounds, length) = match has_target {
            true => (args.rounds, Duration::from_millis(500)),
            false if args.quick => continue,
            false => (3, Duration::from_millis(150)),
        };
        let mut runs = vec![Vec::new(); contestants.len()];
        for _ in 0..rounds {
            for ((_, (contestant, _)), runs) in contestants.iter().zip(&mut runs) {
                let mut figures = contestant.run(&field.runtime, work, length)?;
                if args.threads > 1 {
                    figures.allocations = f64::NAN;
                }
                runs.push(figures);
            }
        }
        let results = contestants.iter().zip(runs);
        let results = results.map(|((who, (_, size)), runs)| (*who, *size, Figures::median(&runs)));
        let heat = Heat {
            work,
            results: results.collect(),
        };
        heat.print();
        heats.push(heat);
    }
    Ok(heats)
}

fn print_rows(url: &str) -> Result<()> {
    let mut table = String::new();
    for (reader, name) in [
        (Reader::Owned, "ArgentSea, owned"),
        (Reader::HandWritten, "tokio-postgres by index, owned"),
        (Reader::Sqlx, "sqlx by index, owned"),
        (Reader::Borrowed, "ArgentSea, borrowed"),
        (Reader::SqlxBorrowed, "sqlx by index, borrowed"),
    ] {
        table += &format!("\n| {name} | {:.0} |", rows::instructions(reader, url)?);
    }
    println!("\n### A read of 10,000 rows\n\n| | Instructions a row |\n|---|--:|{table}");
    Ok(())
}
