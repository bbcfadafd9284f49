//! `fill`, under the routines of older versions.

use argentsea_catalog::Dialect;
use serde_json::{Value, json};

use crate::app::{App, assert_refused, suggested};
use crate::running::{Running, next};
use crate::servers::{OnSqlServer, Server};
use crate::state::{With, described, field, list, optional, state, text};

fn filled(field: Value, fill: &str) -> Value {
    field.with(json!({ "fill": fill }))
}

fn names() -> [Value; 2] {
    [text("first"), text("last")]
}

fn full() -> Value {
    filled(text("whole"), "first || ' ' || last")
}

fn decimal(name: &str, scale: u8) -> Value {
    field(name, "Decimal").with(json!({ "value": { "size": { "Digits": [12, scale] } } }))
}

impl Running {
    /// Makes the calls, and gives the rows of a query as text.
    #[track_caller]
    fn after(&self, calls: &[&str], query: &str) -> Vec<String> {
        let calls = String::from_iter(calls.iter().map(|it| format!("SELECT FROM ws.{it};")));
        self.1.column(&format!(
            "SET ROLE orleans_writer; {calls} RESET ROLE; {query};"
        ))
    }
}

#[test]
fn an_older_node_keeps_a_filled_value_in_step_until_a_newer_one_sets_it() {
    const WHOLE: &str = "SELECT whole FROM ws.t ORDER BY id";
    let nodes = Running::new(&state("ws.t", names()));
    nodes.after(&["write_t_v1(1, 'Ada', 'King')"], "SELECT");
    nodes.deploy(&state("ws.t", [&names()[..], &[full()]].concat()), "");
    let created = "checked_write_t_v1(2, 'Al', 'Tu', '2', NULL, gen_random_uuid(), false)";
    let batched = "batch_write_t_v1(true, '{3}', '{Bo}', '{Li}', '{3}', '{NULL}', ARRAY[gen_random_uuid()], '{false}')";
    assert_eq!(
        nodes.after(&[created, batched], WHOLE),
        ["Ada King", "Al Tu", "Bo Li"]
    );
    let calls = [
        "write_t_v2(2, 'Al', 'Tu', 'al tu')",
        "write_t_v1(1, 'Ada', 'Byron')",
        "write_t_v1(2, 'Alan', 'Tu')",
    ];
    assert_eq!(nodes.after(&calls, WHOLE), ["Ada Byron", "al tu", "Bo Li"]);

    // The formula outlasts a rename, and one `fill` can build on another.
    let given = text("given").with(json!({ "was": "first" }));
    let size = filled(field("size", "I32"), "length(whole) * 2");
    nodes.deploy(&state("ws.t", [given, text("last"), full(), size]), "");
    let calls = [
        "write_t_v1(1, 'A', 'B')",
        "write_t_v1(2, 'C', 'D')",
        "write_t_v1(4, 'Ed', 'F')",
    ];
    let both = nodes.after(&calls, "SELECT whole || size FROM ws.t ORDER BY id");
    assert_eq!(both, ["A B6", "al tu10", "Bo Li10", "Ed F8"]);
    let too_long = "SELECT ws.write_t_v1(5, 'ten letter', 'ten letter');";
    assert_refused(nodes.1.run(too_long), "too long");
}

#[test]
fn the_sources_can_be_kept_or_dropped_in_the_same_step() {
    const WHOLE: &str = "SELECT whole FROM ws.t ORDER BY id";
    let new = state("ws.t", [full()]);
    let nodes = Running::new(&state("ws.t", names()));
    nodes.after(&["write_t_v1(1, 'Ada', 'King')"], "SELECT");
    let bare = nodes
        .0
        .generate(&described(&new), "--keep ws.t.first --keep ws.t.last");
    assert_refused(bare, "`--keep ws.t.first=VALUE`");
    nodes.deploy(&new, "--keep ws.t.first=? --keep ws.t.last=");
    let calls = ["write_t_v2(2, 'Al Tu')", "write_t_v1(3, 'Bo', 'Li')"];
    assert_eq!(nodes.after(&calls, WHOLE), ["Ada King", "Al Tu", "Bo Li"]);
    assert_eq!(
        nodes.after(&[], "SELECT first || last FROM ws.read_t_v1(2)"),
        ["?"]
    );
    nodes.deploy(&new, "--drop ws.t.first --drop ws.t.last --retire ws.t.v1");
    assert_eq!(nodes.after(&[], WHOLE), ["Ada King", "Al Tu", "Bo Li"]);

    let nodes = Running::new(&state("ws.t", names()));
    nodes.after(&["write_t_v1(1, 'Ada', 'King')"], "SELECT");
    let refusal = nodes.0.generate(&described(&new), "").unwrap_err();
    nodes.deploy(&new, suggested(&refusal));
    assert_eq!(
        nodes.after(&[], "SELECT t::text FROM ws.read_t_v2(1) AS t"),
        ["Ada King"]
    );
    // A dialect that is started later has no use for it.
    Running::new(&new);
}

