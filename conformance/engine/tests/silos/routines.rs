//! The rules of the shipped routines, which silos meet only in races.

use crate::rig::Rig;

crate::on_every_database![
    a_lease_has_one_holder_and_cannot_be_renewed_once_it_has_lapsed,
    a_claim_needs_the_present_revision_and_knows_its_own_commit,
];

/// Calls a routine of the cluster `c`, such as `wtr lease renew`.
fn call(rig: &Rig, routine: &str, arguments: &str) -> Vec<String> {
    let (schema, words) = routine.split_once(' ').unwrap();
    let (snake, joined) = (words.replace(' ', "_"), words.replace(' ', ""));
    let arguments = ["'c'", arguments].join(", ");
    let arguments = arguments.trim_end_matches(", ");
    rig.column(
        &format!("SELECT * FROM {schema}.orleans_engine_{snake}_v1({arguments})"),
        &format!("EXEC {schema}.OrleansEngine{joined}V1 {arguments}"),
    )
}

fn applies(rig: &Rig, routine: &str, arguments: &str) -> bool {
    call(rig, routine, arguments) == [rig.either("t", "true")]
}

async fn a_lease_has_one_holder_and_cannot_be_renewed_once_it_has_lapsed(rig: Rig) {
    let acquire = |session| {
        applies(
            &rig,
            "wtr lease acquire",
            &format!("'e', '{session}', 2, 'a', 9, 600000"),
        )
    };
    let renew = |session| {
        applies(
            &rig,
            "wtr lease renew",
            &format!("'e', '{session}', 1, 600000"),
        )
    };
    let is_held = || !call(&rig, "rdr lease read", "NULL").is_empty();
    assert_eq!([acquire(1), acquire(1), acquire(2)], [true, true, false]);
    assert_eq!([renew(1), renew(2), is_held()], [true, false, true]);
    assert!(call(&rig, "rdr lease read", "'other'").is_empty());

    rig.lapse(1);
    assert_eq!(
        [is_held(), renew(1), acquire(2), renew(1)],
        [false, false, true, false]
    );
    call(&rig, "wtr lease release", "'e', '1'");
    assert!(is_held());
    call(&rig, "wtr lease release", "'e', '2'");
    assert!(!is_held());
}

async fn a_claim_needs_the_present_revision_and_knows_its_own_commit(rig: Rig) {
    let claim = |actor, expected, new| {
        let arguments = format!("'t', '{actor}', {expected}, '{new}', 'silo-{new}', 's{new}', 1");
        applies(&rig, "wtr owner claim", &arguments)
    };
    assert_eq!(
        [
            claim("a", "NULL", 1),
            claim("a", "NULL", 1),
            claim("a", "NULL", 2)
        ],
        [true, true, false]
    );
    assert_eq!(
        [
            claim("a", "'1'", 3),
            claim("a", "'1'", 3),
            claim("a", "'1'", 4)
        ],
        [true, true, false]
    );
    call(&rig, "wtr owner release", "'t', 'a', '1'");
    assert_eq!(call(&rig, "rdr owner read", "'t', 'a'"), ["silo-3"]);
    call(&rig, "wtr owner release", "'t', 'a', '3'");
    assert_eq!(
        [
            claim("a", "'3'", 5),
            claim("a", "NULL", 6),
            claim("b", "NULL", 7)
        ],
        [false, true, true]
    );

    assert!(applies(
        &rig,
        "wtr lease acquire",
        "'silo-7', 's7', 2, 't', 9, 600000"
    ));
    call(&rig, "wtr sweep", "");
    assert_eq!(rig.owners(), ["silo-7"]);
    rig.lapse(3600);
    call(&rig, "wtr sweep", "");
    assert!(rig.owners().is_empty());
}
