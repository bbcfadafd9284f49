//! No routine goes missing in silence.

use argentsea_catalog::Dialect::{Postgres, SqlServer};

use crate::{compile, error};

#[test]
fn an_error_underlines_its_cause() {
    assert_eq!(
        error(
            Postgres,
            "\nCREATE FUNCTION f(a int b int) RETURNS int RETURN 1;"
        ),
        "cannot read function `public.f`: expected `,`, `)` or `DEFAULT`
 --> a.sql:2
2 | CREATE FUNCTION f(a int b int) RETURNS int RETURN 1;
  |                         ^"
    );
}

#[test]
fn unreadable_routines_are_errors() {
    for (dialect, script, expected) in [
        (
            Postgres,
            "SELECT 1\nCREATE FUNCTION f() RETURNS int RETURN 1;",
            "a semicolon",
        ),
        (
            Postgres,
            "CREAT FUNCTION f() RETURNS int RETURN 1;",
            "expected `CREATE`",
        ),
        (
            Postgres,
            "CREATE FUNCTON f() RETURNS int RETURN 1;",
            "`FUNCTION`",
        ),
        (
            Postgres,
            "CREATE FUNCTION @schema@.f() RETURNS int RETURN 1",
            "placeholder",
        ),
        (
            Postgres,
            "CREATE FUNCTION f() RETURNS int AS $$ SELECT 1",
            "string is never closed",
        ),
        (
            Postgres,
            "CREATE FUNCTION f() RETURNS int LANGUAGE sql",
            "the body",
        ),
        (
            Postgres,
            "CREATE FUNCTION f(a t.b%TYPE) RETURNS int RETURN 1",
            "no script before this defines `t`",
        ),
        (
            Postgres,
            "CREATE TABLE t (a int; CREATE VIEW v AS SELECT 1;",
            "parenthesis is never closed",
        ),
        (
            Postgres,
            "CREATE FUNCTION caf\u{fffd}() RETURNS int RETURN 1",
            "save the file as UTF-8",
        ),
        (Postgres, "\u{1b}[1mCREATE", "control character U+001B"),
        (Postgres, "C\0R\0E\0", "byte order mark"),
        (
            SqlServer,
            "CREATE PROC a AS SELECT 1\nCREATE PROC b AS SELECT 2",
            "a `GO` line",
        ),
        (
            SqlServer,
            "CREATE PROC a @x int @y int AS",
            "expected `,` or `AS`",
        ),
        (
            SqlServer,
            "CREATE PROC [$(Schema)].a AS",
            "variable with no value",
        ),
        (
            SqlServer,
            "CREATE PROCEDUR a @x int AS SELECT 1",
            "`PROCEDURE`",
        ),
        (SqlServer, "/* CREATE PROC a AS", "comment is never closed"),
    ] {
        let message = error(dialect, script);
        assert!(
            message.contains(expected) && message.contains("a.sql:"),
            "{script}\n{message}"
        );
    }
}

#[test]
fn what_may_hide_a_routine_is_a_warning() {
    for (dialect, script, expected) in [
        (Postgres, "\\ir more.sql", "not followed"),
        (
            Postgres,
            "DO $$ BEGIN EXECUTE format('CREATE FUNCTION %I()', 'f'); END $$",
            "at run time",
        ),
        (SqlServer, ":r it's.sql", "not followed"),
        (
            SqlServer,
            "DECLARE @s nvarchar(99) = N'CREATE PROC p AS' EXEC (@s)",
            "at run time",
        ),
    ] {
        let warnings = compile(dialect, script).unwrap().warnings;
        assert!(
            matches!(&warnings[..], [only] if only.to_string().contains(expected)),
            "{script}: {warnings:?}"
        );
    }
}

#[test]
fn an_unreadable_table_matters_only_to_what_returns_it() {
    let schema = compile(
        Postgres,
        "CREATE TABLE t (a 5); CREATE FUNCTION f() RETURNS t RETURN NULL",
    )
    .unwrap();
    assert!(format!("{:?}", schema.routines[0].results).contains("a.sql:1: expected a type"));
}
