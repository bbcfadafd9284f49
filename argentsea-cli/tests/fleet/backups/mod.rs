//! Moves, copies, exports and imports on SQL Server. Scripted servers keep databases' states and
//! write backups as files, so these show the order of the statements, and not that a server takes them.

#![cfg(feature = "sqlserver")]

mod world;

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::json;
use tds_mock::{Reply, Server};

use crate::app::{Folder, Printed};
use world::{Database, World, if_true, open, rows};

const KEYS: [&str; 3] = ["eu", "us", "common"];
const DATA: &str = "1234";

/// The tenant `acme`, shard 7, on the server `eu`.
struct App {
    folder: Folder,
    world: Arc<Mutex<World>>,
    servers: [Server; 3],
}

impl App {
    fn new() -> Self {
        let world = Arc::new(Mutex::new(World::default()));
        let servers = KEYS.map(|key| {
            let (world, door) = (world.clone(), world.clone());
            Server::builder()
                .on_login(move |login| door.lock().unwrap().admit(key, &login.database))
                .start(move |request| world.lock().unwrap().answer(key, request))
        });
        let app = Self {
            folder: Folder::new(),
            world,
            servers,
        };
        let [eu, us, common] = app
            .servers
            .each_ref()
            .map(|it| format!("127.0.0.1,{}", it.port()));
        let config = json!({
            "SqlGlobalSettings": {
                "ConnectionString": "User ID={database};Password=secret;TrustServerCertificate=yes;Timeout=60",
                "TransferFolder": app.folder.0.path().join("backups"),
            },
            "SqlDbConnections": [
                { "DatabaseKey": "Common", "DataSource": common, "InitialCatalog": "common", "UserName": "app" },
            ],
            "SqlShardSets": [{ "Servers": [
                { "ServerKey": "eu", "DataSource": eu }, { "ServerKey": "us", "DataSource": us },
            ] }],
        });
        app.folder.write("appsettings.json", config.to_string());
        app.folder.write("argentsea.toml", "shipped = false");
        app.folder.write("sql/sqlserver/README", "");
        app.folder.write("backups/argentsea_0_another.bak", "");
        app.reset();
        app
    }

    fn reset(&self) {
        let row = ["acme", "eu", "acme", "active", "false", "false", "{}"];
        *self.world() = World {
            databases: [(("eu", "acme".to_owned()), open(DATA))].into(),
            logins: ["acme", "analyst"].map(|it| ("eu", it.to_owned())).into(),
            registry: [("7".to_owned(), row.map(String::from).into())].into(),
            ..World::default()
        };
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = (self.folder).command(&format!("tenant {arguments} --user admin"));
        command.env("ARGENTSEA_PASSWORD", "secret");
        command
    }

    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> Printed {
        Printed::of(self.command(arguments).output().unwrap(), code)
    }

