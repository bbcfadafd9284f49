//! Walks a struct's fields and finds each one's parameter or column.

use argentsea_catalog::{Dialect, Scope, Size, join_hashes};

use super::blame::{Culprit, Mismatch};
use super::message::Message;
use super::types::{self, Meeting};
use super::wording::{self, Subject};
use super::{Purpose, Site};
use crate::mapping::reader::MAX_ARRAY_COLUMNS;
use crate::mapping::{
    Direction, FieldInfo, Form, Input, KeyRole, Kind, Layout, Name, Part, Place, Refinement, Reply,
    Role, Shape, Signature, Slot, Source,
};

/// The most parameters or columns that either server allows. The derives refuse more.
const MAX_SLOTS: usize = 4096;
pub(super) const MAX_DEPTH: usize = 16;

/// The parameters, or the columns of one result set, and which of them have found their field.
pub(super) struct Slots {
    pub all: &'static [Slot],
    /// The index and source of the result set. Parameters have none.
    pub set: Option<(u16, Source)>,
    pub taken: [bool; MAX_SLOTS],
    /// Where the next search starts. Fields tend to come in the routine's order.
    cursor: usize,
    /// The name of a field that found no slot here, if that is the mismatch, so that free ones are
    /// suggested.
    unmatched: Option<&'static str>,
    /// Whether that field belongs to a flattened model or to children.
    pub is_nested: bool,
}

impl Slots {
    const fn new(all: &'static [Slot], set: Option<(u16, Source)>) -> Self {
        Self {
            all,
            set,
            taken: [false; MAX_SLOTS],
            cursor: 0,
            unmatched: None,
            is_nested: false,
        }
    }

    /// Whether a slot can still be given a field.
    pub const fn is_free(&self, index: usize) -> bool {
        let is_out = matches!(self.all[index].direction, Direction::Out);
        !(self.taken[index] || (is_out && self.set.is_none()))
    }

    /// The slot with this name: a free one if there is any.
    const fn find(&self, hash: u64) -> Option<usize> {
        let (mut found, mut step) = (None, 0);
        while step < self.all.len() {
            let index = (self.cursor + step) % self.all.len();
            let slot = &self.all[index];
            if slot.hash == hash || matches!(slot.table_hash, Some(table) if table == hash) {
                if self.is_free(index) {
                    return Some(index);
                }
                found = Some(index);
            }
            step += 1;
        }
        found
    }
}

/// Where in a tree of models the walk is.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub prefixes: [&'static str; MAX_DEPTH],
    pub depth: usize,
    prefix_hash: u64,
    /// Within a child whose values are elements of arrays or rows of a table-valued parameter.
    pub listed: bool,
    /// Within a flattened `Option`.
    optional: bool,
    /// Within any child.
    child: bool,
    /// Within one of many rows, so that other result sets cannot tell whose children they hold.
    many: bool,
}

impl Path {
    const ROOT: Self = Self {
        prefixes: [""; MAX_DEPTH],
        depth: 0,
        prefix_hash: 0,
        listed: false,
        optional: false,
        child: false,
        many: false,
    };

    const fn hash(&self, name: &Name) -> u64 {
        match self.prefix_hash {
            0 => name.1,
            prefix => join_hashes(prefix, name.0, name.1),
        }
    }

    const fn under(mut self, prefix: &Name) -> Self {
        self.prefix_hash = self.hash(prefix);
        self.prefixes[self.depth] = prefix.0;
        self.depth += 1;
        self
    }
}

pub(super) struct Matcher<'m> {
    site: &'m Site,
    signature: &'static Signature,
    inputs: &'m mut [Input],
    places: &'m mut [Place],
    next_input: usize,
    next_place: usize,
    next_set: usize,
    /// The walk goes on after a fault, to rank overloads and to know which slots stay free.
    faults: usize,
    culprit: Culprit,
    message: Message,
    unheard: Message,
    broken: bool,
}

