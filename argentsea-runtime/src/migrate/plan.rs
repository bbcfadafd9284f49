//! Decides what a database needs, from its ledger and the scripts.

use argentsea_catalog::bundle::{Package, Runnable, Runs};
use semver::Version;

use super::ledger::{Entry, Event, checksum};
use super::options::Exceptions;
use super::owners::Owners;
use super::pairing::pair;
use super::reconciled;

#[derive(Debug, Default)]
pub(super) struct Plan<'a> {
    pub owners: Owners,
    /// The scripts to record without running them.
    pub records: Vec<(&'a Runnable, Event)>,
    /// The scripts to run, in order.
    pub pending: Vec<&'a Runnable>,
    /// The crate's scripts that the database has had. Where they replaced a shipped routine, they
    /// must do so again after the shipped script.
    pub settled: Vec<&'a Runnable>,
}

/// A database, as far as a plan depends on it.
pub(super) struct State<'a> {
    pub entries: &'a [Entry],
    /// For each package, whether the database has objects that its scripts can be adopted for.
    pub adoptable: &'a [bool],
}

/// Whether `given` is the end of the script's path.
fn is_named(script: &Runnable, given: &str) -> bool {
    let given = given.replace('\\', "/");
    let before = script.path.strip_suffix(given.trim_start_matches("./"));
    let is_own = script.release.is_none() && script.runs != Runs::Never;
    is_own && before.is_some_and(|it| it.is_empty() || it.ends_with('/'))
}

/// Refuses a name that fits no script, or two for the same databases.
pub(super) fn check_name<'a>(
    given: &str,
    lists: impl Iterator<Item = &'a [Runnable]>,
) -> Result<(), String> {
    let fitting = lists.map(|list| list.iter().filter(|it| is_named(it, given)).count());
    match fitting.max() {
        None | Some(0) => Err(format!("no script is named `{given}`")),
        Some(1) => Ok(()),
        Some(_) => Err(format!(
            "several scripts are named `{given}`; add its folder"
        )),
    }
}

pub(super) fn plan<'a>(
    scripts: &'a [Runnable],
    packages: &[Package],
    state: &State<'_>,
    exceptions: &Exceptions,
) -> Result<Plan<'a>, String> {
    let accepts_edits = !exceptions.accepted_edits.is_empty();
    let owners = Owners::assign(scripts, packages, state.entries, accepts_edits)?;
    let mut plan = Plan::default();
    for script in scripts.iter().filter(|it| it.release.is_some()) {
        let mut shipped = state.entries.iter().filter(|it| it.release.is_some());
        if needs_shipped(script, shipped.find(|it| it.script == script.name))? {
            if let Some(entry) = owners.of_others().find(|it| it.overrides > 0) {
                let package = entry.package.as_deref().unwrap_or_default();
                return Err(format!(
                    "{} has changed, and running it would undo {} of `{package}`, which replaces \
                     a shipped routine. Migrate from `{package}` first, or from a crate that uses it",
                    script.path, entry.script
                ));
            }
            plan.pending.push(script);
        }
    }
    for (place, package) in packages.iter().enumerate() {
        let own = Vec::from_iter(scripts.iter().filter(|it| it.package == Some(place)));
        let is_adoptable = state.adoptable.get(place) == Some(&true);
        add_package(
            &mut plan,
            &own,
            package,
            &owners.of(place),
            is_adoptable,
            exceptions,
        )?;
    }
    plan.owners = owners;
    Ok(plan)
}

/// Plans one crate's scripts. Each crate has an order of its own.
fn add_package<'a>(
    plan: &mut Plan<'a>,
    own: &[&'a Runnable],
    package: &Package,
    entries: &[&Entry],
    is_adoptable: bool,
    exceptions: &Exceptions,
) -> Result<(), String> {
    reconciled::refuse_replaced(own, entries)?;
    let pairs = pair(own, entries, &package.check_only);
    if let Some(entry) = pairs.unpaired.iter().find(|it| !it.is_repeatable) {
        let of = (entry.package.as_ref()).map(|name| format!(" of `{name}`"));
        return Err(format!(
            "the database is newer than the scripts: it has had {}{}, which is not among them. \
             Update the scripts, restore that file or, if it has moved to another crate, migrate \
             from that crate first",
            entry.script,
            of.unwrap_or_default()
        ));
    }
    let recorded = pairs.entries;
    let is_listed = |names: &[String], script| names.iter().any(|name| is_named(script, name));
    let last_named = (own.iter()).rposition(|script| is_listed(&exceptions.adopt_through, script));
    let adopted = match last_named {
        _ if !is_adoptable => 0,
        Some(last) => last + 1,
        None if exceptions.adopt && entries.is_empty() => own.len(),
        None => 0,
    };
    let baseline = baseline(own, |place| recorded[place].is_some() || place < adopted);
    let is_wanted = |place: &usize| match own[*place].runs {
        Runs::Never => false,
        Runs::Baseline => baseline == Some(*place),
        _ => !own[*place].superseded || baseline.is_none_or(|start| start < *place),
    };
    let wanted = Vec::from_iter((0..own.len()).filter(is_wanted));
    let is_step = |place: usize| matches!(own[place].runs, Runs::Once | Runs::Baseline);
    let last_step = (wanted.iter().copied()).rfind(|&at| is_step(at) && recorded[at].is_some());

    let (mut runs, mut newest) = (vec![false; own.len()], 0);
    for &place in &wanted {
        let (script, name) = (own[place], &own[place].path);
        match recorded[place] {
            Some(entry) if entry.checksum == checksum(&script.text) => {
                // A run that was stopped may not have reached it.
                runs[place] = script.runs == Runs::WithOthers && entry.number < newest;
                newest = newest.max(entry.number);
                // The entry is under a name that another script now has, so this one needs its own.
                if entry.script != script.name && own.iter().any(|it| it.name == entry.script) {
                    plan.records.push((script, Event::Adopted));
                }
            }
            Some(_) if is_listed(&exceptions.accepted_edits, script) => {
                plan.records.push((script, Event::EditAccepted));
            }
            Some(_) if is_step(place) => {
                return Err(format!(
                    "{name} was edited after it was applied: its checksum has changed. Restore it \
                     and put the change in a new script, keep the edit without running it \
                     (--accept-edit), or have it run again (`-- argentsea: repeatable`)"
                ));
            }
            None if place < adopted => plan.records.push((script, Event::Adopted)),
            _ => {
                if let Some(last) = last_step.filter(|&last| last > place && is_step(place))
                    && !exceptions.out_of_order
                {
                    let later = &own[last].path;
                    return Err(format!(
                        "{name} is new, but comes before {later}, which has been applied. Rename \
                         it to come last, or allow that (--out-of-order)"
                    ));
                }
                runs[place] = true;
            }
        }
    }

    let has_work = (wanted.iter()).any(|&at| runs[at] && own[at].runs != Runs::WithOthers);
    for place in wanted {
        let script = own[place];
        if runs[place] || (has_work && script.runs == Runs::WithOthers) {
            script.refusal.clone().map_or(Ok(()), Err)?;
            plan.pending.push(script);
        } else {
            plan.settled.push(script);
        }
    }
    Ok(())
}

