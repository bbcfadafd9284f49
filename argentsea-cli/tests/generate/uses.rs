//! Hand-written SQL that a rename or a drop would break.

use argentsea_catalog::Dialect;
use serde_json::{Value, json};

use crate::app::{App, assert_refused, script, suggested};
use crate::servers::{OnPostgres, Server};
use crate::state::{With, described, list, optional, state, text};

fn with(name: Option<Value>, phones: Value) -> Value {
    state(
        "ws.t",
        Vec::from_iter(name.into_iter().chain([optional(text("plan")), phones])),
    )
}

fn phones() -> Value {
    list("phones", [text("number")])
}

fn first() -> Value {
    with(Some(optional(text("name"))), phones())
}

fn renamed() -> Value {
    with(
        Some(optional(text("title")).with(json!({ "was": "name" }))),
        phones(),
    )
}

fn moved() -> Value {
    first().with(json!({ "table": "u", "was": ["ws", "t"] }))
}

/// Each case is a file, with the changes that break it: `r` for the column's rename, `d` for its
/// drop and `t` for the table's rename. It is a script if it starts with `CREATE`.
fn check(dialect: &str, cases: &[(&str, &str)]) {
    let app = App::new();
    app.put(&format!("sql/{dialect}/README"), "");
    app.generate(&described(&first()), "").unwrap();
    app.put(
        &format!("sql/{dialect}/tenant/002_other.sql"),
        "CREATE TABLE ws.other (id int, name varchar(9), title varchar(9)); CREATE TABLE ws.bare (id int);",
    );
    let file = |at: usize| match cases[at].1.starts_with("CREATE") {
        true => format!("sql/{dialect}/tenant/1{at:02}.sql"),
        false => format!("sql/{dialect}/statements/s{at}.sql"),
    };
    (0..cases.len()).for_each(|at| app.put(&file(at), cases[at].1));
    for (change, new) in [
        ('r', renamed()),
        ('d', with(None, phones())),
        ('t', moved()),
    ] {
        let refusal = app.generate(&described(&new), "").unwrap_err();
        let is_wrong = |at: &usize| refusal.contains(&file(*at)) != cases[*at].0.contains(change);
        let wrong = Vec::from_iter((0..cases.len()).filter(is_wrong).map(|at| cases[at].1));
        assert!(wrong.is_empty(), "{change}: {wrong:#?}\n{refusal}");
        assert!(!refusal.contains("001_create"), "{refusal}");
    }
}

const IN_BOTH: &[(&str, &str)] = &[
    ("rdt", "SELECT name FROM ws.t"),
    (
        "rdt",
        "SELECT x.id FROM ws.other o, ws.t x WHERE x.name = o.name",
    ),
    ("rdt", "SELECT * FROM ws.t"),
    ("rdt", "SELECT s.name FROM (SELECT * FROM ws.t) AS s"),
    (
        "rdt",
        "SELECT id FROM ws.t WHERE EXISTS (SELECT 1 FROM ws.bare WHERE name = 'x')",
    ),
    ("rdt", "UPDATE ws.t SET name = 'x'"),
    ("rdt", "INSERT INTO ws.t (id, name) VALUES (1, 'x')"),
    ("rdt", "INSERT INTO ws.other (title) SELECT name FROM ws.t"),
    ("rdt", "DELETE FROM ws.t WHERE \"name\" IS NULL"),
    (
        "rdt",
        "WITH a AS (SELECT name AS n FROM ws.t) SELECT n FROM a",
    ),
    (
        "rdt",
        "SELECT 1 FROM (ws.bare b JOIN ws.t ON t.id = b.id) WHERE name = ''",
    ),
    (
        "rdt",
        "MERGE INTO ws.t AS t USING ws.other AS o ON o.id = t.id WHEN MATCHED THEN UPDATE SET name = o.title;",
    ),
    // Already edited to the new names.
    ("rt", "SELECT title FROM ws.t"),
    ("t", "SELECT id FROM ws.u"),
    // Another table's column, or no column at all.
    ("", "SELECT name, title FROM ws.other"),
    (
        "t",
        "SELECT o.name FROM ws.other o JOIN ws.t ON t.id = o.id",
    ),
    (
        "t",
        "SELECT id FROM ws.t WHERE id IN (SELECT id FROM ws.other WHERE name = '')",
    ),
    (
        "t",
        "SELECT id FROM ws.t UNION SELECT id FROM ws.other WHERE name = ''",
    ),
    ("t", "SELECT id AS name, 'name', 2 * id FROM ws.t -- name"),
    (
        "t",
        "SELECT count(*) FROM ws.bare WHERE EXISTS (SELECT * FROM ws.t)",
    ),
    ("t", "INSERT INTO ws.other (name) SELECT \"plan\" FROM ws.t"),
    ("t", "UPDATE ws.other SET name = t.\"plan\" FROM ws.t AS t"),
    (
        "",
        "SELECT t.name FROM ws.other AS t WHERE t.title = 'no row in ws.t'",
    ),
];