impl<'m> Matcher<'m> {
    /// Fills in the positions, or counts the faults and describes the first.
    pub const fn run(
        site: &'m Site,
        signature: &'static Signature,
        inputs: &'m mut [Input],
        places: &'m mut [Place],
    ) -> Option<(usize, Mismatch)> {
        let mut matcher = Self {
            site,
            signature,
            inputs,
            places,
            next_input: 0,
            next_place: 0,
            next_set: 0,
            faults: 0,
            culprit: Culprit::Routine,
            message: Message::EMPTY,
            unheard: Message::EMPTY,
            broken: false,
        };
        let mut params = Slots::new(signature.params, None);
        matcher.model(&mut params, site.params, &Path::ROOT);
        matcher.finish(&params, site.params.name);
        matcher.reply();
        if matcher.faults == 0 || matcher.broken {
            return None;
        }
        let mismatch = Mismatch {
            purpose: site.purpose,
            culprit: matcher.culprit,
            message: matcher.message,
        };
        Some((matcher.faults, mismatch))
    }

    /// Counts a fault and returns where to describe it. Only the first is heard.
    const fn fault(&mut self, culprit: Culprit) -> &mut Message {
        self.faults += 1;
        if self.faults > 1 {
            return &mut self.unheard;
        }
        self.culprit = culprit;
        &mut self.message
    }

    const fn reply(&mut self) {
        let signature = self.signature;
        match (signature.reply, self.site.reply) {
            (Reply::Both, Part::Group([rows, outputs])) => {
                self.part(rows, false);
                self.part(outputs, true);
            }
            (reply, part) => self.part(part, matches!(reply, Reply::Outputs)),
        }
        if self.has_unread_set() {
            let read = self.next_set;
            wording::unread_set(self.fault(Culprit::Reply), signature, read);
        }
    }

    const fn has_unread_set(&self) -> bool {
        self.next_set < self.signature.sets.len()
            && !matches!(self.signature.sets[self.next_set].source, Source::Outputs)
    }

    const fn open_set(&mut self, outputs: bool) -> Option<Slots> {
        let index = match self.signature.sets {
            [others @ .., _] if outputs => others.len(),
            _ if self.has_unread_set() => {
                self.next_set += 1;
                self.next_set - 1
            }
            _ => return None,
        };
        let set = &self.signature.sets[index];
        Some(Slots::new(set.columns, Some((index as u16, set.source))))
    }

    const fn part(&mut self, part: &Part, outputs: bool) {
        let signature = self.signature;
        let (row, many) = match part {
            Part::Group([]) => return,
            Part::Group([first, rest @ ..]) => {
                self.part(first, outputs);
                return self.part(&Part::Group(rest), outputs);
            }
            Part::One(row) | Part::Optional(row) => (row, false),
            Part::Many(row) => (row, true),
        };
        let Some(mut slots) = self.open_set(outputs) else {
            return wording::missing_set(self.fault(Culprit::Reply), signature);
        };
        let path = Path {
            many,
            optional: matches!(part, Part::Optional(Layout::Scalar(_))),
            ..Path::ROOT
        };
        let list = match row {
            Layout::Scalar(kind) if many => as_one_list(kind, &slots),
            _ => None,
        };
        self.head(
            &slots,
            if list.is_some() {
                Place::ARRAYS
            } else {
                Place::ROWS
            },
        );
        let row = match list {
            Some(list) => Layout::Scalar(list),
            None => *row,
        };
        self.row(&mut slots, &row, &path, Culprit::Reply, "");
    }

    /// Matches a whole result set with a model, or its only column with a value.
    const fn row(
        &mut self,
        slots: &mut Slots,
        row: &Layout,
        path: &Path,
        culprit: Culprit,
        label: &'static str,
    ) {
        let signature = self.signature;
        match row {
            Layout::Model(shape) => {
                self.model(slots, shape, path);
                self.finish(slots, shape.name);
            }
            Layout::Scalar(kind) => match only_column(slots.all) {
                Some(index) => {
                    let subject = Subject {
                        culprit,
                        label,
                        name: "",
                        path,
                    };
                    self.take(slots, index, &subject, kind, &Refinement::NONE);
                }
                None => wording::not_one_column(self.fault(culprit), signature, slots),
            },
        }
    }

