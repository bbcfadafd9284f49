//! What `migrate` and `verify` share: which databases, as whom, and the table of outcomes.

use std::collections::BTreeMap;
use std::env;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use argentsea::migrate::{Migrator, Outcome, Report, Scripts, Status};
use argentsea_schema::__private::Project;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::connect::ConfigArgs;
use crate::error::Result;

#[derive(clap::Args)]
pub struct FleetArgs {
    #[command(flatten)]
    config: ConfigArgs,
    /// The crate's folder, which holds sql/ or argentsea.toml
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    dir: PathBuf,
    /// Only these shards
    #[arg(
        long,
        value_name = "N",
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    shard: Vec<i16>,
    /// Only the shards of this set
    #[arg(long, value_name = "NAME")]
    shard_set: Vec<String>,
    /// Only the single database with this DatabaseKey, as a common one
    #[arg(long, value_name = "KEY")]
    database: Vec<String>,
    /// Connect as this login instead of the configured ones, with the password in ARGENTSEA_PASSWORD
    #[arg(long, value_name = "LOGIN")]
    user: Option<String>,
    /// How many databases to work on at once
    #[arg(long, value_name = "N", default_value = "8")]
    parallel: NonZeroUsize,
}

impl FleetArgs {
    /// A migrator that shows its progress if a terminal is watching.
    pub fn migrator(&self) -> Result<Migrator> {
        let config = self.config.load()?;
        let scripts = scripts_of(&self.dir)?;
        let mut migrator = Migrator::new(&config, scripts).parallel(self.parallel.get());
        migrator = self.shard.iter().copied().fold(migrator, Migrator::shard);
        migrator = (self.shard_set.iter()).fold(migrator, |it, name| it.shard_set(name));
        migrator = (self.database.iter()).fold(migrator, |it, key| it.database(key));
        if let Some(user) = &self.user {
            migrator = migrator.admin(user, env::var("ARGENTSEA_PASSWORD").ok().as_deref());
        }

        let style =
            ProgressStyle::with_template("{bar:40} {pos}/{len} databases, {elapsed} {msg}")?;
        let bar = ProgressBar::no_length().with_style(style);
        let bar = bar.with_finish(ProgressFinish::AndClear);
        let above = bar.clone();
        migrator =
            migrator.on_wait(move |wait| above.suspend(|| _ = writeln!(io::stderr(), "{wait}")));
        Ok(migrator.on_progress(move |progress| {
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
            match progress.latest {
                _ if progress.done == progress.total => bar.finish_and_clear(),
                None => bar.enable_steady_tick(Duration::from_millis(250)),
                Some(it) if it.is_success() => {}
                Some(it) => bar.set_message(format!("({}: {})", it.label(), it.status())),
            }
        }))
    }
}

pub fn scripts_of(crate_dir: &Path) -> Result<Scripts> {
    let marks = ["sql", "argentsea.toml", "Cargo.toml"];
    if !marks.iter().any(|it| crate_dir.join(it).exists()) {
        let folder = std::path::absolute(crate_dir)?;
        let folder = folder.display();
        return Err(format!(
            "{folder} has no sql/ or argentsea.toml; name the crate's folder with --dir"
        )
        .into());
    }
    bundled(&Project::load(crate_dir)?)
}

/// The shipped ones alone.
pub fn no_scripts() -> Result<Scripts> {
    bundled(&Project::shipped())
}

fn bundled(project: &Project) -> Result<Scripts> {
    let bundle = project.bundle().to_bytes();
    Ok(Scripts::__from_bundle(
        &bundle.map_err(|error| error.to_string())?,
    ))
}

/// Prints the report, and fails if a database did.
pub fn finish(report: &Report, elapsed: Duration) -> Result<()> {
    verdict(report, print(report, elapsed))
}

/// Fails if a database did, or else if the report could not be printed.
pub fn verdict(report: &Report, printed: io::Result<()>) -> Result<()> {
    let outcomes = report.outcomes();
    match outcomes.iter().filter(|it| !it.is_success()).count() {
        0 => Ok(printed?),
        count => Err(format!(
            "{count} of {} {} attention",
            counted(outcomes.len(), "database"),
            if count == 1 { "needs" } else { "need" }
        )
        .into()),
    }
}

fn print(report: &Report, elapsed: Duration) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let outcomes = report.outcomes();
    let mut rows = vec![["TARGET", "DATABASE", "OUTCOME", "TIME", ""].map(String::from)];
    rows.extend(outcomes.iter().map(row));
    let width = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or_default()
    };
    let [a, b, c, d] = [0, 1, 2, 3].map(width);
    for [target, database, status, time, summary] in &rows {
        let line = format!("{target:a$}  {database:b$}  {status:c$}  {time:>d$}  {summary}");
        writeln!(out, "{}", line.trim_end())?;
    }

    // Databases with the same details are listed together, since hundreds of tenants often agree.
    let mut groups: Vec<(Vec<String>, Vec<&str>)> = Vec::new();
    let mut places = BTreeMap::new();
    for outcome in outcomes {
        let lines = details(outcome);
        let place = *places.entry(lines.clone()).or_insert(groups.len());
        groups.extend((place == groups.len()).then(|| (lines, Vec::new())));
        groups[place].1.push(outcome.label());
    }
    for (lines, labels) in groups.iter().filter(|(lines, _)| !lines.is_empty()) {
        writeln!(out, "\n{}:", labels.join(", "))?;
        for line in lines.iter().flat_map(|text| text.lines()) {
            writeln!(out, "  {line}")?;
        }
    }

    let mut totals = BTreeMap::<Status, usize>::new();
    for outcome in outcomes {
        *totals.entry(outcome.status()).or_default() += 1;
    }
    let totals = Vec::from_iter(totals.iter().map(|(status, n)| format!("{n} {status}")));
    let (all, seconds) = (counted(outcomes.len(), "database"), elapsed.as_secs_f64());
    writeln!(out, "\n{all} in {seconds:.1} s: {}", totals.join(", "))?;
    out.flush()
}

fn row(outcome: &Outcome) -> [String; 5] {
    let counts = [
        (outcome.adopted().len(), "script", " recorded"),
        (outcome.scripts().len(), "script", ""),
        (outcome.drift().len(), "difference", ""),
        (outcome.warnings().len(), "warning", ""),
    ];
    let counts = counts.into_iter().filter(|&(count, ..)| count > 0);
    let counts = counts.map(|(count, noun, how)| counted(count, noun) + how);
    let created = outcome.created().then(|| "new".to_owned());
    [
        outcome.label().to_owned(),
        outcome.database().to_owned(),
        outcome.status().to_string(),
        format!("{:.1} s", outcome.elapsed().as_secs_f64()),
        Vec::from_iter(created.into_iter().chain(counts)).join(", "),
    ]
}

fn details(outcome: &Outcome) -> Vec<String> {
    let (record, run) = match outcome.status() {
        Status::Pending => ("would record without running", "would apply"),
        _ => ("recorded without running", "applied"),
    };
    let mut lines = Vec::new();
    lines.extend(outcome.adopted().iter().map(|it| format!("{record} {it}")));
    lines.extend(outcome.scripts().iter().map(|it| format!("{run} {it}")));
    lines.extend(outcome.drift().iter().cloned());
    lines.extend(outcome.warnings().iter().map(|it| format!("warning: {it}")));
    lines.extend(outcome.error().map(|error| format!("error: {error}")));
    lines.extend(outcome.notes().iter().map(|note| format!("note: {note}")));
    lines
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
