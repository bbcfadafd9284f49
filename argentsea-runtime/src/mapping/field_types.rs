//! The types of a model's fields, by name. A derive sees only its own struct, so this is how a
//! finder learns the type at the end of a path such as `lines.sku`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::marker::PhantomData;

use super::Model;

/// A model that has the field `F`, whose name has this hash. `F` is a parameter, as an associated
/// type could not be private.
#[diagnostic::on_unimplemented(message = "`{Self}` has no field of the name that the index gives")]
pub trait HasField<const NAME: u64, F> {}

/// A field that is stored in its owner's row.
pub struct One<T>(PhantomData<T>);

/// A `children` field.
pub struct Many<T>(PhantomData<T>);

/// A variant of an enum with data. `V` has its fields.
pub struct Variant<V>(PhantomData<V>);

/// A field within which a path goes on with the fields of `M`.
pub trait Holds<M> {}

impl<M: Model> Holds<M> for One<M> {}
impl<M: Model> Holds<M> for One<Option<M>> {}
impl<V> Holds<V> for Variant<V> {}
impl<M> Holds<M> for Many<Vec<M>> {}
impl<M> Holds<M> for Many<BTreeSet<M>> {}
impl<M, S> Holds<M> for Many<HashSet<M, S>> {}
impl<K, M> Holds<M> for Many<BTreeMap<K, M>> {}
impl<K, M, S> Holds<M> for Many<HashMap<K, M, S>> {}

/// A field whose path goes on with `key`, which is a map's key or else a field of that name.
pub trait HoldsKey<F> {}

/// The hash of `key`.
const KEY: u64 = argentsea_catalog::text_hash("key");

impl<F, M: Model + HasField<KEY, F>> HoldsKey<(M, F)> for One<M> {}
impl<F, M: Model + HasField<KEY, F>> HoldsKey<(M, F)> for One<Option<M>> {}
impl<F, V: HasField<KEY, F>> HoldsKey<(V, F)> for Variant<V> {}
impl<F, M: HasField<KEY, F>> HoldsKey<(M, F)> for Many<Vec<M>> {}
impl<F, M: HasField<KEY, F>> HoldsKey<(M, F)> for Many<BTreeSet<M>> {}
impl<F, M: HasField<KEY, F>, S> HoldsKey<(M, F)> for Many<HashSet<M, S>> {}
impl<K, M> HoldsKey<(M, One<K>)> for Many<BTreeMap<K, M>> {}
impl<K, M, S> HoldsKey<(M, One<K>)> for Many<HashMap<K, M, S>> {}

/// A field at the end of a path.
#[cfg(feature = "storage")]
pub trait Indexed {
    /// What its column is compared with.
    type Value;
}

macro_rules! indexed {
    ($([$($generics:ident)*] $field:ty),*) => {$(
        #[cfg(feature = "storage")]
        impl<T, $($generics),*> Indexed for $field {
            type Value = T;
        }
    )*};
}

indexed! {
    [] One<T>, [] Many<Vec<T>>, [] Many<BTreeSet<T>>, [S] Many<HashSet<T, S>>,
    [K] Many<BTreeMap<K, T>>, [K S] Many<HashMap<K, T, S>>
}