    const fn model(&mut self, slots: &mut Slots, shape: &'static Shape, path: &Path) {
        self.broken |= shape.broken;
        let dialect = self.signature.dialect as usize;
        let is_state =
            path.depth == 0 && !path.child && !matches!(self.site.purpose, Purpose::Call);
        let keys_only =
            slots.set.is_none() && matches!(self.site.purpose, Purpose::Read | Purpose::Clear);
        let (mut index, count) = (0, shape.fields.len());
        while index < count {
            let field = &shape.fields[index];
            let own_key = is_state && matches!(field.key, KeyRole::Own | KeyRole::OwnShard);
            if keys_only && !own_key {
                index += 1;
                continue;
            }
            let end = self.take_run(slots, shape.fields, index, path);
            if end > index {
                index = end;
                continue;
            }
            let subject = Subject {
                culprit: Culprit::Field(shape, index),
                label: field.label,
                name: field.names[dialect].0,
                path,
            };
            index += 1;
            match &field.role {
                Role::Value(kind) => self.value(slots, field, kind, &subject, own_key),
                _ if path.depth == MAX_DEPTH => {
                    wording::refuse(self.fault(subject.culprit), &subject, wording::TOO_DEEP);
                }
                Role::Flatten { shape, optional } => {
                    let mut inner = path.under(&field.names[dialect]);
                    inner.optional |= *optional;
                    self.model(slots, shape, &inner);
                }
                Role::Children { row, prefixes } => {
                    self.children(slots, field, row, &prefixes[dialect], &subject);
                }
            }
        }
    }

    /// A shortcut for the commonest case, since calls are slow in `const` evaluation: it takes the
    /// fields from `index` on that have no attributes, and plainly fit the next slots in order.
    /// It returns the index of the first field that it has left to [`Self::value`].
    const fn take_run(
        &mut self,
        slots: &mut Slots,
        fields: &[FieldInfo],
        mut index: usize,
        path: &Path,
    ) -> usize {
        if path.prefix_hash != 0 || path.listed {
            return index;
        }
        let (dialect, truncate) = (self.signature.dialect as usize, self.is_query());
        let (field_count, slot_count) = (fields.len(), slots.all.len());
        while index < field_count && slots.cursor < slot_count {
            let (field, at) = (&fields[index], slots.cursor);
            let slot = &slots.all[at];
            let (Role::Value(kind), KeyRole::None, None) =
                (&field.role, &field.key, &field.refinements)
            else {
                break;
            };
            if slot.hash != field.names[dialect].1
                || slots.taken[at]
                || matches!((&slot.direction, &slots.set), (Direction::Out, None))
                || !types::plainly_fits(kind, slot)
            {
                break;
            }
            slots.taken[at] = true;
            slots.cursor = at + 1;
            index += 1;
            match slots.set {
                Some(_) => self.head(slots, at as u16),
                None => self.send(Input {
                    slot: at as u16,
                    size: slot.size,
                    truncate,
                }),
            }
        }
        index
    }

    /// What only filters a query is not stored, so `Utc::now()` need not be rounded for it.
    const fn is_query(&self) -> bool {
        self.signature.read_only && matches!(self.site.purpose, Purpose::Call)
    }

