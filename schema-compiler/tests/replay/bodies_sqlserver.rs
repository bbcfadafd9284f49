//! The checks of T-SQL bodies.

use argentsea_catalog::Dialect::SqlServer;
use argentsea_schema::__private::{Schema, Severity};

use crate::{routine, script};

const TABLES: &str = include_str!("bodies_sqlserver.sql");

/// Checks the tables' script, and after it scripts named `1.sql`, `2.sql` and so on.
fn check(texts: &[&str]) -> Schema {
    let texts = [TABLES].into_iter().chain(texts.iter().copied());
    let scripts = texts
        .enumerate()
        .map(|(n, text)| script(&format!("{n}.sql"), text));
    Schema::check(SqlServer, &[], &Vec::from_iter(scripts), &[]).unwrap()
}

/// A case is a script if it has a batch that starts with `CREATE`, and otherwise a procedure's body.
fn as_script(case: &str) -> String {
    let is_script = case.contains("\nGO\n")
        || ["PROC", "FUNCTION", "VIEW", "TRIGGER"]
            .iter()
            .any(|kind| case.starts_with(&format!("CREATE {kind}")));
    match is_script {
        true => case.to_owned(),
        false => format!("CREATE PROCEDURE p @id bigint, @last nvarchar(40) AS {case}"),
    }
}

fn findings(schema: &Schema) -> Vec<(Severity, String)> {
    let findings = schema.bodies.findings.iter();
    Vec::from_iter(findings.map(|it| (it.severity, it.diagnostic.summary())))
}

