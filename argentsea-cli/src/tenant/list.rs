//! `argentsea tenant list`.

use std::io::{self, BufWriter, Write};

use argentsea::tenants::Survey;
use indicatif::HumanBytes;
use serde_json::{Value, json};

use super::manager::ManagerArgs;
use crate::connect::block_on;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    manager: ManagerArgs,
}

pub fn run(args: Args) -> Result<()> {
    let manager = args.manager.manager()?;
    let tenants = block_on(async { Ok(manager.survey().await?) })?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.json {
        true => writeln!(out, "{:#}", Value::from_iter(tenants.iter().map(as_json)))?,
        false => table(&mut out, &tenants)?,
    }
    Ok(out.flush()?)
}

fn as_json(survey: &Survey) -> Value {
    let tenant = &survey.tenant;
    json!({
        "shard": tenant.shard,
        "name": tenant.name,
        "status": tenant.status.to_string(),
        "server": tenant.server,
        "database": tenant.database,
        "bytes": survey.bytes,
        "pending_scripts": survey.pending_scripts,
        "error": survey.error.as_ref().map(ToString::to_string),
    })
}

fn table(out: &mut impl Write, tenants: &[Survey]) -> io::Result<()> {
    let mut rows = vec![
        [
            "SHARD",
            "NAME",
            "STATUS",
            "SERVER",
            "SIZE",
            "PENDING SCRIPTS",
        ]
        .map(String::from),
    ];
    rows.extend(tenants.iter().map(|survey| {
        [
            survey.tenant.shard.to_string(),
            survey.tenant.name.clone(),
            survey.tenant.status.to_string(),
            survey.tenant.server.clone(),
            (survey.bytes).map_or("?".to_owned(), |bytes| HumanBytes(bytes).to_string()),
            match (&survey.pending_scripts, &survey.error) {
                (Some(scripts), _) => scripts.len().to_string(),
                (None, Some(error)) => format!("? ({error})"),
                (None, None) => "?".to_owned(),
            },
        ]
    }));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|column| width(column).unwrap_or_default());
    rows.iter()
        .try_for_each(|[shard, name, status, server, size, pending]| {
            writeln!(
                out,
                "{shard:>a$}  {name:b$}  {status:c$}  {server:d$}  {size:>e$}  {pending}"
            )
        })
}