/// The baseline that a database started from or, if it is new, will start from.
fn baseline(scripts: &[&Runnable], has_had: impl Fn(usize) -> bool) -> Option<usize> {
    let mut baselines = (0..scripts.len()).filter(|&place| scripts[place].runs == Runs::Baseline);
    let last = baselines.clone().next_back()?;
    let is_history = |place: usize| {
        scripts[place].runs == Runs::Once && (scripts[place].superseded || place > last)
    };
    let is_new = !(0..scripts.len()).any(|place| is_history(place) && has_had(place));
    (baselines.rfind(|&place| has_had(place))).or(is_new.then_some(last))
}

/// A shipped script runs again when it has changed, but never over that of a later release.
fn needs_shipped(script: &Runnable, entry: Option<&Entry>) -> Result<bool, String> {
    let Some(entry) = entry else {
        return Ok(true);
    };
    if entry.checksum == checksum(&script.text) {
        return Ok(false);
    }
    let [theirs, ours] = [&entry.release, &script.release].map(|it| it.as_deref().unwrap_or("?"));
    match (Version::parse(theirs), Version::parse(ours)) {
        (Ok(theirs), Ok(ours)) if theirs <= ours => Ok(true),
        _ => Err(format!(
            "the database is newer than the scripts: it has {} from ArgentSea {theirs}, and this \
             is {ours}; use that release or a later one",
            script.name
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(name: &str, text: &str, release: Option<&str>) -> Runnable {
        Runnable {
            name: name.into(),
            text: text.into(),
            release: release.map(Into::into),
            package: release.is_none().then_some(0),
            ..Runnable::default()
        }
    }

    /// The names of the scripts that would run on a database that has had `had`.
    fn pending(had: &[Runnable], scripts: &[Runnable]) -> Result<Vec<String>, String> {
        let entries = Vec::from_iter(had.iter().map(|script| Entry {
            script: script.name.clone(),
            checksum: checksum(&script.text),
            release: script.release.clone(),
            ..Entry::default()
        }));
        let state = State {
            entries: &entries,
            adoptable: &[true],
        };
        let package = Package {
            check_only: vec!["retired".into()],
            ..Package::default()
        };
        let plan = plan(scripts, &[package], &state, &Exceptions::default())?;
        Ok(plan.pending.iter().map(|it| it.name.clone()).collect())
    }

    #[test]
    fn the_checksum_is_fixed_and_ignores_how_a_file_was_saved() {
        let sum = "7e18f737311b2dc3b2f269dd78396b0351f14fb66efa879f768cb23181883c78";
        for saved in ["a\nb", "\u{feff}a\r\nb\r\n", "a\rb \n\n\u{1a}"] {
            assert_eq!(checksum(saved), sum);
        }
        assert_ne!(checksum("a\n b"), sum);
    }

    #[test]
    fn shipped_scripts_move_forward_only() {
        let had = [script("shipped", "old", Some("0.9.0"))];
        let with = |text, release| pending(&had, &[script("shipped", text, Some(release))]);
        assert_eq!(with("new", "0.10.0").unwrap(), ["shipped"]);
        assert_eq!(with("old", "0.10.0").unwrap(), [""; 0]);
        assert_eq!(with("old", "0.8.0").unwrap(), [""; 0]);
        for older in ["0.8.9", "0.9.0-rc.1"] {
            assert!(with("older", older).unwrap_err().contains("is newer"));
        }
    }

    #[test]
    fn a_moved_script_is_known_once_by_its_checksum() {
        let had = [script("old/1", "x", None), script("retired", "y", None)];
        let moved = [script("new/1", "x", None), script("new/2", "x", None)];
        assert_eq!(pending(&had, &moved).unwrap(), ["new/2"]);
        let changed = pending(&had, &[script("new/1", "z", None)]);
        assert!(changed.unwrap_err().contains("it has had old/1"));
    }
}
