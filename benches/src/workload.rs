//! The workloads, by name.

use std::fmt;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::crowd;
use crate::model::Key;

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Steady(Work),
    /// More tenants than connections, called at so many calls a second or else as fast as possible.
    Crowd {
        pace: Option<f64>,
    },
}

/// Each caller stays with one tenant, and the server has room for every connection.
#[derive(Clone, Copy)]
pub struct Work {
    pub call: Call,
    pub callers: usize,
    pub tenants: usize,
    pub has_children: bool,
    /// Whether a round trip takes 2 ms.
    pub is_distant: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Load,
    Write,
    /// Two writes and a job, in one transaction.
    Unit,
}

/// `--quick` runs so many of the first.
pub const QUICK: usize = 6;

pub const ALL: &[Workload] = &[
    work(Call::Load, 64, 1).named("loads"),
    work(Call::Write, 64, 1).named("writes"),
    work(Call::Load, 64, 20).named("spread-loads"),
    work(Call::Write, 64, 20).named("spread-writes"),
    work(Call::Load, 1, 1).named("lone"),
    Workload {
        name: "crowd",
        shape: Shape::Crowd { pace: None },
    },
    work(Call::Unit, 64, 20).distant().named("unit"),
    work(Call::Unit, 1, 1).distant().named("lone-unit"),
    work(Call::Write, 1, 1).named("lone-writes"),
    work(Call::Load, 64, 1).children().named("children-loads"),
    work(Call::Write, 64, 1).children().named("children-writes"),
    work(Call::Load, 1024, 20).named("busy-loads"),
    work(Call::Write, 1024, 20).named("busy-writes"),
    work(Call::Load, 64, 20).distant().named("distant-loads"),
    work(Call::Write, 64, 20).distant().named("distant-writes"),
];

const fn work(call: Call, callers: usize, tenants: usize) -> Work {
    Work {
        call,
        callers,
        tenants,
        has_children: false,
        is_distant: false,
    }
}

impl Work {
    /// Each caller's own record.
    pub fn keys(self) -> impl Iterator<Item = Key> {
        (0..self.callers).map(move |caller| Key {
            tenant: caller % self.tenants,
            id: (caller / self.tenants) as i32,
            has_children: self.has_children,
        })
    }

    /// Whether the ideal baselines can do it.
    pub fn has_plain_batches(self) -> bool {
        self.callers > self.tenants && self.call != Call::Unit && !self.has_children
    }

    const fn children(mut self) -> Self {
        self.has_children = true;
        self
    }

    const fn distant(mut self) -> Self {
        self.is_distant = true;
        self
    }

    const fn named(self, name: &'static str) -> Workload {
        let shape = Shape::Steady(self);
        Workload { name, shape }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use crowd::{CALLERS, CONNECTIONS, TENANTS};
        let work = match self {
            Self::Steady(work) => work,
            Self::Crowd { pace: Some(pace) } => {
                return write!(f, "The same at {pace} calls a second");
            }
            Self::Crowd { pace: None } => {
                return write!(
                    f,
                    "A load and a write, {CALLERS} callers, {TENANTS} tenants, {CONNECTIONS} connections"
                );
            }
        };
        f.write_str(match work.call {
            Call::Load => "Loads",
            Call::Write => "Writes",
            Call::Unit => "Two writes and a job in a transaction",
        })?;
        if work.has_children {
            f.write_str(" with children")?;
        }
        for (count, noun) in [(work.callers, "caller"), (work.tenants, "tenant")] {
            write!(f, ", {count} {noun}{}", if count == 1 { "" } else { "s" })?;
        }
        if work.is_distant {
            f.write_str(", 2 ms round trip")?;
        }
        Ok(())
    }
}

impl ValueEnum for Workload {
    fn value_variants<'a>() -> &'a [Self] {
        ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).help(self.shape.to_string()))
    }
}
