//! Enums with data change under older nodes, which are played by calls of their routines.

use argentsea_catalog::Dialect;
use argentsea_cli::Description;
use serde_json::{Value, json};

use crate::app::{App, script, suggested};
use crate::servers::{OnPostgres, OnSqlServer, Server};

/// `name`, then perhaps `?` for an `Option`, ` = default` and ` was former`.
fn text(spelling: &str) -> Value {
    let (rest, was) = split(spelling, " was ");
    let (name, default) = split(rest, " = ");
    let (name, optional) = (name.trim_end_matches('?'), name.ends_with('?'));
    json!({
        "label": format!("{name}: T"), "name": name, "optional": optional, "default": default, "was": was,
        "value": { "family": "Text", "size": { "Len": 9 }, "sql_type": "", "labels": [], "numbers": [] },
    })
}

fn split<'a>(text: &'a str, at: &str) -> (&'a str, Option<&'a str>) {
    (text.split_once(at)).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// A `SqlValue` with an `other` variant that keeps its label.
fn labels(name: &str, labels: &[&str]) -> Value {
    let mut field = text(name);
    let value = &mut field["value"];
    (value["family"], value["labels"], value["open"]) =
        (json!("Label"), json!(labels), json!(true));
    field
}

/// The fields of an enum's shape.
fn variants(tag: &str, variants: &[(&str, &[Value])]) -> Vec<Value> {
    let mut tag = labels(tag, &Vec::from_iter(variants.iter().map(|it| it.0)));
    (tag["label"], tag["tag"]) = (json!("(tag): E"), json!(true));
    let with_data = variants.iter().filter(|(_, fields)| !fields.is_empty());
    let with_data = with_data.map(|(label, fields)| {
        let name = label.to_lowercase();
        json!({
            "label": format!("{name}: V"), "name": format!("{name}_"), "optional": true,
            "variant": label, "fields": fields,
        })
    });
    [tag].into_iter().chain(with_data).collect()
}

/// `name`, with `?` for an `Option`.
fn flatten(name: &str, fields: Vec<Value>) -> Value {
    let label = format!("{}: M", name.trim_end_matches('?'));
    json!({ "label": label, "optional": name.ends_with('?'), "fields": fields })
}

fn status(all: &[(&str, &[Value])]) -> Value {
    flatten("status", variants("status", all))
}

fn list(name: &str, fields: Vec<Value>) -> Value {
    json!({ "label": format!("{name}: Vec<C>"), "name": name, "list_prefix": format!("{name}_"), "fields": fields })
}

fn describe(fields: &[Value], indexes: &[&str]) -> Vec<Description> {
    let mut key = text("id");
    key["key"] = json!(true);
    (key["value"]["family"], key["value"]["size"]) = (json!("I32"), json!("Any"));
    let fields = [&[key], fields].concat();
    let indexes = Vec::from_iter(indexes.iter().map(|path| [path]));
    let describe = |dialect| {
        let json = json!({
            "dialect": dialect, "scope": "Tenant", "module": "app", "ident": "State", "schema": "ws",
            "table": "t", "state_name": "state", "doc": "", "fingerprint": 0, "indexes": indexes,
            "fields": fields,
        });
        Description::parse(json.to_string().as_bytes()).unwrap()
    };
    ["Postgres", "SqlServer"].map(describe).into()
}

trait Queries: Server {
    fn texts(&self, query: &str) -> Vec<String>;

    fn migrate(&self, script: &str) -> Result<(), String> {
        self.run(script)
    }
}

impl Queries for OnPostgres {
    fn texts(&self, query: &str) -> Vec<String> {
        self.column(query)
    }
}

impl Queries for OnSqlServer {
    fn texts(&self, query: &str) -> Vec<String> {
        self.query(query).unwrap()
    }

    fn migrate(&self, script: &str) -> Result<(), String> {
        self.deploy(script)
    }
}

/// A crate and its database. Values are words, with `-` for NULL.
struct Site<S> {
    app: App,
    server: S,
}

impl<S: Queries> Site<S> {
    fn new() -> Self {
        Self {
            app: App::new(),
            server: S::new(),
        }
    }

    fn try_deploy(&self, fields: &[Value], flags: &str) -> Result<(), String> {
        let plan = self.app.generate(&describe(fields, &[]), flags)?;
        // For `./x tsql`.
        if let Ok(folder) = std::env::var("ARGENTSEA_SAVE_SCRIPTS")
            && let Some(script) = script(&plan, Dialect::SqlServer)
        {
            let path = format!("{folder}/variants_{}.sql", fastrand::u64(..));
            std::fs::write(path, script).unwrap();
        }
        self.server.migrate(script(&plan, S::DIALECT).unwrap())
    }

    #[track_caller]
    fn deploy(&self, fields: &[Value], flags: &str) {
        self.try_deploy(fields, flags).unwrap();
    }

    /// Calls a version's write. The first word's letter stands for the key. `list`
    /// has the name of its one list, and that one's rows.
    fn try_write(
        &self,
        version: u32,
        own: &str,
        list: Option<(&str, &[&str])>,
    ) -> Result<(), String> {
        let literals = |words: &str| {
            let literal = |word| {
                if word == "-" {
                    "NULL".into()
                } else {
                    format!("'{word}'")
                }
            };
            Vec::<String>::from_iter(words.split(' ').map(literal))
        };
        let (mut arguments, mut lead) = (literals(own), String::new());
        arguments[0] = own.as_bytes()[0].to_string();
        if let Some((name, rows)) = list {
            let rows = Vec::from_iter(rows.iter().map(|row| literals(row)));
            if S::DIALECT == Dialect::Postgres {
                arguments.extend((0..rows[0].len()).map(|at| {
                    let column = Vec::from_iter(rows.iter().map(|row| row[at].as_str()));
                    format!("ARRAY[{}]::varchar[]", column.join(", "))
                }));
            } else {
                let rows =
                    (rows.iter().zip(1..)).map(|(row, n)| format!("({n}, {})", row.join(", ")));
                let rows = Vec::from_iter(rows).join(", ");
                lead = format!("DECLARE @l ws.t{name}_V{version}; INSERT INTO @l VALUES {rows};");
                arguments.push("@l".into());
            }
        }
        let arguments = arguments.join(", ");
        self.server.run(&match S::DIALECT {
            Dialect::Postgres => format!("SELECT ws.write_t_v{version}({arguments});"),
            Dialect::SqlServer => format!("{lead} EXEC ws.WritetV{version} {arguments};"),
        })
    }

    #[track_caller]
    fn write(&self, version: u32, own: &str) {
        self.try_write(version, own, None).unwrap();
    }

    /// The rows of `ws.t`, or of its list, in order.
    fn rows(&self, list: &str, columns: &str) -> Vec<String> {
        let columns = columns
            .split(' ')
            .map(|name| format!("COALESCE({name}, '-')"));
        let columns = Vec::from_iter(columns).join(", ' ', ");
        let from = match (list, S::DIALECT) {
            ("", _) => "t ORDER BY id".to_owned(),
            (_, Dialect::Postgres) => format!("t_{list} ORDER BY id, ordinal"),
            (_, Dialect::SqlServer) => format!("t{list} ORDER BY id, ordinal"),
        };
        (self.server).texts(&format!("SELECT CONCAT('', {columns}) FROM ws.{from}"))
    }
}

#[track_caller]
fn assert_checked(outcome: Result<(), String>) {
    let error = outcome.unwrap_err().to_lowercase();
    assert!(error.contains("check constraint"), "{error}");
}

fn variants_and_their_fields_come_and_go<S: Queries>() {
    let site = Site::<S>::new();
    site.deploy(&[labels("stage", &["Open", "Sent"])], "");
    site.write(1, "a Open");
    site.write(1, "b Sent");

    // The `SqlValue` gains fields, and its column becomes the tag.
    let stage = |all: &[(&str, &[Value])]| [flatten("stage", variants("status", all))];
    let refusal = site.try_deploy(&stage(&[("Open", &[]), ("Sent", &[text("code")])]), "");
    assert!(
        refusal
            .unwrap_err()
            .contains("`stage.sent.code`: rows that are already stored")
    );
    let (sent, back) = ([text("code = none"), text("by? = post")], [text("why")]);
    let held = [text("note?")];
    site.deploy(
        &stage(&[
            ("Open", &[]),
            ("Sent", &sent),
            ("Back", &back),
            ("Held", &held),
        ]),
        "",
    );
    let rows = || site.rows("", "status sent_code sent_by back_why held_note");
    assert_eq!(rows(), ["Open - - - -", "Sent none post - -"]);
    for wrong in [
        "Open x - - -",
        "Sent - x - -",
        "Back - - x x",
        "Gone - - - -",
    ] {
        assert_checked(site.try_write(2, &format!("a {wrong}"), None));
    }

    site.write(2, "a Back - - torn -");
    site.write(2, "b Sent 1Z - - -");
    site.write(2, "c Held - - - customs");
    for row in ["a Back", "b Sent", "c Held", "d Sent"] {
        site.write(1, row);
    }
    let kept = [
        "Back - - torn -",
        "Sent 1Z - - -",
        "Held - - - customs",
        "Sent none post - -",
    ];
    assert_eq!(rows(), kept);
    for moved in ["a Held", "b Back", "e Held"] {
        assert_checked(site.try_write(1, moved, None));
    }
    for row in ["a Sent", "b Open", "c Open"] {
        site.write(1, row);
    }
    assert_eq!(
        rows()[..3],
        ["Sent none post - -", "Open - - - -", "Open - - - -"]
    );

    // The enum and a field are renamed, and another field is removed.
    let sent = [text("number = none was code")];
    let phase = |all: &[(&str, &[Value])]| [flatten("stage", variants("phase was status", all))];
    let all = [
        ("Open", &[][..]),
        ("Sent", &sent),
        ("Back", &back),
        ("Held", &held),
    ];
    site.deploy(&phase(&all), "--keep ws.t.sent_by");
    site.write(2, "a Sent 2Z air - -");
    site.write(3, "a Sent 3Z - -");
    site.write(3, "b Sent 4Z - -");
    site.write(2, "c Back - - wet -");
    site.write(3, "d Open - - -");
    let rows = site.rows("", "phase sent_number sent_by back_why");
    assert_eq!(
        rows,
        [
            "Sent 3Z air -",
            "Sent 4Z post -",
            "Back - - wet",
            "Open - - -"
        ]
    );

    let fewer = phase(&[all[0], all[1], all[3]]);
    let refusal = site.try_deploy(&fewer, "").unwrap_err();
    let flags = "--drop ws.t.back_why --narrow ws.t.phase --retire ws.t.v2 --retire ws.t.v3";
    assert_eq!(suggested(&refusal).trim(), flags);
    site.write(1, "c Open");
    site.deploy(&fewer, flags);
    site.write(4, "c Held - late");
    site.write(1, "c Held");
    assert_eq!(site.rows("", "phase held_note")[2], "Held late");
    assert_checked(site.try_write(1, "c Back", None));
    site.app.build().unwrap();
}

fn nothing_is_left_behind_at_any_depth<S: Queries>() {
    let site = Site::<S>::new();
    let state = |is_new: bool| {
        let newer = |field: Value| is_new.then_some(field);
        let address = [text("city?")].into_iter().chain(newer(text("zip?")));
        let mut way = flatten(
            "way",
            variants("way", &[("Road", &[]), ("Air", &[text("flight")])]),
        );
        way["default"] = json!("Road");
        let sent = [flatten("to?", address.collect())].into_iter();
        let sent = Vec::from_iter(sent.chain(newer(way)));
        let inner = [text("fax?")].into_iter().chain(newer(text("mail?")));
        let outer = vec![text("name"), flatten("contact?", inner.collect())];
        [
            flatten(
                "status?",
                variants("status", &[("Open", &[]), ("Sent", &sent)]),
            ),
            flatten("owner?", outer),
        ]
    };
    site.deploy(&state(false), "");
    site.write(1, "a Sent - - -");
    site.write(1, "b - - - -");
    site.deploy(&state(true), "");
    let rows = || site.rows("", "status sent_zip sent_way sent_air_flight name mail");
    assert_eq!(rows(), ["Sent - Road - - -", "- - - - - -"]);
    assert_checked(site.try_write(2, "b - - - - 99 - - -", None));

    for id in ["a", "b"] {
        site.write(2, &format!("{id} Sent - ann - 99 Air LH1 a@b"));
    }
    site.write(1, "a Sent - bob -");
    site.write(1, "b - - - -");
    assert_eq!(rows(), ["Sent 99 Air LH1 bob a@b", "- - - - - -"]);
    site.write(1, "a Open - bob -");
    site.write(1, "b Sent - - -");
    assert_eq!(rows(), ["Open - - - bob a@b", "Sent - Road - - -"]);
}

fn children_keep_their_variants<S: Queries>(is_keyed: bool) {
    let site = Site::<S>::new();
    let mut sku = text("sku");
    sku["child_key"] = json!(is_keyed);
    let lines = |all: &[(&str, &[Value])]| [list("lines", vec![sku.clone(), status(all)])];
    let write = |version, rows: &[&str]| site.try_write(version, "a", Some(("lines", rows)));
    site.deploy(&lines(&[("Open", &[]), ("Sent", &[])]), "");
    site.deploy(
        &lines(&[
            ("Open", &[]),
            ("Sent", &[text("code = none")]),
            ("Back", &[text("why")]),
        ]),
        "",
    );
    write(2, &["x Back - torn", "y Sent 1Z -", "z Open - -"]).unwrap();

    write(1, &["z Sent", "y Sent", "x Back"]).unwrap();
    let rows = || site.rows("lines", "sku status sent_code back_why");
    let kept = ["z Sent none -", "y Sent 1Z -", "x Back - torn"];
    assert_eq!(rows(), kept);
    assert_checked(write(1, &["z Sent", "y Sent", "x Back", "w Back"]));
    match write(1, &["z Sent", "y Open", "x Open"]) {
        Ok(()) if is_keyed => assert_eq!(rows()[1..], ["y Open - -", "x Open - -"]),
        Err(error) if !is_keyed => assert!(error.contains("which it does not know"), "{error}"),
        outcome => panic!("{outcome:?}"),
    }
}

fn a_list_goes_with_its_variant<S: Queries>() {
    let site = Site::<S>::new();
    site.deploy(&[status(&[("Open", &[]), ("Sent", &[])])], "");
    let boxes = [list("boxes", vec![text("size")])];
    site.deploy(&[status(&[("Open", &[]), ("Sent", &boxes)])], "");
    for id in ["a", "b"] {
        (site.try_write(2, &format!("{id} Sent"), Some(("sent_boxes", &[id])))).unwrap();
    }
    site.write(1, "a Sent");
    site.write(1, "b Open");
    site.write(1, "b Sent");
    assert_eq!(site.rows("sent_boxes", "size"), ["a"]);
    site.app.build().unwrap();
}

macro_rules! on_server {
    ($server:ty) => {
        conformance_tests! {
            #[test]
            fn variants_and_their_fields_come_and_go() {
                super::variants_and_their_fields_come_and_go::<$server>();
            }

            #[test]
            fn nothing_is_left_behind_at_any_depth() {
                super::nothing_is_left_behind_at_any_depth::<$server>();
            }

            #[test]
            fn children_keep_their_variants() {
                super::children_keep_their_variants::<$server>(false);
                super::children_keep_their_variants::<$server>(true);
            }

            #[test]
            fn a_list_goes_with_its_variant() {
                super::a_list_goes_with_its_variant::<$server>();
            }
        }
    };
}

mod postgres {
    macro_rules! conformance_tests {
        ($($tests:tt)*) => { $($tests)* };
    }
    on_server!(crate::servers::OnPostgres);
}

mod sqlserver {
    use conformance_sqlserver::needs_server as conformance_tests;
    on_server!(crate::servers::OnSqlServer);
}

#[test]
fn a_tag_may_have_an_enum_type() {
    let site = Site::<OnPostgres>::new();
    let ty = "CREATE SCHEMA ws; CREATE TYPE ws.stage AS ENUM ('Open', 'Held');";
    site.app.put("sql/postgres/tenant/000_stage.sql", ty);
    site.server.run(ty).unwrap();
    let state = |all: &[(&str, &[Value])]| {
        let mut field = status(all);
        field["fields"][0]["value"]["sql_type"] = json!("ws.stage");
        [field]
    };
    site.deploy(&state(&[("Open", &[])]), "");
    site.deploy(&state(&[("Open", &[]), ("Held", &[text("note?")])]), "");
    assert_checked(site.try_write(2, "a Open x", None));
    site.write(2, "a Held x");
    site.write(1, "a Held");
    assert!(
        site.try_write(1, "b Held", None)
            .unwrap_err()
            .contains("invalid input value")
    );
    assert_eq!(site.rows("", "status::text held_note"), ["Held x"]);
}

#[test]
fn paths_name_the_tag_and_the_columns_of_variants() {
    let mut only = text("0");
    only["name"] = json!("");
    let mut field = status(&[("Sent", &[text("code")]), ("Back", &[only])]);
    field["fields"][2]["name"] = json!("back");
    let state = describe(&[field], &["status", "status.sent.code", "status.back"]);
    let plan = App::new().generate(&state, "").unwrap();
    for column in ["status", "sent_code", "back"] {
        let index = format!("ON ws.t ({column}");
        let script = script(&plan, Dialect::Postgres).unwrap();
        assert!(script.replace("\n    (", " (").contains(&index), "{column}");
    }
}

#[test]
fn a_change_that_would_lose_or_misplace_values_is_refused() {
    let (code, boxes) = ([text("code?")], [list("boxes", vec![text("size")])]);
    let with_default = |mut field: Value, default: &str| {
        field["default"] = json!(default);
        field
    };
    let old = [status(&[("Open", &[]), ("Sent", &code), ("Back", &boxes)])];
    let way = || flatten("way", variants("way", &[("Road", &[]), ("Air", &code)]));
    let mut relabelled = old.clone();
    relabelled[0]["fields"][0]["value"]["labels"][1] = json!("Gone");
    relabelled[0]["fields"][1]["variant"] = json!("Gone");
    let without_code = status(&[("Open", &[]), ("Sent", &[]), ("Back", &boxes)]);
    let without_boxes = status(&[("Open", &[]), ("Sent", &code), ("Back", &[])]);
    let renamed = status(&[("New", &[]), ("Sent", &code), ("Back", &boxes)]);
    for (new, expected) in [
        (
            vec![old[0].clone(), way()],
            "`way`: rows that are already stored need a value",
        ),
        (
            vec![old[0].clone(), with_default(way(), "Air")],
            "must be a variant without fields",
        ),
        (
            vec![
                old[0].clone(),
                with_default(flatten("m", vec![text("x")]), "y"),
            ],
            "a flattened struct has no `default`",
        ),
        (
            vec![without_code, text("sent_code?")],
            "into or out of a variant",
        ),
        (
            vec![without_boxes, list("back_boxes", vec![text("size")])],
            "into or out of a variant",
        ),
        (relabelled.to_vec(), "into or out of a variant"),
        (vec![renamed], "if the variant was renamed, give it `was"),
    ] {
        let app = App::new();
        app.generate(&describe(&old, &[]), "").unwrap();
        let refusal = app.generate(&describe(&new, &[]), "").unwrap_err();
        assert!(refusal.contains(expected), "no {expected:?} in: {refusal}");
    }
}

#[test]
fn a_list_of_labels_becomes_one_of_enums_with_data() {
    let site = Site::<OnPostgres>::new();
    let mut history = labels("history", &["Open", "Sent"]);
    history["list_prefix"] = json!("history_");
    site.deploy(&[history], "");
    let all = variants("status", &[("Open", &[]), ("Sent", &[text("code?")])]);
    site.deploy(&[list("history", all)], "");
    (site.try_write(2, "a", Some(("", &["Sent 1Z", "Open -"])))).unwrap();
    (site.try_write(1, "a", Some(("", &["Open", "Sent", "Sent"])))).unwrap();
    assert_eq!(
        site.rows("history", "status sent_code"),
        ["Open -", "Sent 1Z", "Sent -"]
    );
}
