//! What a script does before and after it moves a JSON column's elements into rows.

use argentsea_schema::__private::generated::{Document, Model};

use super::create::Ddl;

impl Ddl<'_> {
    /// The documents that are still columns in `old`.
    pub fn new_documents(&self, old: &Model) -> impl Iterator<Item = &Document> {
        (self.model.documents.iter()).filter(|it| old.document(it.column.item.id).is_none())
    }

    /// The paragraphs that go before and after the one that moves the elements.
    pub fn around_move(&self, document: &Document) -> Option<[String; 2]> {
        let (sql, root) = (self.sql, self.model.tables.first()?);
        let (on, column) = (self.target(root), sql.name(&document.column.item));
        let drop = format!("{} DROP COLUMN {column};", on.alter());
        let renewal = (self.model.etag.as_ref()).filter(|_| sql.server.calls_have_snapshots);
        let renewal = renewal.map(|etag| {
            format!(
                "-- A call that began before this script could miss the rows, so its etag must not hold.\n\
                 UPDATE {} SET {} = gen_random_uuid() WHERE {column}::jsonb <> '[]';\n",
                on.name(),
                sql.ident(etag)
            )
        });
        let before = self.statements.refuse_hidden_rows(on);
        Some([before, renewal.unwrap_or_default() + &drop].map(|it| sql.batch(it)))
    }
}
