//! What a field can be compared with.

use argentsea_catalog::Scalar;

use crate::base::key::{KeyParts, ShardKey};
use crate::mapping::{Binder, KeyColumns, ParamSink, Record, Value, ValueError};
use crate::storage::rules::scalar::owned;
use crate::storage::search::Argument;

/// A value that a [`Finder`](crate::Finder) can compare with a field of the type `T`: a `T`, what
/// is in an `Option`, a reference to either, or a `&str` for a `String`.
#[diagnostic::on_unimplemented(
    message = "the index's next field is a `{T}`, which cannot be compared with `{Self}`",
    note = "a finder takes its fields in the order of the index"
)]
pub trait Comparable<T> {
    #[doc(hidden)]
    fn argument(&self) -> Argument;
}

/// The type of a field that an index can have.
pub trait Stored {
    fn stored(&self) -> Argument;
}

impl<'a> ParamSink<'a> for Vec<Scalar> {
    fn list(&mut self, _: usize, _: usize) -> Result<(), ValueError> {
        Ok(())
    }

    fn value(&mut self, _: usize, value: Value<'a>) -> Result<(), ValueError> {
        self.push(owned(value));
        Ok(())
    }
}

fn values<'a>(bind: impl FnOnce(&mut Binder<'a, '_>)) -> Vec<Scalar> {
    let mut values = Vec::new();
    // Only a variant's fields can be refused, and they are not compared.
    _ = Binder::walk(None, &mut values, bind);
    values
}

impl<T: Record> Stored for T {
    fn stored(&self) -> Argument {
        let values = values(|binder| self.bind_row(binder));
        Argument {
            shard: None,
            values,
        }
    }
}

impl<K: KeyParts + for<'r> KeyColumns<'r>> Stored for ShardKey<K> {
    fn stored(&self) -> Argument {
        Argument {
            shard: Some(self.shard()),
            values: values(|binder| self.id().bind(binder)),
        }
    }
}

impl<K: KeyParts + for<'r> KeyColumns<'r>> Stored for Option<ShardKey<K>> {
    fn stored(&self) -> Argument {
        self.as_ref().map(Stored::stored).unwrap_or_default()
    }
}

macro_rules! comparable {
    ($([$($generics:tt)*] $value:ty => $field:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Comparable<$field> for $value {
            fn argument(&self) -> Argument {
                (*self).stored()
            }
        }
    )*};
}

comparable! {
    [T: Stored] T => T, [T: Stored] &T => T, [T: Stored] T => Option<T>, [T: Stored] &T => Option<T>,
    [] &str => String, [] &str => Option<String>, [] &str => Box<str>, [] &str => std::sync::Arc<str>
}
