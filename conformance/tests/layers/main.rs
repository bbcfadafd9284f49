//! Imports go one way: down the runtime's layers, and in no circle anywhere.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use imports::{Crate, Names};

/// The root files of the crates whose modules form no circle.
const CRATES: &[&str] = &[
    "argentsea-cli/src/lib.rs",
    "argentsea-derive/src/lib.rs",
    RUNTIME,
    "argentsea-silo/src/lib.rs",
    "schema-compiler/catalog/src/lib.rs",
    "schema-compiler/src/lib.rs",
];
const RUNTIME: &str = "argentsea-runtime/src/lib.rs";

/// The runtime's modules, each layer using only those before it. Within one, there is no circle.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["mapping", "config"],
    &["driver"],
    &["exec"],
    &["client"],
    &["memory"],
    &["backend"],
    &["notes"],
    &["unit"],
    &[
        "storage",
        "journal",
        "jobs",
        "reminders",
        "membership",
        "migrate",
    ],
    &["tenants", "grain"],
    &["testing", "__engine", "__private"],
];

/// Modules of one layer that must not use each other in either direction.
const STRANGERS: &[[&str; 2]] = &[["mapping", "config"]];

fn from_disk(root: &str) -> Crate {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(root);
    let read = |file: &Path| fs::read_to_string(root.with_file_name(file)).ok();
    Crate::new(root.file_name().unwrap().to_str().unwrap(), &read)
}

fn describe(user: &Names, home: &Names, item: &str) -> String {
    format!("`{}` uses `{}::{item}`", user.join("::"), home.join("::"))
}

/// The uses that go against the layers.
fn upward_uses(krate: &Crate) -> Vec<String> {
    let top = |module: &Names| module.first().cloned().unwrap_or_default();
    let layer = |name: &str| {
        let layer = LAYERS.iter().position(|layer| layer.contains(&name));
        layer.unwrap_or_else(|| panic!("`{name}` is in no layer"))
    };
    let is_upward = |user: &str, home: &str| {
        layer(user) < layer(home)
            || STRANGERS
                .iter()
                .any(|it| *it == [user, home] || *it == [home, user])
    };
    (krate.uses().iter())
        .filter(|((user, home), _)| is_upward(&top(user), &top(home)))
        .map(|((user, home), item)| describe(user, home, item))
        .collect()
}

/// Each group of sibling modules that use each other, as its uses. A use by or of a module counts
/// for its ancestors, and a parent's own items are one more sibling.
fn circles(krate: &Crate) -> Vec<Vec<String>> {
    let mut edges = BTreeMap::<Names, BTreeMap<Names, Vec<String>>>::new();
    for ((user, home), item) in krate.uses() {
        let shared = user.iter().zip(&home).take_while(|(a, b)| a == b).count();
        let sibling = |module: &Names| {
            let name = module.get(shared).map_or("self", String::as_str);
            [&module[..shared], &[name.to_owned()]].concat()
        };
        let uses = edges.entry(sibling(&user)).or_default();
        let uses = uses.entry(sibling(&home)).or_default();
        uses.push(describe(&user, &home, &item));
    }
    let targets = |from: &Names| edges.get(from).into_iter().flat_map(BTreeMap::keys);
    let reached = |from: &Names| {
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(targets(from)));
        while let Some(next) = waiting.pop() {
            if reached.insert(next) {
                waiting.extend(targets(next));
            }
        }
        reached
    };
    let mut circles = BTreeMap::<&Names, Vec<String>>::new();
    for (from, targets) in &edges {
        let mut circle = reached(from);
        circle.retain(|other| reached(other).contains(from));
        for (_, uses) in targets.iter().filter(|(to, _)| circle.contains(to)) {
            let first = circle.first().unwrap();
            circles.entry(first).or_default().extend_from_slice(uses);
        }
    }
    circles.into_values().collect()
}

#[test]
fn no_layer_of_the_runtime_uses_a_later_one() {
    let upward = upward_uses(&from_disk(RUNTIME));
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn no_modules_form_a_circle() {
    for root in CRATES {
        let circles = circles(&from_disk(root));
        assert!(circles.is_empty(), "{root}: {circles:#?}");
    }
}

#[test]
fn uses_are_found_behind_re_exports_and_in_macros() {
    let krate = |base: &'static str| {
        Crate::new("lib.rs", &|file| match file.to_str()? {
            "lib.rs" => Some("mod base; mod client; pub use client::Client;".into()),
            "client/mod.rs" => Some("mod handle; pub use handle::Client;".into()),
            "client/handle.rs" => Some("use crate::base::Error; pub struct Client;".into()),
            "base.rs" => Some(base.into()),
            _ => None,
        })
    };
    let upward = "`base` uses `client::handle::Client`";
    for base in [
        "use crate::Client;",
        "use super::{client::{self}}; fn f(_: client::Client) {}",
        "fn f() { vec![crate::Client]; }",
    ] {
        assert_eq!(upward_uses(&krate(base)), [upward]);
        assert_eq!(
            circles(&krate(base)),
            [[upward, "`client::handle` uses `base::Error`"]]
        );
    }
    assert!(circles(&krate("#[cfg(test)] mod tests { use crate::Client; }")).is_empty());
}
