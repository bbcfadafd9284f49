//! After a change of wording, `TRYBUILD=overwrite` writes the expected messages again.

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