#[test]
fn postgres_code_is_named_exactly_when_it_would_fail() {
    let trigger = |name: &str, table: &str| {
        format!(
            "CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := ''; RETURN NEW; END $$;
             CREATE TRIGGER {name} BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION {name}();"
        )
    };
    let block = |name: &str, body: &str| {
        format!("CREATE FUNCTION {name}() RETURNS text LANGUAGE plpgsql AS $$ {body} END $$;")
    };
    let own = [
        ("rd", &*trigger("a", "ws.t")),
        ("", &trigger("b", "ws.other")),
        ("", &(trigger("c", "ws.t") + "DROP TRIGGER c ON ws.t;")),
        (
            "rd",
            "CREATE TRIGGER d BEFORE INSERT ON ws.t FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(v, 'english', name);",
        ),
        (
            "rdt",
            "CREATE FUNCTION e() RETURNS text LANGUAGE sql AS 'SELECT name FROM ws.t';",
        ),
        (
            "rdt",
            &block("f", "DECLARE r ws.t%ROWTYPE; BEGIN RETURN r.name;"),
        ),
        (
            "rdt",
            &block(
                "g",
                "DECLARE r record; BEGIN FOR r IN SELECT * FROM ws.t LOOP RETURN r.name; END LOOP;",
            ),
        ),
        (
            "t",
            &block(
                "h",
                "DECLARE r record; BEGIN SELECT * INTO r FROM ws.t; RETURN r.plan;",
            ),
        ),
        (
            "rdt",
            &block("i", "BEGIN EXECUTE 'UPDATE ws.t SET name = $1' USING 'x';"),
        ),
        (
            "rdt",
            &block("j", "DECLARE x ws.t.name%TYPE; BEGIN RETURN x;"),
        ),
        (
            "t",
            &block(
                "k",
                "DECLARE name text; BEGIN SELECT plan INTO name FROM ws.t; RETURN name;",
            ),
        ),
        (
            "",
            &(block("l", "BEGIN PERFORM name FROM ws.t;") + "DROP FUNCTION l();"),
        ),
        (
            "rd",
            "CREATE FUNCTION m(r ws.t) RETURNS text LANGUAGE sql AS $$ SELECT r.name $$;",
        ),
        (
            "rdt",
            "CREATE FUNCTION n() RETURNS SETOF ws.t LANGUAGE sql AS $$ SELECT * FROM ws.t $$;",
        ),
        // The server carries these through a rename.
        ("d", "CREATE VIEW o AS SELECT name FROM ws.t;"),
        (
            "d",
            "CREATE FUNCTION p() RETURNS text BEGIN ATOMIC SELECT name FROM ws.t; END;",
        ),
        (
            "rdt",
            "INSERT INTO ws.t (id) SELECT id FROM ws.other ON CONFLICT (id) DO UPDATE SET plan = excluded.name",
        ),
        (
            "rdt",
            "INSERT INTO ws.t (id) SELECT id FROM ws.bare RETURNING name",
        ),
        ("rdt", "SELECT 1 FROM ws.other JOIN ws.t USING (name)"),
        ("t", "SELECT 'ws.t'::regclass"),
    ];
    check("postgres", &[IN_BOTH, &own].concat());
}

