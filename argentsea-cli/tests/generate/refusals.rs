//! What is refused and why, and scripts as people keep them.

use argentsea_catalog::Dialect;

use crate::app::{App, assert_refused, script, suggested};
use crate::servers::{OnPostgres, Server};
use crate::shape::{Field, Shape, Table, Type};

const FIRST: &str = "sql/postgres/tenant/001_create_t.sql";

fn shape() -> Shape {
    let plan = Type::Enum(["Unknown", "Free", "Paid"].map(str::to_owned).into());
    let own = vec![
        Field::new(2, "id", Type::Integer(32)),
        Field::new(3, "name", Type::Text(Some(20))),
        Field::new(4, "plan", plan),
    ];
    let child = vec![Field::new(6, "number", Type::Integer(32))];
    Shape {
        tables: vec![Table::new(1, "t", own), Table::new(5, "phones", child)],
    }
}

fn started() -> App {
    let app = App::new();
    app.generate(&shape().describe(), "").unwrap();
    app
}

fn changed(change: impl FnOnce(&mut Vec<Field>)) -> Shape {
    let mut shape = shape();
    change(&mut shape.tables[0].fields);
    shape
}

#[test]
fn each_loss_needs_its_own_flag_and_says_what_it_is() {
    let no_paid = Type::Enum(["Unknown", "Free"].map(str::to_owned).into());
    let mut no_list = shape();
    no_list.tables.pop();
    for (new, flag, loss) in [
        (
            changed(|fields| _ = fields.remove(1)),
            "--drop ws.t.name",
            "Every value in its column",
        ),
        (
            changed(|fields| fields[1].ty = Type::Text(Some(5))),
            "--narrow ws.t.name",
            "longer than 5",
        ),
        (
            changed(|fields| fields[1].ty = Type::Integer(32)),
            "--narrow ws.t.name",
            "converted to integer",
        ),
        (
            changed(|fields| fields[2].ty = no_paid),
            "--narrow ws.t.plan",
            "no longer hold 'Paid'",
        ),
        (no_list, "--drop ws.t_phones", "Every row of its table"),
    ] {
        let (app, new) = (started(), new.describe());
        let refusal = app.generate(&new, "").unwrap_err();
        assert!(refusal.contains(loss), "{refusal}");
        assert_eq!(suggested(&refusal), format!(" {flag} --retire ws.t.v1"));
        assert_refused(app.generate(&new, flag), "could no longer read or write");
        assert_refused(app.generate(&new, "--retire ws.t.v1"), loss);
        let plan = app.generate(&new, suggested(&refusal)).unwrap();
        assert_eq!(plan.scripts.len(), 2);
        assert!(
            plan.scripts[0]
                .1
                .contains(&format!("-- Allowed by {flag}:"))
        );
        app.build().unwrap();
    }
}

#[test]
fn a_narrowed_column_stops_the_script_and_cuts_nothing() {
    let (app, server) = (started(), OnPostgres::new());
    server.run(&app.get(FIRST)).unwrap();
    server
        .run("SELECT ws.write_t_v1(1, 'Ada Lovelace', 'Free', '{}');")
        .unwrap();
    let new = changed(|fields| fields[1].ty = Type::Text(Some(5))).describe();
    let plan = app
        .generate(&new, "--narrow ws.t.name --retire ws.t.v1")
        .unwrap();
    assert_refused(
        server.run(script(&plan, Dialect::Postgres).unwrap()),
        "too long",
    );
    assert_eq!(
        server.column("SELECT name FROM ws.read_t_v1(1)"),
        ["Ada Lovelace"]
    );
}

