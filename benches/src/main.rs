//! ArgentSea beside its peers, in alternating rounds on one server. See docs/performance.md.

mod contender;
mod crowd;
mod lines;
mod model;
mod options;
mod report;
mod rows;
mod server;
mod steady;
mod stores;
mod workload;

use clap::Parser;
use tokio::runtime::Builder;

use options::Options;
use workload::Shape;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(port) = options.relay_to {
        return server::delay::serve(port);
    }
    let runtime = match options.threads {
        0 | 1 => Builder::new_current_thread().enable_all().build()?,
        threads => (Builder::new_multi_thread()
            .worker_threads(threads)
            .enable_all())
        .build()?,
    };
    let _entered = runtime.enter();
    if let Some(reader) = options.read_rows {
        return runtime.block_on(rows::read(reader, options.reads));
    }
    if options.lines {
        return runtime.block_on(lines::run());
    }
    if options.rows {
        return runtime.block_on(rows::run());
    }

    let (mut steady, mut crowds) = (Vec::new(), Vec::new());
    for workload in options.workloads() {
        match workload.shape {
            Shape::Steady(work) => steady.push((workload.name, work)),
            Shape::Crowd { .. } => crowds.push(workload.name),
        }
    }
    let mut tables = steady::run(&runtime, &options, &steady)?;
    for name in crowds {
        tables.push(runtime.block_on(crowd::run(&options, name))?);
    }
    if options.is_full()
        && let Err(error) = runtime.block_on(rows::run())
    {
        println!("\nThe instructions of a large read were not counted: {error}");
    }
    tables.sort_by_key(|table| workload::ALL.iter().position(|it| it.name == table.name));
    if let Some(path) = &options.chart {
        std::fs::write(path, report::chart::svg(&tables)?)?;
    }
    report::print_ratios(&tables);
    Ok(())
}
