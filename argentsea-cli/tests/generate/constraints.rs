//! Constraints and finders: what is refused, the order of scripts, and how they change.

use argentsea_catalog::Dialect;
use argentsea_cli::{Description, Plan};
use serde_json::{Value, json};

use crate::app::{App, script, suggested};
use crate::servers::{OnPostgres, OnSqlServer, Server};
use crate::state::{With, described, field, list, optional, state, text};

fn all(states: &[Value]) -> Vec<Description> {
    states.iter().flat_map(described).collect()
}

fn indexed(state: Value, fields: &[&str], options: Value) -> Value {
    let mut state = state;
    state["indexes"].as_array_mut().unwrap().push(json!(fields));
    let mut all = state["index_options"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    all.push(options);
    state.with(json!({ "index_options": all }))
}

fn refers(field: Value, table: &str, state_name: &str) -> Value {
    let (schema, name) = table.split_once('.').unwrap();
    let target =
        json!({ "scope": "Tenant", "schema": schema, "table": name, "state_name": state_name });
    field.with(json!({ "references": target }))
}

fn to(name: &str, table: &str) -> Value {
    refers(optional(field(name, "I32")), table, table)
}

/// A crate, and a database that has had its scripts.
struct Site<S>(App, S);

impl<S: Server> Site<S> {
    fn new() -> Self {
        Self(App::new(), S::new())
    }

    fn deploy(&self, states: &[Value], flags: &str) -> Plan {
        let plan = self
            .0
            .generate(&all(states), flags)
            .unwrap_or_else(|it| panic!("{it}"));
        for (_, text) in (plan.scripts.iter()).filter(|it| it.0.contains(S::DIALECT.keyword())) {
            self.1.run(text).unwrap_or_else(|it| panic!("{it}\n{text}"));
        }
        self.0.build().unwrap();
        assert!(
            self.0
                .generate(&all(states), "")
                .unwrap()
                .scripts
                .is_empty()
        );
        plan
    }

    fn refuses(&self, sql: &str, constraint: [&str; 2]) {
        let refusal = self.1.run(sql).unwrap_err().to_lowercase();
        assert!(
            refusal.contains(&constraint[S::DIALECT as usize].to_lowercase()),
            "{refusal}"
        );
    }
}

#[test]
fn a_condition_that_cannot_be_written_safely_is_refused() {
    let tier =
        text("tier").with(json!({ "value": { "family": "Label", "labels": ["Free", "Paid"] } }));
    let (total, day) = (field("total", "Decimal"), field("day", "Date"));
    let lines = list("lines", [field("qty", "I16")]);
    let order = state(
        "ws.order",
        [
            text("name"),
            tier,
            total,
            day,
            field("notes", "Json"),
            lines,
        ],
    );
    for (check, expected) in [
        ("totl >= 0", "did you mean `total`?"),
        ("total >=", "write SQL such as"),
        ("total > 0; DROP TABLE ws.order", "Expected: EOF"),
        ("total > (SELECT 1)", "cannot be written alike"),
        ("name LIKE 'a%'", "cannot be written alike"),
        ("total / 2 > 0", "cannot be written alike"),
        ("length(DISTINCT name) > 0", "cannot be written alike"),
        ("total", "is not a `bool`"),
        ("total = NULL", "write `IS NULL`"),
        ("1 = 1", "two constants"),
        ("total > 'a'", "it takes a number"),
        ("lines.qty < 40000", "a whole number that it can hold"),
        ("tier = 'free'", "one of 'Free', 'Paid'"),
        ("day < 'now'", "a date such as"),
        ("name < 'b'", "no number, date or time"),
        ("name = total", "different types"),
        ("notes = '[]'", "only `IS NULL`"),
        ("lines.qty < total", "sees only one row"),
        ("total * total > 0", "SQL Server would round"),
    ] {
        let order = order.clone().with(json!({ "checks": [check] }));
        let refusal = App::new().generate(&described(&order), "").unwrap_err();
        assert!(
            refusal.contains(expected) && refusal.contains(check),
            "{refusal}"
        );
    }
    for (fields, options, expected) in [
        (
            &["notes"][..],
            json!({ "unique": true }),
            "do not compare alike",
        ),
        (
            &["total"],
            json!({ "ignore_case": true }),
            "none of its fields is text",
        ),
        (&["total", "lines.qty"], json!({}), "different tables"),
        (
            &["total"],
            json!({ "unique": true, "condition": "name = 'a'" }),
            "cannot filter",
        ),
        (
            &["name"],
            json!({ "unique": true, "condition": "id = 1 OR id = 2" }),
            "cannot filter",
        ),
    ] {
        let order = indexed(order.clone(), fields, options);
        let refusal = App::new().generate(&described(&order), "").unwrap_err();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_reference_needs_a_table_with_its_type_in_its_database() {
    let common = to("one", "ws.b").with(json!({ "references": { "scope": "Common" } }));
    for (field, expected) in [
        (
            refers(field("one", "I64"), "ws.b", "ws.b"),
            "stored as (bigint), and the key of `ws.b` as (integer)",
        ),
        (
            to("one", "ws.c"),
            "no script of this database creates `ws.c`",
        ),
        (common, "in another database"),
    ] {
        let refusal = App::new().generate(&all(&[state("ws.a", [field]), state("ws.b", [])]), "");
        let refusal = refusal.unwrap_err();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

fn scripts_follow_references<S: Server>() {
    let site = Site::<S>::new();
    let (a, c) = (
        state("ws.a", [to("b", "ws.b")]),
        state("ws.c", [to("b", "ws.b")]),
    );
    let b = state("ws.b", [list("links", [to("c", "ws.c")])]);
    let plan = site.deploy(&[a.clone(), b, c], "");
    let names = plan
        .scripts
        .iter()
        .filter_map(|it| it.0.strip_prefix("sql/postgres/tenant/"));
    let expected = [
        "001_create_c.sql",
        "002_create_b.sql",
        "003_create_a.sql",
        "004_alter_c.sql",
    ];
    assert_eq!(Vec::from_iter(names), expected);
    site.refuses(
        "INSERT INTO ws.c (id, b) VALUES (1, 1);",
        ["c_b_fkey", "FK_c_b"],
    );

    // The constraint follows its table's new name.
    let renamed = |name| refers(optional(field(name, "I32")), "ws.z", "ws.b");
    let z = state("ws.z", [list("links", [to("c", "ws.c")])]);
    let z = z.with(json!({ "was": ["ws", "b"], "state_name": "ws.b" }));
    let (a, c) = (state("ws.a", [renamed("b")]), state("ws.c", [renamed("b")]));
    let plan = site.deploy(&[a.clone(), z, c.clone()], "");
    assert!(!plan.scripts.iter().any(|it| it.1.contains("FOREIGN KEY")));
    site.refuses(
        "INSERT INTO ws.a (id, b) VALUES (1, 1);",
        ["a_b_fkey", "FK_a_b"],
    );
    site.1
        .run("INSERT INTO ws.z (id) VALUES (1); INSERT INTO ws.a (id, b) VALUES (1, 1);")
        .unwrap();

    let refusal = site.0.generate(&all(&[a, c]), "--drop ws.z").unwrap_err();
    assert!(refusal.contains("still refers to it in `b`"), "{refusal}");
    let c = state("ws.c", [optional(field("b", "I32"))]);
    site.deploy(&[c], "--drop ws.a --drop ws.z --drop ws.c.references.b");
}

fn with_rules(name: Value, rank: Value, least: i32) -> Value {
    let (own, other) = (
        name["name"].as_str().unwrap().to_owned(),
        rank["name"].as_str().unwrap().to_owned(),
    );
    let state =
        state("ws.t", [name, rank]).with(json!({ "checks": [format!("{other} >= {least}")] }));
    let partial = json!({ "unique": true, "condition": format!("{other} > 1"), "name": "by_name" });
    indexed(
        indexed(state, &[&own], partial),
        &[&other],
        json!({ "name": "by_rank" }),
    )
}

fn rules_outlast_a_change_of_type<S: Server>() {
    let site = Site::<S>::new();
    site.deploy(&[with_rules(text("name"), field("rank", "I16"), 0)], "");
    let name = optional(text("name")).with(json!({ "value": { "size": { "Len": 30 } } }));
    site.deploy(&[with_rules(name, field("rank", "I32"), 0)], "");
    site.1
        .run("INSERT INTO ws.t (id, rank) VALUES (1, 5), (2, 5);")
        .unwrap();
    site.refuses("UPDATE ws.t SET name = 'a';", ["t_name_key", "UQ_t_name"]);
    site.refuses("UPDATE ws.t SET rank = -1;", ["t_rank_rule", "CR_t_rank"]);
}

fn rules_change_under_running_nodes<S: Server>() {
    let site = Site::<S>::new();
    let (name, rank) = (text("name"), field("rank", "I16"));
    site.deploy(&[state("ws.t", [name.clone(), rank.clone()])], "");
    site.1
        .run("INSERT INTO ws.t (id, name, rank) VALUES (1, 'a', 2), (2, 'a', 1);")
        .unwrap();
    let added = site.deploy(&[with_rules(name, rank, 0)], "");
    assert!(!script(&added, S::DIALECT).unwrap().contains("Version 2"));
    let (unique, check) = (["t_name_key", "UQ_t_name"], ["t_rank_rule", "CR_t_rank"]);
    site.refuses("UPDATE ws.t SET rank = 2;", unique);

    let title = text("title").with(json!({ "was": "name" }));
    let level = field("level", "I16").with(json!({ "was": "rank" }));
    site.deploy(&[with_rules(title.clone(), level.clone(), 0)], "");
    site.refuses("UPDATE ws.t SET level = 2;", unique);
    site.refuses("UPDATE ws.t SET level = -1;", check);

    let changed = [with_rules(title.clone(), level.clone(), -1)];
    let refusal = site.0.generate(&all(&changed), "").unwrap_err();
    assert_eq!(suggested(&refusal).trim(), "--drop ws.t.check.level");
    site.deploy(&changed, suggested(&refusal));
    site.1
        .run("UPDATE ws.t SET level = -1 WHERE id = 2;")
        .unwrap();

    // The first version's finder outlives its index, until it is retired.
    let bare = [state("ws.t", [title, level])];
    let refusal = site.0.generate(&all(&bare), "").unwrap_err();
    assert_eq!(
        suggested(&refusal).matches("--drop").count(),
        3,
        "{refusal}"
    );
    site.deploy(&bare, suggested(&refusal));
    site.1.run("UPDATE ws.t SET level = 2;").unwrap();
    let find = match S::DIALECT {
        Dialect::Postgres => {
            "DO $$ BEGIN ASSERT (SELECT array_agg(found_2) FROM ws.find_t_by_name_v1(
                 '=*', true, 9, 1, false, false, 'a', NULL, NULL, NULL)) = '{2,1}'; END $$;"
        }
        Dialect::SqlServer => "EXEC ws.FindtByNameV1 N'=*', 1, 9, 1, 0, 0, N'a', NULL, NULL, NULL;",
    };
    site.1.run(find).unwrap();
    site.deploy(&bare, "--retire ws.t.v1");
    assert!(site.1.run(find).is_err());
}

#[test]
fn on_postgres() {
    scripts_follow_references::<OnPostgres>();
    rules_change_under_running_nodes::<OnPostgres>();
    rules_outlast_a_change_of_type::<OnPostgres>();
}

conformance::needs_server! {
    #[test]
    fn on_sqlserver() {
        rules_change_under_running_nodes::<OnSqlServer>();
        scripts_follow_references::<OnSqlServer>();
    }

    #[test]
    fn a_change_of_type_on_sqlserver() {
        rules_outlast_a_change_of_type::<OnSqlServer>();
    }
}
