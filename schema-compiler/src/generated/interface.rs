//! The names, parameters and result columns of one version of a table's routines.

use argentsea_catalog::{Dialect, Family, Fill};

use super::model::{Column, Model, Part, Role, Slot, Table, Version};
use super::spelling::Spelling;

/// The verbs of the routines that take no etag, in the order of `Generated::routines`.
pub const VERBS: [&str; 3] = ["Read", "Write", "Clear"];

/// In the order of `Generated::checked`, by dialect.
const CHECKED_VERBS: [[&str; 2]; 3] = [
    ["Checked_Read", "CheckedRead"],
    ["Checked_Write", "CheckedWrite"],
    ["Checked_Clear", "CheckedClear"],
];

/// In the order of `Generated::batches`.
const BATCH_VERBS: [[&str; 2]; 2] = [["Batch_Read", "BatchRead"], ["Batch_Write", "BatchWrite"]];

/// How many parameters a checked write has beyond the state's own.
pub const CLAIM_PARAMETERS: usize = 4;

/// The name under which a list has the number of each child's parent, by dialect.
const PARENT_ROW: [&str; 2] = ["parent_row", "ParentRow"];

/// The most parameters that a generated routine has.
pub fn max_parameters(dialect: Dialect) -> usize {
    match dialect {
        Dialect::Postgres => 100,
        Dialect::SqlServer => 1024,
    }
}

/// One version's parameters and result columns, each with the column that it now stands for.
#[derive(Clone)]
pub struct Interface<'a> {
    pub(super) spelling: Spelling,
    pub model: &'a Model,
    pub number: u32,
    pub own: Rows<'a>,
    pub lists: Vec<Rows<'a>>,
    /// Names that differ from their fields', each with the field's.
    pub aliases: Vec<(String, String)>,
    /// The names of all fields, parameters and results.
    pub taken: Vec<String>,
}

/// What a version reads and writes of one table.
#[derive(Clone)]
pub struct Rows<'a> {
    pub table: &'a Table,
    pub part: &'a Part,
    /// The table's quoted name.
    pub name: String,
    /// On SQL Server, a list's parameter.
    pub param: String,
    /// For a list within a list, the index of that one among the version's.
    pub parent: Option<usize>,
    /// Such a list has this before its values, and so does one whose children hold only lists.
    pub parent_row: Option<ParentRow>,
    pub values: Vec<Value<'a>>,
}

/// The number of each child's parent among the rows of the outer list, named as a [`Value`] is.
#[derive(Clone)]
pub struct ParentRow {
    pub result: String,
    pub param: String,
}

#[derive(Clone)]
pub struct Value<'a> {
    pub slot: &'a Slot,
    pub column: &'a Column,
    /// The quoted name of the result column or, in a list on SQL Server, also of the type's column.
    pub result: String,
    /// The parameter as SQL refers to it.
    pub param: String,
}

impl<'a> Interface<'a> {
    /// Gives `None` if the version refers to a table or column that the model lacks.
    pub fn new(dialect: Dialect, model: &'a Model, version: &'a Version) -> Option<Self> {
        let spelling = Spelling { dialect };
        let field_name = |part: &Part, name: &str| match (dialect.has_arrays(), name) {
            (true, name) => format!("{}{name}", part.name),
            (false, "") => "Value".to_owned(),
            (false, name) => name.to_owned(),
        };
        let fields = version.parts.iter().flat_map(|part| {
            let names = part
                .slots
                .iter()
                .map(move |slot| field_name(part, &slot.name));
            names.chain([part.name.clone()])
        });
        let mut taken = Vec::from_iter(fields);
        let mut aliases = Vec::<(String, String)>::new();
        let mut spell = |wanted: String, field: &str| {
            if wanted == field && spelling.fitted(field, "") == field {
                return wanted;
            }
            let name = spelling.unique(&wanted, &taken);
            taken.push(name.clone());
            aliases.push((name.clone(), field.to_owned()));
            name
        };

        let mut all = Vec::new();
        for part in &version.parts {
            let table = model.table(part.table)?;
            let is_table_valued = !dialect.has_arrays() && table.is_list();
            let mut names = |name: &str| {
                let field = field_name(part, name);
                let result = spelling.ident(&spell(field.clone(), &field));
                let param = match dialect {
                    Dialect::Postgres => spelling.ident(&spell(format!("p_{field}"), &field)),
                    Dialect::SqlServer if is_table_valued => String::new(),
                    Dialect::SqlServer => format!("@{}", spell(variable(&field), &field)),
                };
                (result, param)
            };
            let has_parent_row = table.parent.is_some() || part.slots.is_empty();
            let parent_row = has_parent_row.then(|| names(PARENT_ROW[dialect as usize]));
            let parent = match table.parent {
                Some(id) => Some((version.parts.iter().skip(1)).position(|it| it.table == id)?),
                None => None,
            };
            let mut values = Vec::new();
            for slot in &part.slots {
                let (result, param) = names(&slot.name);
                values.push(Value {
                    slot,
                    column: (table.column(slot.column))
                        .or_else(|| Some(&model.document(slot.column)?.column))?,
                    result,
                    param,
                });
            }
            all.push(Rows {
                table,
                part,
                name: spelling.qualified(&model.schema, &table.item.name),
                param: match is_table_valued {
                    true => format!("@{}", spell(variable(&part.name), &part.name)),
                    false => String::new(),
                },
                parent,
                parent_row: parent_row.map(|(result, param)| ParentRow { result, param }),
                values,
            });
        }
        let mut all = all.into_iter();
        Some(Self {
            spelling,
            model,
            number: version.number,
            own: all.next()?,
            lists: all.collect(),
            aliases,
            taken,
        })
    }

