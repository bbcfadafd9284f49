//! Damaged scripts give a catalog or an error that has a place, and never a panic.

use std::panic::RefUnwindSafe;

use argentsea_catalog::Dialect;
use argentsea_schema::__private::Diagnostic;
use fastrand::Rng;

use crate::{
    POSTGRES_HISTORY, POSTGRES_RESULTS, SQLSERVER_HISTORY, SQLSERVER_RESULTS, compile, statement,
};

const NOISE: &[&str] = &[
    "'", "\"", "$$", "$", "(", ")", "[", "]", ";", ",", ".", "\\", "/*", "--", "\nGO\n", "\r", "é",
    "\u{feff}", "@", ":", "$(", "E'\\", "U&'\\", " END ", " BEGIN ", " IF ", " ELSE ", " AS ",
    " CASE ", " SELECT ", " FROM ", " JOIN ", " UNION ", " WITH ", " NULL ", " @p ", "*", ".*",
    "::", "()", " OUTPUT ", " => ",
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

fn survives<T>(original: &str, compile: impl Fn(&str) -> Result<T, Diagnostic> + RefUnwindSafe) {
    let rounds =
        std::env::var("ARGENTSEA_TEST_MUTATIONS").map_or(500, |count| count.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..rounds {
        let (mut rng, mut text) = (Rng::with_seed(seed), original.to_owned());
        for _ in 0..rng.u8(1..4) {
            mutate(&mut rng, &mut text);
        }
        match std::panic::catch_unwind(|| compile(&text)) {
            Ok(Ok(_)) => accepted += 1,
            Ok(Err(error)) => assert!(error.to_string().contains(".sql:"), "seed {seed}: {error}"),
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
    for script in [POSTGRES_HISTORY, POSTGRES_RESULTS] {
        survives(script, |text| compile(Dialect::Postgres, text));
    }
}

#[test]
fn sqlserver() {
    for script in [SQLSERVER_HISTORY, SQLSERVER_RESULTS] {
        survives(script, |text| compile(Dialect::SqlServer, text));
    }
}

#[test]
fn postgres_statement_files() {
    let file = "-- argentsea: params (@most int)
        CREATE TEMP TABLE t (n int); CALL forget(wanted => @id);
        INSERT INTO sale VALUES (@id, trim(@note)) ON CONFLICT (id) DO UPDATE SET note = excluded.note RETURNING *;
        SELECT c.*, coalesce(make_interval(days => n), '1 day'), nullif(n, 1), substring(name FROM 2), ARRAY[n]
        FROM customer c LEFT JOIN t ON n IN (1, 2), generate_series(1, 2) g WHERE (id, mood) > (@id, @mood) LIMIT @most";
    survives(file, |text| statement(Dialect::Postgres, text));
}

#[test]
fn sqlserver_statement_files() {
    let file = "DECLARE @n int = @Start EXEC Find @Id = @n, @Found = @n OUTPUT
        WHILE @n < 3 BEGIN SET @n += 1 IF @n = 2 BREAK END
        UPDATE s SET Price = IIF(@n > 1, Price * 1.5, ISNULL(@Price, Price)) OUTPUT inserted.* FROM Sale s
        SELECT CONVERT(varchar(9), DATEADD(day, 1, Born)), CHOOSE(1, 2), Doc.value('.', 'int') FROM Customer
        SELECT * FROM (SELECT Quantity, Fee FROM Sale) s PIVOT (SUM(Fee) FOR Quantity IN ([1])) p";
    survives(file, |text| statement(Dialect::SqlServer, text));
}
