use std::collections::BTreeMap;

use argentsea_catalog::Dialect::{Postgres, SqlServer};
use argentsea_schema::__private::Script;

use crate::{compile, error, statement};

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

#[test]
fn expressions_and_queries_nest_to_a_limit() {
    let deep = |open: &str, close: &str, depth| {
        format!("SELECT {}1{}", open.repeat(depth), close.repeat(depth))
    };
    for dialect in [Postgres, SqlServer] {
        for (open, close) in [
            ("(SELECT ", ")"),
            ("abs(", ")"),
            ("CASE WHEN 1 = 1 THEN ", " END"),
            ("- ", ""),
        ] {
            statement(dialect, &deep(open, close, 120)).unwrap();
            let error = statement(dialect, &deep(open, close, 20_000)).unwrap_err();
            assert!(error.to_string().contains("nest deeper"), "{error}");
        }
        statement(dialect, &deep("1 + ", "", 2000)).unwrap();
        let doubled = format!(
            "{}Sale{}",
            "(SELECT *, * FROM ".repeat(60),
            ") s".repeat(60)
        );
        let error = statement(dialect, &format!("SELECT * FROM {doubled}")).unwrap_err();
        assert!(
            error.to_string().contains("more than 1600 columns"),
            "{error}"
        );
        let joined = format!("SELECT 1 FROM {}Sale", "Sale JOIN ".repeat(20_000));
        assert!(
            statement(dialect, &joined)
                .unwrap_err()
                .to_string()
                .contains("nest deeper")
        );
    }
}

/// Each function reads the next from the bottom of the deepest expression that is allowed.
#[test]
fn calls_nest_to_a_limit_without_overflowing_the_stack() {
    let (open, close) = (
        "1 + 1 * abs(CASE WHEN 1 = 1 THEN 1 + 1 * ".repeat(120),
        " END)".repeat(120),
    );
    let function = |n: usize| {
        let query = format!("SELECT {open}(SELECT a FROM dbo.f{}()){close} AS a", n + 1);
        format!("CREATE FUNCTION f{n}() RETURNS TABLE RETURN {query}\nGO\n")
    };
    let script = String::from_iter((0..34).map(function));
    let schema = compile(SqlServer, &script).unwrap();
    let reason = crate::results::sets(&schema.routines[0]);
    assert!(reason.contains("too many layers"), "{reason}");
}