#[test]
fn children_that_look_alike_keep_their_own_newer_values() {
    let (app, server, mut new) = (started(), OnPostgres::new(), shape());
    new.tables[1].fields.push(Field {
        optional: true,
        ..Field::new(7, "note", Type::Text(None))
    });
    let plan = app.generate(&new.describe(), "").unwrap();
    server
        .run(&(app.get(FIRST) + script(&plan, Dialect::Postgres).unwrap()))
        .unwrap();
    server
        .run("SELECT ws.write_t_v2(1, '', 'Free', '{7,8,7}', '{a,NULL,b}');")
        .unwrap();
    let write = |numbers: &str| {
        server.run(&format!(
            "SELECT ws.write_t_v1(1, '', 'Free', '{{{numbers}}}');"
        ))
    };
    let notes = || {
        server
            .column("SELECT phones_note FROM ws.read_t_v2(1)")
            .concat()
    };

    write("9,7,7,7").unwrap();
    assert_eq!(notes(), "{NULL,a,b,NULL}");
    // Which of them went?
    assert_refused(write("9,7"), "AS020");
    write("9").unwrap();
    assert_eq!(notes(), "{NULL}");
}

#[test]
fn a_table_without_a_struct_is_kept_or_dropped_only_on_request() {
    let (app, server) = (started(), OnPostgres::new());
    assert_refused(app.generate(&[], ""), "--drop ws.t\n");
    app.generate(&[], "--keep ws.t").unwrap();
    assert_eq!(app.generate(&[], "").unwrap().scripts, []);
    let dropped = app.generate(&[], "--drop ws.t").unwrap();
    let again = app.generate(&shape().describe(), "").unwrap();
    let scripts = [&dropped, &again].map(|plan| script(plan, Dialect::Postgres).unwrap());
    server.run(&(app.get(FIRST) + &scripts.concat())).unwrap();
    app.build().unwrap();
}

#[test]
fn a_table_is_generated_in_the_crate_that_has_its_scripts() {
    let app = App::new();
    app.put("Cargo.toml", "package.name = 'app'");
    app.put("argentsea.toml", "uses = ['db']");
    app.put("db/Cargo.toml", "package.name = 'db'");
    let named = |table| {
        let mut shape = shape();
        shape.tables[0].name = String::from(table);
        shape.describe()
    };
    let into_db = |structs: &[_], flags| app.generate_in("db", true, structs, flags);
    into_db(&shape().describe(), "").unwrap();
    let other = into_db(&named("u"), "").unwrap();
    assert_eq!(other.scripts[0].0, "sql/postgres/tenant/002_create_u.sql");
    assert!(
        app.generate(&shape().describe(), "")
            .unwrap()
            .scripts
            .is_empty()
    );

    let wider = changed(|fields| fields[1].ty = Type::Text(Some(30))).describe();
    assert_refused(app.generate(&wider, ""), "add `--into db/`");
    assert_refused(app.generate(&named("t_phones"), ""), "already needs");
    let own = app.generate(&named("v"), "").unwrap();
    assert_eq!(own.scripts[0].0, "sql/postgres/tenant/001_create_v.sql");

    let plan = into_db(&wider, "--drop ws.u").unwrap();
    let names = plan.scripts.iter().map(|(name, _)| name.as_str());
    assert_eq!(
        Vec::from_iter(names.take(2)),
        [
            "sql/postgres/tenant/003_alter_t.sql",
            "sql/postgres/tenant/004_drop_u.sql"
        ]
    );
    app.build().unwrap();
}

