//! What a list's table copies from the lists around it, and which changes of a list's key can be made.

use argentsea_schema::__private::generated::{Column, Item, Model, Role, Table};

use super::sql::Sql;

/// Gives each list within a list the columns that name its parent's row. Those that `old` had keep
/// their ids. Ids rise from a list to those within it, so a parent is done before its children.
pub fn link(sql: Sql, old: &Model, new: &mut Model) {
    for position in 0..new.tables.len() {
        let table = &new.tables[position];
        let Some(parent) = table.parent.and_then(|id| new.table(id)) else {
            continue;
        };
        let before = old.table(table.item.id);
        let (mut columns, mut links) = (table.columns.clone(), Vec::new());
        columns.retain(|column| !column.is_link());
        let mut taken = Vec::from_iter(columns.iter().map(|column| column.item.name.clone()));
        for source in parent.identity() {
            let (role, name) = match source.role {
                Role::Link(_) => (source.role, source.item.name.clone()),
                _ => (
                    Role::Link(source.item.id),
                    link_name(sql, new, parent, source),
                ),
            };
            let name = sql.unique(&name, &taken);
            taken.push(name.clone());
            let same = before.and_then(|table| table.with_role(role).next());
            let item = Item {
                id: same.map_or(0, |same| same.item.id),
                name,
                ..Item::default()
            };
            links.push(Column::plain(item, role, source.domain.clone()));
        }
        for link in links.iter_mut().filter(|link| link.item.id == 0) {
            link.item.id = new.next_id();
        }
        let after_key = columns.iter().take_while(|it| it.role == Role::Key).count();
        columns.splice(after_key..after_key, links);
        new.tables[position].columns = columns;
    }
}

/// As `lines_sku`, for the column `sku` of the table `order_lines`.
fn link_name(sql: Sql, model: &Model, list: &Table, column: &Column) -> String {
    let (separator, name) = (sql.server.word_separator, &list.item.name);
    let outer = model.parent(list).map_or("", |outer| &outer.item.name);
    let own = name
        .strip_prefix(&format!("{outer}{separator}"))
        .unwrap_or(name);
    format!("{own}{separator}{}", column.item.name)
}

/// Why the rows of the list `old` cannot become those of `new`.
pub fn obstacle(old: &Table, new: &Table) -> Option<String> {
    if old.parent != new.parent {
        return Some("a list cannot move into or out of another; give the field a new name, and copy the rows in a script of your own".into());
    }
    if let Some(added) = new
        .child_key()
        .find(|key| old.column(key.item.id).is_none())
    {
        return Some(format!(
            "stored children have no `{}` to tell them apart; add and fill the field first, and make it a key in a later script",
            added.item.name
        ));
    }
    let dropped = old
        .child_key()
        .find(|key| new.column(key.item.id).is_none())?;
    Some(format!(
        "`{}` tells stored children apart; take it out of the key first, and remove it in a later script",
        dropped.item.name
    ))
}
