use std::collections::BTreeMap;

use argentsea_catalog::Dialect::{Postgres, SqlServer};
use argentsea_schema::__private::Script;

use crate::{compile, error};

fn list(count: usize, item: &str) -> String {
    Vec::from_iter((0..count).map(|n| item.replace('#', &n.to_string()))).join(", ")
}

#[test]
fn deep_nesting_is_refused() {
    let many = 100_000;
    for (dialect, script) in [
        (Postgres, format!("SELECT {}", "(".repeat(many))),
        (Postgres, format!("DO $$ {} $$", "BEGIN ".repeat(many))),
        (Postgres, "\\if true\n".repeat(many)),
        (
            Postgres,
            (0..9).fold(String::new(), |inner, n| {
                format!("DO $t{n}$ BEGIN {inner}; END $t{n}$")
            }),
        ),
        (SqlServer, "BEGIN ".repeat(many)),
        (SqlServer, "IF 1 = 1 ".repeat(many)),
    ] {
        assert!(error(dialect, &script).contains("deeper than"));
    }
    let deepest = format!(
        "IF {}1 = 1{} EXEC ('CREATE PROC p AS')",
        "(".repeat(128),
        ")".repeat(128)
    );
    assert_eq!(compile(SqlServer, &deepest).unwrap().routines.len(), 1);
    let chain = format!(
        "IF 1 = 0 RETURN {} ELSE EXEC ('CREATE PROC p AS')",
        "ELSE IF 1 = 0 RETURN ".repeat(1000)
    );
    assert_eq!(compile(SqlServer, &chain).unwrap().routines.len(), 1);
}

#[test]
fn routines_have_no_more_parameters_than_their_server_allows() {
    let function = |count| {
        format!(
            "CREATE FUNCTION f({}, OUT o int) RETURN 1",
            list(count, "a# int")
        )
    };
    let warnings = |count| compile(Postgres, &function(count)).unwrap().warnings;
    assert!(warnings(100).is_empty());
    assert!(warnings(101)[0].to_string().contains("101 arguments"));
    assert!(error(Postgres, &function(1600)).contains("more than 1600 parameters"));
    let procedure = |count| format!("CREATE PROC p {} AS", list(count, "@a# int"));
    assert!(compile(SqlServer, &procedure(2100)).is_ok());
    assert!(error(SqlServer, &procedure(2101)).contains("allows 2100"));
}

#[test]
fn a_table_has_at_most_1600_columns() {
    let schema = compile(
        Postgres,
        &format!("CREATE TABLE t ({})", list(1601, "c# int")),
    )
    .unwrap();
    assert!(
        schema.relations[0]
            .columns
            .as_ref()
            .unwrap_err()
            .contains("more than 1600 columns")
    );
}

#[test]
fn definitions_that_go_in_circles_end() {
    let postgres =
        "CREATE DOMAIN a AS b; CREATE DOMAIN b AS a; CREATE FUNCTION f(a) RETURNS b RETURN 1";
    assert_eq!(compile(Postgres, postgres).unwrap().routines.len(), 1);
    let sqlserver = "CREATE SYNONYM a FOR b CREATE SYNONYM b FOR a CREATE TYPE t AS TABLE (c t)\nGO\n\
                     CREATE VIEW v AS SELECT * FROM v\nGO\nCREATE PROC p @t t READONLY AS SELECT * FROM a";
    assert!(
        compile(SqlServer, sqlserver).unwrap().relations[0]
            .columns
            .is_err()
    );
}

#[test]
fn an_oversized_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((256 << 20) + 1).unwrap();
    let error = Script::read(file.path(), "big.sql".into(), &BTreeMap::new()).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("big.sql is larger than 256 MiB")
    );
}
