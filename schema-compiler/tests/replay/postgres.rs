//! What `pg_proc` cannot confirm. The command's tests compare the rest with a server.

use argentsea_catalog::Dialect::Postgres;
use argentsea_catalog::{Base, Results, Size};

use crate::{POSTGRES_HISTORY, compile, names, routine, shape};

#[test]
fn a_returned_table_keeps_its_constraints_through_changes() {
    let schema = compile(Postgres, POSTGRES_HISTORY).unwrap();
    let table = schema
        .relations
        .iter()
        .find(|table| table.name.to_string() == "archive.book")
        .unwrap();
    assert_eq!(
        shape(table.columns.as_ref().unwrap()),
        "id integer!, Label character varying(40)!, tags text[]!, grade character(1)?, serial_no bigint!, \
         exclude boolean?, isbn shop.code?, m shop.\"Feeling\"?, weight real?"
    );
    let Results::Known(sets) = &routine(&schema, "books").results else {
        panic!()
    };
    assert!(!sets[0].single);
    assert_eq!(
        shape(&sets[0].columns),
        shape(table.columns.as_ref().unwrap())
    );
    assert_eq!(sets[0].columns[7].ty.labels, ["sad", "calm", "glad"]);
    let isbn = &sets[0].columns[6].ty;
    assert_eq!((isbn.base, isbn.size), (Base::VarChar, Size::Len(8)));
    assert_eq!(isbn.domain.as_ref().unwrap().to_string(), "shop.code");
    assert!(schema.warnings.is_empty(), "{:?}", schema.warnings);
}

#[test]
fn headers_declare_results() {
    let results = |header: &str| {
        let schema = compile(
            Postgres,
            &format!("CREATE FUNCTION f{header} LANGUAGE c AS 'a', 'b'"),
        )
        .unwrap();
        match &schema.routines[0].results {
            Results::Known(sets) => {
                Vec::from_iter(sets.iter().map(|set| (set.single, shape(&set.columns))))
            }
            Results::Unknown(reason) => vec![(false, reason.clone())],
        }
    };
    assert_eq!(results("() RETURNS void"), []);
    assert_eq!(results("() RETURNS int"), [(true, "_ integer".into())]);
    assert_eq!(
        results("(OUT n int) RETURNS SETOF int"),
        [(false, "n integer".into())]
    );
    assert_eq!(
        results("(INOUT a int, OUT text)"),
        [(true, "a integer, column2 text".into())]
    );
    assert_eq!(
        results("() RETURNS TABLE (a varchar(3))"),
        [(false, "a character varying(3)".into())]
    );
    assert!(
        results("() RETURNS SETOF record")[0]
            .1
            .contains("declare the columns")
    );
    assert!(
        results("() RETURNS SETOF pg_class")[0]
            .1
            .contains("declare the columns")
    );
}

#[test]
fn only_a_commit_statement_ends_a_transaction() {
    let ends = |body: &str| {
        let script = format!("CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN {body} END $$");
        compile(Postgres, &script).unwrap().routines[0].ends_transaction
    };
    assert!(ends("IF true THEN ROLLBACK AND CHAIN; END IF;"));
    assert!(!ends(
        "CREATE TEMP TABLE t (a text DEFAULT 'commit;') ON COMMIT DROP; -- commit;\n"
    ));
}

#[test]
fn lines_are_those_of_the_file_even_inside_strings() {
    let script =
        "\r\nDO 'BEGIN\r\nCREATE FUNCTION f(\r\na text = ''x'') RETURNS int RETURN 1; END'";
    let schema = compile(Postgres, script).unwrap();
    assert_eq!(
        (
            schema.routines[0].at.line,
            schema.routines[0].params[0].line
        ),
        (3, 4)
    );
}

#[test]
fn an_unknown_guard_takes_the_first_arm_that_changes_something() {
    let script = "DO $$ BEGIN IF random() > 0 THEN RAISE NOTICE 'no';
        ELSIF random() > 0 THEN CREATE FUNCTION a() RETURNS int RETURN 1;
        ELSE CREATE FUNCTION b() RETURNS int RETURN 1; END IF; END $$";
    assert_eq!(names(&compile(Postgres, script).unwrap()), ["public.a"]);
}
