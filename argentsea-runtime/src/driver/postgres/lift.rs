//! Turns a hand-written read function into a statement that reads many keys at one moment.

use argentsea_catalog::{Base, Dialect, Fill};

use super::prepare::{call_with, is_built_in};
use crate::mapping::{Command, Form, Plan, ResultSet, SetRoutine, Signature, Slot, Source};

/// Nothing, if the function is volatile or its key cannot be an element of an array. What this
/// makes is never freed, so it is called once for each `read`.
pub(super) fn lift(version: &Plan, read: &Plan) -> Option<SetRoutine> {
    let signature = read.signature;
    let ([set], Form::Function, true) = (signature.sets, signature.form, signature.stable) else {
        return None;
    };

    let mut inputs = Inputs::default();
    // All the calls of a batch have the same state name, which is the first parameter.
    let version_call = inputs.call(version, Fill::Prelude, |index| index > 0)?;
    let sent = read.sent_params();
    let read_call = inputs.call(read, Fill::Step, |index| sent[index])?;

    let unnamed = Slot::unnamed;
    let (mut inner, mut outer, mut columns) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (column, is_read)) in set.columns.iter().zip(read.read_columns(0)).enumerate() {
        let (value, column) = match column.name {
            _ if !is_read => ("false".to_owned(), unnamed(Base::Bool, "boolean")),
            "" => ("r".to_owned(), *column),
            name => (format!("r.{}", Dialect::Postgres.quote(name)), *column),
        };
        inner.push(format!("{value} AS c{index}"));
        outer.push(format!("s.c{index}"));
        columns.push(Slot { name: "", ..column });
    }
    columns.extend([
        unnamed(Base::BigInt, "bigint"),
        unnamed(Base::Bool, "boolean"),
        unnamed(Base::Uuid, "uuid"),
        unnamed(Base::Bool, "boolean"),
    ]);

    let (arrays, names): (Vec<_>, Vec<_>) = inputs.arrays.into_iter().unzip();
    let sql = format!(
        "SELECT {}, k.item, s.found IS NOT NULL, v.etag, v.cleared \
         FROM ROWS FROM ({}) WITH ORDINALITY AS k ({}, item) \
         LEFT JOIN LATERAL {version_call} AS v ON true \
         LEFT JOIN LATERAL (SELECT true AS found, {} FROM {read_call} AS r) AS s ON true",
        outer.join(", "),
        arrays.join(", "),
        names.join(", "),
        inner.join(", "),
    );
    let command = Command {
        sql: sql.leak(),
        params: Vec::from_iter((0..).take(inputs.slots.len())).leak(),
        returns_rows: true,
    };
    let set = ResultSet {
        source: Source::Query,
        columns: &*columns.leak(),
    };
    let lifted = Box::leak(Box::new(Signature {
        form: Form::Statements(vec![command].leak()),
        params: &*inputs.slots.leak(),
        sets: vec![set].leak(),
        read_only: true,
        ..*signature
    }));
    Some(SetRoutine {
        plan: Box::leak(Box::new(Plan::whole(lifted))),
        fills: inputs.fills.leak(),
    })
}

#[derive(Default)]
struct Inputs {
    slots: Vec<Slot>,
    fills: Vec<Fill>,
    /// Each `unnest`, with its column's name.
    arrays: Vec<(String, String)>,
}

impl Inputs {
    /// Adds the parameters of `plan`, and gives its call.
    fn call(
        &mut self,
        plan: &Plan,
        fill: fn(u16) -> Fill,
        varies: impl Fn(usize) -> bool,
    ) -> Option<String> {
        let mut is_possible = true;
        let (call, _) = call_with(plan, |_, index| {
            let (slot, number) = (plan.signature.params[index], self.slots.len() + 1);
            self.fills.push(fill(index as u16));
            self.slots.push(Slot {
                array: slot.array || varies(index),
                ..slot
            });
            if !varies(index) {
                return format!("${number}");
            }
            let is_named = matches!(slot.base, Base::Enum | Base::CiText);
            is_possible &= !slot.array && (is_named || is_built_in(&slot));
            let array = match is_named {
                true => format!("pg_catalog.unnest(${number}::{}[])", slot.type_name),
                false => format!("pg_catalog.unnest(${number})"),
            };
            self.arrays.push((array, format!("a{number}")));
            format!("k.a{number}")
        });
        is_possible.then_some(call)
    }
}