    const fn value(
        &mut self,
        slots: &mut Slots,
        field: &FieldInfo,
        kind: &Kind,
        subject: &Subject,
        own_key: bool,
    ) {
        let signature = self.signature;
        let refinement = match field.refinements {
            Some(refinements) => &refinements[signature.dialect as usize],
            None => &Refinement::NONE,
        };
        if refinement.skip {
            return self.pass(slots);
        }
        if let Some(flaw) = kind.flaw {
            wording::refuse(self.fault(subject.culprit), subject, flaw);
        }
        if !own_key
            && matches!(self.site.scope, Scope::Common)
            && matches!(field.key, KeyRole::Local)
        {
            wording::refuse(self.fault(subject.culprit), subject, wording::NO_SHARD);
        }
        let returned_key = own_key && slots.set.is_some();
        let hash = subject.path.hash(&field.names[signature.dialect as usize]);
        match slots.find(hash) {
            Some(index) if returned_key => {
                let kind = Kind {
                    nullable: true,
                    ..*kind
                };
                self.take(slots, index, subject, &kind, refinement);
                if matches!(slots.all[index].direction, Direction::InOut) {
                    // It only echoes what was sent, even for a record that does not exist.
                    self.next_place -= 1;
                    self.head(slots, Place::ABSENT);
                }
            }
            Some(index) => self.take(slots, index, subject, kind, refinement),
            None if returned_key || (own_key && matches!(field.key, KeyRole::OwnShard)) => {
                self.pass(slots);
            }
            None => {
                let is_first = self.faults == 0;
                let message = self.fault(subject.culprit);
                let needs_suggestion = wording::no_slot(message, signature, slots, subject, hash);
                if is_first && needs_suggestion {
                    slots.unmatched = Some(subject.name);
                }
                slots.is_nested |= is_first && subject.path.depth > 0;
                self.pass(slots);
            }
        }
    }

    const fn children(
        &mut self,
        slots: &mut Slots,
        field: &FieldInfo,
        row: &Layout,
        prefix: &Name,
        subject: &Subject,
    ) {
        let signature = self.signature;
        let dialect = signature.dialect as usize;
        if subject.path.child || subject.path.optional {
            return wording::refuse(
                self.fault(subject.culprit),
                subject,
                wording::MISPLACED_LIST,
            );
        }
        let mut path = Path {
            listed: true,
            child: true,
            ..*subject.path
        };
        if let Layout::Model(_) = row {
            path = path.under(prefix);
        }

        // Children that are read come from arrays where the row has them, else from the next set.
        let has_arrays = match row {
            Layout::Scalar(_) => slots.find(path.hash(&field.names[dialect])).is_some(),
            Layout::Model(shape) => has_any_field(slots, shape, &path, dialect),
        };
        if slots.set.is_some() && !has_arrays {
            if !path.many
                && let Some(mut own_set) = self.open_set(false)
            {
                self.head(&own_set, Place::ROWS);
                let path = Path {
                    child: true,
                    ..Path::ROOT
                };
                return self.row(&mut own_set, row, &path, subject.culprit, subject.label);
            }
            if path.many || matches!(signature.dialect, Dialect::SqlServer) {
                let message = self.fault(subject.culprit);
                return wording::no_set_for_children(message, signature, subject, path.many);
            }
        }
        if slots.set.is_some() && row.width() > MAX_ARRAY_COLUMNS {
            return wording::refuse(self.fault(subject.culprit), subject, wording::TOO_WIDE);
        }
        self.head(slots, Place::ARRAYS);
        match row {
            Layout::Model(shape) => self.model(slots, shape, &path),
            Layout::Scalar(kind) => {
                let subject = Subject {
                    path: &path,
                    ..*subject
                };
                self.value(slots, field, kind, &subject, false);
            }
        }
    }