    /// Kills the command after so many changes, and returns whether it made as many.
    fn kill(&self, arguments: &str, after: usize) -> bool {
        let (mut command, mut world) = (self.command(arguments), self.world());
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        world.victim = Some((child.unwrap(), after));
        drop(world);
        loop {
            let ended = self.world().victim.as_mut().unwrap().0.try_wait().unwrap();
            if let Some(status) = ended {
                self.world().victim = None;
                assert_ne!(status.code(), Some(1));
                return !status.success();
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// The databases that are open under these names hold the data, and nothing else can be entered.
    #[track_caller]
    fn assert_serves(&self, expected: &[(&str, &str)]) {
        let world = self.world();
        let changes = world.changes.join("\n");
        let (open_ones, closed): (Vec<_>, Vec<_>) =
            (world.databases.iter()).partition(|(_, it)| **it == open(DATA));
        let open_ones = Vec::from_iter(open_ones.iter().map(|((at, name), _)| (*at, &**name)));
        assert_eq!(open_ones, expected, "{changes}");
        for ((_, name), it) in closed {
            assert!(
                name == "acme" && it.state == "OFFLINE" && it.is_read_only,
                "{changes}"
            );
        }
        for row in world.registry.values().filter(|row| row[3] != "deleted") {
            assert!(
                expected.contains(&(&*row[1], &*row[2])) && row[5] == "false",
                "{row:?}"
            );
        }
        assert!(
            !changes.contains("TWO WRITABLE") && !changes.contains("FILES LEFT"),
            "{changes}"
        );
        assert_eq!(
            self.folder
                .0
                .path()
                .join("backups")
                .read_dir()
                .unwrap()
                .count(),
            1
        );
    }

    #[track_caller]
    fn assert_in_order(&self, parts: &[&str]) {
        let changes = self.world().changes.join("\n");
        parts.iter().fold(&*changes, |rest, part| {
            let found = rest.split_once(part);
            found
                .unwrap_or_else(|| panic!("no `{part}` in its place:\n{changes}"))
                .1
        });
    }

    /// For `./x tsql`, which passes them through Microsoft's parser.
    fn save_statements(&self, name: &str) {
        if let Some(folder) = env::var_os("ARGENTSEA_SAVE_SCRIPTS") {
            let requests = self.servers.iter().flat_map(Server::requests);
            let batches = BTreeSet::from_iter(requests.map(|it| it.sql + "\nGO\n"));
            let path = std::path::Path::new(&folder).join(format!("transfer_{name}.sql"));
            fs::write(path, String::from_iter(batches)).unwrap();
        }
    }
}

const MOVE: &str = "move --shard 7 --to us";

#[test]
fn a_move_fences_copies_compares_and_switches_and_a_delete_leaves_nothing() {
    let app = App::new();
    (app.run(&format!("{MOVE} --dry-run"), 0))
        .says("400 MB")
        .says("about 15 s");
    assert_eq!(app.world().changes, [""; 0]);
    app.run(MOVE, 0).says("created the login `analyst`");
    app.assert_serves(&[("us", "acme")]);
    app.assert_in_order(&[
        "eu: BACKUP DATABASE [model]",
        "us: CREATE LOGIN [acme]",
        "CREATE LOGIN [analyst] WITH PASSWORD = 0x02AB HASHED, CHECK_POLICY = ON; ALTER LOGIN [analyst] DISABLE",
        "eu: ALTER DATABASE [acme] SET READ_ONLY WITH ROLLBACK IMMEDIATE",
        "eu: BACKUP DATABASE [acme]",
        "WITH COPY_ONLY, CHECKSUM",
        r"RESTRICTED_USER, CHECKSUM, MOVE N'it''s' TO N'D:\data\acme_",
        "_0.mdf', MOVE N'log' TO N'/log/acme_",
        "eu: ALTER DATABASE [acme] SET OFFLINE",
        "SET READ_WRITE",
        "ALTER USER [analyst] WITH LOGIN = [analyst]",
        "ALTER USER [acme] WITH LOGIN = [acme]",
        "TO [admin]",
        "SET TRUSTWORTHY ON\n",
        "SET HONOR_BROKER_PRIORITY ON\n",
        "SET ENABLE_BROKER\ncommon: ",
        "MODIFY NAME = [acme]",
    ]);

    app.world().logins.remove(&("eu", "analyst".to_owned()));
    let of_windows = rows(&[["U ", "", "", "false"]]);
    app.world()
        .overrides
        .push(("us", "password_hash", of_windows));
    app.run("move --shard 7 --to eu", 0);
    app.assert_in_order(&["CREATE LOGIN [analyst] FROM WINDOWS; COMMIT"]);
    app.assert_serves(&[("eu", "acme")]);
    app.run("delete --shard 7 --confirm acme", 0);
    app.assert_serves(&[]);
    assert!(app.world().databases.is_empty());
    assert!(app.world().logins.iter().all(|it| it.1 == "analyst"));
    app.save_statements("move");
}

#[test]
fn a_move_that_is_killed_after_any_change_is_finished_or_undone() {
    let app = App::new();
    // An earlier move has left a copy there.
    let start = || {
        app.reset();
        let mut world = app.world();
        let old = Database {
            state: "OFFLINE",
            is_read_only: true,
            ..open("old")
        };
        world.databases.insert(("us", "acme".to_owned()), old);
        let work = json!({ "copies": [{ "server": "us", "name": "acme" }] });
        world.registry.get_mut("7").unwrap()[6] = work.to_string();
    };
    let mut after = 1;
    start();
    while app.kill(MOVE, after) {
        // Asked to stay, it ends there whether the switch was made or not.
        let to = if after > 4 && after % 2 == 0 {
            "eu"
        } else {
            "us"
        };
        app.run(&format!("move --shard 7 --to {to}"), 0);
        app.assert_serves(&[(to, "acme")]);
        start();
        after += 1;
    }
    assert!(after > 15, "{after}");
    app.save_statements("kills");
}

#[test]
fn a_move_that_cannot_work_is_refused_or_undone() {
    let app = App::new();
    let facts = |edition, is_sysadmin, version| rows(&[[edition, is_sysadmin, version, "/", "/"]]);
    let refusal = || Reply::ok().error(3201, "Cannot open backup device");
    for (server, statement, reply, says, is_fenced) in [
        (
            "us",
            "EngineEdition",
            facts("5", "0", "12"),
            "Azure SQL",
            false,
        ),
        (
            "eu",
            "EngineEdition",
            facts("3", "0", "16"),
            "sysadmin",
            false,
        ),
        (
            "us",
            "EngineEdition",
            facts("3", "1", "15"),
            "from version 16",
            false,
        ),
        (
            "eu",
            "mirroring_guid",
            rows(&[["is mirrored"]]),
            "`acme` is mirrored",
            false,
        ),
        (
            "eu",
            "authentication_type",
            rows(&[["dbo", "admin"]]),
            "no user that `acme`",
            false,
        ),
        (
            "us",
            "FILELISTONLY",
            refusal(),
            "share their TransferFolder",
            false,
        ),
        ("us", "RESTORE DATABASE", refusal(), "cannot restore", true),
        (
            "us",
            "BINARY_CHECKSUM",
            rows(&[["2", "0"]]),
            "differs from the old in [ws].[Note]",
            true,
        ),
        ("us", "ALTER USER", refusal(), "user `analyst`", true),
    ] {
        app.reset();
        app.world().overrides.push((server, statement, reply));
        app.run(MOVE, 1).says(says);
        app.assert_serves(&[("eu", "acme")]);
        let changes = app.world().changes.concat();
        assert_eq!(changes.contains("READ_ONLY"), is_fenced, "{says}");
    }
}

#[test]
fn a_move_waits_for_a_clock_that_is_behind_and_refuses_one_that_is_far_behind() {
    let app = App::new();
    let set_clocks = |new: &[u64]| {
        app.reset();
        app.world().clocks = [("eu", vec![2_000_000]), ("us", new.to_vec())].into();
    };
    // The second is set back during the move.
    for (times, is_fenced) in [(&[999_999][..], false), (&[2_000_001, 5], true)] {
        set_clocks(times);
        app.run(MOVE, 1).says("more than a second behind");
        app.assert_serves(&[("eu", "acme")]);
        let changes = app.world().changes.concat();
        assert_eq!(changes.contains("READ_ONLY"), is_fenced);
    }

    set_clocks(&[1_000_000, 1_999_000, 2_000_000, 2_000_001, 2_000_002]);
    app.run(MOVE, 0);
    app.assert_in_order(&["SET OFFLINE", "us: 2000001 µs\ncommon: ", "MODIFY NAME"]);
}

#[test]
fn a_move_whose_new_database_is_lost_is_not_called_finished() {
    let app = App::new();
    let work = json!({ "transfer": { "move": { "to": "us", "staging": "lost", "memo": "" } } });
    let row = [
        "acme",
        "us",
        "acme",
        "active",
        "false",
        "true",
        &work.to_string(),
    ];
    (app.world().registry).insert("7".to_owned(), row.map(String::from).into());
    app.run(MOVE, 1).says("`lost` is gone");
}

#[test]
fn a_deletion_that_is_killed_after_any_change_is_finished() {
    let (app, delete) = (App::new(), "delete --shard 7 --confirm acme");
    let mut after = 1;
    while app.kill(delete, after) {
        app.run(delete, 0);
        app.assert_serves(&[]);
        assert!(app.world().logins.iter().all(|it| it.1 == "analyst"));
        app.reset();
        after += 1;
    }
    assert!(after > 4, "{after}");
}

#[test]
fn a_copy_and_an_import_get_logins_of_their_own() {
    let app = App::new();
    let express = Reply::ok().error(1844, "not supported on Express Edition");
    app.world().overrides.push(("eu", ", COMPRESSION", express));
    app.run("export --shard 7 acme.archive", 0);
    app.run("copy --shard 7 --as 8 --name trial --server eu", 0)
        .says("held");
    app.assert_in_order(&[
        "SET NEW_BROKER",
        "eu: CREATE LOGIN [trial]",
        "DENY CONNECT TO [analyst]",
        "ALTER USER [acme] WITH LOGIN = [trial]",
        "ALTER USER [acme] WITH NAME = [trial]",
        "MODIFY NAME = [trial]",
    ]);

    let import = "import acme.archive --shard 9 --name again --server us";
    let archive = fs::read(app.folder.0.path().join("acme.archive")).unwrap();
    app.folder
        .write("acme.archive", &archive[..archive.len() - 12]);
    app.run(import, 1).says("cut short");
    app.folder.write("acme.archive", archive);
    // Killed after the restore, it leaves its backup in the folder.
    let restored = app.world().changes.len() + 2;
    assert!(app.kill(import, restored));
    assert!(
        app.world()
            .changes
            .last()
            .unwrap()
            .contains("RESTORE DATABASE")
    );
    // There, `migrate` has a record of having made the users.
    for statement in [
        "OBJECT_ID(N'argentsea_meta.rights'",
        "'true' FROM argentsea_meta.rights",
    ] {
        app.world().overrides.push(("us", statement, if_true(true)));
    }
    app.run(import, 0);
    app.assert_in_order(&["us: DROP USER [analyst]", "NAME = [again]", "SET grantee"]);
    app.assert_serves(&[("eu", "acme"), ("eu", "trial"), ("us", "again")]);
    app.save_statements("copy");
}

#[test]
fn a_claim_ends_the_session_of_an_earlier_operator() {
    let app = App::new();
    let held = ("eu", "@Resource = @P1", rows(&[["false"]]));
    app.world().overrides.push(held);
    thread::scope(|scope| {
        let deleted = scope.spawn(|| app.run("delete --shard 7 --confirm acme", 0));
        let is_killed = || {
            app.servers[0]
                .requests()
                .iter()
                .any(|it| it.sql.contains("KILL"))
        };
        while !is_killed() && !deleted.is_finished() {
            thread::sleep(Duration::from_millis(5));
        }
        assert_eq!(std::mem::take(&mut app.world().overrides).len(), 1);
        assert!(is_killed());
    });
    app.assert_serves(&[]);
    app.save_statements("claim");
}