fn assert_found(severity: Severity, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(case, cause)| {
        let found = findings(&check(&[&as_script(case)]));
        let is_right =
            matches!(&found[..], [(own, text)] if *own == severity && text.contains(cause));
        (!is_right).then(|| format!("{case}\n    {found:?}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

fn assert_broken(cases: &[(&str, &str)]) {
    assert_found(Severity::Error, cases);
}

fn assert_quiet(cases: &[&str]) {
    let wrong = cases.iter().filter_map(|case| {
        let found = findings(&check(&[&as_script(case)]));
        (!found.is_empty()).then(|| format!("{case}\n    {found:?}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_later_script_that_breaks_a_body_is_named() {
    let drop = "ALTER TABLE person DROP COLUMN phone";
    for (body, change, cause) in [
        (
            "CREATE PROC p AS\nSELECT phone FROM person",
            drop,
            "`phone`",
        ),
        (
            "CREATE VIEW v AS\nSELECT phone FROM person",
            drop,
            "`phone`",
        ),
        (
            "CREATE FUNCTION f() RETURNS TABLE\nRETURN SELECT phone FROM person",
            drop,
            "`phone`",
        ),
        (
            "CREATE FUNCTION f() RETURNS int BEGIN\nRETURN (SELECT count(phone) FROM person) END",
            drop,
            "`phone`",
        ),
        (
            "CREATE TRIGGER t ON person AFTER INSERT AS\nSELECT phone FROM inserted",
            drop,
            "`phone`",
        ),
        (
            "CREATE PROC p AS\nSELECT phone FROM person",
            "EXEC sp_rename 'person.phone', 'mobile', 'COLUMN'",
            "`phone`",
        ),
        (
            "CREATE PROC p AS\nSELECT id FROM place",
            "EXEC sp_rename 'place', 'site'",
            "`place`",
        ),
        (
            "CREATE PROC p AS\nSELECT id FROM place",
            "DROP TABLE place",
            "`place`",
        ),
        (
            "CREATE PROC p AS\nSELECT id FROM dbo.place",
            "ALTER SCHEMA staging TRANSFER dbo.place",
            "`dbo.place`",
        ),
        (
            "CREATE PROC p AS\nEXEC greet 1",
            "DROP PROC greet",
            "`greet`",
        ),
        (
            "CREATE PROC p AS\nEXEC greet 1",
            "ALTER PROC greet @id bigint, @by int AS RETURN",
            "needs `@by`",
        ),
        (
            "CREATE PROC p AS\nSELECT NEXT VALUE FOR ticket",
            "DROP SEQUENCE ticket",
            "`ticket`",
        ),
        (
            "CREATE PROC p AS\nSELECT NEXT VALUE FOR ticket",
            "EXEC sp_rename 'ticket', 'serial'",
            "`ticket`",
        ),
        (
            "CREATE PROC p AS\nDECLARE @n numbers",
            "DROP TYPE numbers",
            "`numbers`",
        ),
        (
            "CREATE PROC p AS\nINSERT place (id) VALUES (1)",
            "ALTER TABLE place ADD floor int NOT NULL",
            "`floor`",
        ),
        (
            "CREATE PROC p AS\nINSERT place (id) VALUES (1)",
            "ALTER TABLE place ALTER COLUMN story nvarchar(max) NOT NULL",
            "`story`",
        ),
        (
            "CREATE PROC p AS\nSELECT day FROM visit, person",
            "ALTER TABLE person ADD day date",
            "ambiguous",
        ),
        (
            "CREATE PROC p AS\nINSERT staging.person VALUES (1, 'a')",
            "ALTER TABLE staging.person ADD age int",
            "2 values for 3",
        ),
        (
            "CREATE PROC p AS\nINSERT place (id) VALUES (1)\nGO\nALTER TABLE place ADD floor int NOT NULL CONSTRAINT ground DEFAULT 0",
            "ALTER TABLE place DROP CONSTRAINT ground",
            "`floor`",
        ),
        (
            "CREATE PROC p AS\nEXEC sp_own\nGO\nCREATE PROC sp_own AS RETURN",
            "DROP PROC sp_own",
            "`sp_own`",
        ),
    ] {
        assert_eq!(findings(&check(&[body])), [], "{body}");
        let schema = check(&[body, &format!("PRINT 1\nGO\n{change}")]);
        let [finding] = &schema.bodies.findings[..] else {
            panic!("{body}\n{change}\n{:?}", findings(&schema));
        };
        let text = finding.diagnostic.summary();
        assert!(
            text.starts_with("1.sql:2: ") && text.contains(cause),
            "{text}"
        );
        assert_eq!(finding.severity, Severity::Error, "{text}");
        let broken_by = finding.broken_by.as_ref().map(ToString::to_string);
        assert_eq!(broken_by.as_deref(), Some("2.sql:3"), "{change}\n{text}");
    }
}

#[test]
fn a_misspelt_column_is_found_in_every_clause() {
    let cases = [
        "SELECT phne FROM person",
        "SELECT @last = p.phne FROM person p",
        "SELECT 1 FROM person p JOIN visit v ON v.phne = p.id",
        "SELECT 1 FROM person WHERE id IN (SELECT phne FROM visit)",
        "SELECT 1 FROM person GROUP BY ROLLUP (phne)",
        "SELECT 1 FROM person HAVING max(phne) = 1",
        "SELECT id FROM person ORDER BY phne",
        "SELECT id FROM person UNION SELECT id FROM visit ORDER BY phne",
        "DECLARE @t TABLE (n int, CONSTRAINT k PRIMARY KEY (n, phne DESC)) SELECT n FROM @t",
        "CREATE TABLE #t (n int) CREATE UNIQUE INDEX i ON #t (n) INCLUDE (phne)",
        "SELECT rank() OVER (PARTITION BY phne ORDER BY id) FROM person",
        "SELECT trim(phne FROM last) FROM person",
        "SELECT json_object('a': phne) FROM person",
        "SELECT f.phne FROM person p CROSS APPLY visits_of(p.id) f",
        "SELECT 1 FROM person UNPIVOT (a FOR b IN (first, phne)) u",
        "SELECT 1 FROM visit PIVOT (sum(price) FOR phne IN ([1])) u",
        "SELECT 1 FROM place p CROSS APPLY p.phne.nodes('a') n(c)",
        "SELECT phne.GetLevel() FROM place",
        "SELECT phne.Lat FROM place",
        "SELECT 1 FROM place WHERE CONTAINS((story, phne), 'a')",
        "WITH c AS (SELECT id FROM person) SELECT phne FROM c",
        "INSERT visit (person_id, phne) VALUES (1, 2)",
        "INSERT visit (person_id) OUTPUT inserted.phne VALUES (1)",
        "UPDATE person SET phne = 1",
        "UPDATE p SET phone = v.phne FROM person p JOIN visit v ON v.person_id = p.id",
        "UPDATE place SET phne.modify('delete /a')",
        "DELETE person WHERE phne = 1",
        "MERGE person t USING visit s ON s.person_id = t.id WHEN MATCHED THEN UPDATE SET phne = 1;",
        "IF EXISTS (SELECT phne FROM person) RETURN",
        "IF @id = 1 PRINT 1 ELSE IF @id = 2 BEGIN SELECT phne FROM person END",
        "WHILE (SELECT max(phne) FROM person) > 0 BREAK",
        "BEGIN TRY PRINT 1 END TRY BEGIN CATCH SELECT phne FROM person END CATCH",
        "GOTO done; done: SELECT phne FROM person",
        "SET @id = (SELECT phne FROM person)",
        "DECLARE @a int = (SELECT phne FROM person), @b int; PRINT @b",
        "RETURN (SELECT max(phne) FROM person)",
        "DECLARE c CURSOR LOCAL FOR SELECT phne FROM person",
        "DECLARE @c CURSOR SET @c = CURSOR FOR SELECT phne FROM person",
        "DECLARE @t TABLE (n int) SELECT phne FROM @t",
        "DECLARE @t numbers SELECT phne FROM @t",
        "CREATE TABLE #t (n int) SELECT phne FROM #t",
        "CREATE TABLE #t (n int) ALTER TABLE #t ADD m int EXEC ('SELECT 1') SELECT phne FROM person",
        "SELECT id INTO #t FROM person SELECT phne FROM #t",
        "SELECT p.phne FROM person p JOIN sys.objects o ON o.object_id = p.id",
        "CREATE PROC p @t numbers READONLY AS SELECT phne FROM @t",
        "CREATE VIEW v WITH SCHEMABINDING AS SELECT phne FROM dbo.person WITH CHECK OPTION",
        "CREATE FUNCTION f() RETURNS TABLE AS RETURN (WITH c AS (SELECT phne FROM person) SELECT * FROM c)",
        "CREATE FUNCTION f() RETURNS @r TABLE (n int) BEGIN UPDATE @r SET phne = 1 RETURN END",
        "CREATE TRIGGER t ON person AFTER UPDATE AS SELECT d.phne FROM deleted d",
        "CREATE TRIGGER t ON person WITH EXECUTE AS OWNER FOR UPDATE AS IF UPDATE(last) OR UPDATE(phne) RETURN",
        "CREATE TRIGGER staging.t ON staging.person INSTEAD OF INSERT AS SELECT nickname, phne FROM person",
        "CREATE PROC p WITH NATIVE_COMPILATION, SCHEMABINDING AS BEGIN ATOMIC WITH (LANGUAGE = N'English', \
         TRANSACTION ISOLATION LEVEL = SNAPSHOT) SELECT phne FROM dbo.person END",
    ];
    assert_broken(&cases.map(|case| (case, "`phne`")));
}

#[test]
fn a_misspelt_name_of_any_kind_is_found() {
    assert_broken(&[
        ("SELECT 1 FROM persn", "the table `persn`"),
        ("TRUNCATE TABLE dbo.vist", "the table `dbo.vist`"),
        ("SELECT q.id FROM person p", "named `q`"),
        ("SELECT dbo.helpr(1)", "the function `dbo.helpr`"),
        ("SELECT helper(1)", "needs its schema"),
        ("SELECT * FROM visit_of(1)", "the function `visit_of`"),
        ("EXEC gret 1", "the procedure `gret`"),
        (
            "CREATE PROC sp_own AS RETURN\nGO\nCREATE PROC p AS EXEC dbo.sp_onw",
            "`dbo.sp_onw`",
        ),
        ("SELECT NEXT VALUE FOR tickt", "the sequence `tickt`"),
        ("DECLARE @n numbrs", "the type `numbrs`"),
        ("DECLARE @t TABLE (n nvarchr(9))", "the type `nvarchr`"),
        ("SELECT cast(1 AS bigit)", "the type `bigit`"),
        ("SELECT convert(datetim, '2020')", "the type `datetim`"),
        (
            "SELECT 1 FROM person WHERE id = @di",
            "`@di` is not declared",
        ),
        (
            "DECLARE @rows numbers SELECT n FROM @rwos",
            "`@rwos` is not declared",
        ),
        (
            "IF object_id('tempdb..#t') IS NOT NULL DROP TABLE #t SELECT 1 FROM persn",
            "`persn`",
        ),
    ]);
    let other = [("SELECT 1 FROM invoice", "the table `invoice`")];
    assert_found(Severity::Warning, &other);
}

#[test]
fn a_call_must_fit_its_routine() {
    assert_broken(&[
        ("SELECT dbo.helper(1, 2)", "takes 1 arguments, not 2"),
        ("SELECT dbo.helper()", "takes 1 arguments, not 0"),
        (
            "SELECT * FROM dbo.visits_of(1, 2)",
            "takes 1 arguments, not 2",
        ),
        ("SELECT dbo.helper(newid())", "takes int for `@n`"),
        ("SELECT dbo.visits_of(1)", "no scalar function"),
        ("SELECT * FROM dbo.helper(1)", "returns no table"),
        ("EXEC visits_of 1", "cannot be run with `EXEC`"),
        ("EXEC greet", "needs `@id`"),
        ("EXEC greet @loud = 1", "needs `@id`"),
        ("EXEC greet DEFAULT", "no default for `@id`"),
        ("EXEC greet 1, 0, NULL, 4", "at most 3 arguments"),
        ("EXEC greet 1, @lout = 1", "no parameter `@lout`"),
        ("EXEC greet 1, @id = 1", "given `@id` twice"),
        ("EXEC greet @id = 1, 0", "after one with a name"),
        ("EXEC greet @id OUTPUT", "does not pass `@id` back"),
        (
            "DECLARE @d date, @r int EXEC @r = greet @d",
            "takes bigint for `@id`",
        ),
        (
            "DECLARE @t TABLE (a nvarchar(40), b nvarchar(40)) INSERT @t EXEC greet",
            "needs `@id`",
        ),
    ]);
}

#[test]
fn rows_must_fit_where_they_go() {
    assert_broken(&[
        (
            "CREATE FUNCTION f() RETURNS @r TABLE (n int) BEGIN INSERT @r SELECT id, last FROM person RETURN END",
            "2 values for 1",
        ),
        (
            "CREATE FUNCTION f() RETURNS @r TABLE (n date) BEGIN INSERT @r SELECT id FROM person RETURN END",
            "`n` is date",
        ),
        (
            "CREATE FUNCTION f() RETURNS int BEGIN RETURN (SELECT max(day) FROM visit) END",
            "date cannot be stored as int",
        ),
        (
            "CREATE VIEW v (a, b) AS SELECT id FROM person",
            "names 2 columns",
        ),
        (
            "DECLARE @t TABLE (a nvarchar(40)) INSERT @t EXEC greet 1",
            "2 values for 1",
        ),
        (
            "DECLARE @t TABLE (a int) DELETE visit OUTPUT deleted.id, deleted.day INTO @t",
            "2 values for 1",
        ),
        (
            "DECLARE c CURSOR FOR SELECT id, last FROM person OPEN c FETCH NEXT FROM c INTO @id",
            "2 columns into 1",
        ),
        ("SET @id = (SELECT id, last FROM person)", "column"),
        ("SET @id = newid()", "cannot be stored as bigint"),
        ("SELECT @id = day FROM visit", "cannot be stored as bigint"),
        ("UPDATE visit SET person_id = 'seven'", "no value of bigint"),
        (
            "SELECT id FROM person UNION SELECT id, day FROM visit",
            "1 columns to rows of 2",
        ),
        ("SELECT id FROM person, visit", "`id` is ambiguous"),
        (
            "CREATE TRIGGER t ON person AFTER UPDATE AS SELECT last FROM inserted, deleted",
            "ambiguous",
        ),
    ]);
}

/// Each fails in a statement file too.
#[test]
fn statements_keep_to_groups_and_constraints() {
    let cases = [
        (
            "SELECT last, count(*) FROM person",
            "`last` must be in `GROUP BY`",
        ),
        (
            "SELECT last FROM person GROUP BY id",
            "`last` must be in `GROUP BY`",
        ),
        (
            "SELECT last FROM person GROUP BY last ORDER BY id",
            "`id` must be in `GROUP BY`",
        ),
        ("SELECT last AS l FROM person GROUP BY l", "`l`"),
        (
            "SELECT 1 AS a FROM person WHERE count(*) > 1",
            "not allowed in `WHERE`",
        ),
        (
            "SELECT 1 AS a FROM person WHERE row_number() OVER (ORDER BY id) = 1",
            "not allowed in `WHERE`",
        ),
        (
            "UPDATE visit SET price = max(price)",
            "not allowed in `SET`",
        ),
        (
            "INSERT visit (id, person_id) VALUES (1, 1)",
            "`id` is an identity column",
        ),
        ("UPDATE visit SET id = 1", "`id` is an identity column"),
        (
            "INSERT visit (person_id, doubled) VALUES (1, 1)",
            "`doubled` is a generated column",
        ),
        (
            "UPDATE visit SET doubled = 1",
            "`doubled` is a generated column",
        ),
        (
            "UPDATE place SET stamp = 0x01",
            "`stamp` is a generated column",
        ),
        (
            "INSERT INTO person (id) VALUES (2)",
            "leaves out `first`, `last`",
        ),
        (
            "INSERT visit (day) SELECT day FROM visit",
            "leaves out `person_id`",
        ),
        ("INSERT visit DEFAULT VALUES", "leaves out `person_id`"),
        (
            "INSERT visit (person_id) VALUES (NULL)",
            "`person_id` is `NOT NULL`",
        ),
        (
            "MERGE visit t USING person s ON s.id = t.person_id WHEN NOT MATCHED THEN INSERT (price) VALUES (1);",
            "leaves out `person_id`",
        ),
        (
            "DELETE person OUTPUT deleted.id INTO person (id)",
            "leaves out `first`, `last`",
        ),
        (
            "DECLARE @t TABLE (a int, b int NOT NULL) INSERT @t (a) VALUES (1)",
            "leaves out `b`",
        ),
        ("SELECT NEXT VALUE FOR tickt AS a", "the sequence `tickt`"),
        ("DECLARE @n numbrs", "the type `numbrs`"),
    ];
    assert_broken(&cases);
    let files = cases.map(|(text, _)| (String::new(), script("file.sql", text)));
    let schema = Schema::compile(SqlServer, &[], &[script("0.sql", TABLES)], &files).unwrap();
    for (outcome, (text, cause)) in schema.statements.into_iter().zip(cases) {
        let error = outcome.expect_err(text).to_string();
        assert!(error.contains(cause), "{text}\n{error}");
    }
}

#[test]
fn code_that_probably_gives_wrong_data_is_a_warning() {
    let swapped = "`last` is returned as the column `first`";
    let function = |body| {
        let columns = "(first nvarchar(40), last nvarchar(40))";
        format!("CREATE FUNCTION f() RETURNS @r TABLE {columns} BEGIN {body} RETURN END")
    };
    assert_found(
        Severity::Warning,
        &[
            (
                &function("INSERT @r SELECT last, first FROM person"),
                swapped,
            ),
            (
                &function(
                    "INSERT INTO @r (first, last) SELECT TOP 9 p.last, p.[first] FROM person p",
                ),
                swapped,
            ),
            (
                &function("DECLARE @first char, @last char INSERT @r VALUES (@last, @first)"),
                swapped,
            ),
            (
                "CREATE VIEW v (first, last) AS SELECT last, first FROM person",
                swapped,
            ),
            (
                "SELECT id FROM person WHERE last = last",
                "compares `last` with itself",
            ),
            (
                "DELETE p FROM person p WHERE phone = '1' AND (p.last = last)",
                "compares `last` with itself",
            ),
            (
                "UPDATE person SET phone = NULL WHERE @id = @id",
                "compares `@id` with itself",
            ),
            (
                "CREATE FUNCTION f(@id int) RETURNS TABLE RETURN SELECT day FROM visit WHERE id = id",
                "with itself",
            ),
        ],
    );
    assert_quiet(&[
        &function("INSERT @r SELECT last AS first, first AS last FROM person"),
        &function("INSERT @r (last, first) SELECT last, first FROM person"),
        &function("INSERT @r SELECT last, phone FROM person"),
        &function(
            "INSERT @r SELECT last, first FROM person INSERT @r SELECT first, last FROM person",
        ),
        &function("INSERT @r SELECT last, first FROM person UNION SELECT first, last FROM person"),
        "UPDATE person SET first = last, last = first",
        "UPDATE person SET last = last",
        "SELECT last = last FROM person WHERE phone = phone",
        "SELECT 1 FROM person WHERE last = @last OR (@last IS NULL AND last = last)",
        "SELECT 1 FROM person WHERE last = last + 'a'",
        "SELECT 1 FROM person a JOIN person b ON a.last = b.last",
        "SELECT 1 FROM person p WHERE EXISTS (SELECT 1 FROM staging.person WHERE id = p.id)",
    ]);
}

#[test]
fn what_the_scripts_cannot_show_is_passed_over() {
    assert_quiet(&[
        "SELECT made_by_the_caller FROM #t",
        "SELECT a FROM ##shared",
        "CREATE TABLE #t (n int) ALTER TABLE #t ADD m int INSERT #t (n, m) VALUES (1, 2)",
        "CREATE TABLE #t (n int) EXEC ('ALTER TABLE #t ADD ' + @last + ' int') INSERT #t VALUES (1, 2)",
        "CREATE TABLE #t (n int, m int NOT NULL) ALTER TABLE #t ADD CONSTRAINT d DEFAULT 1 FOR m INSERT #t (n) VALUES (1)",
        "CREATE PROC widen AS ALTER TABLE #t ADD m int\nGO\nCREATE PROC p AS CREATE TABLE #t (n int) EXEC widen SELECT m FROM #t",
        "SELECT * INTO #t FROM visit INSERT #t (person_id, price) VALUES (1, 1) INSERT #t VALUES (1, NULL, 1, 1)",
        "SELECT * INTO #t FROM sys.objects SELECT name FROM #t",
        "SELECT id INTO staging.visit FROM visit SELECT day FROM visit",
        "SELECT name, first FROM sys.objects, person",
        "SELECT name FROM sysobjects UNION SELECT name FROM dbo.sysusers UNION SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES",
        "SELECT text FROM sys.dm_exec_sql_text(0x00)",
        "SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_person(0x00, 0x01, 'all')",
        "SELECT salary FROM payroll.dbo.person UNION SELECT salary FROM linked.payroll.dbo.persn",
        "INSERT payroll..person (salary) VALUES (1)",
        "SELECT payroll.dbo.helper(1, 2) EXEC payroll.dbo.greet",
        "CREATE SYNONYM gret FOR payroll.dbo.greet CREATE SYNONYM persn FOR payroll.dbo.person\nGO\n\
         CREATE PROC p AS EXEC gret SELECT salary FROM persn",
        "SELECT a FROM OPENQUERY(linked, 'SELECT 1') DELETE OPENQUERY(linked, 'SELECT 1')",
        "EXEC sp_who EXEC dbo.sp_helptext 'p' EXEC msdb.dbo.sp_start_job 'a' EXEC #made_elsewhere",
        "EXEC ('SELECT phne FROM persn') EXEC sp_executesql N'SELECT @a', N'@a int', @a = 1 EXEC @last 1, 2",
        "CREATE PROC make AS CREATE TABLE persons (n int)\nGO\nCREATE PROC p AS SELECT n FROM persons",
        "CREATE PROC make AS SELECT id INTO persons FROM person\nGO\nCREATE PROC p AS SELECT id FROM persons",
        "EXEC ('CREATE TABLE persons (' + @last + ' int)') SELECT n FROM persons",
        "CREATE PROC widen AS ALTER TABLE person ADD age int\nGO\nCREATE PROC p AS SELECT age FROM person",
        "DECLARE @sql nvarchar(99) SELECT @sql = 'ALTER TABLE person ADD age int' EXEC (@sql)\nGO\nCREATE PROC p AS SELECT age FROM person",
        "CREATE PROC widen @name sysname AS EXEC ('ALTER TABLE person ADD ' + @name + ' int')\nGO\nEXEC widen 'age'\nGO\n\
         CREATE PROC p AS SELECT age FROM person",
        "IF serverproperty('EngineEdition') = 5 CREATE TABLE t (a int) ELSE CREATE TABLE t (a int, b int)\nGO\n\
         CREATE PROC p AS SELECT b FROM t",
        "CREATE PROC p @t defined_elsewhere READONLY AS SELECT a FROM @t\nGO\nCREATE PROC q AS EXEC p",
        "CREATE PROC p AS EXTERNAL NAME a.b.c",
        "CREATE TRIGGER t ON person FOR INSERT AS EXTERNAL NAME a.b.c",
        "CREATE AGGREGATE helpers(@a int) RETURNS int EXTERNAL NAME a.b\nGO\nCREATE PROC p AS SELECT dbo.helpers(id) FROM visit GROUP BY day",
        "CREATE QUEUE places\nGO\nCREATE PROC p AS SELECT message_body FROM places",
        "CREATE TABLE t (a int) WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = dbo.places))\nGO\nCREATE PROC p AS SELECT a FROM dbo.places",
        "CREATE TABLE t (a int) WITH (LEDGER = ON)\nGO\nCREATE PROC p AS SELECT ledger_transaction_id FROM t_Ledger \
         SELECT ledger_start_transaction_id FROM t",
    ]);
}

#[test]
fn guarded_code_may_name_what_is_absent() {
    assert_quiet(&[
        "IF object_id('dbo.persons') IS NOT NULL SELECT 1 FROM persons",
        "IF object_id(N'[dbo].[greets]', 'P') IS NULL RETURN EXEC greets",
        "IF EXISTS (SELECT 1 FROM sys.tables WHERE name = 'persons') DELETE persons",
        "DECLARE @found int = object_id('persons') IF @found > 0 DELETE persons",
        "SET @last = 'persons' IF object_id(@last) > 0 DELETE persons",
        "IF db_name() = 'archive' DELETE persons",
        "IF 1 = 0 DELETE persons",
        "IF col_length('person', 'age') > 0 SELECT age FROM person, #t",
        "CREATE TABLE #t (n int) IF col_length('person', 'age') > 0 SELECT p.age FROM person p, #t",
    ]);
}

#[test]
fn writes_that_something_else_allows_are_passed_over() {
    assert_quiet(&[
        "SET IDENTITY_INSERT visit ON INSERT visit (id, person_id) VALUES (1, 1) SET IDENTITY_INSERT visit OFF",
        "INSERT place VALUES (1, NULL, NULL, NULL, NULL, DEFAULT) INSERT place (id, stamp) VALUES (1, NULL)",
        "INSERT visit VALUES (1, NULL, DEFAULT)",
        "CREATE TRIGGER t ON person INSTEAD OF INSERT AS RETURN\nGO\nCREATE PROC p AS INSERT person (id) VALUES (1)",
        "CREATE VIEW v AS SELECT id, person_id, price FROM visit\nGO\nCREATE PROC p AS INSERT v (person_id) VALUES (1)",
        "ALTER TABLE visit ADD DEFAULT 1 FOR person_id\nGO\nCREATE PROC p AS INSERT visit DEFAULT VALUES",
        "EXEC sp_bindefault 'one', 'visit.person_id'\nGO\nCREATE PROC p AS INSERT visit DEFAULT VALUES",
        "CREATE TYPE flag FROM bit NOT NULL EXEC sp_bindefault 'one', 'flag' CREATE TABLE t (a flag)\nGO\nCREATE PROC p AS INSERT t DEFAULT VALUES",
        "EXEC ('ALTER TABLE visit ADD CONSTRAINT ' + @last + ' DEFAULT 1 FOR person_id') INSERT visit DEFAULT VALUES",
        "ALTER TABLE visit ALTER COLUMN person_id bigint NULL INSERT visit DEFAULT VALUES",
        "SELECT * INTO copied FROM visit\nGO\nCREATE PROC p AS INSERT copied (person_id, price) VALUES (1, 1) INSERT copied VALUES (1, NULL, 1, 1)",
        "CREATE TABLE t (a datetime2 GENERATED ALWAYS AS ROW START, b datetime2 GENERATED ALWAYS AS ROW END, PERIOD FOR SYSTEM_TIME (a, b))\n\
         ALTER TABLE t DROP PERIOD FOR SYSTEM_TIME\nGO\nCREATE PROC p AS UPDATE t SET a = b",
        "CREATE TABLE t (a datetime2 GENERATED ALWAYS AS ROW START, b datetime2 GENERATED ALWAYS AS ROW END, PERIOD FOR SYSTEM_TIME (a, b))\n\
         GO\nCREATE PROC p AS EXEC ('ALTER TABLE t DROP PERIOD FOR SYSTEM_TIME') UPDATE t SET a = b",
        "CREATE TABLE knows (since int) AS EDGE\nGO\nCREATE PROC p AS INSERT knows VALUES (@@version, @@version, 1) \
         INSERT knows ($from_id, $to_id) SELECT $from_id, $to_id FROM knows",
        "INSERT visit (person_id, day) SELECT 1, d FROM (SELECT NULL AS d) s",
    ]);
    // The setting lasts for the procedures that its own procedure calls.
    let inner = "CREATE PROC restore_one AS INSERT visit (id, person_id) VALUES (1, 1)";
    let outer = "CREATE PROC restore_all AS SET IDENTITY_INSERT dbo.visit ON EXEC restore_one";
    assert_eq!(findings(&check(&[inner, outer])), []);
    let seed = "SET IDENTITY_INSERT visit ON INSERT visit (id, person_id) VALUES (9, 9)";
    assert_eq!(
        findings(&check(&[&format!("{seed}\nGO\n{inner}")])).len(),
        1
    );
}

#[test]
fn valid_statements_of_unusual_forms_pass() {
    assert_quiet(&[
        "IF EXISTS (SELECT * FROM visit GROUP BY day HAVING count(*) > 1) RETURN",
        "SELECT id AS n FROM person UNION SELECT id FROM visit ORDER BY id, 1, n",
        "CREATE TABLE #t (n int, INDEX i CLUSTERED COLUMNSTORE WITH (MAXDOP = 1)) CREATE INDEX j ON #t (n DESC)",
        "SELECT TOP 1 @id = id FROM person ORDER BY 1",
        "SELECT DISTINCT @last = last FROM person ORDER BY last",
        "SELECT year(day) AS y, count(*) FROM visit GROUP BY year(day) ORDER BY y",
        "SELECT day, grouping(day), sum(sum(price)) OVER () FROM visit GROUP BY day WITH ROLLUP",
        "SELECT id, geography::UnionAggregate(spot) FROM place GROUP BY id",
        "SELECT day, string_agg(id, ',') WITHIN GROUP (ORDER BY price) FROM visit GROUP BY day",
        "UPDATE visit SET price = (SELECT max(v) FROM (VALUES (price), (doubled)) t(v))",
        "SELECT (SELECT ',' + last FROM person ORDER BY id FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)')",
        "SELECT spot.Lat, p.spot.Long, p.node.GetAncestor(1).ToString(), hierarchyid::GetRoot() FROM place p",
        "SELECT n.c.value('.', 'int'), c.query('.') FROM place p CROSS APPLY p.notes.nodes('a') n(c)",
        "UPDATE place SET story.WRITE(N'a', 0, 0), spot.STSrid = 4326",
        "UPDATE place SET notes.modify('delete /a') FROM (SELECT notes FROM place) s",
        "SELECT $IDENTITY, v.IDENTITYCOL, $PARTITION.by_day(day) FROM visit v",
        "SELECT 1 FROM place WHERE CONTAINS(*, @last) AND FREETEXT(place.story, 'a', LANGUAGE 1033)",
        "SELECT isjson(story, OBJECT), trim(LEADING 'a' FROM story), json_object('a': id NULL ON NULL) FROM place",
        "SELECT {fn ucase(last)}, {d '2020-01-01'} FROM person",
        "SELECT \"a string\", \"last\" FROM person",
        "SELECT d.day, m.score FROM PREDICT(MODEL = @last, DATA = visit AS d) WITH (score float) m",
        "SELECT [1], day FROM visit PIVOT (sum(price) FOR person_id IN ([1])) p",
        "UPDATE dbo.person SET first = nickname FROM staging.person s WHERE s.id = person.id",
        "UPDATE dbo.person SET first = o.name FROM payroll.dbo.person o WHERE o.id = person.id",
        "UPDATE visit SET @id = person_id = person_id + 1, price += 1",
        "UPDATE dbo.visits_of(1) SET day = NULL",
        "WITH c AS (SELECT TOP 1 * FROM visit ORDER BY id) DELETE c",
        "SELECT 1 FROM person, visit JOIN staging.person s ON s.id = person_id",
        "DECLARE c CURSOR FOR WITH recent AS (SELECT id FROM visit) SELECT id FROM recent FETCH c INTO @id",
        "DECLARE c CURSOR FOR SELECT id FROM visit FOR UPDATE OF day UPDATE visit SET day = NULL WHERE CURRENT OF c",
        "IF @id = 1 DECLARE c CURSOR FOR SELECT id FROM visit ELSE DECLARE c CURSOR FOR SELECT id, last FROM person FETCH c INTO @id",
        "IF @id = 1 BEGIN DECLARE @n int END SET @n = 1 SELECT id FROM person OPTION (OPTIMIZE FOR (@n = 1))",
        "EXEC greet 1, DEFAULT, @last OUT WITH RECOMPILE EXEC @id = helper 1 EXEC greet;2",
        "CREATE TRIGGER t ON person AFTER INSERT AS UPDATE v SET day = NULL OUTPUT inserted.id, inserted.price \
         INTO staging.person FROM visit v JOIN inserted ON inserted.id = v.person_id",
        "CREATE TRIGGER t ON person AFTER UPDATE AS IF columns_updated() > 0 AND NOT UPDATE(id) PRINT 1",
    ]);
}

#[test]
fn triggers_that_are_gone_are_not_checked() {
    let trigger = "CREATE TRIGGER t ON person AFTER INSERT AS SELECT phone FROM inserted";
    for removal in [
        "DROP TRIGGER IF EXISTS other, dbo.t",
        "EXEC sp_rename 't', 'u' DROP TRIGGER u",
        "IF object_id('t', 'TR') IS NOT NULL DROP TRIGGER t",
        "IF EXISTS (SELECT 1 FROM sys.objects WHERE name = 't') DROP TRIGGER t",
        "IF EXISTS (SELECT 1 FROM sys.triggers WHERE name = 't') DROP TRIGGER t",
        "ALTER TRIGGER t ON person AFTER INSERT AS RETURN",
    ] {
        let schema = check(&[trigger, removal, "ALTER TABLE person DROP COLUMN phone"]);
        assert_eq!(findings(&schema), [], "{removal}");
    }
}

#[test]
fn a_defect_reaches_callers_through_calls_views_and_triggers() {
    let broken = "CREATE VIEW v AS SELECT phne FROM person\nGO\n\
        CREATE FUNCTION f() RETURNS int BEGIN RETURN (SELECT count(*) FROM v) END\nGO\n\
        CREATE PROC q AS PRINT dbo.f()\nGO\n\
        CREATE TRIGGER t ON visit AFTER UPDATE AS EXEC q\nGO\n\
        CREATE TRIGGER u ON staging.person AFTER INSERT AS EXEC q";
    let is_reached = |body: &str, later: &str| {
        let schema = check(&[broken, &as_script(body), later]);
        assert_eq!(findings(&schema).len(), 1, "{body}");
        routine(&schema, "p").defect.is_some()
    };
    for body in [
        "SELECT 1 FROM v",
        "IF dbo.f() > 0 RETURN",
        "EXEC q",
        "UPDATE visit SET day = NULL",
        "UPDATE x SET day = NULL FROM visit x",
        "MERGE visit t USING person s ON s.id = t.id WHEN MATCHED THEN UPDATE SET day = NULL;",
    ] {
        assert!(is_reached(body, ""), "{body}");
    }
    for body in [
        "DELETE visit",
        "EXEC payroll.dbo.q",
        "UPDATE payroll.dbo.visit SET day = NULL",
        "UPDATE visit SET phone = NULL FROM person visit",
        "WITH visit AS (SELECT * FROM person) UPDATE visit SET phone = NULL",
        "EXEC ('EXEC q')",
    ] {
        assert!(!is_reached(body, ""), "{body}");
    }
    for switch in [
        "PRINT 1; DISABLE TRIGGER t ON visit",
        "ALTER TABLE visit DISABLE TRIGGER ALL",
    ] {
        assert!(
            !is_reached("UPDATE visit SET day = NULL", switch),
            "{switch}"
        );
    }
    let file = |text| (String::new(), script("file.sql", text));
    let files = ["EXEC q", "UPDATE visit SET day = @day", "EXEC greet @id"].map(file);
    let scripts = [script("0.sql", TABLES), script("1.sql", broken)];
    let files = Schema::check(SqlServer, &[], &scripts, &files)
        .unwrap()
        .statements;
    let reached = files.into_iter().map(|file| file.unwrap().defect.is_some());
    assert_eq!(Vec::from_iter(reached), [true, true, false]);
}

#[test]
fn coverage_tells_what_was_not_checked() {
    let count = |texts| {
        let coverage = check(texts).bodies.coverage;
        [
            coverage.statements,
            coverage.checked,
            coverage.dynamic,
            coverage.exempt,
            coverage.foreign,
        ]
    };
    let before = count(&[]);
    let after = count(&[
        "CREATE PROC a AS IF 1 = 1 BEGIN SELECT id FROM person END ELSE EXEC ('a') SELECT 1 FROM #t DBCC CHECKDB",
        "-- argentsea: unchecked\nCREATE PROC b AS SELECT phne FROM person",
        "CREATE PROC c AS EXTERNAL NAME a.b.c",
    ]);
    let added = Vec::from_iter(
        after
            .iter()
            .zip(before)
            .map(|(after, before)| after - before),
    );
    assert_eq!(added, [5, 2, 1, 1, 1]);
}

#[test]
fn the_shipped_scripts_have_no_faults() {
    for text in [
        include_str!("../../../sql/common.sql"),
        include_str!("../../../sql/tenant.sql"),
    ] {
        let schema = Schema::check(SqlServer, &[], &[script("a.sql", text)], &[]).unwrap();
        assert_eq!(findings(&schema), []);
        assert!(schema.bodies.coverage.checked > 100);
    }
}

#[test]
fn deep_and_long_bodies_are_read_to_their_end() {
    let many = 3000;
    for body in [
        format!("{}{}", "BEGIN ".repeat(many), "END ".repeat(many)),
        "IF @id = 1 ".repeat(many),
        "IF @id = 1 PRINT 1 ELSE ".repeat(many),
        format!(
            "PRINT {}1{}",
            "CASE WHEN 1 = 1 THEN ".repeat(many),
            " END".repeat(many)
        ),
        format!("SELECT 1 FROM {}visit", "#t JOIN ".repeat(many)),
        "SELECT a FROM #t ".repeat(many),
    ] {
        let script = as_script(&format!("{body} SELECT phne FROM person"));
        let found = findings(&check(&[&script]));
        assert!(
            matches!(&found[..], [(_, text)] if text.contains("`phne`")),
            "{found:?}"
        );
    }
}
