//! PostgreSQL's triggers: one function for the root table, and one for all of its lists.

use argentsea_schema::__private::generated::{Model, Table};

use super::common::{TriggerChanges, WRITING, etag_column, watched};
use crate::generator::sql::{Sql, dollar_quoted};

pub fn changes(sql: Sql, old: &Model, new: &Model) -> TriggerChanges {
    let (before, now) = (functions(sql, old), functions(sql, new));
    let mut after = Vec::new();
    for (name, definition) in &now {
        match before.iter().find(|(other, _)| other == name) {
            Some((_, same)) if same == definition => {}
            Some(_) => after.push(format!("CREATE OR REPLACE {definition}")),
            None => after.push(format!(
                "CREATE {definition}\nREVOKE ALL ON FUNCTION {name}() FROM PUBLIC;"
            )),
        }
    }
    let is_new = |table: &&Table| old.etag.is_none() || old.table(table.item.id).is_none();
    let added = watched(new).iter().filter(is_new);
    after.extend(added.map(|table| attach(sql, new, table)));
    let gone = before
        .iter()
        .filter(|(name, _)| !now.iter().any(|(other, _)| other == name));
    after.extend(gone.map(|(name, _)| format!("DROP FUNCTION {name}();")));

    // A backfill fires the triggers, whose functions must already have the columns' new names.
    let is_replacement = |statement: &String| statement.starts_with("CREATE OR REPLACE");
    let (before, after) = after.into_iter().partition(is_replacement);
    TriggerChanges { before, after }
}

/// The triggers stay, since they refer to their functions by id.
pub fn renames(sql: Sql, old: &Model, new: &Model) -> TriggerChanges {
    let mut after = Vec::new();
    for (table, (_, definition)) in watched(new).iter().zip(functions(sql, new)) {
        let [before, now] = [old, new].map(|model| function_name(sql, model, table));
        let alter = |name| format!("ALTER FUNCTION {}()", sql.qualified(&old.schema, name));
        if before != now {
            after.push(format!("{} RENAME TO {};", alter(&before), sql.ident(&now)));
        }
        if old.schema != new.schema {
            after.push(format!(
                "{} SET SCHEMA {};",
                alter(&now),
                sql.ident(&new.schema)
            ));
        }
        after.extend(
            (table.item.id != watched(new)[0].item.id)
                .then(|| format!("CREATE OR REPLACE {definition}")),
        );
    }
    TriggerChanges {
        after,
        ..TriggerChanges::default()
    }
}

/// All the lists share one function, so that a renamed list keeps its triggers.
pub fn function_name(sql: Sql, model: &Model, table: &Table) -> String {
    match table.is_list() {
        false => sql.fitted(&model.name, "_renew_etag"),
        true => sql.fitted(&model.name, "_renew_parent_etag"),
    }
}

/// The quoted name and the definition of the root's function, and of the lists' if there are any.
fn functions(sql: Sql, model: &Model) -> Vec<(String, String)> {
    let Some((root, lists)) = watched(model).split_first() else {
        return Vec::new();
    };
    let function = |table: &Table, security: &str, body: String| {
        let name = sql.qualified(&model.schema, &function_name(sql, model, table));
        let definition = format!(
            "FUNCTION {name}()\nRETURNS trigger\nLANGUAGE plpgsql{security} SET search_path = pg_catalog, pg_temp\nAS {};",
            dollar_quoted(&body)
        );
        (name, definition)
    };
    let (etag, writing) = (
        etag_column(sql, model),
        format!("coalesce(current_setting('{WRITING}', true), '')"),
    );
    let of_root = format!(
        "BEGIN
    IF NEW.{etag} IS NULL OR strpos({writing}, NEW.{etag}::text) = 0 THEN
        NEW.{etag} := gen_random_uuid();
    END IF;
    RETURN NEW;
END"
    );
    let mut all = vec![function(root, "", of_root)];
    let Some(first) = lists.first() else {
        return all;
    };

    let renew = format!(
        "UPDATE {} AS t SET {etag} = renewed",
        sql.qualified(&model.schema, &root.item.name)
    );
    let root_keys = Vec::from_iter(sql.names(root.keys()).iter().map(|key| format!("t.{key}")));
    let mut branches = String::new();
    for list in lists {
        let keys = Vec::from_iter(sql.names(list.keys()).iter().map(|key| format!("c.{key}")));
        let table = sql.text(&sql.qualified(&model.schema, &list.item.name));
        let parents = |rows: &str| {
            format!(
                "            {renew}
            WHERE ({}) IN (SELECT {} FROM {rows} AS c)
              AND (t.{etag} IS NULL OR strpos(writing || renewed, t.{etag}::text) = 0);",
                root_keys.join(", "),
                keys.join(", ")
            )
        };
        branches += &format!(
            "
    ELSIF TG_RELID = to_regclass({table}) THEN
        IF TG_OP <> 'INSERT' THEN
{}
        END IF;
        IF TG_OP <> 'DELETE' THEN
{}
        END IF;",
            parents("old_rows"),
            parents("new_rows")
        );
    }
    let of_lists = format!(
        "#variable_conflict use_variable
DECLARE
    writing text := {writing};
    renewed uuid := gen_random_uuid();
BEGIN
    PERFORM set_config('{WRITING}', writing || renewed, true);
    IF TG_OP = 'TRUNCATE' THEN
        {renew};{branches}
    END IF;
    PERFORM set_config('{WRITING}', writing, true);
    RETURN NULL;
END"
    );
    all.push(function(first, " SECURITY DEFINER", of_lists));
    all
}

/// Creates a table's triggers. Their `WHEN` conditions keep them from being called for a checked
/// write.
fn attach(sql: Sql, model: &Model, table: &Table) -> String {
    let etag = etag_column(sql, model);
    let is_outside = format!(
        "FOR EACH STATEMENT\n    WHEN (pg_trigger_depth() > 0 OR coalesce(current_setting('{WRITING}', true), '') = '')"
    );
    let (old, new) = ("OLD TABLE AS old_rows", "NEW TABLE AS new_rows");
    let events = match table.is_list() {
        false => vec![
            ("BEFORE", "INSERT", "FOR EACH ROW".to_owned()),
            (
                "BEFORE",
                "UPDATE",
                format!("FOR EACH ROW\n    WHEN (OLD.{etag} IS NOT DISTINCT FROM NEW.{etag})"),
            ),
        ],
        true => vec![
            ("AFTER", "INSERT", format!("REFERENCING {new} {is_outside}")),
            (
                "AFTER",
                "UPDATE",
                format!("REFERENCING {old} {new} {is_outside}"),
            ),
            ("AFTER", "DELETE", format!("REFERENCING {old} {is_outside}")),
            ("AFTER", "TRUNCATE", "FOR EACH STATEMENT".to_owned()),
        ],
    };
    let name = sql.qualified(&model.schema, &table.item.name);
    let function = sql.qualified(&model.schema, &function_name(sql, model, table));
    let triggers = events.into_iter().map(|(time, event, condition)| {
        format!(
            "CREATE TRIGGER argentsea_etag_{} {time} {event} ON {name}\n    {condition}\n    EXECUTE FUNCTION {function}();",
            event.to_lowercase()
        )
    });
    Vec::from_iter(triggers).join("\n")
}
