//! The ordinals of children that have a key. They leave gaps, so that a child can be added or moved
//! while the others keep theirs.

use argentsea_catalog::ORDINAL_STEP as STEP;

/// Rising ordinals for children that have these stored ones. As few as is practical change.
pub(super) fn place(stored: &[Option<i32>]) -> Vec<i32> {
    let mut placed = longest_rise(stored);
    let mut start = 0;
    while start < placed.len() {
        start = match placed[start] {
            Some(_) => start + 1,
            None => fill(&mut placed, start),
        };
    }
    let narrowed = placed.iter().map(|ordinal| i32::try_from((*ordinal)?).ok());
    narrowed.collect::<Option<_>>().unwrap_or_else(|| {
        let step = STEP.min(i64::from(i32::MAX) / placed.len().max(1) as i64);
        let ordinal = |nth| i32::try_from(nth * step).unwrap_or(i32::MAX);
        (1..).take(placed.len()).map(ordinal).collect()
    })
}

/// The most stored ordinals that are already in order. The others are left out.
fn longest_rise(stored: &[Option<i32>]) -> Vec<Option<i64>> {
    // By length, the child at which the lowest rise of that length ends.
    let mut ends = Vec::<usize>::new();
    let mut previous = vec![None; stored.len()];
    for (child, ordinal) in stored.iter().enumerate().filter(|it| it.1.is_some()) {
        let length = match ends.last() {
            Some(last) if stored[*last] < *ordinal => ends.len(),
            _ => ends.partition_point(|end| stored[*end] < *ordinal),
        };
        previous[child] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = child,
            None => ends.push(child),
        }
    }
    let mut kept = vec![None; stored.len()];
    for child in std::iter::successors(ends.last().copied(), |child| previous[*child]) {
        kept[child] = stored[child].map(i64::from);
    }
    kept
}

/// Gives ordinals to the children from `start` that have none, and returns where they end. If their
/// gap is too small, neighbours are spread with them, the more thinly the more there are.
fn fill(placed: &mut [Option<i64>], mut start: usize) -> usize {
    let (mut end, mut least_step) = (start, 1);
    loop {
        end += placed[end..].iter().take_while(|it| it.is_none()).count();
        let count = (end - start) as i64;
        let low = start.checked_sub(1).and_then(|before| placed[before]);
        let (low, step) = match (low, placed.get(end).copied().flatten()) {
            (low, None) => (low.unwrap_or(0), STEP),
            (None, Some(high)) => (high - (count + 1) * STEP, STEP),
            (Some(low), Some(high)) => (low, (high - low) / (count + 1)),
        };
        if step >= least_step {
            for (ordinal, nth) in placed[start..end].iter_mut().zip(1..) {
                *ordinal = Some(low + nth * step);
            }
            return end;
        }
        let more = (end - start).div_ceil(2);
        (start, end) = (start.saturating_sub(more), (end + more).min(placed.len()));
        least_step = ((end - start) as i64).min(STEP / 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spaced(count: i32) -> Vec<Option<i32>> {
        Vec::from_iter((1..=count).map(|nth| Some(nth * 1024)))
    }

    /// Places the children, and counts the stored ones that were renumbered.
    fn renumbered(children: &mut [Option<i32>]) -> usize {
        let placed = place(children);
        assert!(placed.is_sorted_by(|one, next| one < next), "{placed:?}");
        let pairs = children.iter_mut().zip(placed);
        let changes = pairs.map(|(old, new)| old.replace(new).is_some_and(|old| old != new));
        changes.filter(|is_changed| *is_changed).count()
    }

    #[test]
    fn adding_or_removing_a_child_leaves_the_others() {
        for at in [0, 1, 50, 100] {
            let mut children = spaced(100);
            children.insert(at, None);
            assert_eq!(renumbered(&mut children), 0);
            children.remove(0);
            assert_eq!(renumbered(&mut children), 0);
        }
    }

    #[test]
    fn moving_a_child_renumbers_it_alone() {
        let mut children = spaced(100);
        children.rotate_left(1);
        assert_eq!(renumbered(&mut children), 1);
        children.swap(3, 70);
        assert_eq!(renumbered(&mut children), 2);
    }

    #[test]
    fn adding_at_one_place_again_and_again_renumbers_few() {
        for drift in [0, 1] {
            let (mut children, mut total) = (spaced(1000), 0);
            for round in 0..1000 {
                children.insert(500 + drift * round, None);
                total += renumbered(&mut children);
            }
            assert!(total < 15_000, "{total}");
        }
    }

    #[test]
    fn any_stored_ordinals_come_to_rise() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bounds = [i32::MIN, -3, i32::MAX - 8];
            let ordinal = |_| (rng.u8(..4) > 0).then(|| bounds[rng.usize(..3)] + rng.i32(0..=8));
            renumbered(&mut Vec::from_iter((0..12).map(ordinal)));
        }
    }
}
