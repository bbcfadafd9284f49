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
    spelling: Spelling,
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
    pub values: Vec<Value<'a>>,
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
        let field_name = |part: &Part, slot: &Slot| match (dialect.has_arrays(), slot.name.as_str())
        {
            (true, name) => format!("{}{name}", part.name),
            (false, "") => "Value".to_owned(),
            (false, name) => name.to_owned(),
        };
        let fields = version.parts.iter().flat_map(|part| {
            let names = part.slots.iter().map(move |slot| field_name(part, slot));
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
            let is_table_valued = !dialect.has_arrays() && table.ordinal().is_some();
            let mut values = Vec::new();
            for slot in &part.slots {
                let field = field_name(part, slot);
                let result = spelling.ident(&spell(field.clone(), &field));
                let param = match dialect {
                    Dialect::Postgres => spelling.ident(&spell(format!("p_{field}"), &field)),
                    Dialect::SqlServer if is_table_valued => String::new(),
                    Dialect::SqlServer => format!("@{}", spell(variable(&field), &field)),
                };
                values.push(Value {
                    slot,
                    column: table.column(slot.column)?,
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
                .map(|list| {
                    if self.has_arrays() {
                        list.values.len()
                    } else {
                        1
                    }
                })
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
        self.has_room_for(CLAIM_PARAMETERS).then_some(names)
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
        self.has_room_for(5 + 2 * self.lists.len())
            && values.all(|domain| !domain.array && domain.family != Family::Map)
    }

    pub fn knows_its_lists(&self) -> bool {
        !self.lists.iter().any(Rows::holds_more)
    }

    /// The set-based read takes the key's parts, then the key as text.
    fn read_fills(&self) -> Vec<Fill> {
        Vec::from_iter((0..).take(self.keys().count() + 1).map(Fill::Value))
    }

    /// The set-based write takes the state's own values, the etag's parameters, then each list's
    /// items, positions and values.
    fn write_fills(&self) -> Vec<Fill> {
        let mut slots = 0..;
        let own = Vec::from_iter(slots.by_ref().take(self.own.values.len()).map(Fill::Value));
        let mut lists = Vec::new();
        for list in &self.lists {
            // The single write's table type starts with its ordinal.
            let values = slots.by_ref().skip(usize::from(!self.has_arrays()));
            let values = Vec::from_iter(values.take(list.values.len()));
            let first = values.first().copied().unwrap_or_default();
            lists.extend([Fill::Owner(first), Fill::Position(first)]);
            lists.extend(values.into_iter().map(Fill::Value));
        }
        let claim = slots.take(CLAIM_PARAMETERS).map(Fill::Value);
        [own, claim.collect(), lists].concat()
    }
}

impl<'a> Rows<'a> {
    pub fn unknown(&self) -> impl Iterator<Item = &'a Column> {
        let columns = self.table.with_role(Role::Value);
        columns.filter(|column| self.part.slot(column.item.id).is_none())
    }

    /// Whether the table has columns that this version does not know.
    pub fn holds_more(&self) -> bool {
        self.unknown().next().is_some()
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