    /// The routine's own name, and that with its schema and quotes.
    pub fn routine_name(&self, verb: &str) -> (String, String) {
        let name = self.spelling.routine_name(self.model, verb, self.number);
        let quoted = (self.spelling).qualified(self.model.home(self.number).0, &name);
        (name, quoted)
    }

    fn has_arrays(&self) -> bool {
        self.spelling.dialect.has_arrays()
    }

    /// How many parameters the write has.
    pub fn parameter_count(&self) -> usize {
        let lists = self.lists.iter();
        self.own.values.len()
            + lists
                .map(|list| if self.has_arrays() { list.width() } else { 1 })
                .sum::<usize>()
    }

    pub fn keys(&self) -> impl Iterator<Item = &Value<'a>> + Clone {
        let values = self.own.values.iter();
        values.filter(|value| value.column.role == Role::Key)
    }

    pub fn checked_verb(&self, which: usize) -> &'static str {
        CHECKED_VERBS[which][self.spelling.dialect as usize]
    }

    /// The quoted names of the checked read, write and clear, if this version has them.
    pub fn checked(&self) -> Option<[String; 3]> {
        let names = [0, 1, 2].map(|which| self.routine_name(self.checked_verb(which)).1);
        // A write with lists also takes whether they are whole, and each one's changes.
        let of_each = if self.has_arrays() { 2 } else { 1 };
        let of_lists = usize::from(!self.lists.is_empty()) + of_each * self.lists.len();
        self.has_room_for(CLAIM_PARAMETERS + of_lists)
            .then_some(names)
    }

    /// Whether the table has etags, and the write could take this many more parameters.
    fn has_room_for(&self, more: usize) -> bool {
        self.model.etag.is_some()
            && self.parameter_count() + more <= max_parameters(self.spelling.dialect)
    }

    pub fn batch_verb(&self, which: usize) -> &'static str {
        BATCH_VERBS[which][self.spelling.dialect as usize]
    }

    /// The quoted names and the fills of the set-based read and write that this version can use.
    pub fn batches(&self) -> [Option<(String, Vec<Fill>)>; 2] {
        let is_usable = [
            self.checked().is_some(),
            self.has_batch_write() && self.knows_its_lists(),
        ];
        let mut which = 0..;
        [self.read_fills(), self.write_fills()].map(|fills| {
            let which = which.next()?;
            let item = (!self.has_arrays()).then_some(Fill::Item);
            let fills = [Fill::Shares(false)].into_iter().chain(item).chain(fills);
            let name = self.routine_name(self.batch_verb(which)).1;
            is_usable[which].then(|| (name, fills.collect()))
        })
    }

    /// Whether there is a set-based write. Its parameters must fit the server's limit, and no value
    /// may be an array or a map, since it passes an array of each.
    pub fn has_batch_write(&self) -> bool {
        let mut values = self.own.values.iter().map(|value| &value.slot.domain);
        self.has_room_for(1 + CLAIM_PARAMETERS + 4 * self.lists.len())
            && values.all(|domain| !domain.array && domain.family != Family::Map)
    }

    /// Whether every list can be written by its changes alone.
    pub fn knows_its_lists(&self) -> bool {
        !self.lists.iter().any(|list| self.needs_whole(list))
            && self.unknown_optional_lists().next().is_none()
            && !self.has_documents()
    }

    /// Whether it has JSON that is now stored as rows.
    pub fn has_documents(&self) -> bool {
        (self.own.values.iter()).any(|value| self.model.document(value.slot.column).is_some())
    }

    /// What this version reads and writes of a list's table.
    pub fn list(&self, table: &Table) -> Option<&Rows<'a>> {
        (self.lists.iter()).find(|list| list.table.item.id == table.item.id)
    }

    pub fn parent(&self, list: &Rows) -> Option<&Rows<'a>> {
        self.lists.get(list.parent?)
    }

    pub fn ancestors(&self, list: &Rows) -> impl Iterator<Item = &Rows<'a>> {
        std::iter::successors(self.parent(list), |outer| self.parent(outer))
    }

    pub fn children(&self, list: &Rows) -> impl Iterator<Item = &Rows<'a>> {
        let id = Some(list.table.item.id);
        self.lists.iter().filter(move |it| it.table.parent == id)
    }

    /// Whether a child can hold, at any depth, something that this version does not know.
    fn holds_more(&self, list: &Rows<'a>) -> bool {
        let is_partly_known = |table| self.list(table).is_none_or(|it| self.holds_more(it));
        list.unknown().next().is_some() || self.model.children(list.table).any(is_partly_known)
    }

    /// Whether only its known values can tell which stored child a sent one is.
    pub fn needs_pairing(&self, list: &Rows<'a>) -> bool {
        !list.table.is_keyed() && self.holds_more(list)
    }

    /// Whether a node of this version could take one child for another.
    pub fn needs_whole(&self, list: &Rows<'a>) -> bool {
        let key = list.table.child_key().map(|column| &column.item.id);
        self.needs_pairing(list) || !key.eq(&list.part.key)
    }

    /// The lists that this version does not know within an `Option` or a variant that it can
    /// remove, each with the rows that hold that.
    pub fn unknown_optional_lists(&self) -> impl Iterator<Item = (&Rows<'a>, &'a Table)> {
        [&self.own]
            .into_iter()
            .chain(&self.lists)
            .flat_map(move |outer| {
                let is_optional = |it: &&Table| {
                    let mut shown_by = it
                        .within
                        .iter()
                        .chain(it.variant.iter().map(|(tag, _)| tag));
                    shown_by.any(|id| outer.table.is_reached_by(outer.part, *id))
                };
                let unknown =
                    (self.model.children(outer.table)).filter(|it| self.list(it).is_none());
                unknown.filter(is_optional).map(move |table| (outer, table))
            })
    }

    /// The set-based read takes the key's parts, then the key as text.
    fn read_fills(&self) -> Vec<Fill> {
        Vec::from_iter((0..).take(self.keys().count() + 1).map(Fill::Value))
    }

    /// The set-based write takes the state's own values, the etag's parameters, then each list's
    /// items, positions, values and changes.
    fn write_fills(&self) -> Vec<Fill> {
        let mut slots = 0..;
        let own = Vec::from_iter(slots.by_ref().take(self.own.values.len()).map(Fill::Value));
        // The single write's table types start with their ordinals.
        let numbered = usize::from(!self.has_arrays());
        let mut lists = Vec::new();
        for list in &self.lists {
            let values = Vec::from_iter(slots.by_ref().skip(numbered).take(list.width()));
            let first = values.first().copied().unwrap_or_default();
            let fills = [Fill::Owner(first), Fill::Position(first)].into_iter();
            lists.push(Vec::from_iter(
                fills.chain(values.into_iter().map(Fill::Value)),
            ));
        }
        let claim = Vec::from_iter(slots.by_ref().take(CLAIM_PARAMETERS).map(Fill::Value));
        // Lists that are sent whole go in no batch.
        slots.next();
        for fills in &mut lists {
            fills.extend(slots.by_ref().skip(numbered).take(2).map(Fill::Value));
        }
        [own, claim, lists.concat()].concat()
    }
}

impl<'a> Rows<'a> {
    pub fn unknown(&self) -> impl Iterator<Item = &'a Column> {
        let columns = self.table.values();
        columns.filter(|column| self.part.slot(column.item.id).is_none())
    }

    /// How many arrays or columns a list is sent in.
    fn width(&self) -> usize {
        usize::from(self.parent_row.is_some()) + self.values.len()
    }
}

/// Makes a T-SQL variable's name, which cannot be quoted. SQL Server accepts only the letters of
/// Unicode 3.2 there.
fn variable(name: &str) -> String {
    let is_known = |letter: char| {
        letter.is_ascii_alphanumeric()
            || (letter.is_alphabetic()
                && matches!(letter, 'À'..='ſ' | 'Ά'..='ώ' | 'Ѐ'..='џ' | 'ぁ'..='ん' | 'ァ'..='ン' | '一'..='龥' | '가'..='힣'))
    };
    name.replace(|letter| !is_known(letter), "_")
}
