//! PostgreSQL's finders. Each row is that of the checked read, then the record's terms and key.

use argentsea_catalog::Base;
use argentsea_schema::__private::generated::Domain;

use super::checked::versioned;
use super::function::Function;
use crate::generator::routines::finder::FinderSql;
use crate::generator::routines::routine::RoutineSql;
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{indented, stacked, wrapped};

/// With sorting discouraged, a step goes through the index whatever the statistics say. That
/// inflates the costs by which the server would choose to compile a query.
const SETTINGS: &str = "SET plan_cache_mode = force_custom_plan SET jit = off
SET enable_sort = off SET enable_incremental_sort = off";

pub fn routines(of: &VersionSql) -> Vec<RoutineSql> {
    let variable = |of: &VersionSql, name: &str| of.sql.ident(&of.spare(name));
    FinderSql::all(of, variable).iter().map(routine).collect()
}

fn routine(finder: &FinderSql) -> RoutineSql {
    let (of, sql) = (finder.of, finder.of.sql);
    // Without a size, so that a value that no row could hold is simply not found.
    let ty = |domain: &Domain| match domain.base(sql.dialect) {
        Some(Base::VarChar) => "text".to_owned(),
        _ => domain.type_name.clone(),
    };
    let [steps, descending, size, page, start] = [
        "steps",
        "descending",
        "page_size",
        "page_rows",
        "step_start",
    ]
    .map(|it| finder.variable(it));
    let tests = Vec::from_iter((0..finder.columns.len()).map(|at| finder.numbered("test", at)));
    let letters = (tests.iter().enumerate())
        .map(|(at, test)| format!("{test} := substr({steps}, {start} + {at}, 1);"));
    let distinct = Vec::from_iter(finder.sorted_by().iter().map(|it| finder.value(*it, "c.")));
    let distinct = match finder.is_of_list() {
        true => format!("DISTINCT ON ({}) ", distinct.join(", ")),
        false => String::new(),
    };
    let [forward, backward] = [false, true].map(|is_descending| {
        let step = finder.step("", is_descending);
        let select = format!("SELECT {distinct}c.ctid\n{step}\nLIMIT {size} - cardinality({page})");
        format!("{page} := {page} || ARRAY(\n{});", indented(&select, 16))
    });

    // The row that the index gave is `f`, and the state's own is `t`.
    let each = of.with_params(|value| format!("t.{}", sql.name(&value.column.item)));
    let (mut results, mut selected, joins) = versioned(&each, "NULL");
    let (alias, root) = match finder.is_of_list() {
        false => ("t", String::new()),
        true => (
            "f",
            format!(
                "\n    CROSS JOIN LATERAL (SELECT * FROM {} AS t WHERE {} LIMIT 1) AS t",
                of.own.name,
                each.of_key(finder.rows, "f.")
            ),
        ),
    };
    let mut found = Vec::new();
    for (position, (term, domain)) in finder.columns.iter().enumerate() {
        results.push((finder.numbered("found", position), ty(domain)));
        let value = term.expression(&format!("{alias}."));
        found.push(format!("{value}::{}", ty(domain)));
    }
    selected.push(wrapped(&found, 11));

    let body = format!(
        "    FOR {start} IN 1..length({steps}) BY {} LOOP
{}
        IF {descending} THEN
            {backward}
        ELSE
            {forward}
        END IF;
        EXIT WHEN cardinality({page}) >= {size};
    END LOOP;

    RETURN QUERY
    SELECT {}
    FROM unnest({page}) WITH ORDINALITY AS k (row_id, place)
    CROSS JOIN LATERAL (SELECT * FROM {} AS r WHERE r.ctid = k.row_id LIMIT 1) AS {alias}{root}{joins}
    ORDER BY k.place;",
        tests.len(),
        indented(&Vec::from_iter(letters).join("\n"), 8),
        stacked(&selected, 11),
        finder.rows.name,
    );
    let variables = tests.iter().map(|test| format!("\n    {test} text;"));
    let params = finder.params(["boolean", "integer", "text"], ty);
    let function = Function {
        settings: SETTINGS,
        variables: format!(
            "    {page} tid[] := '{{}}';{}",
            String::from_iter(variables)
        ),
        ..Function::reading(&params, &results, body)
    };
    function.stable(of).called(finder.name())
}
