//! The collections that a `children` field can be.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

use super::check::{Blame, Verdict};
use super::{
    Binder, Collection, Element, FromValue, Hydrate, Layout, Reader, Record, SqlValue, ValueError,
};

const KEY_TWICE: ValueError = ValueError::Other("belongs to a child whose key another child has");

/// A `children` field of a call, which is never read.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent as children",
    label = "expected a `Vec`, a slice, a set or a map of a `Model` or a `SqlValue`",
    note = "add `#[derive(argentsea::Model)]` to the child"
)]
pub trait Children {
    /// One child, or a map's value.
    const ROW: Layout;

    /// What tells its children apart.
    const COLLECTION: Collection;

    /// Points a build error at the child's field that is at fault.
    type Blamer<V: Verdict>: Blame<V>;

    /// Binds it.
    fn bind<'a>(binder: &mut Binder<'a, '_>, field: &'a Self);
}

/// A `children` field of a model or state.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored as children",
    label = "expected a `Vec`, a set or a map of a `Model` or a `SqlValue`",
    note = "add `#[derive(argentsea::Model)]` to the child",
    note = "a map's key is one `SqlValue`; for a longer key, use a `Vec` of a model with `key` fields",
    note = "a list within a list is a `children` field of a model"
)]
pub trait ChildrenField<'r>: Sized {
    /// One child, or a map's value.
    const ROW: Layout;

    /// What tells its children apart.
    const COLLECTION: Collection;

    /// Points a build error at the child's field that is at fault.
    type Blamer<V: Verdict>: Blame<V>;

    /// Binds it.
    fn bind<'a>(binder: &mut Binder<'a, '_>, field: &'a Self);

    /// Reads it.
    fn read(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError>;

    /// Reads it in place.
    fn refill(reader: &mut Reader<'r, '_>, field: &mut Self) -> Result<(), ValueError>;
}

const fn element<C: Children>() -> Element {
    Element {
        row: C::ROW,
        collection: C::COLLECTION,
    }
}

macro_rules! sent {
    ($([$($generics:tt)*] $ty:ty, $collection:expr, $bind_child:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Record, $($generics)*> Children for $ty {
            const ROW: Layout = T::LAYOUT;
            const COLLECTION: Collection = $collection;
            type Blamer<V: Verdict> = T::Blamer<V>;

            fn bind<'a>(binder: &mut Binder<'a, '_>, field: &'a Self) {
                binder.children(const { element::<Self>() }, field.iter(), $bind_child);
            }
        }
    )*};
}

sent! {
    [] Vec<T>, Collection::List, T::bind_row;
    [] &[T], Collection::List, T::bind_row;
    [] BTreeSet<T>, Collection::Set, T::bind_row;
    [S] HashSet<T, S>, Collection::Set, T::bind_row;
    [K: SqlValue] BTreeMap<K, T>, Collection::Map(&K::KIND), bind_entry;
    [K: SqlValue, S] HashMap<K, T, S>, Collection::Map(&K::KIND), bind_entry;
}

fn bind_entry<'a>(entry: (&'a impl SqlValue, &'a impl Record), binder: &mut Binder<'a, '_>) {
    binder.key_part(entry.0.to_value());
    entry.1.bind_row(binder);
}

/// `$start` is given the collection and the number of children, and `$read` each child in turn.
macro_rules! stored {
    ($([$($generics:tt)*] $ty:ty, $start:expr, $read:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'r, T: Hydrate<'r> $($generics)*> ChildrenField<'r> for $ty {
            const ROW: Layout = T::LAYOUT;
            const COLLECTION: Collection = <Self as Children>::COLLECTION;
            type Blamer<V: Verdict> = T::Blamer<V>;

            fn bind<'a>(binder: &mut Binder<'a, '_>, field: &'a Self) {
                Children::bind(binder, field);
            }

            fn read(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError> {
                let mut field = Self::default();
                ChildrenField::refill(reader, &mut field)?;
                Ok(field)
            }

            fn refill(reader: &mut Reader<'r, '_>, field: &mut Self) -> Result<(), ValueError> {
                reader.children(const { element::<Self>() }, field, $start, $read)
            }
        }
    )*};
}

stored! {
    [] Vec<T>, super::reader::make_room, super::reader::read_element;
    [+ Ord] BTreeSet<T>,
        |set, _| set.clear(),
        |set, _, row| is_new(set.insert(T::hydrate(row)?));
    [+ Eq + Hash, S: BuildHasher + Default] HashSet<T, S>,
        |set, count| {
            set.clear();
            set.reserve(count);
        },
        |set, _, row| is_new(set.insert(T::hydrate(row)?));
    [, K: FromValue<'r> + Ord] BTreeMap<K, T>,
        |map, _| map.clear(),
        |map, _, row| is_new(map.insert(K::hydrate(row)?, T::hydrate(row)?).is_none());
    [, K: FromValue<'r> + Eq + Hash, S: BuildHasher + Default] HashMap<K, T, S>,
        |map, count| {
            map.clear();
            map.reserve(count);
        },
        |map, _, row| is_new(map.insert(K::hydrate(row)?, T::hydrate(row)?).is_none());
}

fn is_new(is_new: bool) -> Result<(), ValueError> {
    is_new.then_some(()).ok_or(KEY_TWICE)
}