    /// Gives a slot to a value, if the two fit.
    const fn take(
        &mut self,
        slots: &mut Slots,
        index: usize,
        subject: &Subject,
        kind: &Kind,
        refinement: &Refinement,
    ) {
        let signature = self.signature;
        let slot = &slots.all[index];
        if !slots.is_free(index) {
            wording::not_free(
                self.fault(subject.culprit),
                signature,
                slots,
                subject,
                index,
            );
            return self.head(slots, Place::ABSENT);
        }
        slots.taken[index] = true;
        slots.cursor = index + 1;

        let meeting = Meeting {
            dialect: signature.dialect,
            listed: subject.path.listed,
            needs_option: slots.set.is_some() && !subject.path.optional && !subject.path.listed,
            castable: match signature.form {
                _ if slots.set.is_none() => true,
                Form::Function => true,
                Form::Statements(_) => signature.read_only,
                Form::Procedure => false,
            },
        };
        let size = match types::fit(kind, refinement, slot, meeting) {
            Ok(size) => size,
            Err(misfit) => {
                let message = self.fault(subject.culprit);
                wording::misfit(message, signature, slots, subject, slot);
                wording::advise(message, signature, misfit, kind, refinement, slot, meeting);
                Size::Any
            }
        };
        if slots.set.is_some() {
            return self.head(slots, index as u16);
        }
        self.send(Input {
            slot: index as u16,
            size,
            truncate: refinement.truncate || self.is_query(),
        });
    }

    const fn pass(&mut self, slots: &Slots) {
        self.head(slots, Place::ABSENT);
    }

    /// Fills the next position: for a result with `column`, and for parameters with nothing.
    const fn head(&mut self, slots: &Slots, column: u16) {
        let Some((set, _)) = slots.set else {
            return self.send(Input::UNSENT);
        };
        if self.next_place < self.places.len() {
            self.places[self.next_place] = Place { set, column };
        }
        self.next_place += 1;
    }

    const fn send(&mut self, input: Input) {
        if self.next_input < self.inputs.len() {
            self.inputs[self.next_input] = input;
        }
        self.next_input += 1;
    }

    /// Reports the slots that should have found a field.
    const fn finish(&mut self, slots: &Slots, owner: &str) {
        let (signature, purpose) = (self.signature, self.site.purpose);
        if let Some(name) = slots.unmatched {
            wording::suggest(&mut self.message, slots, name);
        }
        let (mut index, count) = (0, slots.all.len());
        while index < count {
            if !slots.taken[index] && slots.is_free(index) && !slots.all[index].optional {
                let culprit = if slots.set.is_some() {
                    Culprit::Reply
                } else {
                    Culprit::Routine
                };
                wording::no_field(self.fault(culprit), signature, slots, index, owner, purpose);
            }
            index += 1;
        }
    }
}

/// The one column that must be read or, failing that, the last that may be: a return code.
const fn only_column(columns: &[Slot]) -> Option<usize> {
    let (mut required, mut index) = (None, 0);
    while index < columns.len() {
        match (columns[index].optional, required) {
            (true, _) => {}
            (false, None) => required = Some(index),
            (false, Some(_)) => return None,
        }
        index += 1;
    }
    match required {
        None => columns.len().checked_sub(1),
        found => found,
    }
}

/// The kind of `Vec<element>` as one value, if the result is one array or one byte string.
const fn as_one_list(element: &Kind, slots: &Slots) -> Option<Kind> {
    use argentsea_catalog::{Base, Family};
    let Some(index) = only_column(slots.all) else {
        return None;
    };
    let column = &slots.all[index];
    match (element.family, column.base) {
        _ if element.array => None,
        (Family::U8, Base::VarBinary | Base::Binary | Base::RowVersion) if !column.array => {
            Some(Kind::of(Family::Bytes))
        }
        _ if column.array => Some(element.in_array()),
        _ => None,
    }
}

const fn has_any_field(slots: &Slots, shape: &Shape, path: &Path, dialect: usize) -> bool {
    let mut rest = shape.fields;
    while let [field, tail @ ..] = rest {
        let name = &field.names[dialect];
        let found = match &field.role {
            Role::Flatten { shape, .. } if path.depth < MAX_DEPTH => {
                has_any_field(slots, shape, &path.under(name), dialect)
            }
            _ => matches!(slots.find(path.hash(name)), Some(index) if slots.all[index].array),
        };
        if found {
            return true;
        }
        rest = tail;
    }
    false
}
