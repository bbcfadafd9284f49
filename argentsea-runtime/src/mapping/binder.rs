//! Takes a struct's values in order and hands them to a driver, each with its parameter.

use super::plan::MAX_LIST_WIDTH;
use super::{
    Element, Input, Layout, Plan, Purpose, Shape, Signature, Value, ValueContext, ValueError,
    limits,
};

/// A set of parameters.
pub trait Bind: Sync {
    /// Gives the values in order.
    fn bind<'a>(&'a self, binder: &mut Binder<'a, '_>);

    /// What the values are, for telemetry.
    fn subject(&self) -> Subject {
        Subject::Call
    }
}

/// What a set of parameters stands for.
pub enum Subject {
    /// A call.
    Call,
    /// The key of the state with this name.
    Key(&'static str),
    /// The state with this name.
    State(&'static str),
}

/// A driver's side of binding. `slot` is an index in [`Signature::params`].
pub(crate) trait ParamSink<'a> {
    /// Announces that the slot, an array, a map or a table's column, will get `count` values.
    /// The values of a list of children arrive a row at a time, so their slots interleave.
    fn list(&mut self, slot: usize, count: usize) -> Result<(), ValueError>;

    /// Takes a slot's value, or the next of its list. It is within the slot's size.
    fn value(&mut self, slot: usize, value: Value<'a>) -> Result<(), ValueError>;

    // Shortcuts for the commonest types, which pass in registers where a `Value` is copied.

    /// Takes an integer, as `value` would.
    fn int(&mut self, slot: usize, number: i64) -> Result<(), ValueError> {
        self.value(slot, Value::Int(number))
    }

    /// Takes text, as `value` would.
    fn text(&mut self, slot: usize, text: &'a str) -> Result<(), ValueError> {
        self.value(slot, Value::Text(text))
    }

    /// Takes a value that was bound with no plan, and so has not been checked.
    fn unchecked(
        &mut self,
        position: usize,
        value: Value<'a>,
        _: ValueContext,
    ) -> Result<(), ValueError> {
        match value {
            Value::Fallback(fallback) => self.value(position, fallback.own_value()),
            _ => self.value(position, value),
        }
    }
}

/// A sink that adds an offset to each slot.
#[cfg(feature = "storage")]
struct Shifted<'a, 's>(&'s mut dyn ParamSink<'a>, usize);

#[cfg(feature = "storage")]
impl<'a> ParamSink<'a> for Shifted<'a, '_> {
    fn list(&mut self, slot: usize, count: usize) -> Result<(), ValueError> {
        self.0.list(slot + self.1, count)
    }

    fn value(&mut self, slot: usize, value: Value<'a>) -> Result<(), ValueError> {
        self.0.value(slot + self.1, value)
    }
}

/// What generated code binds to. It keeps the first error, so that code needs no branches.
pub struct Binder<'a, 's> {
    /// Absent while values are only being collected.
    signature: Option<&'static Signature>,
    inputs: &'static [Input],
    next: usize,
    sink: &'s mut dyn ParamSink<'a>,
    /// The shard that the call goes to.
    shard: Option<i16>,
    trusts_own_key: bool,
    /// How the next value is checked.
    care: ValueContext,
    non_nulls: usize,
    fault: Option<(usize, ValueError)>,
    /// While a list that holds lists is bound: its first position, and how many children of each
    /// have been bound.
    rows_bound: Option<(usize, &'s mut [u32])>,
    /// The number of the child that is being bound, from 1, among all of its list's.
    row_number: u32,
    /// Whether children are only being counted, since a sink needs their number first.
    is_counting: bool,
}

impl<'a, 's> Binder<'a, 's> {
    /// Binds `params` into `sink`. An error comes with the index of its parameter.
    #[cfg_attr(
        not(any(feature = "postgres", feature = "sqlserver")),
        allow(dead_code, reason = "only drivers use it")
    )]
    pub(crate) fn run(
        plan: &Plan,
        params: &'a dyn Bind,
        shard: Option<i16>,
        sink: &'s mut dyn ParamSink<'a>,
    ) -> Result<(), (usize, ValueError)> {
        let mut binder = Self {
            signature: Some(plan.signature),
            inputs: plan.inputs,
            shard,
            ..Self::unplanned(sink)
        };
        if plan.signature.read_only && matches!(params.subject(), Subject::Call) {
            binder.bind_for(Purpose::Filter);
        }
        params.bind(&mut binder);
        binder.fault.map_or(Ok(()), Err)
    }

    /// Gives `sink` every value of `params` as it is, with its position in place of a slot.
    #[cfg(feature = "storage")]
    pub(crate) fn collect(params: &'a dyn Bind, sink: &'s mut dyn ParamSink<'a>) {
        params.bind(&mut Self::unplanned(sink));
    }

    /// As `collect`, for a row that goes to `shard`. An error comes with the position of its value.
    #[cfg_attr(
        not(any(feature = "postgres", feature = "sqlserver")),
        allow(dead_code, reason = "only drivers use it")
    )]
    pub(crate) fn walk(
        shard: Option<i16>,
        sink: &'s mut dyn ParamSink<'a>,
        bind: impl FnOnce(&mut Self),
    ) -> Result<(), (usize, ValueError)> {
        let mut binder = Self {
            shard,
            ..Self::unplanned(sink)
        };
        bind(&mut binder);
        binder.fault.map_or(Ok(()), Err)
    }

    fn unplanned(sink: &'s mut dyn ParamSink<'a>) -> Self {
        Self {
            signature: None,
            inputs: &[],
            next: 0,
            sink,
            shard: None,
            trusts_own_key: false,
            care: ValueContext::default(),
            non_nulls: 0,
            fault: None,
            rows_bound: None,
            row_number: 1,
            is_counting: false,
        }
    }

    /// Binds the next value.
    #[inline]
    pub fn value(&mut self, value: Value<'a>) {
        match value {
            Value::Int(number) => self.int(number),
            Value::Text(text) => self.text(text),
            _ => self.any_value(value),
        }
    }

    fn int(&mut self, number: i64) {
        let Some(slot) = self.plain_slot(self.input(self.next)) else {
            return self.any_value(Value::Int(number));
        };
        if let Err(error) = self.sink.int(slot, number) {
            self.fault = Some((slot, error));
        }
    }

    fn text(&mut self, text: &'a str) {
        let input = self.input(self.next);
        let fits = limits::surely_fits(text, input);
        let Some(slot) = fits.then(|| self.plain_slot(input)).flatten() else {
            return self.any_value(Value::Text(text));
        };
        if let Err(error) = self.sink.text(slot, text) {
            self.fault = Some((slot, error));
        }
    }

    /// Takes the next position for a value that is not NULL and needs no check, if it is to be sent.
    #[inline]
    fn plain_slot(&mut self, input: Input) -> Option<usize> {
        if input.slot == Input::UNSENT.slot || self.is_counting || self.fault.is_some() {
            return None;
        }
        self.next += 1;
        self.non_nulls += 1;
        self.bind_for(self.care.purpose);
        Some(input.slot.into())
    }

    fn any_value(&mut self, value: Value<'a>) {
        let (position, care) = (self.next, self.care);
        self.next += 1;
        self.bind_for(care.purpose);
        if self.is_counting {
            return;
        }
        let Some(signature) = self.signature else {
            self.non_nulls += usize::from(!value.is_null());
            if let Err(error) = self.sink.unchecked(position, value, care) {
                self.fail(position, error);
            }
            return;
        };
        let input = self.input(position);
        let index = usize::from(input.slot);
        let (Some(slot), None) = (signature.params.get(index), self.fault) else {
            return;
        };
        self.non_nulls += usize::from(!value.is_null());

        let dialect = signature.dialect;
        let sink = &mut *self.sink;
        let announced = match value {
            Value::List(list) => sink.list(index, list.count()),
            _ => Ok(()),
        };
        let mut send = |value| sink.value(index, limits::apply(dialect, slot, input, care, value)?);
        let sent = announced.and_then(|()| match value {
            Value::List(list) => list.each(&mut send),
            _ => send(value),
        });
        self.fault = sent.err().map(|error| (index, error));
    }

    /// Refuses the next value if it is to be stored, and `check` finds that it would not be read
    /// back as it is.
    pub fn read_back(&mut self, check: impl FnOnce() -> Result<(), ValueError>) {
        let is_sent = self.signature.is_none() || self.input(self.next).slot != Input::UNSENT.slot;
        if self.care.purpose == Purpose::Store && is_sent && !self.is_counting {
            self.care.is_read_back = true;
            if let Err(error) = check() {
                self.fail(self.next, error);
            }
        }
    }

    /// Refuses the next value.
    pub(super) fn refuse(&mut self, error: ValueError) {
        self.fail(self.next, error);
    }

    pub(super) fn key_part(&mut self, value: Value<'a>) {
        self.care.is_key = true;
        self.value(value);
    }

    /// Says what the values from here on are for.
    pub(crate) fn bind_for(&mut self, purpose: Purpose) {
        self.care = ValueContext {
            purpose,
            ..ValueContext::default()
        };
    }

    /// Sends values that have been through a binder before, and so know their slots.
    #[cfg(feature = "storage")]
    pub(crate) fn forward(
        &mut self,
        send: impl FnOnce(&mut dyn ParamSink<'a>) -> Result<(), ValueError>,
    ) {
        self.forward_to(0, send);
    }

    /// As `forward`, for the values of one slot, which an error then names.
    #[cfg(feature = "storage")]
    pub(crate) fn forward_to(
        &mut self,
        slot: usize,
        send: impl FnOnce(&mut dyn ParamSink<'a>) -> Result<(), ValueError>,
    ) {
        if self.fault.is_none() {
            self.fault = send(self.sink).err().map(|error| (slot, error));
        }
    }

    /// Binds the parameters of another plan, which start at `offset` among this one's.
    #[cfg(feature = "storage")]
    pub(crate) fn nest(&mut self, plan: &Plan, params: &'a dyn Bind, offset: usize) {
        if self.fault.is_none() {
            let mut sink = Shifted(&mut *self.sink, offset);
            let fault = Binder::run(plan, params, self.shard, &mut sink).err();
            self.fault = fault.map(|(slot, error)| (slot.saturating_add(offset), error));
        }
    }

    /// Leaves the check of a state's own key to its provider, where it can be turned off.
    #[cfg(feature = "storage")]
    pub(crate) fn trust_own_key(&mut self) {
        self.trusts_own_key = true;
    }

    pub(super) fn nulls(&mut self, count: usize) {
        (0..count).for_each(|_| self.value(Value::Null));
    }

    /// Binds NULL for each of a model's values, and no children for its lists.
    pub fn absent(&mut self, shape: &'static Shape) {
        Element::of(Layout::Model(shape)).each(self.next, &mut |_, list| match list {
            Some(element) => self.children(element, std::iter::empty(), |(), _| {}),
            None => self.value(Value::Null),
        });
    }

    /// Binds the `Some` of a flattened `Option`, which must not look like `None`.
    pub(super) fn present(&mut self, bind_fields: impl FnOnce(&mut Self)) {
        let (first, non_nulls) = (self.next, self.non_nulls);
        bind_fields(self);
        if self.non_nulls == non_nulls {
            let cause =
                "starts a `Some` whose fields are all NULL, which would come back as `None`";
            self.fail(first, ValueError::Other(cause));
        }
    }

    /// Refuses a key of another shard. Its shard is not sent, so it would be read back as this one.
    pub(super) fn expect_shard(&mut self, shard: i16, own_key: bool) {
        if self.shard != Some(shard) && !(own_key && self.trusts_own_key) {
            let cause = "is a key of another shard; \
                         give its field `shard = \"...\"` so that the shard is sent too";
            self.fail(self.next, ValueError::Other(cause));
        }
    }

    /// Binds a list. One within another list adds its children to those of the earlier parents.
    pub(super) fn children<T>(
        &mut self,
        element: Element,
        children: impl ExactSizeIterator<Item = T> + Clone,
        bind_child: impl Fn(T, &mut Binder<'a, '_>),
    ) {
        let header = self.next;
        if self.rows_bound.is_some() {
            return self.each_child(element, children, &bind_child);
        }
        if !element.has_lists() {
            self.announce(element, header, &|_| children.len());
            return self.each_child(element, children, &bind_child);
        }
        let (mut totals, mut rows_bound) = ([0; 1 + MAX_LIST_WIDTH], [0; 1 + MAX_LIST_WIDTH]);
        let mut counter = self.within(&mut totals);
        counter.is_counting = true;
        counter.each_child(element, children.clone(), &bind_child);
        let total = |list: usize| totals.get(list - header).map_or(0, |total| *total as usize);
        self.announce(element, header, &total);

        let mut inner = self.within(&mut rows_bound);
        inner.each_child(element, children, &bind_child);
        (self.next, self.fault) = (inner.next, inner.fault);
    }

    fn within<'w>(&'w mut self, rows_bound: &'w mut [u32]) -> Binder<'a, 'w> {
        Binder {
            sink: &mut *self.sink,
            rows_bound: Some((self.next, rows_bound)),
            signature: self.signature,
            inputs: self.inputs,
            next: self.next,
            shard: self.shard,
            trusts_own_key: self.trusts_own_key,
            care: self.care,
            non_nulls: self.non_nulls,
            fault: self.fault,
            row_number: self.row_number,
            is_counting: self.is_counting,
        }
    }

    /// Tells the sink how many children a list and those within it have. `total` takes the first
    /// position of a list.
    fn announce(&mut self, element: Element, header: usize, total: &dyn Fn(usize) -> usize) {
        let mut announce =
            |position: usize, list: Option<Element>| match (list, self.input(position)) {
                (Some(inner), _) => self.announce(inner, position, total),
                (None, Input { slot, .. }) if slot == Input::UNSENT.slot => {}
                (None, Input { slot, .. }) => {
                    if let Err(error) = self.sink.list(slot.into(), total(header)) {
                        self.fail(position, error);
                    }
                }
            };
        announce(header, None);
        element.each(header + 1, &mut announce);
    }

    fn each_child<T>(
        &mut self,
        element: Element,
        children: impl Iterator<Item = T>,
        bind_child: &impl Fn(T, &mut Binder<'a, '_>),
    ) {
        let (header, parent, non_nulls) = (self.next, self.row_number, self.non_nulls);
        let sends_parent = self.input(header).slot != Input::UNSENT.slot;
        for child in children {
            self.next = header;
            match sends_parent {
                true => self.value(Value::Int(parent.into())),
                false => self.next += 1,
            }
            if let Some((first, rows_bound)) = &mut self.rows_bound
                && let Some(so_far) = rows_bound.get_mut(header - *first)
            {
                *so_far = so_far.saturating_add(1);
                self.row_number = *so_far;
            }
            bind_child(child, self);
        }
        // Children do not show that an `Option` around their list is `Some`.
        (self.row_number, self.non_nulls) = (parent, non_nulls);
        self.next = header + 1 + element.width();
    }

    fn input(&self, position: usize) -> Input {
        self.inputs.get(position).copied().unwrap_or(Input::UNSENT)
    }

    fn fail(&mut self, position: usize, error: ValueError) {
        let slot = match self.signature {
            Some(_) => usize::from(self.input(position).slot),
            None => position,
        };
        self.fault.get_or_insert((slot, error));
    }
}
