//! How the parameters of a write nest in its struct.

use argentsea_catalog::Family;

use super::tree::{TreeMember, TreeNode};
use super::{Cell, Form, Snapshot, Values};
use crate::mapping::{Collection, Input, KeyRole, Kind, Layout, Role, Shape, Value};
use crate::storage::lists::List;

pub(super) enum Outline {
    Column(Column),
    /// A struct's fields by name.
    Fields(Vec<(&'static str, Outline)>),
    Children {
        list: &'static List,
        parent_row: Option<Column>,
        child: Box<Outline>,
    },
}

pub(super) struct Column {
    pub slot: usize,
    pub input: Input,
    pub kind: Kind,
    pub is_own_key: bool,
    pub is_child: bool,
}

impl Column {
    pub fn is_json(&self) -> bool {
        self.kind.family == Family::Json
    }

    /// A state's own key is what it was asked for, whatever the read returned.
    fn is_lossy(&self) -> bool {
        self.kind.is_lossy() && !self.is_own_key
    }
}

/// The positions and the lists that are still to come.
struct Walk<'i> {
    inputs: &'i [Input],
    lists: &'static [List],
}

impl Walk<'_> {
    fn fields(&mut self, shape: &Shape, (is_root, is_child): (bool, bool)) -> Outline {
        let field = |index| {
            let info = shape.field(index);
            let is_own_key = is_root && matches!(info.key, KeyRole::Own | KeyRole::OwnShard);
            let outline = match info.role {
                Role::Value(kind) => Outline::Column(self.column(kind, is_own_key, is_child)?),
                Role::Flatten { shape, .. } => self.fields(shape, (false, is_child)),
                Role::Children {
                    row, collection, ..
                } => self.children(row, collection)?,
            };
            Some((shape.label(index).split(':').next()?, outline))
        };
        Outline::Fields((0..shape.field_count()).filter_map(field).collect())
    }

    fn children(&mut self, row: Layout, collection: Collection) -> Option<Outline> {
        let list = self.lists.split_off_first()?;
        let parent_row = self.column(Kind::of(Family::I32), false, true);
        let key = match collection {
            Collection::Map(kind) => self.column(*kind, false, true),
            _ => None,
        };
        let row = match row {
            Layout::Scalar(kind) => Outline::Column(self.column(kind, false, true)?),
            Layout::Model(shape) => self.fields(shape, (false, true)),
        };
        let child = Box::new(match key {
            Some(key) => Outline::Fields(vec![("key", Outline::Column(key)), ("value", row)]),
            None => row,
        });
        Some(Outline::Children {
            list,
            parent_row,
            child,
        })
    }

    fn column(&mut self, kind: Kind, is_own_key: bool, is_child: bool) -> Option<Column> {
        let input = *self.inputs.split_off_first()?;
        (input.slot != Input::UNSENT.slot).then_some(Column {
            slot: input.slot.into(),
            input,
            kind,
            is_own_key,
            is_child,
        })
    }
}

/// How far a snapshot's cell has been read.
struct Cursor<'a> {
    cell: Cell<'a>,
    values: Values<'a>,
    /// In the first cell of a list, how many of its children have been read.
    children: usize,
}

impl Outline {
    /// Fields that the dialect skips are left out.
    pub fn new(state: &'static Shape, inputs: &[Input], lists: &'static [List]) -> Self {
        Walk { inputs, lists }.fields(state, (true, false))
    }

    /// Leaves out the state's own fields that hold nothing lossy.
    pub fn lossy_part(mut self) -> Self {
        if let Self::Fields(fields) = &mut self {
            fields.retain(|(_, field)| field.find(&Column::is_lossy).is_some());
        }
        self
    }

    pub fn find(&self, is_wanted: &dyn Fn(&Column) -> bool) -> Option<&Column> {
        match self {
            Self::Column(column) => is_wanted(column).then_some(column),
            Self::Fields(fields) => fields.iter().find_map(|(_, field)| field.find(is_wanted)),
            Self::Children {
                parent_row, child, ..
            } => (child.find(is_wanted)).or(parent_row.as_ref().filter(|it| is_wanted(it))),
        }
    }

    pub fn column(&self, slot: usize) -> Option<&Column> {
        self.find(&|column| column.slot == slot)
    }

    /// The path of the field that fills a slot, as `.lines.price`.
    pub fn path(&self, slot: usize) -> Option<String> {
        match self {
            Self::Column(column) => (column.slot == slot).then(String::new),
            Self::Fields(fields) => (fields.iter())
                .find_map(|(name, field)| Some(format!(".{name}{}", field.path(slot)?))),
            Self::Children { child, .. } => child.path(slot),
        }
    }

    /// The order of an object's members counts in the slots that are `ordered`.
    pub fn tree<'a>(&self, snapshot: &'a Snapshot, ordered: &[usize]) -> TreeNode<'a> {
        let cursors = snapshot.cells().map(|cell| Cursor {
            cell,
            values: cell.values(),
            children: 0,
        });
        self.node(&mut Vec::from_iter(cursors), ordered, 1)
    }

    /// `number` is that of the child which it is in.
    fn node<'a>(
        &self,
        cursors: &mut [Cursor<'a>],
        ordered: &[usize],
        number: usize,
    ) -> TreeNode<'a> {
        match self {
            Self::Column(column) => {
                let is_ordered = ordered.contains(&column.slot);
                let leaf = |value| column.leaf(value, is_ordered);
                let Cursor { cell, values, .. } = &mut cursors[column.slot];
                match cell.form {
                    Form::List(_) if !column.is_child => {
                        TreeNode::array(values.map(leaf).collect())
                    }
                    _ => leaf(values.next().unwrap_or(Value::Null)),
                }
            }
            Self::Fields(fields) => {
                let member = |(name, field): &(&'static str, Self)| {
                    TreeMember::field(name, field.node(cursors, ordered, number))
                };
                TreeNode::object(fields.iter().map(member).collect(), false)
            }
            Self::Children { list, child, .. } => {
                let (first, mut children) = (list.slots().next(), Vec::new());
                while let Some(cursor) = first.map(|slot| &mut cursors[slot])
                    && cursor.children < cursor.cell.count()
                {
                    if list.parent_row.is_some() {
                        let mut rest = cursor.values;
                        if !matches!(rest.next(), Some(Value::Int(it)) if it == number as i64) {
                            break;
                        }
                        cursor.values = rest;
                    }
                    cursor.children += 1;
                    let own_number = cursor.children;
                    let next = |slot: &usize| { cursors[*slot].values }.next().map(TreeNode::sql);
                    let key = Vec::from_iter(list.key.iter().filter_map(next));
                    let node = child.node(cursors, ordered, own_number);
                    children.push(match key.is_empty() {
                        true => node,
                        false => TreeNode::keyed(key, node),
                    });
                }
                TreeNode::array(children)
            }
        }
    }
}

impl Column {
    fn leaf<'a>(&self, value: Value<'a>, is_ordered: bool) -> TreeNode<'a> {
        let mut node = match value {
            Value::Text(json) if self.is_json() => TreeNode::parse(json, is_ordered),
            // The padding of a `char(n)` does not make a label unknown.
            Value::Text(label) if self.kind.labels.contains(&label.trim_end_matches(' ')) => {
                TreeNode::sql(Value::Text(label.trim_end_matches(' ')))
            }
            _ => TreeNode::sql(value),
        };
        node.slot = self.is_lossy().then_some(self.slot);
        node
    }
}
