use argentsea_catalog::bundle::Runnable;
use argentsea_catalog::{Dialect, Scope};

use crate::project::Project;

fn cut(dialect: Dialect, text: &str) -> Result<Runnable, String> {
    let root = tempfile::tempdir().unwrap();
    let folder = root
        .path()
        .join(format!("sql/{}/tenant", dialect.keyword()));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("1.sql"), text).unwrap();
    let project = Project::load(root.path()).map_err(|error| error.to_string())?;
    let runnables = super::runnables(&project.dialects[0], Scope::Tenant);
    Ok(runnables.map_err(|error| error.to_string())?.remove(1))
}

fn steps(dialect: Dialect, text: &str) -> Vec<String> {
    let steps = cut(dialect, text).unwrap().steps.into_iter();
    Vec::from_iter(steps.map(|step| format!("{} x{}: {}", step.at.line, step.times, step.sql)))
}

#[test]
fn batches_keep_their_comments_and_lines_whatever_the_line_ending() {
    let script = ":setvar Name \"Order\"\n:on error exit\nUSE [Shop]\nGO\n\n/* A table. */\n\
        CREATE TABLE [$(Name)] (Note nvarchar(9) DEFAULT '\nGO\n')\n go -- next\n\
        INSERT [Order] DEFAULT VALUES\nGO 3\nGO\nSELECT 1 OPTION (USE HINT ('x'))\n\u{1a}";
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(
            steps(Dialect::SqlServer, &script.replace('\n', ending)),
            [
                "3 x1: PRINT ''",
                "6 x1: /* A table. */\nCREATE TABLE [Order] (Note nvarchar(9) DEFAULT '\nGO\n')",
                "10 x3: -- next\nINSERT [Order] DEFAULT VALUES",
                "14 x1: SELECT 1 OPTION (USE HINT ('x'))",
            ]
        );
    }
}

#[test]
fn a_scripts_own_transaction_is_kept_only_where_it_is_marked() {
    let script = "BEGIN;\nSELECT a[1:n], 1::int \\g\nROLLBACK TO s;\nCOMMIT;";
    assert_eq!(
        steps(Dialect::Postgres, script),
        ["2 x1: SELECT a[1:n], 1::int", "3 x1: ROLLBACK TO s"]
    );
    for mark in [
        "-- argentsea: no-transaction",
        " --ArgentSea:No Transaction",
    ] {
        let marked = cut(Dialect::Postgres, &format!("{mark}\r\n{script}")).unwrap();
        assert!(marked.no_transaction && marked.steps.len() == 4);
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_with_its_line() {
    use Dialect::{Postgres, SqlServer};
    for (dialect, script, message) in [
        (Postgres, "\\i other.sql", "cannot be found"),
        (Postgres, "SELECT 'VACUUM' \\gexec", "`\\gexec` cannot"),
        (Postgres, "\\if :flag", "`\\if` cannot"),
        (Postgres, "\\set now `date`", "cannot be run"),
        (Postgres, "\\! ls", "`\\!` cannot"),
        (Postgres, "SELECT :'absent'", "has no value"),
        (Postgres, "ROLLBACK", "would end the transaction"),
        (Postgres, "SET LOCAL a.b = 1; COMMIT; SELECT", "would last"),
        (Postgres, "CREATE DATABASE shop", "cannot create or drop"),
        (Postgres, "ALTER DATABASE shop SET a.b = 1", "DBNAME"),
        (Postgres, "SELECT '\0'", "cannot be decoded"),
        (SqlServer, ":r other.sql", "cannot be found"),
        (SqlServer, ":connect other", "`:connect` cannot"),
        (SqlServer, ":on error ignore", "`:on` cannot"),
        (SqlServer, "PRINT '$(Absent)'", "has no value"),
        (SqlServer, "USE [master]", "another database"),
        (SqlServer, "USE a USE b", "another database"),
        (SqlServer, "IF 1 = 1 DROP DATABASE a", "create or drop"),
        (SqlServer, "ALTER DATABASE [a] SET READ_ONLY", "CURRENT"),
    ] {
        let error = cut(dialect, &format!("\n{script}")).unwrap_err();
        assert!(
            error.contains(message) && error.contains("1.sql:2"),
            "{script}: {error}"
        );
    }
}

#[test]
fn a_generated_scripts_guarded_grants_are_expected() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/subscribers");
    let project = Project::load(example.as_ref()).unwrap();
    let mut dialects = project.dialects.iter();
    let scripts = dialects.find(|it| it.dialect == Dialect::SqlServer);
    let access = super::access::of(scripts.unwrap(), Scope::Tenant, &Default::default()).unwrap();
    let on_list = access
        .grants
        .iter()
        .filter(|it| it.on.name == "SubscriberPhonesV1");
    let grants = Vec::from_iter(on_list.map(|it| (it.privilege.keyword(), &*it.role)));
    assert_eq!(grants, [("EXECUTE", "orleans_writer")]);
}

#[test]
fn a_replaced_shipped_routine_can_be_replaced_again() {
    let script = "DROP PROC wtr.OrleansEtagPurgeV1\nGO\n\
        CREATE PROC [wtr].[OrleansEtagPurgeV1] AS SELECT 1\nGO\nCREATE PROC Own AS SELECT 1";
    let overrides = cut(Dialect::SqlServer, script).unwrap().overrides;
    assert_eq!(
        Vec::from_iter(overrides.iter().map(|step| &step.sql)),
        ["ALTER PROC [wtr].[OrleansEtagPurgeV1] AS SELECT 1"]
    );
}
