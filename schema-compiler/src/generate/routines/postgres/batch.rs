//! PostgreSQL's set-based routines, which take an array for each parameter of the single ones.

use argentsea_catalog::Fill;

use super::{Declared, Function, declared, insert_from, on_conflict, selection};
use crate::generate::routines::batch::{EXPECTED_ETAG, GRAIN_KEY, NEW_ETAG, STATE_NAME, UNBATCHED};
use crate::generate::routines::{Interface, Routine, Rows};
use crate::generate::sql::{parenthesized, stacked, wrapped};

/// Planning each batch for its own size would take longer than running it.
const ONE_PLAN: &str = "SET plan_cache_mode = force_generic_plan";

pub fn routines(of: &Interface) -> impl Iterator<Item = Routine> {
    let read = of.is_batched.then(|| read(of));
    read.into_iter()
        .chain(of.has_batch_write().then(|| write(of)))
}

pub fn fills(of: &Interface) -> [Vec<Fill>; 2] {
    let claims = [STATE_NAME, GRAIN_KEY, EXPECTED_ETAG, NEW_ETAG];
    [
        Vec::from_iter([STATE_NAME, GRAIN_KEY].into_iter().chain(of.key_fills())),
        Vec::from_iter(claims.into_iter().chain(of.write_fills())),
    ]
}

fn spare(of: &Interface, name: &str) -> String {
    of.sql.ident(&of.spare(name, ""))
}

fn extra(of: &Interface, name: &str, ty: &str) -> Declared {
    (spare(of, name), ty.to_owned())
}

fn names(params: &[Declared]) -> Vec<String> {
    Vec::from_iter(params.iter().map(|(name, _)| name.clone()))
}

/// The arrays as a relation with their own names for its columns, perhaps numbered.
fn unnested(arrays: &[String], alias: &str, number: Option<&str>) -> String {
    let columns = Vec::from_iter(arrays.iter().cloned().chain(number.map(str::to_owned)));
    let lead = match number {
        Some(_) => format!("WITH ORDINALITY AS {alias} "),
        None => format!("AS {alias} "),
    };
    format!(
        "{}\n        {}",
        parenthesized("FROM unnest", arrays, 4),
        parenthesized(&lead, &columns, 8)
    )
}

fn read(of: &Interface) -> Routine {
    let (state, grain_keys) = (
        extra(of, "batch_state", "text"),
        extra(of, "batch_keys", "text[]"),
    );
    let keys = of.keys().map(|key| declared(of, &key.param, key, true));
    let params = Vec::from_iter([state.clone(), grain_keys.clone()].into_iter().chain(keys));

    let each = of.with_params(|value| format!("k.{}", value.param));
    let (mut results, mut selected, joins) = selection(&each);
    let item = spare(of, "batch_item");
    results.extend([
        (item.clone(), "integer".to_owned()),
        extra(of, "batch_found", "boolean"),
        extra(of, "batch_etag", "uuid"),
        extra(of, "batch_cleared", "boolean"),
    ]);
    let witness = of.witness();
    selected.push(format!(
        "k.{item}::integer, t.{witness} IS NOT NULL, e.etag, e.cleared"
    ));
    let body = format!(
        "    RETURN QUERY
    SELECT {}
    {}
    LEFT JOIN LATERAL orleans.etag_of_v1({}, k.{}) AS e ON true
    LEFT JOIN LATERAL (
        SELECT * FROM {} AS t WHERE {} LIMIT 1) AS t ON true{joins};",
        stacked(&selected, 11),
        unnested(&names(&params[1..]), "k", Some(&item)),
        state.0,
        grain_keys.0,
        of.own.name,
        each.of_key(&of.own, "t."),
    );
    let function = Function {
        settings: ONE_PLAN,
        ..Function::reading(&params, &results, body)
    };
    function.named(of, of.batch_verb(0))
}

/// For each child, its item and its place in that item's list; then its values.
fn list_params(of: &Interface, list: &Rows) -> Vec<Declared> {
    let field = list.part.name.trim_end_matches('_');
    let own = |name: &str| extra(of, &format!("batch_{field}_{name}"), "integer[]");
    let values = (list.values.iter()).map(|value| declared(of, &value.param, value, true));
    Vec::from_iter([own("items"), own("ordinals")].into_iter().chain(values))
}

