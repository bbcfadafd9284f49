//! `argentsea generate`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::describe::{self, BuildArgs};
use crate::dialect_arg::DialectArg;
use crate::error::Result;
use crate::generator::{Flag, Plan, Request};

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a script is missing
    #[arg(long)]
    check: bool,
    /// Only this dialect, even if the crate has no scripts for it yet
    #[arg(long)]
    dialect: Option<DialectArg>,
    /// Write the scripts in this crate's folder, and leave its other tables alone
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
    /// Drop a table, a column or an index that no struct has any more
    #[arg(long, value_name = "NAME")]
    drop: Vec<String>,
    /// Leave such a table or column in place, for older nodes. They read VALUE in rows that newer ones add
    #[arg(long, value_name = "NAME[=VALUE]")]
    keep: Vec<String>,
    /// Let a column hold fewer values than it did
    #[arg(long, value_name = "SCHEMA.TABLE.COLUMN")]
    narrow: Vec<String>,
    /// Drop an older version of a table's routines
    #[arg(long, value_name = "SCHEMA.TABLE.vN")]
    retire: Vec<String>,
    /// Rename or drop a table or column although hand-written SQL uses it
    #[arg(long = "break", value_name = "NAME")]
    breaks: Vec<String>,
    /// Where two branches each generated a script, keep this one and generate the rest again.
    /// In a file with conflict markers, `ours` or `theirs`
    #[arg(long, value_name = "SCRIPT")]
    reconcile: Vec<String>,
    #[command(flatten, next_help_heading = "Finding the structs")]
    build: BuildArgs,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(folder) = args.into.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(format!("{} is no folder", folder.display()).into());
    }
    let described = describe::run(&args.build)?;
    if described.structs.is_empty() {
        eprintln!(
            "note: no `GrainState` of `{}` has a `table`",
            described.package
        );
    }
    let flags = [
        (Flag::Drop, args.drop),
        (Flag::Keep, args.keep),
        (Flag::Narrow, args.narrow),
        (Flag::Retire, args.retire),
        (Flag::Break, args.breaks),
        (Flag::Reconcile, args.reconcile),
    ];
    let flags = flags
        .into_iter()
        .flat_map(|(flag, names)| names.into_iter().map(move |name| (flag, name)));
    let request = Request {
        only: args.dialect.map(Into::into),
        otherwise: described.dialects,
        flags: flags.collect(),
        is_shared: args.into.is_some(),
        user: args.into.is_some().then(|| described.root.clone()),
        crates: described.crates,
    };
    let root = args.into.unwrap_or(described.root);
    let plan = Plan::new(&root, &described.structs, &request)?;
    let names = Vec::from_iter(plan.scripts.iter().map(|(name, _)| name.as_str()));
    let mut out = io::stdout().lock();
    if names.is_empty() {
        return Ok(writeln!(out, "The scripts are up to date.")?);
    }
    if args.check {
        let names = names.join("\n  ");
        return Err(format!(
            "the scripts are stale; run `argentsea generate`, which will write\n  {names}"
        )
        .into());
    }
    plan.write(&root)?;
    for name in names {
        writeln!(out, "Wrote {name}")?;
    }
    for loss in &plan.losses {
        eprintln!("warning: {}: {}", loss.name, loss.what);
        loss.uses.iter().for_each(|it| eprintln!("  {it}"));
    }
    for caution in &plan.cautions {
        eprintln!("note: {caution}");
    }
    Ok(())
}
