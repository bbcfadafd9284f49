//! The markers that version control leaves where two branches wrote one file.

/// The names of the sides, in the order of their text.
pub const SIDES: [&str; 2] = ["ours", "theirs"];

/// The file as each branch had it, if it has markers.
pub fn conflict_sides(text: &str) -> Option<[String; 2]> {
    if !text.contains("<<<<<<<") {
        return None;
    }
    let (mut sides, mut takes) = ([String::new(), String::new()], [true; 2]);
    let mut has_conflict = false;
    for line in text.split_inclusive('\n') {
        let is = |marker: &str| line.starts_with(marker);
        match takes {
            [true, true] if is("<<<<<<<") => takes = [true, false],
            // What both sides started from, in the `diff3` style.
            [true, false] if is("|||||||") => takes = [false, false],
            [_, false] if is("=======") => takes = [false, true],
            [false, true] if is(">>>>>>>") => (takes, has_conflict) = ([true; 2], true),
            _ => (sides.iter_mut().zip(takes))
                .filter(|(_, takes)| *takes)
                .for_each(|(side, _)| side.push_str(line)),
        }
    }
    has_conflict.then_some(sides)
}
