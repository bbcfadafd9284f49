//! Tells apart the generated scripts of two branches that have been merged.

use argentsea_schema::__private::generated::{Recorded, SIDES, conflict_sides, read_records};
use argentsea_schema::__private::{Result, Script};

/// A generated script, or one side of a file with conflict markers.
#[derive(Clone)]
pub struct Step {
    pub file: String,
    /// Its position in `SIDES`.
    pub side: Option<usize>,
    pub text: String,
    pub record: Recorded,
    /// The position of the step that it was generated from.
    pub parent: Option<usize>,
}

impl Step {
    /// How `--reconcile` names it.
    pub fn name(&self) -> &str {
        self.side.map_or(&self.file, |side| SIDES[side])
    }

    pub fn is_named(&self, given: &str) -> bool {
        let given = given.replace('\\', "/");
        let folder = self.name().strip_suffix(given.trim_start_matches("./"));
        folder.is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    }
}

/// The steps in the order of their scripts.
pub fn steps(scripts: &[Script]) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for script in scripts {
        let texts = match conflict_sides(&script.text) {
            Some([ours, theirs]) => vec![(Some(0), ours), (Some(1), theirs)],
            None => vec![(None, script.text.clone())],
        };
        for (side, text) in texts {
            let script = Script {
                text,
                ..script.clone()
            };
            steps.extend(read_records(&script)?.into_iter().map(|record| Step {
                file: script.name.clone(),
                side,
                text: script.text.clone(),
                record,
                parent: None,
            }));
        }
    }
    for position in 0..steps.len() {
        let step = &steps[position];
        let parents = (0..steps.len()).filter(|at| step.record.can_follow(&steps[*at].record));
        // A record of format 1 does not say which it follows, but has its parent's versions.
        steps[position].parent = parents.max_by_key(|at| {
            let (own, other) = (&step.record.model, &steps[*at].record.model);
            let agrees = (other.versions.iter())
                .all(|it| own.version(it.number).is_none_or(|own| own == it));
            (agrees, steps[*at].side == step.side, *at < position)
        });
    }
    Ok(steps)
}

/// The first steps that have one origin, where there are several. Each comes with those after it.
pub fn first_fork(steps: &[Step], is_left: &dyn Fn(usize) -> bool) -> Option<Vec<Vec<usize>>> {
    let origin = |at: usize| {
        let model = &steps[at].record.model;
        let table = model.previous_name();
        // A new table may take a name that another has given up.
        let gives_it_up = |it: &&Step| {
            let other = &it.record.model;
            other.previous_name() == table && (&other.schema, &other.name) != (&table.0, &table.1)
        };
        let renames = steps[..at].iter().filter(gives_it_up).count();
        (
            steps[at].parent,
            model.step,
            (model.step == 1).then_some(renames),
            table,
        )
    };
    let left = Vec::from_iter((0..steps.len()).filter(|at| is_left(*at)));
    let origins = Vec::from_iter(left.iter().map(|at| origin(*at)));
    let heads = origins.iter().find_map(|origin| {
        let heads = left
            .iter()
            .zip(&origins)
            .filter(|(_, other)| *other == origin);
        Some(Vec::from_iter(heads.map(|(at, _)| *at))).filter(|heads| heads.len() > 1)
    })?;
    let branch = |head: usize| {
        let descends = |at: &usize| {
            std::iter::successors(Some(*at), |at| steps[*at].parent).any(|it| it == head)
        };
        let mut branch = Vec::from_iter(left.iter().copied().filter(descends));
        branch.sort_by_key(|at| steps[*at].record.model.step);
        branch
    };
    Some(heads.into_iter().map(branch).collect())
}
