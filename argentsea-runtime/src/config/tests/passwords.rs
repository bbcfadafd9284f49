use std::fs;

use secrecy::ExposeSecret;

use super::{base, endpoint, refusal};
use crate::config::{ConfigBuilder, EndpointSettings};

fn fetch(endpoint: &EndpointSettings) -> Result<Option<String>, String> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    match runtime.block_on(endpoint.fetch_password()) {
        Ok(password) => Ok(password.map(|password| password.expose_secret().to_owned())),
        Err(error) => Err(error.to_string()),
    }
}

fn password(builder: ConfigBuilder) -> Option<String> {
    fetch(&endpoint(builder)).unwrap()
}

#[test]
fn a_password_is_kept_exactly() {
    assert_eq!(password(base()), None);
    assert_eq!(
        password(base().set("PgGlobalSettings:Password", " a:b ")).unwrap(),
        " a:b "
    );
    assert_eq!(
        password(base().json(r#"{"PgGlobalSettings:Password": 1.10}"#)).unwrap(),
        "1.10"
    );
}

#[test]
fn a_password_file_is_read_for_each_connection() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let endpoint = endpoint(
        (base().set("PgGlobalSettings:Password", "from an earlier source"))
            .set("PgGlobalSettings:PasswordFile", file.path().display()),
    );
    for (contents, password) in [("first\n", "first"), ("\u{feff}second \r\n", "second ")] {
        fs::write(&file, contents).unwrap();
        assert_eq!(fetch(&endpoint).unwrap().unwrap(), password);
    }
    drop(file);
    assert!(
        fetch(&endpoint)
            .unwrap_err()
            .starts_with("cannot read the password file")
    );

    let both = "PgGlobalSettings = { Password = 'a', PasswordFile = 'b' }";
    assert!(refusal(base().toml(both)).contains("keep one of them"));
}

#[test]
fn a_passfile_gives_the_first_line_that_fits() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let lines = "#db:*:*:*:no\ndb:1:*:*:no\nshort\n*:5432:common:app:y\\:e\\\\s\r\n*:*:*:app:no";
    fs::write(&file, lines).unwrap();
    let builder = base().set("PgDbConnections:0:Passfile", file.path().display());
    assert_eq!(password(builder.clone()).unwrap(), r"y:e\s");
    assert_eq!(
        password(builder.clone().set("PgGlobalSettings:UserName", "other")),
        None
    );
    assert_eq!(
        password(builder.set("PgGlobalSettings:Password", "given")).unwrap(),
        "given"
    );
}

#[test]
fn a_callback_is_inherited_like_a_password() {
    let builder = base().password_callback("PgGlobalSettings", |login| async move {
        match login.database.as_str() {
            "common" => Ok(format!("{}@{}:{}", login.user, login.host, login.port)),
            _ => Err("the vault is sealed"),
        }
    });
    assert_eq!(password(builder.clone()).unwrap(), "app@db:5432");
    assert_eq!(endpoint(builder.clone()), endpoint(builder.clone()));
    let config = builder
        .set("PgShardSets:0:Read:Password", "reader")
        .build()
        .unwrap();
    let shard = &config.shard_sets()[0].shards[0];
    assert_eq!(fetch(&shard.read).unwrap().unwrap(), "reader");
    assert_eq!(fetch(&shard.write).unwrap_err(), "the vault is sealed");
}

#[test]
fn no_password_is_printed() {
    let builder = (base().set("PgGlobalSettings:Password", "hunter2"))
        .json(r#"{"PgShardSets": [{"Password": "hunter2"}]}"#);
    let printed = [
        format!("{builder:?}"),
        format!("{:?}", builder.build().unwrap()),
        refusal(base().json(r#"{"PgGlobalSettings": {"Password": hunter2}}"#)),
        refusal(base().json(r#"{"PgGlobalSettings": {"Password": "a"hunter2"}}"#)),
        refusal(base().toml("PgGlobalSettings.Password = hunter2")),
        refusal(base().set("PgGlobalSettings:Port", "hunter2")),
        refusal(base().set("PgGlobalSettings:Pwd", "hunter2")),
    ];
    for text in printed {
        assert!(!text.contains("hunter2"), "{text}");
    }
}
