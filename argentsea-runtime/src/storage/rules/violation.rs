//! Words a violated constraint in terms of the struct.

use argentsea_catalog::{Constraint, ConstraintKind, Rules};

use crate::base::error::{Error, ErrorKind};

/// The same error with the constraint's name and fields, if it is about one of these rules.
pub fn explain<'r>(
    error: Error,
    state: &str,
    rules: impl Iterator<Item = &'r Rules>,
    is_clear: bool,
) -> Error {
    if error.kind() != ErrorKind::Constraint {
        return error;
    }
    let mut known = rules.flat_map(|rules| match is_clear {
        true => &rules.referrers,
        false => &rules.constraints,
    });
    let Some(constraint) = known.find(|constraint| is_named(&error, constraint)) else {
        return error;
    };
    let Constraint { name, table, .. } = constraint;
    let fields = format!("`{}`", constraint.fields.join("`, `"));
    let problem = match &constraint.kind {
        ConstraintKind::Check => format!("it fails the check of {fields}"),
        ConstraintKind::Unique { .. } => format!("the same {fields} would be stored twice"),
        ConstraintKind::Reference { .. } if is_clear => {
            format!("a record in `{table}` still refers to it by {fields}")
        }
        ConstraintKind::Reference { state_name } => {
            format!("{fields} refers to a record of `{state_name}` that does not exist")
        }
    };
    let verb = if is_clear { "clearing" } else { "writing" };
    let message = format!("{verb} this `{state}` would violate `{name}`: {problem}");
    error.with_violation(message, name, constraint.fields.clone())
}

/// SQL Server gives the name only within a message, in any language. Babelfish puts the table's
/// name after that of an index.
fn is_named(error: &Error, constraint: &Constraint) -> bool {
    if let Some(name) = error.constraint() {
        return name == constraint.name;
    }
    let (message, name) = (error.cause().to_lowercase(), constraint.name.to_lowercase());
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    message.match_indices(&name).any(|(start, _)| {
        let (before, after) = (&message[..start], &message[start + name.len()..]);
        !before.ends_with(is_in_word)
            && (!after.starts_with(is_in_word)
                || after.starts_with(&constraint.table.to_lowercase()))
    })
}

#[test]
fn sql_servers_messages_name_a_constraint_as_a_whole_word() {
    let unique = |name: &str| Constraint {
        name: name.to_owned(),
        table: "Order".to_owned(),
        is_of_list: false,
        fields: vec![name.to_lowercase()],
        columns: Vec::new(),
        condition: None,
        kind: ConstraintKind::Unique { ignore_case: false },
    };
    let rules = Rules {
        constraints: vec![unique("UQ_Order_A"), unique("UQ_Order_A_B")],
        ..Rules::default()
    };
    let named = |index: &str| {
        let message = format_args!("Cannot insert duplicate key row with unique index '{index}'.");
        let error = Error::new(ErrorKind::Constraint, message).with_code("2601", None);
        let error = explain(error, "Order", [&rules].into_iter(), false);
        error
            .constraint()
            .map(|it| (it.to_owned(), error.fields().concat()))
    };
    assert_eq!(
        named("UQ_Order_A_B"),
        Some(("UQ_Order_A_B".into(), "uq_order_a_b".into()))
    );
    assert_eq!(
        named("UQ_Order_A"),
        Some(("UQ_Order_A".into(), "uq_order_a".into()))
    );
    assert_eq!(named("UQ_Order_Another"), None);
}
