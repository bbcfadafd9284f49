//! After a change of wording, `TRYBUILD=overwrite` writes the expected messages again.

/// That this compiles is the check: a key's shard fits a `tinyint`.
#[derive(argentsea::Call)]
#[argentsea(routine = "dbo.Follow")]
pub struct Follow {
    #[argentsea(key = "contact_id", shard = "contact_shard_id")]
    pub contact: argentsea::ShardKey<i32>,
}

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
