//! A tenant's life on the server that `ARGENTSEA_TEST_SQLSERVER` names.
//!
//! Backups need more, so those tests run only with `--ignored`. `ARGENTSEA_TEST_TRANSFER_FOLDER` is a
//! folder that the servers and this process share under one path, and `ARGENTSEA_TEST_SQLSERVER_2`
//! is the connection string of a second server, with the same login.

use std::env;
use std::process::Command;

use conformance_sqlserver::{needs_server, query};
use connection_string::AdoNetString;
use serde_json::json;

use crate::app::{Folder, Printed};

const SCRIPT: &str = "CREATE TABLE dbo.Note (N int IDENTITY PRIMARY KEY, Text nvarchar(max) NULL)
GO
CREATE SEQUENCE dbo.Ticket AS int START WITH 1 CACHE 1";

const FILL: &str = "INSERT dbo.Note (Text) VALUES (N'é'), (NULL);
    CREATE TABLE dbo.Own (Body xml NULL, Seen AS SYSUTCDATETIME());
    INSERT dbo.Own (Body) VALUES (N'<a/>');
    SELECT NEXT VALUE FOR dbo.Ticket";

const READ: &str =
    "SELECT COUNT(*) FROM dbo.Note; SELECT COUNT(*) FROM dbo.Own; SELECT NEXT VALUE FOR dbo.Ticket";

/// Its tenants have logins of their own. Tenant 1 is made at once.
struct App {
    folder: Folder,
    prefix: String,
    admin: [String; 2],
}

impl App {
    fn new(test: &str) -> Self {
        let first = env::var("ARGENTSEA_TEST_SQLSERVER").unwrap();
        let second = env::var("ARGENTSEA_TEST_SQLSERVER_2").unwrap_or(first.clone());
        let given: AdoNetString = first.parse().unwrap();
        let given = |keys: &[&str]| keys.iter().find_map(|&key| given.get(key)).unwrap().clone();
        let app = Self {
            folder: Folder::new(),
            prefix: format!("argentsea_{test}_{}", std::process::id()),
            admin: [
                given(&["user id", "uid", "user"]),
                given(&["password", "pwd"]),
            ],
        };
        let server = |key, text| json!({ "ServerKey": key, "ConnectionString": text, "UserName": "{database}" });
        let config = json!({
            "SqlGlobalSettings": {
                "ConnectTimeout": 60, "TransferFolder": env::var("ARGENTSEA_TEST_TRANSFER_FOLDER").ok(),
            },
            "SqlDbConnections": [
                { "DatabaseKey": "Common", "ConnectionString": first, "InitialCatalog": app.name(0) },
            ],
            "SqlShardSets": [{ "Servers": [server("one", &first), server("two", &second)] }],
        });
        app.folder.write("appsettings.json", config.to_string());
        app.folder.write("sql/sqlserver/tenant/1.sql", SCRIPT);
        app.folder.succeeds("migrate --create");
        app.run(&format!(
            "tenant create --shard 1 --name {} --server one",
            app.name(1)
        ));
        app
    }

    fn name(&self, shard: i16) -> String {
        format!("{}_{shard}", self.prefix)
    }

    fn command(&self, arguments: &str) -> Command {
        let [user, password] = &self.admin;
        let mut command = self.folder.command(&format!("{arguments} --user {user}"));
        command.env("ARGENTSEA_PASSWORD", password);
        command
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> Printed {
        Printed::of(self.command(arguments).output().unwrap(), 0)
    }

    fn delete(&self, shard: i16) -> Command {
        self.command(&format!(
            "tenant delete --shard {shard} --confirm {}",
            self.name(shard)
        ))
    }

    /// As the tenant's own login.
    fn can_enter(&self, login: i16, database: i16) -> bool {
        let [login, database] = [login, database].map(|it| self.name(it));
        let sql =
            format!("EXECUTE AS LOGIN = N'{login}'; SELECT HAS_DBACCESS(N'{database}'); REVERT");
        query("master", &sql).unwrap() == ["1"]
    }
}

impl Drop for App {
    fn drop(&mut self) {
        for shard in 1..=3 {
            let _ = self.delete(shard).output();
        }
        let _ = query(
            "master",
            &format!("DROP DATABASE IF EXISTS {}", self.name(0)),
        );
    }
}

needs_server! {
    #[test]
    fn a_deleted_tenant_leaves_no_database_and_no_login() {
        let app = App::new("delete");
        let name = app.name(1);
        let left = format!(
            "SELECT COUNT(*) FROM sys.databases WHERE name = N'{name}'
            SELECT COUNT(*) FROM sys.server_principals WHERE name = N'{name}'"
        );
        assert_eq!(query("master", &left).unwrap(), ["1", "1"]);
        Printed::of(app.delete(1).output().unwrap(), 0);
        assert_eq!(query("master", &left).unwrap(), ["0", "0"]);
    }
}

#[test]
#[ignore = "needs ARGENTSEA_TEST_SQLSERVER and ARGENTSEA_TEST_TRANSFER_FOLDER"]
fn a_copy_and_an_import_have_the_data_and_admit_only_their_own_logins() {
    let app = App::new("copy");
    query(&app.name(1), FILL).unwrap();
    app.run(&format!(
        "tenant copy --shard 1 --as 2 --name {} --server one",
        app.name(2)
    ));
    app.run("tenant export --shard 1 archive");
    (app.folder).write(
        "sql/sqlserver/tenant/2.sql",
        "CREATE TABLE dbo.Later (N int)",
    );
    app.run(&format!(
        "tenant import archive --shard 3 --name {} --server one",
        app.name(3)
    ));
    query(&app.name(3), "SELECT N FROM dbo.Later").unwrap();
    for shard in [2, 3] {
        assert_eq!(query(&app.name(shard), READ).unwrap(), ["2", "1", "2"]);
        assert!(app.can_enter(shard, shard));
        assert!(!app.can_enter(1, shard) && !app.can_enter(shard, 1));
    }
}

#[test]
#[ignore = "needs ARGENTSEA_TEST_SQLSERVER, ARGENTSEA_TEST_SQLSERVER_2 and ARGENTSEA_TEST_TRANSFER_FOLDER"]
fn a_tenant_moves_there_and_back() {
    let app = App::new("move");
    query(&app.name(1), FILL).unwrap();
    app.run("tenant move --shard 1 --to two");
    assert!(query(&app.name(1), READ).is_err());
    app.run("tenant move --shard 1 --to one");
    assert_eq!(query(&app.name(1), READ).unwrap(), ["2", "1", "2"]);
    assert!(app.can_enter(1, 1));
}
