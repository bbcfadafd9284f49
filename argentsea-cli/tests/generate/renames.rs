//! `was` on a state.

use argentsea_catalog::Dialect;
use argentsea_cli::Plan;
use serde_json::{Value, json};

use crate::app::{App, assert_refused, script};
use crate::servers::{OnPostgres, OnSqlServer, Server};
use crate::state::{With, described, field, list, optional, state, text};

fn order(table: &str, was: &str) -> Value {
    let rank = field("rank", "U16").with(json!({ "default": "0" }));
    state(table, [text("name"), rank, list("lines", [text("sku")])]).with(json!({
        "state_name": "ws.t", "indexes": [["name"], ["lines.sku"]],
        "was": Vec::from_iter(was.split_terminator('.')),
    }))
}

/// The next script, which must leave a crate that builds.
fn step(app: &App, state: &Value, flags: &str) -> Plan {
    let plan = app.generate(&described(state), flags).unwrap();
    app.build().unwrap();
    assert_eq!(app.generate(&described(state), "").unwrap().scripts, []);
    plan
}

#[test]
fn rows_etags_and_tombstones_stay_and_old_nodes_go_on() {
    const ETAG: &str = "'00000000-0000-4000-8000-00000000000a'";
    let (app, server) = (App::new(), OnPostgres::new());
    let deploy = |state: &Value, flags| {
        let plan = step(&app, state, flags);
        server
            .run(script(&plan, Dialect::Postgres).unwrap())
            .unwrap();
    };
    let as_node = |sql: &str| server.column(&format!("SET ROLE orleans_writer; {sql};"));
    let etags = |read: &str| {
        as_node(&format!(
            "SELECT record_etag FROM generate_series(1, 2) AS k, {read}(k, k::text)"
        ))
    };
    deploy(&order("ws.t", ""), "");
    as_node(&format!(
        "SELECT FROM ws.write_t_v1(1, 'a', 1, '{{x,y}}');
         SELECT FROM ws.checked_clear_t_v1(2, '2', NULL, {ETAG}, false);"
    ));
    let before = etags("ws.checked_read_t_v1");
    assert_eq!(before.len(), 2);

    // Its list's old name, another schema with a new field, and a name that is too long.
    let mut wider = order("shop.purchase", "ws.t_lines");
    wider["fields"]
        .as_array_mut()
        .unwrap()
        .push(optional(text("note")));
    let long = format!("shop.{}", "long".repeat(15));
    let back = wider
        .clone()
        .with(json!({ "schema": "ws", "table": "t", "was": long.split_once('.') }));
    deploy(&order("ws.t_lines", "ws.t"), "");
    deploy(&wider, "");
    assert_eq!(etags("ws.checked_read_t_v1"), before);
    assert_eq!(etags("shop.checked_read_purchase_v3"), before);

    // All that is named after the table is named as in one that never had another name.
    let names = |server: &OnPostgres| {
        server.column(
            "SELECT relname FROM pg_class WHERE relnamespace = 'shop'::regnamespace
             UNION ALL SELECT conname FROM pg_constraint WHERE connamespace = 'shop'::regnamespace AND contype <> 'n'
             UNION ALL SELECT tgfoid::regproc::text FROM pg_trigger WHERE tgname ~ '^argentsea' ORDER BY 1",
        )
    };
    let (fresh, other) = (step(&App::new(), &wider, ""), OnPostgres::new());
    other
        .run(script(&fresh, Dialect::Postgres).unwrap())
        .unwrap();
    assert_eq!(names(&server), names(&other));

    as_node(
        "SELECT FROM shop.write_purchase_v3(1, 'b', 2, 'new', '{z}'); SELECT FROM ws.write_t_v1(1, 'c', 2, '{z,w}')",
    );
    assert_eq!(
        as_node("SELECT r::text FROM shop.read_purchase_v3(1) AS r"),
        ["(c,2,new,\"{z,w}\")"]
    );
    assert_eq!(
        as_node("SELECT r::text FROM ws.read_t_lines_v2(1) AS r"),
        ["(c,2,\"{z,w}\")"]
    );
    let written = etags("ws.checked_read_t_v1");
    server
        .run("DELETE FROM shop.purchase_lines WHERE sku = 'w';")
        .unwrap();
    assert_ne!(etags("ws.checked_read_t_v1"), written);
    let reported = server.column("SET ROLE orleans_reporter; SELECT sku FROM shop.purchase_lines");
    assert_eq!(reported, ["z"]);

    deploy(
        &wider.with(json!({ "table": long[5..], "was": ["shop", "purchase"] })),
        "",
    );
    deploy(&back, "--retire ws.t.v2");
    assert_eq!(
        as_node("SELECT r::text FROM ws.read_t_v1(1) AS r"),
        ["(c,2,{z})"]
    );
    assert_eq!(as_node("SELECT note FROM ws.read_t_v5(1)"), ["new"]);
    assert_refused(
        server.run("SELECT ws.read_t_lines_v2(1);"),
        "does not exist",
    );
}

