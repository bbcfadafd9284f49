//! The same on the server that `ARGENTSEA_TEST_SQLSERVER` names.

use std::process::Stdio;
use std::time::Duration;
use std::{env, thread};

use conformance_sqlserver::{needs_server, query};
use connection_string::AdoNetString;
use serde_json::{Value, json};

use crate::app::{Folder, Printed};

/// As Management Studio saves it, with sqlcmd's variables.
const SAVED: &str = ":setvar Schema \"ws\"
USE [Elsewhere]
GO
SET ANSI_NULLS ON
GO
CREATE SCHEMA [$(Schema)]
GO
/****** Object:  Table [ws].[Note] ******/
CREATE TABLE [ws].[Note] (
    [N] [int] NOT NULL, [Text] [nvarchar](40) NULL, [Body] varchar(max) NULL,
    [Price] numeric(9, 2) NULL, [At] datetime2(3) NULL)
GO
CREATE TYPE ws.Lines AS TABLE (N int NOT NULL, Text nvarchar(10) NULL)
GO
CREATE PROCEDURE ws.Touch @N int, @Text nvarchar(40), @Total bigint OUTPUT AS SET @Total = @N
GO
CREATE FUNCTION ws.Twice (@N int) RETURNS bigint AS BEGIN RETURN 2 * @N END
GO
GRANT EXECUTE ON OBJECT::ws.Touch TO orleans_writer
GO
BEGIN TRANSACTION
INSERT ws.Note (N, Text) VALUES (1, N'é')
COMMIT
GO 2
";

/// Its databases and logins are dropped with it.
struct App {
    folder: Folder,
    prefix: String,
    login: AdoNetString,
}

impl App {
    fn new(test: &str) -> Self {
        let app = Self {
            folder: Folder::new(),
            prefix: format!("argentsea_{test}_{}", std::process::id()),
            login: env::var("ARGENTSEA_TEST_SQLSERVER")
                .unwrap()
                .parse()
                .unwrap(),
        };
        app.configure([1, 2].map(|id| json!({ "ShardId": id, "InitialCatalog": app.name(id) })));
        let saved = format!("\u{feff}{}", SAVED.replace('\n', "\r\n"));
        app.script(
            "1.sql",
            Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes)),
        );
        app
    }

    fn name(&self, shard: i16) -> String {
        format!("{}_{shard}", self.prefix)
    }

    fn given(&self, keys: &[&str]) -> &str {
        keys.iter().find_map(|&key| self.login.get(key)).unwrap()
    }

    fn configure(&self, shards: [Value; 2]) {
        let config = json!({
            "SqlGlobalSettings": {
                "DataSource": self.given(&["server", "data source"]),
                "UserName": self.given(&["user id", "uid", "user"]),
                "Password": self.given(&["password", "pwd"]),
                "TrustServerCertificate": true, "ConnectTimeout": 60,
            },
            "SqlShardSets": [{ "Shards": shards }],
        });
        self.folder.write("appsettings.json", config.to_string());
    }

    fn script(&self, name: &str, contents: impl AsRef<[u8]>) {
        (self.folder).write(&format!("sql/sqlserver/tenant/{name}"), contents);
    }

    /// Makes the folder a crate that calls one routine.
    fn with_sources(self) -> Self {
        self.folder.write("Cargo.toml", "package.name = 'shop'");
        let source = r#"#[argentsea(routine = "ws.Twice")] struct Twice;"#;
        self.folder.write("src/lib.rs", source);
        self
    }

    fn sql(&self, shard: i16, sql: &str) -> String {
        query(&self.name(shard), sql).unwrap().join(" ")
    }
}

impl Drop for App {
    fn drop(&mut self) {
        for name in [1, 2].map(|shard| self.name(shard)) {
            // The server takes a moment to notice that connections have closed.
            let _ = (0..50).any(|_| {
                query("master", &format!("DROP DATABASE IF EXISTS {name}"))
                    .inspect_err(|_| thread::sleep(Duration::from_millis(100)))
                    .is_ok()
            });
            let _ = query("master", &format!("DROP LOGIN {name}"));
        }
    }
}

const NOTES: &str = "SELECT N FROM ws.Note ORDER BY N";

