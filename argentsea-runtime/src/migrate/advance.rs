//! Carries what scripts changed, and nothing else, into what a database is expected to have.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::objects::{Object, Part, Snapshot};

/// Whatever differed between `expected` and `before` still differs from `after`, unless the
/// scripts defined it anew.
pub(super) fn advance(expected: &mut Snapshot, before: &Snapshot, after: &Snapshot) {
    let by_id = HashMap::<_, _>::from_iter(after.objects.iter().map(|it| (&it.1.id, it)));
    let successor = |old: &Object| by_id.get(&old.id).copied();
    // A rename changes the text of all that mentions the name, though no script defined that anew.
    let has_renames = has_renames(before, after);

    let mut kept = BTreeMap::new();
    for (name, old) in &before.objects {
        if let Some(mut object) = expected.objects.remove(name)
            && let Some((name, new)) = successor(old)
        {
            if !is_unchanged(old, new) {
                advance_parts(&mut object, old, new, has_renames);
            }
            kept.insert(name.clone(), object);
        }
    }
    expected.objects.extend(kept);
    let old_ids = BTreeSet::from_iter(before.objects.values().map(|it| &it.id));
    let created = after
        .objects
        .iter()
        .filter(|(_, it)| !old_ids.contains(&it.id));
    (expected.objects).extend(created.map(|(name, it)| (name.clone(), it.clone())));
}

pub(super) fn has_renames(before: &Snapshot, after: &Snapshot) -> bool {
    let by_id = HashMap::<_, _>::from_iter(after.objects.iter().map(|it| (&it.1.id, it)));
    before.objects.iter().any(|(name, old)| {
        (by_id.get(&old.id)).is_some_and(|(new_name, new)| {
            name != *new_name || !(is_unchanged(old, new) || renames(old, new).is_empty())
        })
    })
}

fn is_unchanged(old: &Object, new: &Object) -> bool {
    let mut pairs = old.parts.iter().zip(&new.parts);
    old.parts.len() == new.parts.len() && pairs.all(|(a, b)| a == b && a.1.id == b.1.id)
}

/// The new name of each part that has one, by its kind and old name.
fn renames<'a>(old: &'a Object, new: &'a Object) -> HashMap<(&'a str, &'a str), &'a str> {
    let identified = |of: &'a Object| {
        let parts = of.parts.iter().filter(|(_, it)| !it.id.is_empty());
        parts.map(|(part, it)| ((&*part.kind, &*it.id), &*part.name))
    };
    let names = HashMap::<_, _>::from_iter(identified(new));
    let renamed = identified(old).filter_map(|(key, name)| {
        let new_name = names.get(&key).filter(|it| **it != name)?;
        Some(((key.0, name), *new_name))
    });
    renamed.collect()
}

fn advance_parts(expected: &mut Object, old: &Object, new: &Object, has_renames: bool) {
    let renames = renames(old, new);
    let renamed = |of: &Object| {
        BTreeMap::from_iter(of.parts.iter().map(|(part, definition)| {
            let mut part: Part = part.clone();
            if let Some(name) = renames.get(&(&*part.kind, &*part.name)) {
                part.name = (*name).to_owned();
            } else if let Some((privilege, rest)) = part.aspect.split_once(" (")
                && let Some((name, option)) = rest.rsplit_once(')')
                && let Some(name) = renames.get(&("column", name))
            {
                part.aspect = format!("{privilege} ({name}){option}");
            }
            (part, definition.clone())
        }))
    };
    let old = renamed(old);
    expected.parts = renamed(expected);
    let mut order = expected.columns();
    for part in BTreeSet::from_iter(old.keys().chain(new.parts.keys())) {
        let (was, is) = (old.get(part), new.parts.get(part));
        let is_replaced = was.map(|it| &it.id) != is.map(|it| &it.id);
        let had_drifted = expected.parts.get(part) != was;
        if is_replaced && part.kind == "column" && part.aspect.is_empty() {
            order.retain(|it| *it != part.name);
        }
        if is_replaced || (was != is && !(had_drifted && has_renames)) {
            match is {
                Some(definition) => expected.parts.insert(part.clone(), definition.clone()),
                None => expected.parts.remove(part),
            };
        }
    }
    expected.arrange(&order);
}
