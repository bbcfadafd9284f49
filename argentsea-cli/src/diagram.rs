//! `argentsea diagram`.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use argentsea_catalog::{Dialect, Nullability, Scope};
use argentsea_schema::__private::{ForeignKey, Project, TableOutline};

use crate::dialect_arg::DialectArg;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The scripts of this dialect. By default PostgreSQL's, if the crate has any
    #[arg(long, ignore_case = true)]
    dialect: Option<DialectArg>,
    /// The tables of a tenant's database. This is the default, if there are any
    #[arg(long, conflicts_with = "common")]
    tenant: bool,
    /// The tables of the common database
    #[arg(long)]
    common: bool,
    /// The crate's folder
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    dir: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let project = Project::load(&args.dir)?;
    let wanted = args.dialect.map(Dialect::from);
    let mut dialects = project.dialects.iter();
    let scripts = dialects.find(|it| wanted.is_none_or(|wanted| wanted == it.dialect));
    let scripts = scripts.ok_or("the crate has no scripts in that dialect")?;
    let mut tables = Vec::new();
    if !args.common {
        tables = scripts.tables(Scope::Tenant)?;
    }
    if tables.is_empty() && !args.tenant {
        tables = scripts.tables(Scope::Common)?;
    }
    if tables.is_empty() {
        return Err("the scripts create no table there".into());
    }
    tables.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(io::stdout().write_all(diagram(&tables).as_bytes())?)
}

fn diagram(tables: &[TableOutline]) -> String {
    // Mermaid would merge two tables whose names differ only in what it cannot show.
    let mut taken = HashSet::new();
    let names = Vec::from_iter(tables.iter().map(|table| {
        let mut name = phrase(&table.name.to_string());
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }));
    let mut text = String::from("erDiagram\n");
    for (table, name) in tables.iter().zip(&names) {
        _ = writeln!(text, "    \"{name}\" {{");
        for position in 0..table.columns.len() {
            _ = writeln!(text, "        {}", attribute(table, position));
        }
        text += "    }\n";
    }
    for (table, name) in tables.iter().zip(&names) {
        for key in &table.foreign_keys {
            let target = tables
                .iter()
                .position(|it| Some(&it.name) == key.target.as_ref());
            if let Some(target) = target {
                let (line, label) = (line(table, key), column_list(table, &key.columns));
                _ = writeln!(
                    text,
                    "    \"{}\" {line} \"{name}\" : \"{label}\"",
                    names[target]
                );
            }
        }
    }
    text
}

fn attribute(table: &TableOutline, position: usize) -> String {
    let column = &table.columns[position];
    let name = column.name.as_deref().unwrap_or_default();
    let kinds = [
        ("PK", table.primary_key.contains(&position)),
        (
            "FK",
            (table.foreign_keys.iter()).any(|it| it.columns.contains(&position)),
        ),
        (
            "UK",
            table.unique_keys.iter().any(|it| it.contains(&position)),
        ),
    ];
    let kinds = Vec::from_iter(kinds.iter().filter(|it| it.1).map(|it| it.0));
    let mut notes = Vec::from_iter((word(name) != name).then(|| phrase(name)));
    notes.extend((column.nullability == Nullability::Nullable).then(|| "nullable".to_owned()));
    let shared = table
        .unique_keys
        .iter()
        .filter(|it| it.len() > 1 && it.contains(&position));
    notes.extend(shared.map(|key| format!("unique ({})", column_list(table, key))));

    let mut parts = vec![word(&short_type(&column.ty.spelling)), word(name)];
    parts.extend((!kinds.is_empty()).then(|| kinds.join(", ")));
    parts.extend((!notes.is_empty()).then(|| format!("\"{}\"", notes.join(", "))));
    parts.join(" ")
}

/// The line from the table that is referred to. It is solid where the key is part of the row's identity.
fn line(table: &TableOutline, key: &ForeignKey) -> String {
    let is_required = |it: &usize| {
        table.columns[*it].nullability == Nullability::NotNull || table.primary_key.contains(it)
    };
    let mut unique = table.unique_keys.iter().chain([&table.primary_key]);
    let is_single = unique.any(|it| !it.is_empty() && it.iter().all(|it| key.columns.contains(it)));
    let identifies = key.columns.iter().all(|it| table.primary_key.contains(it));
    [
        if key.columns.iter().all(is_required) {
            "||"
        } else {
            "|o"
        },
        if identifies { "--" } else { ".." },
        if is_single { "o|" } else { "o{" },
    ]
    .concat()
}

fn column_list(table: &TableOutline, positions: &[usize]) -> String {
    let names = positions
        .iter()
        .filter_map(|it| table.columns[*it].name.as_deref());
    phrase(&Vec::from_iter(names).join(", "))
}

/// PostgreSQL's one-word name for a type. Mermaid takes no comma between precision and scale.
fn short_type(spelling: &str) -> String {
    let short = spelling
        .replace("character varying", "varchar")
        .replace(" without time zone", "");
    let short = match short.contains(" with time zone") {
        true if short.starts_with("timestamp") => short.replacen("timestamp", "timestamptz", 1),
        true => short.replacen("time", "timetz", 1),
        false => short,
    };
    short
        .replace(" with time zone", "")
        .replace(", ", "-")
        .replace(',', "-")
        .replace('"', "")
}

/// Text for a place without quotes, where Mermaid takes few characters and reserves three words.
fn word(text: &str) -> String {
    let is_letter = |it: char| {
        it.is_ascii_alphabetic() || (it.is_alphanumeric() && ('À'..='\u{ffff}').contains(&it))
    };
    let is_allowed = |it: char| is_letter(it) || it.is_ascii_digit() || "_-[]()".contains(it);
    let word = text.replace(|it| !is_allowed(it), "_");
    let first = word
        .split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
        .next();
    let is_reserved = ["PK", "FK", "UK"]
        .iter()
        .any(|it| first.is_some_and(|first| first.eq_ignore_ascii_case(it)));
    match !is_reserved && word.starts_with(|it| is_letter(it) || it == '_') {
        true => word,
        false => format!("_{word}"),
    }
}

/// Text for a place in quotes. Mermaid reads markup there, and `direction LR` as an instruction.
fn phrase(text: &str) -> String {
    let mut text = text.replace(
        |it: char| !it.is_alphanumeric() && !" _.,-()/$".contains(it),
        "_",
    );
    while let Some(at) = text.to_ascii_lowercase().find("direction ") {
        let space = at + "direction".len();
        text.replace_range(space..=space, "_");
    }
    text
}