needs_server! {
    #[test]
    fn a_tenant_is_created_suspended_and_deleted() {
        let app = App::new("tenant");
        let (folder, name) = (&app.folder, app.name(2));
        let text = std::fs::read(folder.0.path().join("appsettings.json")).unwrap();
        let mut config: Value = serde_json::from_slice(&text).unwrap();
        config["SqlDbConnections"] = json!([{ "DatabaseKey": "Common", "InitialCatalog": app.name(1) }]);
        config["SqlShardSets"] = json!([{ "Servers": [{ "ServerKey": "eu" }] }]);
        folder.write("appsettings.json", config.to_string());

        folder.succeeds("migrate --create");
        folder.succeeds(&format!("tenant create --name {name}")).says("shard 1");
        assert_eq!(app.sql(2, NOTES), "1 1");
        folder.fails(&format!("tenant create --name {name}")).says("is taken");
        folder.succeeds("tenant suspend --shard 1");
        folder.succeeds("tenant list --json").says(r#""suspended""#).says(r#""pending_scripts": []"#);
        folder.succeeds(&format!("tenant delete --shard 1 --confirm {name}"));
        let left = format!("SELECT name FROM sys.databases WHERE name = '{name}'");
        assert_eq!(query("master", &left).unwrap(), [""; 0]);
        folder.succeeds("tenant list --json").says("[]");
    }

    #[test]
    fn a_shard_is_separated_from_the_common_database() {
        let app = App::new("separate");
        let folder = &app.folder;
        let plans = "CREATE TABLE dbo.Offer (Id int PRIMARY KEY)
            CREATE TABLE dbo.Price (Offer int REFERENCES dbo.Offer) INSERT dbo.Offer VALUES (1)";
        folder.write("sql/sqlserver/common/1.sql", plans);
        let configure = |common, shard| {
            let text = std::fs::read(folder.0.path().join("appsettings.json")).unwrap();
            let mut config: Value = serde_json::from_slice(&text).unwrap();
            config["SqlDbConnections"] = json!([{ "DatabaseKey": "Common", "InitialCatalog": app.name(common) }]);
            config["SqlShardSets"] = json!([{ "Shards": [{ "ShardId": 1, "InitialCatalog": app.name(shard) }] }]);
            folder.write("appsettings.json", config.to_string());
        };
        // The same scripts make the second a copy of the first, with no backup.
        for both in [1, 2] {
            configure(both, both);
            folder.succeeds("migrate --create");
        }
        configure(1, 2);
        app.sql(1, "UPDATE ws.Note SET N = 2");
        let separate = "migrate --reassign --shard 1 --database Common";
        folder.fails(separate).says("has other rows in ws.");
        app.sql(2, "UPDATE ws.Note SET N = 2");
        folder.succeeds(separate).says("dropped the tables of shard 1");
        let tables = "SELECT LOWER(name) FROM sys.tables WHERE LOWER(name) IN ('note', 'offer') AND SCHEMA_NAME(schema_id) <> 'orleans'";
        assert_eq!([1, 2].map(|it| app.sql(it, tables)), ["offer", "note"]);
        folder.succeeds("verify");
    }

    #[test]
    fn a_dry_run_points_out_lost_data() {
        let app = App::new("dry");
        app.folder.succeeds("migrate --create");
        app.script("2.sql", "ALTER TABLE ws.Note DROP COLUMN Text, Body\nALTER TABLE ws.Note ALTER COLUMN N bigint");
        app.folder
            .succeeds("migrate --dry-run --shard 1")
            .says("2.sql:1 destroys data: it drops the column Text of ws.Note (2 values)")
            .says("1 warning");
    }

    #[test]
    fn scripts_run_once_each_in_a_transaction() {
        let app = App::new("once");
        let folder = &app.folder;
        folder.succeeds("migrate --create --dry-run").says("2 pending");
        let start = || folder.command("migrate --create").stdout(Stdio::piped()).spawn();
        for run in [start(), start()] {
            Printed::of(run.unwrap().wait_with_output().unwrap(), 0);
        }
        assert_eq!([1, 2].map(|id| app.sql(id, "SELECT Text FROM ws.Note")), ["é é"; 2]);

        let insert = "INSERT ws.Note (N) VALUES (2)\nGO\n";
        for (ending, message) in [
            ("\nTHROW 50001, N'no good', 1", "2.sql:4: no good"),
            ("COMMIT", "ended the transaction"),
            ("ROLLBACK\nGO\nINSERT ws.Note (N) VALUES (3)", "ended the transaction"),
            ("BEGIN TRANSACTION", "leaves a transaction open"),
        ] {
            app.script("2.sql", format!("{insert}{ending}"));
            folder.fails("migrate --shard 1").says(message);
            assert_eq!(app.sql(1, NOTES), "1 1");
        }
        app.script("2.sql", insert);
        let outside = "-- argentsea: no-transaction\nIF @@TRANCOUNT = 0 INSERT ws.Note (N) VALUES (3)";
        app.script("3.sql", outside);
        folder.succeeds("migrate").says("2 migrated");
        assert_eq!(app.sql(1, NOTES), "1 1 2 3");

        app.sql(1, "UPDATE argentsea_meta.ledger SET sha256 = N'old', shipped_in = N'0.0.1' WHERE entry_no = 1");
        folder.succeeds("migrate").says("applied argentsea-sql/tenant.sql");
        app.sql(2, "DROP TABLE argentsea_meta.ledger");
        folder.succeeds("migrate --adopt").says("3 scripts recorded");
        assert_eq!(app.sql(2, NOTES), "1 1 2 3");
        app.script("2.sql", "SELECT 1");
        folder.fails("migrate").says("2.sql was edited");
    }

    #[test]
    fn crates_share_a_database_and_scripts_move_between_them() {
        let app = App::new("crates");
        let folder = &app.folder;
        folder.succeeds("migrate --create --shard 1");
        // As format 1 had it.
        app.sql(1, "UPDATE argentsea_meta.ledger SET format_version = 1\nGO
            ALTER TABLE argentsea_meta.ledger DROP COLUMN package
            ALTER TABLE argentsea_meta.ledger DROP COLUMN moved_entry
            ALTER TABLE argentsea_meta.ledger DROP COLUMN overrides");
        folder.write("Cargo.toml", "package.name = 'shop'");
        folder.succeeds("migrate --shard 1").says("1 up to date");

        folder.write("billing/Cargo.toml", "package.name = 'billing'");
        folder.write("billing/sql/sqlserver/tenant/1.sql", "INSERT ws.Note (N) VALUES (2)");
        folder.succeeds("migrate --shard 1 --dir billing").says("1 migrated");
        folder.succeeds("verify --shard 1");

        app.script("2.sql", "INSERT ws.Note (N) VALUES (2)");
        folder.fails("migrate --shard 1").says("has the same text");
        folder.write("argentsea.toml", "moved_from = ['billing']");
        folder.succeeds("migrate --shard 1").says("moved from `billing`");
        folder.fails("migrate --shard 1 --dir billing").says("has moved to `shop`");
        assert_eq!(app.sql(1, NOTES), "1 1 2");
    }

    #[test]
    fn drift_and_swapped_shards_are_found() {
        let app = App::new("drift");
        app.folder.succeeds("migrate --create");
        let printed = app.folder.succeeds("verify");
        assert!(!printed.says("2 up to date").0.contains("was not found"), "{}", printed.0);
        app.sql(2, "ALTER TABLE ws.Note DROP COLUMN Body\nGO\nALTER TABLE ws.Note ADD Body varchar(9) NULL\nGO
            DROP FUNCTION ws.Twice\nGO\nALTER PROCEDURE ws.Touch @N bigint AS SELECT 1");
        (app.folder.fails("verify").says("1 up to date, 1 drifted"))
            .says("column Body differs\n    - varchar(max)\n    + varchar(9)")
            .says("function ws.Twice is missing")
            .says("procedure ws.Touch: body differs");
        app.sql(2, "CREATE UNIQUE INDEX One ON ws.Note (Text) WHERE N > 1\nGO
            ALTER TABLE ws.Note WITH NOCHECK ADD CONSTRAINT Few CHECK (N < 9)\nGO
            DROP TABLE argentsea_meta.reference");
        (app.folder.fails("verify").says("1 up to date, 1 drifted"))
            .says("index One is not in the scripts")
            .says("WITH NOCHECK")
            .says("function ws.Twice is missing");

        app.configure([1, 2].map(|id| json!({ "ShardId": id, "InitialCatalog": app.name(3 - id) })));
        app.folder.fails("migrate").says("records that it is shard 1").says("2 refused");
        app.folder.succeeds("migrate --shard 1,2 --reassign");
        app.folder.succeeds("migrate");
    }

    #[test]
    fn a_change_made_by_hand_during_a_run_is_not_the_scripts() {
        for has_scratch in [true, false] {
            let app = App::new(&format!("hand{}", u8::from(has_scratch)));
            let (folder, tenant) = (&app.folder, app.name(1));
            folder.write("argentsea.toml", "shipped = false");
            // No scratch database can run the first script, as none can be made on Azure.
            let guard = format!("IF 1 = {} AND DB_NAME() LIKE N'%scratch%' THROW 50001, N'no', 1", u8::from(!has_scratch));
            app.script("1.sql", format!("{guard}\nGO\nCREATE TABLE note (n int); CREATE TABLE gate (n int); CREATE TABLE other (n int)"));
            folder.succeeds("migrate --create");
            app.script("2.sql", "ALTER TABLE note ADD m int\nGO\nINSERT note (n) VALUES (1)\nGO\nCREATE PROCEDURE p AS SELECT 1");
            folder.succeeds("migrate");
            folder.succeeds("verify").says("2 up to date");
            assert_eq!([1, 2].map(|id| app.sql(id, "SELECT n FROM note")), ["1"; 2]);

            app.script("3.sql", "ALTER TABLE note ADD o int");
            app.script("4.sql", format!("-- argentsea: no-transaction\nINSERT gate VALUES (1)
                WHILE DB_NAME() = N'{tenant}' AND EXISTS (SELECT 1 FROM gate) SELECT TOP (0) 1 FROM other"));
            let run = folder.command("migrate --shard 1").stdout(Stdio::piped()).spawn().unwrap();
            while app.sql(1, "SELECT COUNT(*) FROM gate") == "0" {
                thread::sleep(Duration::from_millis(100));
            }
            app.sql(1, "ALTER TABLE note ADD rogue int\nGO\nDELETE gate");
            Printed::of(run.wait_with_output().unwrap(), 0);
            let verdict = if has_scratch { "is not in the scripts" } else { "is unconfirmed" };
            (folder.fails("verify --shard 1").says("1 difference")).says(&format!("column rogue {verdict}"));
        }
    }

    #[test]
    fn a_login_is_mapped_again_and_granted_its_statement_files() {
        let app = App::new("rights").with_sources();
        let (login, admin) = (app.name(1), app.given(&["user id", "uid", "user"]));
        app.configure([1, 2].map(|id| json!({
            "ShardId": id, "InitialCatalog": app.name(id), "UserName": app.name(id), "Password": "It's-4-secret",
        })));
        app.script("2.sql", "CREATE TABLE dbo.Used (n int); CREATE TABLE dbo.Unused (n int);");
        app.folder.write("sql/sqlserver/statements/read.sql", "SELECT n FROM dbo.Used");
        let run = |arguments: &str| {
            let mut command = app.folder.command(&format!("{arguments} --user {admin}"));
            command.env("ARGENTSEA_PASSWORD", app.given(&["password", "pwd"]));
            Printed::of(command.output().unwrap(), 0)
        };
        let printed = run("migrate --create --logins");
        if app.sql(1, "SELECT COUNT(*) WHERE SERVERPROPERTY('Babelfish') IS NOT NULL") == "1" {
            printed.says("the server lists no permissions");
            return;
        }
        // The new login has another id, as on another server.
        app.sql(1, &format!("DROP LOGIN {login}"));
        run("migrate --logins").says("mapped the orphaned user");
        let may_read = |table| app.sql(1, &format!(
            "EXECUTE AS LOGIN = N'{login}'; SELECT HAS_PERMS_BY_NAME(N'dbo.{table}', N'OBJECT', N'SELECT'); REVERT"
        ));
        assert_eq!([may_read("Used"), may_read("Unused")], ["1", "0"]);
        run("verify");
    }

    #[test]
    fn a_tenants_login_enters_its_own_database_alone() {
        let app = App::new("logins").with_sources();
        let shard = |id, login| json!({
            "ShardId": id, "InitialCatalog": app.name(id),
            "UserName": app.name(login), "Password": "It's-4-secret",
        });
        app.configure([shard(1, 1), shard(2, 2)]);
        let admin = app.given(&["user id", "uid", "user"]);
        let provide = || {
            let mut command = app.folder.command(&format!("migrate --create --logins --user {admin}"));
            command.env("ARGENTSEA_PASSWORD", app.given(&["password", "pwd"]));
            Printed::of(command.output().unwrap(), 0)
        };
        provide();
        // As in a copy of the other tenant's database.
        app.sql(1, &format!("CREATE USER {0} FOR LOGIN {0}\nGO\nALTER ROLE orleans_writer ADD MEMBER {0}", app.name(2)));
        provide().says("shut out");
        let is_writer = format!("SELECT IS_ROLEMEMBER(N'orleans_writer', N'{}')", app.name(1));
        assert_eq!(app.sql(1, &is_writer), "1");

        // It gets as far as the ledger, which is after the record of the shard.
        app.folder.fails("verify --shard 1").says("cannot read the ledger");
        app.configure([shard(1, 2), shard(2, 2)]);
        let printed = app.folder.fails("verify --shard 1");
        assert!(!printed.says("1 failed").0.contains("ledger"), "{}", printed.0);
    }
}
