//! The remote procedure call for a request. Its SQL holds quoted names and variables, never values.

use std::borrow::Cow;
use std::mem;

use argentsea_catalog::Base;
use tiberius::{ColumnData, Command, SqlTableDataRow, TableValueRow};

use super::CodePage;
use super::encode::{self, Cell, Encoder};
use super::prepare::{Argument, Prepared};
use crate::driver::{Prelude, Request, Step};
use crate::error::{Error, Kind};
use crate::mapping::{Form, Signature, Slot, Source};

/// The last column of the row that follows the step's own results in a wrapped call.
pub(super) const END_OF_STEP: &str = "argentsea:end";

pub(super) struct Rpc<'a> {
    pub command: Command<'a>,
    /// Whether there is SQL around the routine.
    pub wrapped: bool,
}

/// Whether the request runs in a transaction of ours.
pub(super) fn is_atomic(request: Request<'_>) -> bool {
    let signature = request.step.plan.signature;
    match request.prelude {
        Some(Prelude::Claim(_)) => true,
        _ => matches!(signature.form, Form::Statements(_)) && !signature.read_only,
    }
}

impl<'a> Rpc<'a> {
    pub fn new(request: Request<'a>, code_page: CodePage) -> Result<Self, Error> {
        let bind = |step| Bound::new(step, request.shard, code_page);
        let step = bind(request.step)?;
        if request.prelude.is_none() && !is_atomic(request) && step.can_go_bare() {
            return Ok(Self {
                command: step.into_command()?,
                wrapped: false,
            });
        }

        let mut wrapper = Wrapper::default();
        let first = match request.prelude {
            Some(prelude) => wrapper.call(bind(prelude.step())?, 'e')?,
            None => String::new(),
        };
        let end = step.end_row('a');
        let mut body = format!("{first}{}{end}", wrapper.call(step, 'a')?);
        if is_atomic(request) {
            // Not XACT_ABORT, which would doom a routine that catches an error of its own.
            body = format!(
                "BEGIN TRY BEGIN TRANSACTION; {body}COMMIT TRANSACTION; END TRY \
                 BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION; THROW; END CATCH; "
            );
        }
        if matches!(request.prelude, Some(Prelude::Version(_))) {
            body.push_str(&first);
        }
        Ok(Self {
            command: wrapper.into_command(&body),
            wrapped: true,
        })
    }
}

/// A step with its values.
struct Bound<'a> {
    signature: &'static Signature,
    prepared: &'static Prepared,
    cells: Vec<Cell<'a>>,
}

enum Sent<'a> {
    Value(ColumnData<'a>),
    Table(&'static str, Vec<TableRow<'a>>),
}

impl<'a> Bound<'a> {
    fn new(step: Step<'a>, shard: Option<i16>, code_page: CodePage) -> Result<Self, Error> {
        let signature = step.plan.signature;
        let mut encoder = Encoder::new(signature.params, code_page);
        step.bind(shard, &mut encoder)?;
        Ok(Self {
            signature,
            prepared: Prepared::of(step.plan),
            cells: encoder.cells,
        })
    }

