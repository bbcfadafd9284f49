//! A bar for each contender, in SVG.

use std::fmt::{Error, Write};

use super::{Row, Table};
use crate::contender::Who;

/// The workloads that it shows, from the top.
const SHOWN: [&str; 5] = ["crowd", "spread-loads", "spread-writes", "loads", "writes"];
const LINE: usize = 20;

pub fn svg(tables: &[Table]) -> Result<String, Error> {
    let (mut body, mut y) = (String::new(), 4);
    let find = |name| tables.iter().find(|table| table.name == name);
    for table in SHOWN.into_iter().filter_map(find) {
        y += LINE;
        let title = table.shape;
        writeln!(
            body,
            r#"<text x="10" y="{y}" font-weight="bold">{title} (calls a second)</text>"#
        )?;
        let clients = table.rows.iter().filter(|row| !row.who.is_ideal());
        let most = clients.clone().map(Row::speed).fold(1.0, f64::max);
        for row in clients {
            y += LINE;
            let (speed, name, top) = (row.speed(), row.who.name(), y - 12);
            let width = 400.0 * speed / most;
            let end = 226.0 + width;
            let colour = match row.who {
                Who::Ours => "#1f6feb",
                who if who.is_peer() => "#57606a",
                _ => "#afb8c1",
            };
            writeln!(
                body,
                "<text x=\"210\" y=\"{y}\" text-anchor=\"end\">{name}</text>\
                 <rect x=\"220\" y=\"{top}\" width=\"{width:.0}\" height=\"15\" fill=\"{colour}\"/>\
                 <text x=\"{end:.0}\" y=\"{y}\">{speed:.0}</text>"
            )?;
        }
        y += LINE / 2;
    }
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"700\" height=\"{y}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"700\" height=\"{y}\" fill=\"white\"/>\n{body}</svg>\n"
    ))
}
