//! A checked plan, pointed at a routine that the configuration names.

use std::sync::{Mutex, PoisonError};

use argentsea_catalog::Dialect;

use super::{Plan, Signature};
use crate::error::{Error, Kind};

impl Plan {
    /// The routine is not checked at build time. Its results still are, as they arrive.
    pub(crate) fn renamed(&'static self, routine: &str) -> Result<&'static Self, Error> {
        // Drivers need plans that last, so each is made once and kept.
        static MADE: Mutex<Vec<(&Plan, &Plan)>> = Mutex::new(Vec::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |(original, plan): &&(&Self, &Self)| {
            std::ptr::eq(*original, self) && plan.signature.name == routine
        };
        if let Some((_, plan)) = made.iter().find(is_it) {
            return Ok(plan);
        }
        let dialect = self.signature.dialect;
        let malformed = || Error::new(Kind::Config, format_args!("`{routine}` names no routine"));
        let parts = routine_name_parts(routine).ok_or_else(malformed)?;
        let quoted = parts.map(|(part, is_quoted)| match dialect {
            Dialect::Postgres if !is_quoted => dialect.quote(&part.to_ascii_lowercase()),
            _ => dialect.quote(part),
        });
        let signature = Box::leak(Box::new(Signature {
            name: routine.to_owned().leak(),
            quoted: quoted.join(".").leak(),
            ..*self.signature
        }));
        let plan = Box::leak(Box::new(Self::new(signature, self.inputs, self.places)));
        made.push((self, plan));
        Ok(plan)
    }
}

/// Splits `schema.name`, and tells for each part whether it stood in quotes or brackets.
pub(crate) fn routine_name_parts(routine: &str) -> Option<[(&str, bool); 2]> {
    fn part(text: &str) -> Option<(&str, bool)> {
        let between = |open, close| text.strip_prefix(open)?.strip_suffix(close);
        let quoted = between('"', '"').or_else(|| between('[', ']'));
        let name = quoted.unwrap_or(text);
        let is_allowed = |letter: char| match quoted {
            Some(_) => !"\".[]".contains(letter),
            None => letter.is_alphanumeric() || "_$".contains(letter),
        };
        (!name.is_empty() && name.chars().all(is_allowed)).then_some((name, quoted.is_some()))
    }
    let (schema, name) = routine.trim().split_once('.')?;
    Some([part(schema)?, part(name)?])
}
