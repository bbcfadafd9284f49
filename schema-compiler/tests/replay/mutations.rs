//! Damaged scripts give a catalog or an error that has a place, and never a panic.

use argentsea_catalog::Dialect;
use fastrand::Rng;

use crate::{POSTGRES_HISTORY, SQLSERVER_HISTORY, compile};

const NOISE: &[&str] = &[
    "'", "\"", "$$", "$", "(", ")", "[", "]", ";", ",", ".", "\\", "/*", "--", "\nGO\n", "\r", "é",
    "\u{feff}", "@", ":", "$(", "E'\\", "U&'\\", " END ", " BEGIN ", " IF ", " ELSE ", " AS ",
    " CASE ",
];

fn mutate(rng: &mut Rng, text: &mut String) {
    let mut stretch = || {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        start..text.floor_char_boundary(start + rng.usize(..40))
    };
    let (target, other) = (stretch(), stretch());
    match rng.u8(..10) {
        0 => text.truncate(target.start),
        1..=3 => text.insert_str(target.start, NOISE[rng.usize(..NOISE.len())]),
        4..=6 => text.replace_range(target, ""),
        _ => {
            let copied = text[other].to_owned();
            text.replace_range(target, &copied);
        }
    }
}

fn survives(dialect: Dialect, original: &str) {
    let rounds =
        std::env::var("ARGENTSEA_TEST_MUTATIONS").map_or(500, |count| count.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..rounds {
        let (mut rng, mut text) = (Rng::with_seed(seed), original.to_owned());
        for _ in 0..rng.u8(1..4) {
            mutate(&mut rng, &mut text);
        }
        match std::panic::catch_unwind(|| compile(dialect, &text)) {
            Ok(Ok(_)) => accepted += 1,
            Ok(Err(error)) => assert!(
                error.to_string().contains("--> a.sql:"),
                "seed {seed}: {error}"
            ),
            Err(_) => panic!("seed {seed} panics:\n{text}"),
        }
    }
    assert!(
        0 < accepted && accepted < rounds,
        "both outcomes must be exercised"
    );
}

#[test]
fn postgres() {
    survives(Dialect::Postgres, POSTGRES_HISTORY);
}

#[test]
fn sqlserver() {
    survives(Dialect::SqlServer, SQLSERVER_HISTORY);
}