fn priced(more: &[Value]) -> Value {
    let line = [&[text("sku"), field("cents", "I32")], more].concat();
    let keyed = [
        &[
            text("sku").with(json!({ "child_key": true })),
            field("cents", "I32"),
        ],
        more,
    ]
    .concat();
    state("ws.t", [list("lines", line), list("parts", keyed)])
}

#[test]
fn children_are_filled_too() {
    const PRICES: &str = "SELECT linesprice::text || partsprice::text FROM ws.read_t_v2(1)";
    let nodes = Running::new(&priced(&[]));
    nodes.after(
        &["write_t_v1(1, '{a,b}', '{100,250}', '{a,b}', '{100,250}')"],
        "SELECT",
    );
    nodes.deploy(&priced(&[filled(decimal("price", 2), "cents * 0.01")]), "");
    assert_eq!(nodes.after(&[], PRICES), ["{1.00,2.50}{1.00,2.50}"]);
    let edited = "write_t_v1(1, '{b,a,c}', '{250,101,5}', '{b,a,c}', '{250,101,5}')";
    assert_eq!(
        nodes.after(&[edited], PRICES),
        ["{2.50,1.01,0.05}{2.50,1.01,0.05}"]
    );
    let calls = [
        "write_t_v2(1, '{a}', '{1}', '{9}', '{a}', '{1}', '{9}')",
        "write_t_v1(1, '{b,a}', '{2,1}', '{b,a}', '{2,3}')",
    ];
    assert_eq!(nodes.after(&calls, PRICES), ["{0.02,9.00}{0.02,9.00}"]);
    assert_refused(
        nodes
            .1
            .run("SELECT ws.write_t_v1(1, '{b,a}', '{2,3}', '{}', '{}');"),
        "AS020",
    );
}

#[test]
fn a_field_within_an_option_is_filled_where_that_is_some() {
    let with = |more: &[Value]| {
        let fields = [&names()[..], more].concat();
        state(
            "ws.t",
            [json!({ "label": "owner: O", "optional": true, "fields": fields })],
        )
    };
    let nodes = Running::new(&with(&[]));
    nodes.after(
        &["write_t_v1(1, 'A', 'B')", "write_t_v1(2, NULL, NULL)"],
        "SELECT",
    );
    nodes.deploy(
        &with(&[filled(text("whole"), "coalesce(first || last, '-')")]),
        "",
    );
    let all = "SELECT coalesce(whole, 'none') FROM ws.t ORDER BY id";
    assert_eq!(
        nodes.after(
            &["write_t_v1(3, NULL, NULL)", "write_t_v1(4, 'C', 'D')"],
            all
        ),
        ["AB", "none", "none", "CD"]
    );
    let calls = [
        "write_t_v1(1, NULL, NULL)",
        "write_t_v1(2, 'E', 'F')",
        "write_t_v1(4, 'C', 'G')",
    ];
    assert_eq!(nodes.after(&calls, all), ["none", "EF", "none", "CG"]);
}

fn sources() -> Vec<Value> {
    let plan = field("plan", "Label").with(json!({ "value": { "labels": ["Free", "Paid"] } }));
    vec![
        text("name"),
        optional(text("nick")),
        field("cents", "I32"),
        plan,
    ]
}

/// Each field with its formula, and its value for `(' Ada ', NULL, 250, 'Paid')`.
fn formulas() -> Vec<(Value, &'static str)> {
    vec![
        (
            filled(text("a"), "upper(trim(name) || 'é') || '#' || cents"),
            "ADAÉ#250",
        ),
        (
            filled(text("b"), "coalesce(nick, lower(name), 'x')"),
            " ada ",
        ),
        (
            filled(
                field("c", "I64"),
                "CASE WHEN plan = 'Paid' THEN cents + 1 ELSE 0 END",
            ),
            "251",
        ),
        (filled(decimal("d", 3), "cents * 0.001"), "0.250"),
        (
            filled(
                sources()[3]
                    .clone()
                    .with(json!({ "label": "e: T", "name": "e" })),
                "plan",
            ),
            "Paid",
        ),
    ]
}

