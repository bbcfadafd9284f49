//! Creating databases and logins on SQL Server and Azure SQL, against a scripted server.

#![cfg(feature = "sqlserver")]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use tds_mock::{Data, Reply, Request, Server, Type};

use crate::app::{Folder, Printed};

fn rows<const N: usize>(rows: &[[&str; N]]) -> Reply {
    let rows = Vec::from_iter(rows.iter().map(|row| row.map(|it| Data::Text(it.into()))));
    let rows = Vec::from_iter(rows.iter().map(|row| &row[..]));
    Reply::ok().rows(&[("", Type::NVarChar(Some(200))); N], &rows)
}

fn folder(server: &Server) -> Folder {
    let folder = Folder::new();
    let config = json!({ "SqlDbConnections": [{
        "DatabaseKey": "Common", "DataSource": format!("127.0.0.1,{}", server.port()),
        "InitialCatalog": "shop", "UserName": "site", "Password": "secret",
        "TrustServerCertificate": true, "ConnectTimeout": 60,
    }] });
    folder.write("appsettings.json", config.to_string());
    folder.write("argentsea.toml", "shipped = false");
    folder.write("sql/sqlserver/README", "");
    folder
}

fn sent(server: &Server, part: &str) -> Vec<String> {
    let texts = server.requests().into_iter().map(|it| it.sql);
    texts.filter(|sql| sql.contains(part)).collect()
}

/// Answers as an empty database does.
fn usual(request: &Request) -> Reply {
    match &request.sql {
        sql if sql.contains("sp_getapplock") => rows(&[["true"]]),
        sql if sql.contains("SELECT @@TRANCOUNT") => rows(&[["2"]]),
        _ => Reply::ok(),
    }
}

#[test]
fn azure_needs_a_pool_or_a_tier() {
    let create = |is_azure: bool, flags: &str, code| {
        let exists = Arc::new(AtomicBool::new(false));
        let created = Arc::clone(&exists);
        let server = Server::builder().on_login(move |login| {
            match login.database == "master" || exists.load(Ordering::SeqCst) {
                true => Reply::ok(),
                false => Reply::ok().error(4060, "Cannot open database"),
            }
        });
        let server = server.start(move |request| {
            created.fetch_or(request.sql.contains("CREATE DATABASE"), Ordering::SeqCst);
            match is_azure && request.sql.contains("EngineEdition") {
                true => rows(&[["true"]]),
                false => usual(request),
            }
        });
        let folder = folder(&server);
        let output = folder.command(&format!("migrate --create{flags}")).output();
        (
            Printed::of(output.unwrap(), code),
            sent(&server, "CREATE DATABASE"),
        )
    };
    for flags in ["", " --dry-run"] {
        let (printed, created) = create(true, flags, 1);
        printed.says("--elastic-pool").says("--service-objective");
        assert_eq!(created, [""; 0]);
    }
    assert_eq!(
        create(true, " --elastic-pool eu-1", 0).1,
        ["CREATE DATABASE [shop] (SERVICE_OBJECTIVE = ELASTIC_POOL (name = [eu-1]))"]
    );
    assert_eq!(
        create(true, " --service-objective Basic", 0).1,
        ["CREATE DATABASE [shop] (SERVICE_OBJECTIVE = 'Basic')"]
    );
    assert_eq!(
        create(false, " --elastic-pool eu-1", 0).1,
        ["CREATE DATABASE [shop]"]
    );
}

#[test]
fn a_restored_user_is_mapped_and_granted_what_no_owner_chain_covers() {
    let server = Server::start(|request| match &request.sql {
        sql if sql.contains("sid, 1) FROM sys.database_principals") => rows(&[["0x01"]]),
        sql if sql.contains("sid, 1) FROM sys.server_principals") => rows(&[["0x02"]]),
        sql if sql.contains("FROM sys.server_principals") => rows(&[["true"]]),
        sql if sql.ends_with("WHERE SERVERPROPERTY('Babelfish') IS NULL") => rows(&[["true"]]),
        sql if sql.contains("N'admitted'") => rows(&[["admitted"]]),
        sql if sql.contains("execute_as_principal_id") => rows(&[
            [
                "o1",
                "table",
                "dbo",
                "Chained",
                "OBJECT::[dbo].[Chained]",
                "",
                "1",
                "ours",
            ],
            [
                "o2",
                "table",
                "hr",
                "Staff",
                "OBJECT::[hr].[Staff]",
                "",
                "5",
                "ours",
            ],
            [
                "o3",
                "table",
                "dbo",
                "Note",
                "OBJECT::[dbo].[Note]",
                "",
                "1",
                "ours",
            ],
            [
                "o4",
                "routine",
                "dbo",
                "Move",
                "OBJECT::[dbo].[Move]",
                "",
                "1",
                "ours",
            ],
            [
                "o5",
                "routine",
                "dbo",
                "Wipe",
                "OBJECT::[dbo].[Wipe]",
                "",
                "1",
                "ours",
            ],
            [
                "t6",
                "type",
                "dbo",
                "Ids",
                "TYPE::[dbo].[Ids]",
                "",
                "",
                "ours",
            ],
        ]),
        _ => usual(request),
    });
    let folder = folder(&server);
    let script = "CREATE SCHEMA hr\nGO
        CREATE TABLE hr.Staff (n int); CREATE TABLE Chained (n int); CREATE TABLE Note (n int);
        CREATE TYPE Ids AS TABLE (n int);\nGO
        CREATE PROCEDURE Move @Ids Ids READONLY AS INSERT Chained SELECT n FROM hr.Staff\nGO
        CREATE PROCEDURE Wipe AS TRUNCATE TABLE Chained\nGO
        DENY EXECUTE ON Wipe TO orleans_writer";
    folder.write("sql/sqlserver/common/001.sql", script);
    folder.write("Cargo.toml", "package.name = 'shop'");
    folder.write(
        "src/lib.rs",
        r#"#[argentsea(routine = "Move")] struct Move;"#,
    );
    folder.write(
        "sql/sqlserver/statements/forget.sql",
        "DELETE FROM note WHERE n = @n",
    );
    let mut command = folder.command("migrate --logins --user admin");
    command.env("ARGENTSEA_PASSWORD", "secret");
    Printed::of(command.output().unwrap(), 0).says("mapped the orphaned user `site`");
    assert_eq!(
        sent(&server, "ALTER USER"),
        ["ALTER USER [site] WITH LOGIN = [site]"]
    );
    let batch = sent(&server, " TO [site]").concat();
    assert_eq!(
        Vec::from_iter(batch.lines().filter(|line| line.starts_with("GRANT"))),
        [
            "GRANT SELECT ON OBJECT::[hr].[Staff] TO [site];",
            "GRANT SELECT ON OBJECT::[dbo].[Note] TO [site];",
            "GRANT DELETE ON OBJECT::[dbo].[Note] TO [site];",
            "GRANT EXECUTE ON OBJECT::[dbo].[Move] TO [site];",
            "GRANT EXECUTE ON TYPE::[dbo].[Ids] TO [site];",
        ]
    );
}