conformance_sqlserver::needs_server! {
    #[test]
    fn old_nodes_go_on_in_sql_server() {
        let (app, server) = (App::new(), OnSqlServer::new());
        let deploy = |state: Value| {
            let plan = step(&app, &state, "");
            server.deploy(script(&plan, Dialect::SqlServer).unwrap()).unwrap();
        };
        let write = |version: &str, name: &str| {
            let (table, number) = version.split_at(1);
            server.run(&format!(
                "DECLARE @l ws.{table}lines{number}; INSERT INTO @l VALUES (1, N'x'); EXEC ws.Write{version} 1, N'{name}', 1, @l;"
            )).unwrap();
        };
        deploy(order("ws.t", "").with(json!({ "indexes": [] })));
        write("tV1", "a");
        let etag = server.query("SELECT CAST(Etag AS nvarchar(40)) FROM ws.t").unwrap();
        deploy(order("ws.u", "ws.t").with(json!({ "indexes": [] })));
        assert_eq!(server.query("SELECT CAST(Etag AS nvarchar(40)) FROM ws.u").unwrap(), etag);
        write("uV2", "b");
        assert_eq!(server.query("EXEC ws.ReadtV1 1").unwrap(), ["b", "x"]);
        write("tV1", "c");
        assert_eq!(server.query("EXEC ws.ReaduV2 1").unwrap(), ["c", "x"]);
    }
}

#[test]
fn a_rename_is_never_guessed_and_the_stored_name_never_changes() {
    let app = App::new();
    step(&app, &order("ws.t", ""), "");
    let named_after_table = |was| order("ws.u", was).with(json!({ "state_name": "ws.u" }));
    let refusal = |state: Value| app.generate(&described(&state), "");
    assert_refused(
        refusal(named_after_table("")),
        "give the struct `was = \"ws.t\", name = \"ws.t\"`",
    );
    assert_refused(
        refusal(named_after_table("ws.t")),
        "give it `name = \"ws.t\"`",
    );
    assert_refused(refusal(order("ws.u", "ws.tt")), "no generated tenant table");

    let with_another = |other: Value| {
        let other = other.with(json!({ "ident": "Other" }));
        app.generate(
            &[described(&order("ws.u", "ws.t")), described(&other)].concat(),
            "",
        )
    };
    assert_refused(
        with_another(order("ws.v", "ws.t")),
        "let only one have it as its `was`",
    );
    step(&app, &order("ws.u", "ws.t"), "");
    // The old name is free once the routines that have it are retired.
    assert_refused(
        with_another(state("ws.t", [])),
        "give this state another `name`",
    );
    let successor = state("ws.t", []).with(json!({ "state_name": "next" }));
    assert_refused(
        with_another(successor.clone()),
        "already creates `ws.read_t_v1`",
    );
    step(&app, &order("ws.u", "ws.t"), "--retire ws.u.v1");
    with_another(successor.clone()).unwrap();
    assert_eq!(with_another(successor).unwrap().scripts, []);
    app.build().unwrap();
}

#[test]
fn older_versions_keep_their_table_types_in_the_old_schema() {
    let app = App::new();
    step(&app, &order("ws.t", ""), "");
    let plan = step(&app, &order("shop.u", "ws.t"), "");
    let script = script(&plan, Dialect::SqlServer).unwrap();
    let (older, newer) = script.split_once("-- Version 2").unwrap();
    assert!(
        older.contains("[ws].[tlinesV1] READONLY") && !older.contains("[shop].[t"),
        "{older}"
    );
    assert!(
        newer.contains("GRANT SELECT ON [shop].[ulines]") && !newer.contains("[ws]"),
        "{newer}"
    );
}
