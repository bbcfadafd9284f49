//! The positions that one child of a list takes in a plan.

use super::{Collection, Layout, Role, Shape};

/// One child: a map's key, if it has one, and then its row.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub row: Layout,
    pub collection: Collection,
}

/// Takes a position, with the children of the list that starts there, if one does.
type Visit<'v> = dyn FnMut(usize, Option<Element>) + 'v;

impl Element {
    /// A row that is no child of a map.
    pub const fn of(row: Layout) -> Self {
        Self {
            row,
            collection: Collection::List,
        }
    }

    pub const fn width(&self) -> usize {
        self.collection.key_width() + self.row.width()
    }

    pub const fn has_lists(&self) -> bool {
        matches!(self.row, Layout::Model(shape) if shape.has_lists)
    }

    /// Whether it holds anything but lists.
    pub const fn has_values(&self) -> bool {
        match (self.collection, self.row) {
            (Collection::Map(_), _) | (_, Layout::Scalar(_)) => true,
            (_, Layout::Model(shape)) => !shape.has_lists || has_values(shape),
        }
    }

    /// Visits its own values and lists, which start at `first`. It does not enter the lists.
    pub fn each(&self, first: usize, visit: &mut Visit<'_>) {
        let row = first + self.collection.key_width();
        (first..row).for_each(|key| visit(key, None));
        match self.row {
            Layout::Model(shape) if shape.has_lists => each_field(shape, row, visit),
            _ => (row..first + self.width()).for_each(|value| visit(value, None)),
        }
    }
}

const fn has_values(shape: &Shape) -> bool {
    let mut rest = shape.templates;
    while let [field, tail @ ..] = rest {
        match field.role {
            Role::Value(_) => return true,
            Role::Flatten { shape, .. } if has_values(shape) => return true,
            _ => rest = tail,
        }
    }
    false
}

fn each_field(shape: &Shape, mut position: usize, visit: &mut Visit<'_>) {
    for index in 0..shape.field_count() {
        position += match shape.field(index).role {
            Role::Value(_) => {
                visit(position, None);
                1
            }
            Role::Flatten { shape, .. } => {
                each_field(shape, position, visit);
                shape.width
            }
            Role::Children {
                row, collection, ..
            } => {
                let element = Element { row, collection };
                visit(position, Some(element));
                1 + element.width()
            }
        };
    }
}