fn write(of: &Interface) -> Routine {
    let claims = [
        extra(of, "batch_state", "text"),
        extra(of, "batch_keys", "text[]"),
        extra(of, "batch_expected_etags", "uuid[]"),
        extra(of, "batch_new_etags", "uuid[]"),
    ];
    let own = (of.own.values.iter()).map(|value| declared(of, &value.param, value, true));
    let own = Vec::from_iter(own);
    let lists = of.lists.iter().flat_map(|list| list_params(of, list));
    let params = Vec::from_iter(claims.iter().chain(&own).cloned().chain(lists));

    let (claimed, item) = (spare(of, "claimed"), spare(of, "batch_item"));
    let mut steps = vec![
        format!(
            "    {claimed} := orleans.etag_claim_batch_v1(\n        {});",
            wrapped(&names(&claims), 8)
        ),
        upsert(of, &names(&own), &claimed, &item),
    ];
    let mut variables = format!("    {claimed} integer[];");
    if !of.lists.is_empty() {
        let counter = spare(of, "claimed_item");
        variables += &format!("\n    {counter} integer;");
        steps.push(delete_lists(of, &claimed, &counter));
        steps.extend(of.lists.iter().map(|list| insert_list(of, list, &claimed)));
    }
    steps.push(format!("    RETURN QUERY SELECT unnest({claimed});"));
    if !of.knows_its_lists() {
        (variables, steps) = (String::new(), vec![format!("{UNBATCHED}\n    RETURN;")]);
    }
    let function = Function {
        returns: "SETOF integer".to_owned(),
        settings: &format!("{ONE_PLAN} SET lock_timeout = '100ms'"),
        variables,
        ..Function::writing(&params, steps.join("\n\n"))
    };
    function.named(of, of.batch_verb(1))
}

fn upsert(of: &Interface, arrays: &[String], claimed: &str, item: &str) -> String {
    let sent = of.with_params(|value| format!("k.{}", value.param));
    let inserted = sent.assignments("t.").into_iter();
    let (columns, values): (Vec<_>, Vec<_>) = inserted
        .filter_map(|assignment| Some((assignment.column, assignment.inserted?)))
        .unzip();
    let excluded = of.with_params(|value| format!("excluded.{}", of.sql.name(&value.column.item)));
    let updates = Vec::from_iter(
        (excluded.assignments("t.").into_iter())
            .filter_map(|it| Some(format!("{} = {}", it.column, it.updated?))),
    );
    format!(
        "    {}\n    SELECT {}\n    {}\n    WHERE k.{item} = ANY ({claimed})\n    {};",
        parenthesized(&format!("INSERT INTO {} AS t ", of.own.name), &columns, 4),
        wrapped(&values, 11),
        unnested(arrays, "k", Some(item)),
        on_conflict(of, &of.own, &updates)
    )
}

fn delete_lists(of: &Interface, claimed: &str, counter: &str) -> String {
    let each = of.with_params(|value| format!("{}[{counter}]", value.param));
    let deletes = of.lists.iter().map(|list| {
        let of_key = each.of_key(list, "c.");
        format!("        DELETE FROM {} AS c WHERE {of_key};\n", list.name)
    });
    format!(
        "    -- Key by key: a join that was planned while the table was small would go on scanning it.
    FOREACH {counter} IN ARRAY {claimed} LOOP\n{}    END LOOP;",
        String::from_iter(deletes)
    )
}

fn insert_list(of: &Interface, list: &Rows, claimed: &str) -> String {
    let arrays = names(&list_params(of, list));
    let sent = Vec::from_iter(arrays.iter().map(|array| format!("n.{array}")));
    let owner = of.with_params(|value| format!("{}[{}]", value.param, sent[0]));
    let columns = of.sql.names(list.values.iter().map(|value| value.column));
    format!(
        "    {}\n    {}\n    WHERE {} = ANY ({claimed});",
        insert_from(&owner, list, &columns, sent[1..].to_vec()),
        unnested(&arrays, "n", None),
        sent[0]
    )
}
