//! One database from a URL, with no configuration file.

use std::process::Command;

use crate::app::{App, NOTES, Printed};

#[test]
fn one_url_is_the_common_database_and_the_default_shard() {
    let app = App::new(&[]);
    app.script("001_notes.sql", NOTES);
    let url = app.server.url(&app.name(1)) + "?connect_timeout=60";
    let run = |arguments: &str, variable: Option<&str>, code| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_argentsea"));
        command.current_dir(&app.0).args(arguments.split(' '));
        command.env_remove("DATABASE_URL");
        command.envs(variable.map(|url| ("DATABASE_URL", url)));
        let printed = Printed::of(command.output().unwrap(), code);
        assert!(!printed.0.contains(app.server.password()), "{}", printed.0);
        printed
    };
    run("migrate --url --create", Some(&url), 0);
    assert_eq!(app.sql(1, "SELECT n FROM note"), "1");
    run(&format!("verify --url {url}"), None, 0).says("2 databases");
    run("jobs list --shard 1 --url", Some(&url), 0);
    run("journal list --shard 1 --url", Some(&url), 0);

    run("verify --url", None, 1).says("set DATABASE_URL");
    run("verify", Some(&url), 2).says("--url");
    run(&format!("verify --url {url} --config a.json"), None, 2);
    run(&format!("verify --url {url}&pgbouncer=true"), None, 1).says("parameter pgbouncer");
}
