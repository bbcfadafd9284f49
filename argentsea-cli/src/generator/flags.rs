//! The flags that allow `argentsea generate` to do what could lose or break something.

use std::collections::HashSet;
use std::fmt::Write;

use argentsea_schema::__private::{Diagnostic, Result};

use super::sql::folded;

/// A flag of `argentsea generate` that takes a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    /// Drop a table, a column or an index.
    Drop,
    /// Leave a table or a column that no struct has any more.
    Keep,
    /// Let a column hold fewer values.
    Narrow,
    /// Drop a version of the routines.
    Retire,
    /// Rename or drop a table or a column that hand-written SQL uses.
    Break,
    /// Keep this one of two branches' scripts.
    Reconcile,
}

impl Flag {
    /// The flag and its name, quoted for a shell.
    pub(super) fn with(self, name: &str) -> String {
        let flag = format!("--{self:?}").to_lowercase();
        match name
            .chars()
            .all(|letter| letter.is_alphanumeric() || "._-/".contains(letter))
        {
            true => format!("{flag} {name}"),
            false => format!("{flag} '{}'", name.replace('\'', "'\\''")),
        }
    }
}

/// A flag's name as it is compared. That of `--keep` may be followed by a value.
fn key(flag: Flag, given: &str) -> String {
    match given.split_once('=') {
        Some((name, _)) if flag == Flag::Keep => folded(name),
        _ => folded(given),
    }
}

/// A change that needs a flag.
#[derive(Clone, Debug)]
pub struct Loss {
    /// The flag.
    pub flag: Flag,
    /// The name that it takes.
    pub name: String,
    /// What would be lost.
    pub what: String,
    /// What could be done instead.
    pub instead: Option<String>,
    /// The file and line of the field or the struct.
    pub at: Option<String>,
    /// The places in hand-written SQL that would fail.
    pub uses: Vec<String>,
}

#[derive(Default)]
pub struct GivenFlags<'a> {
    given: &'a [(Flag, String)],
    used: HashSet<(Flag, String)>,
    /// The changes that need a flag. One that both dialects have is listed twice.
    pub needs: Vec<Loss>,
}

impl<'a> GivenFlags<'a> {
    pub fn new(given: &'a [(Flag, String)]) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    pub fn has(&mut self, flag: Flag, name: &str) -> bool {
        let name = folded(name);
        let is_given = self.is_given(flag, &name);
        self.used.insert((flag, name));
        is_given
    }

    /// The names that a flag was given.
    pub fn names(&self, flag: Flag) -> impl Iterator<Item = &'a str> + use<'a> {
        let given = self.given.iter().filter(move |(own, _)| *own == flag);
        given.map(|(_, name)| name.as_str())
    }

    fn is_given(&self, flag: Flag, folded_name: &str) -> bool {
        let mut given = self.given.iter();
        given.any(|(own, name)| *own == flag && key(flag, name) == folded_name)
    }

    /// What follows the name and `=`.
    pub fn value(&self, flag: Flag, name: &str) -> Option<&'a str> {
        let mut values = self.names(flag).filter_map(|given| given.split_once('='));
        Some(values.find(|(own, _)| folded(own) == folded(name))?.1)
    }

    /// Notes a change that needs a flag. Generation goes on as if the flag were given, so that all
    /// missing flags are reported at once.
    pub fn need(&mut self, flag: Flag, name: String, what: String, instead: Option<String>) {
        self.has(flag, &name);
        self.needs.push(Loss {
            flag,
            name,
            what,
            instead,
            at: None,
            uses: Vec::new(),
        });
    }

    /// The changes that need a flag, each once.
    pub fn losses(&self) -> Vec<Loss> {
        let mut losses = Vec::<Loss>::new();
        for need in &self.needs {
            let is_it =
                |it: &&mut Loss| it.flag == need.flag && folded(&it.name) == folded(&need.name);
            match losses.iter_mut().find(is_it) {
                Some(loss) if need.flag == Flag::Break => {
                    loss.uses.extend_from_slice(&need.uses);
                    if let (Some(own), Some(other)) = (&mut loss.instead, &need.instead)
                        && own != other
                    {
                        *own += &format!("\n      And: {other}");
                    }
                }
                Some(_) => {}
                None => losses.push(need.clone()),
            }
        }
        losses
    }

    /// Refuses a change that has no flag, and a flag that has no change.
    pub fn settle(&self) -> Result<()> {
        let is_idle =
            |(flag, name): &&(Flag, String)| !self.used.contains(&(*flag, key(*flag, name)));
        let (idle, used): (Vec<_>, Vec<_>) = self.given.iter().partition(is_idle);
        let is_missing = |loss: &Loss| !self.is_given(loss.flag, &folded(&loss.name));
        let missing = Vec::from_iter(self.losses().into_iter().filter(is_missing));
        if missing.is_empty() {
            return match idle.first() {
                None => Ok(()),
                Some((Flag::Reconcile, name)) => Err(Diagnostic::new(format!(
                    "`{name}` is not a script that two branches have each generated"
                ))
                .help("run `argentsea generate` without `--reconcile`")),
                Some((flag, name)) => Err(Diagnostic::new(format!(
                    "`{}` matches nothing",
                    flag.with(name)
                ))
                .help(
                    "names are as in `ws.subscriber`, `ws.subscriber.plan` and `ws.subscriber.v1`; \
                     what a struct still has cannot be dropped or retired",
                )),
            };
        }
        let mut message =
            String::from("nothing was written, because these changes need a flag each:\n");
        for loss in &missing {
            _ = write!(
                message,
                "\n  {}\n      {}",
                loss.flag.with(&loss.name),
                loss.what
            );
            for place in &loss.uses {
                _ = write!(message, "\n        {place}");
            }
            if let Some(instead) = &loss.instead {
                _ = write!(message, "\n      Or: {instead}");
            }
            if let Some(at) = &loss.at {
                _ = write!(message, "\n      --> {at}");
            }
        }
        let flags = (used.iter().map(|(flag, name)| flag.with(name)))
            .chain(missing.iter().map(|loss| loss.flag.with(&loss.name)));
        Err(Diagnostic::new(message + "\n").help(format!(
            "to go ahead, run `argentsea generate {}`",
            Vec::from_iter(flags).join(" ")
        )))
    }
}
