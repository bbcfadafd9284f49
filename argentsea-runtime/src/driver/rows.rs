//! Rows of either driver, and what receives them.

use super::response::{Origin, RowSink};
use crate::base::error::{Error, ErrorKind};
use crate::mapping::{self, Plan, Reader, RowSets, Source, Value, ValueError};

/// A received row.
pub(crate) enum Row {
    #[cfg(feature = "postgres")]
    Postgres(super::postgres::Row),
    #[cfg(feature = "sqlserver")]
    SqlServer(super::sqlserver::Row),
}

/// tiberius has decoded its rows already, so only PostgreSQL's have shortcuts.
macro_rules! shortcuts {
    ($($name:ident -> $value:ty),*) => {$(
        #[cfg(feature = "postgres")]
        fn $name(&self, column: usize) -> Option<$value> {
            match self {
                Self::Postgres(row) => row.$name(column),
                #[cfg(feature = "sqlserver")]
                Self::SqlServer(_) => None,
            }
        }
    )*};
}

impl mapping::Row for Row {
    shortcuts!(bool -> bool, int -> i64, double -> f64, text -> &str, uuid -> &[u8; 16]);

    #[inline]
    fn value(&self, column: usize) -> Result<Value<'_>, ValueError> {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref row) => row.value(column),
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(ref row) => row.value(column),
        }
    }
}

pub(crate) trait Receiver: Send {
    /// Takes the next row of a set.
    fn row(&mut self, origin: Origin, set: usize, row: Row) -> Result<(), Error>;

    /// Forgets the rows so far so that the request can run again, or says that it cannot.
    fn restart(&mut self) -> bool;
}

macro_rules! receive {
    ($feature:literal, $driver:ident, $variant:ident) => {
        #[cfg(feature = $feature)]
        impl RowSink<super::$driver::Row> for dyn Receiver + '_ {
            fn take(
                &mut self,
                origin: Origin,
                set: usize,
                row: super::$driver::Row,
            ) -> Result<(), Error> {
                self.row(origin, set, Row::$variant(row))
            }

            fn restart(&mut self) -> bool {
                Receiver::restart(self)
            }
        }
    };
}
receive!("postgres", postgres, Postgres);
receive!("sqlserver", sqlserver, SqlServer);

/// The rows of one step, by set.
#[derive(Default)]
pub(crate) struct Sets(Vec<Vec<Row>>);

impl Sets {
    #[cfg(feature = "storage")]
    pub fn take(&mut self, set: usize) -> Vec<Row> {
        self.0.get_mut(set).map(std::mem::take).unwrap_or_default()
    }
}

impl RowSets for Sets {
    fn count(&self, set: usize) -> usize {
        self.0.get(set).map_or(0, Vec::len)
    }

    fn row(&self, set: usize, index: usize) -> Option<&dyn mapping::Row> {
        Some(self.0.get(set)?.get(index)?)
    }
}

/// Keeps every row until the request is over.
#[derive(Default)]
pub(crate) struct Buffered {
    pub prelude: Sets,
    pub step: Sets,
    /// Those after the last that had a row are absent.
    pub others: Vec<Sets>,
}

impl Receiver for Buffered {
    fn row(&mut self, origin: Origin, set: usize, row: Row) -> Result<(), Error> {
        let Sets(sets) = match origin {
            Origin::Prelude => &mut self.prelude,
            Origin::Step => &mut self.step,
            Origin::Other(index) => {
                if self.others.len() <= index {
                    self.others.resize_with(index + 1, Sets::default);
                }
                &mut self.others[index]
            }
        };
        if sets.len() <= set {
            sets.resize_with(set + 1, Vec::new);
        }
        sets[set].push(row);
        Ok(())
    }

    fn restart(&mut self) -> bool {
        *self = Self::default();
        true
    }
}

/// The error for a value that `reader` could not read.
#[cold]
pub(crate) fn read_error(plan: &Plan, reader: &Reader<'_, '_>, cause: ValueError) -> Error {
    let (signature, place) = (plan.signature, reader.last_place());
    let set = signature.sets.get(usize::from(place.set));
    let column =
        set.and_then(|set| Some((set.source, set.columns.get(usize::from(place.column))?)));
    let what = match column {
        Some((_, slot)) if slot.name.is_empty() => "the result".to_owned(),
        Some((Source::Outputs, slot)) => format!("output parameter `{}`", slot.name),
        Some((_, slot)) => format!("column `{}`", slot.name),
        None if signature.sets.len() > 1 => format!("result set {}", place.set + 1),
        None => "the result".to_owned(),
    };
    Error::new(
        ErrorKind::Unreadable,
        format_args!("{what} of `{}` {cause}", signature.name),
    )
}
