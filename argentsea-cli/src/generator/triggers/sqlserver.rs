//! SQL Server's triggers: one for each table.

use argentsea_schema::__private::generated::{Model, Table};

use super::common::{TriggerChanges, WRITING_TABLE, etag_column, watched};
use crate::generator::sql::Sql;

pub fn changes(sql: Sql, old: &Model, new: &Model) -> TriggerChanges {
    let [before, now] = [old, new].map(|model| {
        Vec::from_iter(
            watched(model)
                .iter()
                .map(|table| trigger(sql, model, table)),
        )
    });
    let gone = before.iter().filter(|trigger| !now.contains(trigger));
    let added = now.iter().filter(|trigger| !before.contains(trigger));
    TriggerChanges {
        before: Vec::from_iter(gone.map(|(name, _)| format!("DROP TRIGGER {name};\nGO"))),
        after: Vec::from_iter(added.map(|(_, create)| create.clone())),
    }
}

pub fn trigger_name(sql: Sql, table: &Table) -> String {
    sql.fitted(&format!("ArgentSeaEtag_{}", table.item.name), "")
}

/// Its quoted name, and the batch that creates it.
fn trigger(sql: Sql, model: &Model, table: &Table) -> (String, String) {
    let name = sql.qualified(&model.schema, &trigger_name(sql, table));
    let (root, etag) = (
        model.tables.first().unwrap_or(table),
        etag_column(sql, model),
    );
    let keys = sql.names(table.keys());
    let select = |rows: &str| format!("SELECT {} FROM {rows}", keys.join(", "));
    let (events, changed) = match table.is_list() {
        false => ("INSERT, UPDATE", select("inserted")),
        true => (
            "INSERT, UPDATE, DELETE",
            select("inserted") + " UNION " + &select("deleted"),
        ),
    };
    let pairs = sql.names(root.keys()).into_iter().zip(&keys);
    let records = format!(
        "FROM {} AS t
    JOIN ({changed}) AS c ON {}
    WHERE NOT EXISTS (
        SELECT 1 FROM {WRITING_TABLE} AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.{etag})",
        sql.qualified(&model.schema, &root.item.name),
        Vec::from_iter(pairs.map(|(own, key)| format!("t.{own} = c.{key}"))).join(" AND "),
    );
    let create = format!(
        "CREATE TRIGGER {name} ON {} AFTER {events}
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 {records}) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO {WRITING_TABLE} (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET {etag} = @Etag
    {records};
    DELETE FROM {WRITING_TABLE} WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO",
        sql.qualified(&model.schema, &table.item.name)
    );
    (name, create)
}