fn with_formulas() -> Value {
    let flag = filled(field("f", "Bool"), "nick IS NULL AND cents > 9");
    let fields = formulas().into_iter().map(|it| it.0).chain([flag]);
    state("ws.t", Vec::from_iter(sources().into_iter().chain(fields)))
}

#[test]
fn a_formula_gives_stored_and_new_rows_the_same_value() {
    let nodes = Running::new(&state("ws.t", sources()));
    nodes.after(&["write_t_v1(1, ' Ada ', NULL, 250, 'Paid')"], "SELECT");
    nodes.deploy(&with_formulas(), "");
    let calls = [
        "write_t_v1(2, ' Ada ', NULL, 250, 'Paid')",
        "write_t_v1(3, 'x', 'y', 1, 'Free')",
        "write_t_v1(3, ' Ada ', NULL, 250, 'Paid')",
    ];
    let expected = Vec::from_iter(formulas().iter().map(|it| it.1));
    assert_eq!(
        nodes.after(&calls, "SELECT a, b, c, d, e FROM ws.t WHERE f"),
        expected.repeat(3)
    );
}

conformance_sqlserver::needs_server! {
    #[test]
    fn formulas_hold_on_sql_server() {
        let (app, server) = (App::new(), OnSqlServer::new());
        let step = |state: &Value, flags| server.deploy(&next(&app, state, flags, Dialect::SqlServer)).unwrap();
        step(&state("ws.t", sources()), "");
        server.run("EXEC ws.WritetV1 1, N' Ada ', NULL, 250, N'Paid'").unwrap();
        step(&with_formulas(), "");
        server.run(
            "EXEC ws.WritetV1 2, N' Ada ', NULL, 250, N'Paid'; EXEC ws.WritetV1 3, N'x', N'y', 1, N'Free';
             EXEC ws.WritetV1 3, N' Ada ', NULL, 250, N'Paid';",
        ).unwrap();
        let expected = Vec::from_iter(formulas().iter().map(|it| it.1)).join("|");
        let all = "SELECT CONCAT(a, N'|', b, N'|', c, N'|', d, N'|', e) FROM ws.t WHERE f = 1";
        assert_eq!(server.query(all).unwrap(), [&*expected; 3]);
        let kept = "UPDATE ws.t SET a = N'ada#250'; EXEC ws.WritetV1 1, N'z', NULL, 1, N'Free'; SELECT a + b FROM ws.t WHERE id = 1";
        assert_eq!(server.query(kept).unwrap(), ["ada#250z"]);

        let only = state("ws.t", [filled(text("g"), "b || plan")]);
        let refusal = app.generate(&described(&only), "").unwrap_err();
        step(&only, suggested(&refusal));
        assert_eq!(server.query("EXEC ws.ReadtV3 1").unwrap(), ["zFree"]);
    }
}

#[test]
fn a_formula_that_could_fail_or_round_is_refused() {
    let app = App::new();
    let lines = list("lines", [text("sku")]);
    let with = |more: &[Value]| {
        described(&state(
            "ws.t",
            [&sources()[..], std::slice::from_ref(&lines), more].concat(),
        ))
    };
    app.generate(&with(&[]), "").unwrap();
    for (new, expected) in [
        (filled(text("x"), "nmae"), "did you mean `name`?"),
        (filled(text("x"), "nick || name"), "can be NULL"),
        (
            filled(text("x"), "CASE WHEN cents > 0 THEN name END"),
            "can be NULL",
        ),
        (
            filled(text("x"), "name; DROP TABLE ws.t"),
            "write SQL such as",
        ),
        (filled(text("x"), "pg_sleep(1)"), "a `fill` has fields"),
        (
            filled(text("x"), "trim(LEADING 'x' FROM name)"),
            "a `fill` has fields",
        ),
        (
            filled(text("x"), "lines.sku"),
            "other fields of its own row",
        ),
        (filled(text("x"), "x"), "other fields of its own row"),
        (filled(text("x"), "y"), "is not stored before it"),
        (filled(field("x", "I32"), "cents * 0.5"), "would be rounded"),
        (filled(field("x", "I32"), "name"), "no integer or decimal"),
        (
            filled(field("x", "Date"), "name"),
            "cannot hold as they are",
        ),
        (filled(field("x", "Json"), "name"), "give it a `default`"),
    ] {
        let later = text("y").with(json!({ "default": "" }));
        assert_refused(app.generate(&with(&[new, later]), ""), expected);
    }
}