#[test]
fn changes_that_cannot_be_made_say_what_to_do() {
    let added = |ty, default: Option<&str>| {
        let default = default.map(str::to_owned);
        changed(|fields| {
            fields.push(Field {
                default,
                ..Field::new(9, "extra", ty)
            })
        })
    };
    for (new, flags, expected) in [
        (added(Type::Byte, None), "", "give it `#[argentsea(default"),
        (
            added(Type::Byte, Some("256")),
            "",
            "not a number from 0 to 255",
        ),
        (
            added(Type::Byte, Some("1; DROP TABLE x")),
            "",
            "not a number",
        ),
        (added(Type::Date, Some("2030-02-30")), "", "not a date"),
        (added(Type::Decimal(5), Some("1.234")), "", "holds exactly"),
        (added(Type::Text(Some(2)), Some("abc")), "", "short enough"),
        (added(Type::Json, Some("{")), "", "not JSON"),
        (
            changed(|fields| fields[1].name = "title".into()),
            "",
            "if it is `name` renamed",
        ),
        (
            changed(|fields| fields[1].was = Some("plan".into())),
            "",
            "`plan` cannot be renamed to `name`",
        ),
        (
            changed(|fields| fields[1].name = "PLAN".into()),
            "",
            "would both be",
        ),
        (
            changed(|fields| fields[1].ty = Type::Date),
            "",
            "cannot become date",
        ),
        (
            changed(|fields| fields[0].ty = Type::Integer(64)),
            "",
            "its key must stay (id integer)",
        ),
        (
            changed(|fields| _ = fields.remove(1)),
            "--keep ws.t.name",
            "`--keep ws.t.name=VALUE`",
        ),
        (shape(), "--drop ws.t.name", "matches nothing"),
        (shape(), "--retire ws.t.v1", "matches nothing"),
    ] {
        assert_refused(started().generate(&new.describe(), flags), expected);
    }
    let wide = changed(|fields| {
        fields.extend((10..110).map(|id| Field::new(id, &format!("f{id}"), Type::Bool)))
    });
    assert_refused(
        App::new().generate(&wide.describe(), ""),
        "the limit is 100",
    );
    let mut namesake = shape();
    namesake.tables[0].name = "t_phones".into();
    assert_refused(
        App::new().generate(&[shape().describe(), namesake.describe()].concat(), ""),
        "already needs",
    );
}

#[test]
fn an_index_that_sql_server_would_fail_at_a_write_is_refused() {
    for (len, is_refused) in [(850, false), (851, true)] {
        let app = App::new();
        std::fs::create_dir_all(app.0.path().join("sql/sqlserver")).unwrap();
        let new =
            changed(|fields| (fields[1].ty, fields[1].indexed) = (Type::Text(Some(len)), true));
        match app.generate(&new.describe(), "") {
            outcome if is_refused => assert_refused(outcome, "can take 1702 bytes"),
            outcome => assert_eq!(outcome.unwrap().scripts.len(), 1),
        }
    }
}

#[test]
fn output_depends_on_nothing_but_the_struct() {
    let app = started();
    assert_eq!(app.get(FIRST), started().get(FIRST));
    let reordered = changed(|fields| fields.swap(1, 2));
    assert_eq!(app.generate(&reordered.describe(), "").unwrap().scripts, []);
}