#[test]
fn sql_server_code_is_named_exactly_when_it_would_fail() {
    let own = [
        ("rdt", "CREATE VIEW ws.a AS SELECT [Name] FROM [WS].[T]"),
        (
            "rdt",
            "CREATE PROCEDURE ws.b AS SELECT Id FROM ws.Other SELECT Name FROM T WITH (NOLOCK)",
        ),
        (
            "t",
            "CREATE PROCEDURE ws.c @Name int AS SELECT @Name FROM ws.T SELECT Name FROM ws.Other",
        ),
        (
            "rdt",
            "CREATE PROCEDURE ws.d AS UPDATE x SET Name = '' FROM ws.Other o JOIN ws.T x ON x.Id = o.Id",
        ),
        (
            "rdt",
            "CREATE PROCEDURE ws.e AS DELETE ws.T OUTPUT deleted.Name",
        ),
        (
            "rdt",
            "CREATE PROCEDURE ws.f AS EXEC (N'SELECT Name FROM ws.T')",
        ),
        (
            "rdt",
            "CREATE PROCEDURE ws.g AS DECLARE c CURSOR FOR SELECT Name FROM ws.T",
        ),
        (
            "rd",
            "CREATE TRIGGER ws.h ON ws.T AFTER INSERT, UPDATE AS INSERT INTO ws.Other (Title) SELECT i.Name FROM inserted i",
        ),
        (
            "rd",
            "CREATE TRIGGER ws.i ON ws.T AFTER UPDATE AS IF UPDATE(Name) PRINT 1",
        ),
        (
            "",
            "CREATE TRIGGER ws.j ON ws.Other AFTER UPDATE AS SELECT Name FROM inserted",
        ),
        (
            "",
            "CREATE TRIGGER ws.k ON ws.T AFTER UPDATE AS SELECT Name FROM inserted\nGO\nDROP TRIGGER ws.k",
        ),
    ];
    check("sqlserver", &[IN_BOTH, &own].concat());
}

#[test]
fn the_name_can_be_kept_or_the_uses_broken() {
    const QUERY: &str = "SELECT id,\n  name FROM ws.t";
    let started = || {
        let app = App::new();
        let plan = app.generate(&described(&first()), "").unwrap();
        app.put("sql/postgres/statements/names.sql", QUERY);
        (app, plan)
    };
    let ((app, created), server) = (started(), OnPostgres::new());
    server
        .run(script(&created, Dialect::Postgres).unwrap())
        .unwrap();
    let refusal = app.generate(&described(&renamed()), "").unwrap_err();
    for part in [
        "sql/postgres/statements/names.sql:2: a statement file",
        "`title` `#[argentsea(postgres(rename = \"name\"))]`",
    ] {
        assert!(refusal.contains(part), "{refusal}");
    }
    assert_eq!(suggested(&refusal), " --break ws.t.name");

    let kept = optional(text("title")).with(json!({ "name": "name", "was": "name" }));
    let plan = started()
        .0
        .generate(&described(&with(Some(kept), phones())), "");
    assert_eq!(plan.unwrap().scripts, []);

    let plan = app
        .generate(&described(&renamed()), "--break ws.t.name")
        .unwrap();
    server.run(QUERY).unwrap();
    server
        .run(script(&plan, Dialect::Postgres).unwrap())
        .unwrap();
    assert_refused(server.run(QUERY), "does not exist");
}

#[test]
fn a_list_is_searched_for_too_and_in_the_crate_that_uses_the_scripts() {
    let app = App::new();
    app.put("Cargo.toml", "package.name = 'app'");
    app.put("argentsea.toml", "uses = ['db']");
    app.put("db/Cargo.toml", "package.name = 'db'");
    app.put(
        "sql/postgres/statements/n.sql",
        "SELECT number FROM ws.t_phones",
    );
    let generate = |state: &Value, flags| app.generate_in("db", true, &described(state), flags);
    generate(&first(), "").unwrap();

    let name = || Some(optional(text("name")));
    let mobiles = list("mobiles", [text("number")]).with(json!({ "was": "phones" }));
    let refusal = generate(&with(name(), mobiles), "").unwrap_err();
    assert!(refusal.contains("rename = \"phones\""), "{refusal}");
    assert_eq!(suggested(&refusal), " --break ws.t_phones");
    let gone = generate(&with(name(), text("x").with(json!({ "default": "" }))), "");
    assert_refused(gone, "leave it with `--keep ws.t_phones` until");
}
