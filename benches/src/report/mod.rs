//! Tables in Markdown on standard output, and progress on standard error.

pub mod chart;
pub mod figures;

use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Instant;

use crate::contender::Who;
use crate::workload::{self, Shape};
use figures::{Figures, quantile};

pub fn progress(step: impl Display) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let seconds = START.elapsed().as_secs();
    eprintln!("[{}:{:02}] {step}", seconds / 60, seconds % 60);
}

/// What each contender made of one workload.
pub struct Table {
    pub name: &'static str,
    pub shape: Shape,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub who: Who,
    pub setting: String,
    pub rounds: Vec<Figures>,
}

impl Row {
    pub fn new(who: Who, setting: String) -> Self {
        let rounds = Vec::new();
        Self {
            who,
            setting,
            rounds,
        }
    }

    fn quantile(&self, share: f64, figure: fn(&Figures) -> f64) -> f64 {
        quantile(&mut Vec::from_iter(self.rounds.iter().map(figure)), share)
    }

    fn median(&self, figure: fn(&Figures) -> f64) -> f64 {
        self.quantile(0.5, figure)
    }

    pub fn speed(&self) -> f64 {
        self.median(|it| it.per_second)
    }
}

/// A heading, and its cell in a row.
type Column = (&'static str, fn(&Row) -> String);

const SPEED: [Column; 4] = [
    ("", |row| row.who.name().to_owned()),
    ("Setting", |row| row.setting.clone()),
    ("Calls/s", |row| format!("{:.0}", row.speed())),
    ("Slowest to fastest round", |row| {
        let [least, most] = [0.0, 1.0].map(|share| row.quantile(share, |it| it.per_second));
        format!("{least:.0} to {most:.0}")
    }),
];

const STEADY: &[Column] = &[
    ("p50 ms", |row| format!("{:.3}", row.median(|it| it.p50_ms))),
    ("p99 ms", |row| format!("{:.2}", row.median(|it| it.p99_ms))),
    ("CPU µs", |row| {
        format!("{:.1}", row.median(|it| it.cpu_us))
    }),
    ("Server µs", |row| {
        format!("{:.1}", row.median(|it| it.server_cpu_us))
    }),
    ("Allocations", |row| {
        format!("{:.1}", row.median(|it| it.allocations)).replace("NaN", "")
    }),
];

const CROWD: &[Column] = &[
    ("p50 ms", |row| format!("{:.1}", row.median(|it| it.p50_ms))),
    ("p99 ms", |row| format!("{:.0}", row.median(|it| it.p99_ms))),
    ("Cold p50 ms", |row| {
        format!("{:.0}", row.median(|it| it.cold_p50_ms))
    }),
    ("Cold worst ms", |row| {
        format!("{:.0}", row.quantile(1.0, |it| it.cold_worst_ms))
    }),
    ("Logins/s", |row| {
        format!("{:.0}", row.median(|it| it.logins_per_second))
    }),
    ("CPU µs", |row| {
        format!("{:.0}", row.median(|it| it.cpu_us))
    }),
    ("Failed", |row| {
        row.rounds
            .iter()
            .map(|it| it.failures)
            .sum::<f64>()
            .to_string()
    }),
];

impl Table {
    /// A contender's calls a second over those of the fastest peer.
    fn ratio(&self, who: Who) -> Option<f64> {
        let ours = self.rows.iter().find(|row| row.who == who)?;
        let peers = self.rows.iter().filter(|row| row.who.is_peer());
        Some(ours.speed() / peers.map(Row::speed).reduce(f64::max)?)
    }

    pub fn print(&self) {
        let rest = match self.shape {
            Shape::Steady(_) => STEADY,
            Shape::Crowd { .. } => CROWD,
        };
        let mut lines = vec![String::from("|"); self.rows.len() + 2];
        for (place, (heading, cell)) in SPEED.iter().chain(rest).enumerate() {
            let mut cells = vec![heading.to_string(), String::new()];
            cells.extend(self.rows.iter().map(cell));
            let width = cells
                .iter()
                .map(|it| it.chars().count())
                .fold(0, usize::max);
            for (number, (line, cell)) in lines.iter_mut().zip(cells).enumerate() {
                *line += &match (number, place) {
                    (1, 0) => format!("-{cell:-<width$}-|"),
                    (1, _) => format!("-{cell:-<width$}:|"),
                    (_, 0) => format!(" {cell:<width$} |"),
                    _ => format!(" {cell:>width$} |"),
                };
            }
        }
        println!(
            "\n### `{}`: {}\n\n{}\n",
            self.name,
            self.shape,
            lines.join("\n")
        );
    }
}

/// A table of all the ratios, and a last line with those of the quick workloads.
pub fn print_ratios(tables: &[Table]) {
    let ratios = Vec::from_iter(
        tables
            .iter()
            .filter_map(|it| Some((it, it.ratio(Who::Ours)?))),
    );
    if ratios.is_empty() {
        return;
    }
    println!("\n### ArgentSea over the fastest peer, in calls a second\n");
    println!("| Workload | | Ratio | Ideal client | without routines |\n|---|---|--:|--:|--:|");
    let mut line = Vec::new();
    for (table @ Table { name, shape, .. }, ratio) in ratios {
        let [ideal, bare] = [Who::Ideal, Who::IdealNoRoutines].map(|who| {
            table
                .ratio(who)
                .map_or(String::new(), |it| format!("{it:.2}"))
        });
        println!("| `{name}` | {shape} | {ratio:.2} | {ideal} | {bare} |");
        if workload::ALL[..workload::QUICK]
            .iter()
            .any(|it| it.name == *name)
        {
            line.push(format!("{name} {ratio:.1}x"));
        }
    }
    if !line.is_empty() {
        println!("\n{}", line.join(" "));
    }
}