#[test]
fn a_script_is_read_back_however_it_was_saved() {
    let new = changed(|fields| fields[1].optional = true).describe();
    let (text, expected) = (
        started().get(FIRST),
        started().generate(&new, "").unwrap().scripts,
    );
    let windows = format!("\u{feff}{}", text.replace('\n', " \r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for saved in [windows.into_bytes(), utf16, text.trim_end().into()] {
        let app = started();
        app.put(FIRST, saved);
        app.build().unwrap();
        assert_eq!(app.generate(&new, "").unwrap().scripts, expected);
    }
}

#[test]
fn the_build_refuses_scripts_that_have_been_tampered_with() {
    let text = started().get(FIRST);
    let later = "sql/postgres/tenant/002_by_hand.sql";
    for (name, content, expected) in [
        (
            FIRST,
            text.replace("-model 2", "-model 3"),
            "a newer ArgentSea",
        ),
        (FIRST, text[..text.len() - 60].to_owned(), "damaged"),
        (
            FIRST,
            text.replace("\"column\":3", "\"column\":99"),
            "damaged",
        ),
        (
            later,
            "ALTER TABLE ws.t DROP COLUMN name;".into(),
            "no column `name`",
        ),
        (
            later,
            "ALTER TABLE ws.t DROP COLUMN etag CASCADE;".into(),
            "no column `etag`",
        ),
        (
            later,
            "ALTER TABLE ws.t ALTER name TYPE varchar(5);".into(),
            "but it is character varying(5)",
        ),
        (
            later,
            "ALTER TABLE ws.t ADD x int NOT NULL;".into(),
            "do not write `x`",
        ),
        (
            later,
            text[text.find("-- argentsea-model").unwrap()..].to_owned(),
            "two branches",
        ),
    ] {
        let app = started();
        app.put(name, content);
        assert_refused(app.build(), expected);
    }
    let app = started();
    app.put(
        later,
        "ALTER TABLE ws.t ADD x int NOT NULL DEFAULT 1, ADD y bigserial, ADD z text;",
    );
    app.build().unwrap();
}

#[test]
fn a_new_script_runs_after_the_others_but_before_those_that_need_it() {
    let (other, user) = ("SELECT 1; -- ws.t", "CREATE VIEW v AS SELECT id FROM ws.t;");
    for (existing, expected) in [
        (
            &[("9_a.sql", other), ("10_b.sql", other)][..],
            "11_create_t.sql",
        ),
        (&[("V2__a.sql", other)], "V3__create_t.sql"),
        (
            &[
                ("V1.1__b.sql", other),
                ("V1__a.sql", other),
                ("R__view.sql", user),
                ("afterMigrate.sql", other),
            ],
            "V2__create_t.sql",
        ),
        (&[("R__view.sql", user)], "001_create_t.sql"),
        (
            &[("a/V1__a.sql", other), ("b/V2__view.sql", user)],
            "a/V1__a_001_create_t.sql",
        ),
        (
            &[("V1__a.sql", other), ("B1__all.sql", other)],
            "V2__create_t.sql",
        ),
        (
            &[("B1__all.sql", other), ("V2__view.sql", user)],
            "V1.0.1__create_t.sql",
        ),
        (
            &[("1_a.up.sql", other), ("1_a.down.sql", user)],
            "2_create_t.sql",
        ),
        (
            &[("up/1.sql", other), ("views/v.sql", user)],
            "up/2_create_t.sql",
        ),
        (
            &[
                ("sqitch.plan", "b2\na1"),
                ("deploy/a1.sql", other),
                ("deploy/b2.sql", other),
            ],
            "deploy/a1_001_create_t.sql",
        ),
        (&[("setup.sql", other)], "setup_001_create_t.sql"),
        (&[("001_view.sql", user)], "000_create_t.sql"),
        (&[("view.sql", user)], "001_create_t.sql"),
        (
            &[("1_a.sql", other), ("2_view.sql", user)],
            "1_a_001_create_t.sql",
        ),
    ] {
        let app = App::new();
        existing
            .iter()
            .for_each(|(name, text)| app.put(&format!("sql/postgres/tenant/{name}"), text));
        let plan = app.generate(&shape().describe(), "").unwrap();
        assert_eq!(plan.scripts[0].0, format!("sql/postgres/tenant/{expected}"));
        app.generate(&changed(|fields| fields[1].optional = true).describe(), "")
            .unwrap();
        app.build().unwrap();
    }

    let app = App::new();
    app.put(
        "sql/postgres/tenant/1.sql",
        "CREATE SCHEMA ws; CREATE TABLE ws.t (id int);",
    );
    assert_refused(
        app.generate(&shape().describe(), ""),
        "already creates `ws.t`",
    );
    app.put("db/1.sql", other);
    app.put("argentsea.toml", "[postgres]\ntenant = ['db/1.sql']");
    assert_refused(app.generate(&shape().describe(), ""), "would leave out");
    assert!(!app.0.path().join("db/2_create_t.sql").exists());
}

#[test]
fn every_keyword_of_the_server_can_name_a_field() {
    let server = OnPostgres::new();
    let keywords = server.column("SELECT word FROM pg_get_keywords() UNION VALUES ('loop'), ('while'), ('foreach'), ('found')");
    let mut script = String::new();
    for (words, number) in keywords.chunks(90).zip(0..) {
        let mut shape = changed(|fields| {
            fields.truncate(1);
            fields.extend(
                words
                    .iter()
                    .zip(10..)
                    .map(|(word, id)| Field::new(id, word, Type::Byte)),
            );
        });
        shape.tables[0].name = format!("t{number}");
        shape.tables.pop();
        let app = App::new();
        script += &app.generate(&shape.describe(), "").unwrap().scripts[0].1;
        app.build().unwrap();
        let values = ", '1'".repeat(words.len());
        script += &format!(
            "SELECT FROM ws.write_t{number}_v1(1{values}); SELECT 'read' FROM ws.read_t{number}_v1(1);"
        );
    }
    assert_eq!(server.column(&script).len(), keywords.len().div_ceil(90));
}
