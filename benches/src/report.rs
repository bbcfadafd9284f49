//! Tables in Markdown, and the chart.

use std::fmt::Write;

use crate::field::Who;
use crate::measure::{Figures, Work};

/// What each contestant made of one kind of work, with its connections for each tenant.
pub struct Heat {
    pub work: Work,
    pub results: Vec<(Who, usize, Figures)>,
}

impl Heat {
    pub fn of(&self, who: Who) -> Option<Figures> {
        let found = self.results.iter().find(|result| result.0 == who);
        found.map(|result| result.2)
    }

    pub fn fastest_peer(&self) -> Option<Figures> {
        let peers = Who::PEERS.into_iter().filter_map(|peer| self.of(peer));
        peers.max_by(|a, b| a.per_second.total_cmp(&b.per_second))
    }

    /// Our calls a second, with the default settings, over those of the fastest peer.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.of(Who::Ours)?.per_second / self.fastest_peer()?.per_second)
    }

    pub fn title(&self) -> String {
        let work = self.work;
        let plural = |count| if count == 1 { "" } else { "s" };
        format!(
            "{}{}, {} caller{}, {} tenant{}, {}",
            if work.writes { "Writes" } else { "Loads" },
            if work.has_children {
                " with children"
            } else {
                ""
            },
            work.callers,
            plural(work.callers),
            work.tenants,
            plural(work.tenants),
            if work.is_distant { "2 ms" } else { "loopback" },
        )
    }

    pub fn print(&self) {
        println!("\n### {}\n", self.title());
        println!(
            "| {:28} | Pool | Calls/s | p50 ms | p99 ms | CPU µs | Allocations |",
            ""
        );
        println!(
            "|{:-<30}|-----:|--------:|-------:|-------:|-------:|------------:|",
            ""
        );
        for (who, size, it) in &self.results {
            println!(
                "| {:28} | {size:4} | {:7.0} | {:6.3} | {:6.2} | {:6.1} | {:11.1} |",
                who.name(),
                it.per_second,
                it.p50_ms,
                it.p99_ms,
                it.cpu_us,
                it.allocations
            );
        }
    }
}

pub fn print_ratios(heats: &[Heat]) {
    println!(
        "\n### ArgentSea over the fastest peer, in calls a second\n\n| Work | Ratio |\n|---|--:|"
    );
    for (heat, ratio) in heats.iter().filter_map(|heat| Some((heat, heat.ratio()?))) {
        println!("| {} | {ratio:.1} |", heat.title());
    }
}

/// A bar for each contestant, in SVG.
pub fn chart(heats: &[&Heat]) -> Result<String, std::fmt::Error> {
    const LINE: usize = 22;
    let (mut body, mut y) = (String::new(), 4);
    for heat in heats {
        y += LINE;
        writeln!(
            body,
            r#"<text x="10" y="{y}" font-weight="bold">{} (calls a second)</text>"#,
            heat.title()
        )?;
        let speeds = heat.results.iter().map(|result| result.2.per_second);
        let most = speeds.fold(1.0, f64::max);
        for (who, _, figures) in &heat.results {
            y += LINE;
            let (speed, name, top) = (figures.per_second, who.name(), y - 13);
            let width = 400.0 * speed / most;
            let colour = match who {
                Who::Ours | Who::OursNamed => "#1f6feb",
                _ if Who::PEERS.contains(who) => "#57606a",
                _ => "#afb8c1",
            };
            write!(
                body,
                r#"<text x="210" y="{y}" text-anchor="end">{name}</text>"#
            )?;
            write!(
                body,
                r#"<rect x="220" y="{top}" width="{width:.0}" height="16" fill="{colour}"/>"#
            )?;
            writeln!(
                body,
                r#"<text x="{:.0}" y="{y}">{speed:.0}</text>"#,
                226.0 + width
            )?;
        }
        y += LINE / 2;
    }
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"700\" height=\"{y}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"700\" height=\"{y}\" fill=\"white\"/>\n{body}</svg>\n"
    ))
}
