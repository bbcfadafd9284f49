//! Which parameters of a state's write hold each of its lists.

use std::sync::OnceLock;

use crate::mapping::{Collection, Input, Layout, Role, Shape};

/// A list at any depth. Slots are those of the state's write.
#[derive(Debug)]
pub(super) struct List {
    /// The path of its field, as `lines.discounts`.
    pub path: String,
    /// The index of the list that it is in.
    pub parent: Option<usize>,
    /// The slot with the number of each child's parent.
    pub parent_row: Option<usize>,
    /// The slots of a child's own values.
    pub values: Vec<usize>,
    /// Those that tell the children of one parent apart. Without any, their places do.
    pub key: Vec<usize>,
    /// Whether it is a `Vec`, and not a map or a set.
    pub is_ordered: bool,
}

impl List {
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.parent_row
            .into_iter()
            .chain(self.values.iter().copied())
    }
}

/// A state's lists in one dialect, each before those within it. They are found when first needed.
#[derive(Debug, Default)]
pub struct Lists(OnceLock<Vec<List>>);

impl Lists {
    /// For a `static`.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(super) fn get(&self, state: &Shape, inputs: &[Input]) -> &[List] {
        self.0.get_or_init(|| {
            let lists = Vec::new();
            let mut walk = Walk { inputs, lists };
            walk.fields(state, None, "");
            walk.lists
        })
    }
}

struct Walk<'i> {
    /// Those of the positions that are still to come.
    inputs: &'i [Input],
    lists: Vec<List>,
}

impl Walk<'_> {
    /// `list` has the index of the list that the fields are in, with what tells its children apart.
    fn fields(&mut self, shape: &Shape, list: Option<(usize, Collection)>, path: &str) {
        for index in 0..shape.field_count() {
            let field = shape.field(index);
            let name = shape.label(index).split(':').next().unwrap_or_default();
            match field.role {
                Role::Value(_) => self.value(list, field.is_child_key),
                Role::Flatten { shape, .. } => self.fields(shape, list, &format!("{path}{name}.")),
                Role::Children {
                    row, collection, ..
                } => self.list(
                    row,
                    collection,
                    list.map(|it| it.0),
                    format!("{path}{name}"),
                ),
            }
        }
    }

    fn list(&mut self, row: Layout, collection: Collection, parent: Option<usize>, path: String) {
        let (own, parent_row) = (Some((self.lists.len(), collection)), self.next_slot());
        let key = Vec::from_iter((0..collection.key_width()).filter_map(|_| self.next_slot()));
        let inner_path = format!("{path}.");
        self.lists.push(List {
            path,
            parent,
            parent_row,
            values: key.clone(),
            key,
            is_ordered: matches!(collection, Collection::List),
        });
        match row {
            Layout::Scalar(_) => self.value(own, false),
            Layout::Model(shape) => self.fields(shape, own, &inner_path),
        }
    }

    fn value(&mut self, list: Option<(usize, Collection)>, is_marked: bool) {
        let (Some(slot), Some((index, collection))) = (self.next_slot(), list) else {
            return;
        };
        let is_key = match collection {
            Collection::List => is_marked,
            Collection::Set => true,
            Collection::Map(_) => false,
        };
        self.lists[index].values.push(slot);
        self.lists[index].key.extend(is_key.then_some(slot));
    }

    fn next_slot(&mut self) -> Option<usize> {
        let slot = self.inputs.split_off_first()?.slot;
        (slot != Input::UNSENT.slot).then_some(slot.into())
    }
}