    fn passed(&self) -> impl Iterator<Item = &'static Argument> + use<> {
        self.prepared
            .arguments
            .iter()
            .filter(|argument| !argument.omitted)
    }

    fn slot(&self, argument: &Argument) -> &'static Slot {
        &self.signature.params[argument.slots.start]
    }

    /// tiberius sends most NULLs without a type, and sizes an `OUTPUT` parameter by the value that
    /// goes in, which would cut or round the one that comes out. Those need variables.
    fn needs_variable(&self, argument: &Argument) -> bool {
        let is_null = matches!(self.cells[argument.slots.start], Cell::Null);
        let is_plain = argument.is_table || encode::has_typed_null(self.slot(argument).base);
        !is_plain && (is_null || argument.output.is_some())
    }

    fn can_go_bare(&self) -> bool {
        !matches!(self.signature.form, Form::Function)
            && !self.passed().any(|argument| self.needs_variable(argument))
    }

    fn into_command(mut self) -> Result<Command<'a>, Error> {
        let mut command = match &self.prepared.statement {
            Some((sql, declarations)) => execute_sql((*sql).into(), declarations.into()),
            None => Command::new(self.signature.quoted),
        };
        for argument in self.passed() {
            let name = argument.name.as_str();
            match self.take(argument)? {
                Some(Sent::Value(value)) if argument.output.is_some() => {
                    command.bind_out_param(name, value)
                }
                Some(sent) => sent.bind(&mut command, name.into()),
                None => unreachable!("a NULL without a type is sent in a wrapper"),
            }
        }
        Ok(command)
    }

    /// `None` for a NULL without a type.
    fn take(&mut self, argument: &'static Argument) -> Result<Option<Sent<'a>>, Error> {
        if argument.is_table {
            return self.take_table(argument).map(Some);
        }
        let base = self.slot(argument).base;
        Ok(match mem::take(&mut self.cells[argument.slots.start]) {
            Cell::One(value) => Some(Sent::Value(value)),
            _ => encode::has_typed_null(base).then(|| Sent::Value(encode::null(base))),
        })
    }

    fn take_table(&mut self, argument: &'static Argument) -> Result<Sent<'a>, Error> {
        let refuse = |cause| {
            let (name, routine) = (&argument.name, self.signature.name);
            Error::new(
                Kind::Value,
                format_args!("parameter `{name}` of `{routine}` {cause}"),
            )
        };
        let type_name = argument.plain_type.as_deref();
        let type_name = type_name.ok_or_else(|| {
            refuse("has a table type whose name needs brackets, which the driver cannot send")
        })?;
        let cells = &mut self.cells[argument.slots.clone()];
        let count = cells.iter().map(Cell::len).max().unwrap_or(0);
        let mut rows: Vec<_> = (0..count)
            .map(|_| TableRow(Vec::with_capacity(cells.len())))
            .collect();
        for (cell, slot) in cells
            .iter_mut()
            .zip(&self.signature.params[argument.slots.clone()])
        {
            let column = match mem::take(cell) {
                Cell::Many(column) if column.len() == count => column,
                Cell::Null if slot.ordinal => {
                    let positions =
                        (1..=count as i64).map(|position| encode::integer(slot.base, position));
                    let positions = positions.collect::<Result<_, _>>();
                    positions
                        .map_err(|_| refuse("has more rows than its position column can count"))?
                }
                Cell::Null if count == 0 => Vec::new(),
                _ => return Err(refuse("lacks values for one of its columns")),
            };
            rows.iter_mut()
                .zip(column)
                .for_each(|(row, value)| row.0.push(value));
        }
        Ok(Sent::Table(type_name, rows))
    }

    /// Selects the output values in the order of their set, and marks the end of the step.
    fn end_row(&self, prefix: char) -> String {
        let mut columns = Vec::new();
        if let Some(set) = self.prepared.outputs {
            columns = vec!["NULL".to_owned(); self.signature.sets[set].columns.len() - 1];
            for argument in self.passed() {
                let Some(column) = argument.output else {
                    continue;
                };
                let variable = variable(prefix, argument);
                columns[column] = match self.slot(argument).base {
                    Base::Money => format!("CAST({variable} AS decimal(19, 4))"),
                    _ => variable,
                };
            }
            columns.push("@code".to_owned());
        }
        columns.push(format!("0 AS [{END_OF_STEP}]"));
        format!("SELECT {}; ", columns.join(", "))
    }
}

fn variable(prefix: char, argument: &Argument) -> String {
    format!("@{prefix}{}", argument.slots.start)
}

/// The variables of a call of `sp_executesql`.
#[derive(Default)]
struct Wrapper<'a> {
    /// Declarations of those that start as NULL.
    locals: Vec<String>,
    /// Declarations of those that are sent.
    parameters: Vec<String>,
    values: Vec<(String, Sent<'a>)>,
}

impl<'a> Wrapper<'a> {
    /// Takes a step's values, and returns the statement that calls it.
    fn call(&mut self, mut step: Bound<'a>, prefix: char) -> Result<String, Error> {
        let (signature, prepared) = (step.signature, step.prepared);
        let mut arguments = Vec::new();
        if let Some((sql, declarations)) = &prepared.statement {
            // A scope of its own, so that a RETURN in it does not skip our COMMIT.
            let literal = |text: &str| format!("N'{}'", text.replace('\'', "''"));
            arguments.extend([literal(sql), literal(declarations)]);
        }
        let is_function = matches!(signature.form, Form::Function);
        for argument in &prepared.arguments {
            if argument.omitted {
                arguments.extend(is_function.then(|| "DEFAULT".to_owned()));
                continue;
            }
            let (name, variable) = (&argument.name, variable(prefix, argument));
            arguments.push(match argument.output {
                _ if is_function => variable.clone(),
                Some(_) => format!("{name} = {variable} OUTPUT"),
                None => format!("{name} = {variable}"),
            });
            let declaration = format!("{variable} {}", argument.declared);
            match step.take(argument)? {
                Some(sent) => {
                    self.parameters.push(declaration);
                    self.values.push((variable, sent));
                }
                None => self.locals.push(declaration),
            }
        }

        let (name, arguments) = (signature.quoted, arguments.join(", "));
        Ok(match signature.form {
            Form::Function
                if signature
                    .sets
                    .iter()
                    .any(|set| set.source == Source::Single) =>
            {
                format!("SELECT {name}({arguments}); ")
            }
            Form::Function => format!("SELECT * FROM {name}({arguments}); "),
            Form::Statements(_) => format!("EXEC sp_executesql {arguments}; "),
            Form::Procedure if prepared.outputs.is_some() => {
                self.locals.push("@code int".to_owned());
                format!("EXEC @code = {name} {arguments}; ")
            }
            Form::Procedure => format!("EXEC {name} {arguments}; "),
        })
    }

    fn into_command(self, body: &str) -> Command<'a> {
        let sql = match self.locals.as_slice() {
            [] => body.to_owned(),
            locals => format!("DECLARE {}; {body}", locals.join(", ")),
        };
        let mut command = execute_sql(sql.into(), self.parameters.join(", ").into());
        for (name, sent) in self.values {
            sent.bind(&mut command, name.into());
        }
        command
    }
}

fn execute_sql<'a>(sql: Cow<'a, str>, declarations: Cow<'a, str>) -> Command<'a> {
    let mut command = Command::new("sp_executesql");
    command.bind_param("", ColumnData::String(Some(sql)));
    if !declarations.is_empty() {
        command.bind_param("", ColumnData::String(Some(declarations)));
    }
    command
}

impl<'a> Sent<'a> {
    fn bind(self, command: &mut Command<'a>, name: Cow<'a, str>) {
        match self {
            Self::Value(value) => command.bind_param(name, value),
            Self::Table(type_name, rows) => command.bind_table_with_dbtype(name, type_name, rows),
        }
    }
}

struct TableRow<'a>(Vec<ColumnData<'a>>);

impl<'a> TableValueRow<'a> for TableRow<'a> {
    fn bind_fields(&self, row: &mut SqlTableDataRow<'a>) {
        self.0.iter().for_each(|value| row.add_field(value.clone()));
    }

    fn get_db_type() -> &'static str {
        // Each parameter names its own.
        ""
    }
}
