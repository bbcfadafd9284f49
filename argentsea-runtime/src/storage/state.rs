//! What `#[derive(GrainState)]` implements.

use argentsea_catalog::Dialect;

use super::Protocol;
use crate::base::error::{Error, ErrorKind};
use crate::base::key::GrainKey;
use crate::mapping::{Binder, Hydrate, Model, Operation};

/// The state of a grain, stored through a read, a write and a clear routine.
///
/// See [the derive](macro@crate::GrainState).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `GrainState`",
    note = "add `#[derive(argentsea::GrainState)]` to it"
)]
pub trait GrainState: Model + for<'r> Hydrate<'r> + Send + Sync + 'static {
    /// The type of the key field, or a tuple of those of several.
    type Key: GrainKey + Send + Sync + 'static;

    #[doc(hidden)]
    fn info() -> &'static StateInfo;

    #[doc(hidden)]
    fn missing(key: &Self::Key) -> Self;

    #[doc(hidden)]
    fn has_key(&self, key: &Self::Key) -> bool;

    #[doc(hidden)]
    fn bind_key<'a>(key: &'a Self::Key, binder: &mut Binder<'a, '_>);
}

/// A state's attributes and routines. The arrays are by dialect.
#[derive(Debug)]
pub struct StateInfo {
    /// Its name in telemetry. Release 0.1 stored its etags under it.
    pub name: &'static str,
    /// Whether it has etags.
    pub etag: [bool; 2],
    /// What its key's attribute says of letter case.
    pub ignore_case: [Option<bool>; 2],
    /// Whether its key's values start with the shard.
    pub has_shard_column: bool,
    /// Its read.
    pub read: Operation,
    /// Its write.
    pub write: Operation,
    /// Its clear.
    pub clear: Operation,
    /// How the read, write and clear are run.
    pub protocols: [Protocol; 2],
}

/// A field's value in a state that has no record.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default for a state that has no record yet",
    note = "implement `Default` for it, or give the state `#[argentsea(init = path::to::function)]`"
)]
pub trait Missing {
    /// The value.
    fn missing() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> Missing for T {
    fn missing() -> T {
        T::default()
    }
}

/// A function after `init =`. `Takes` keeps the three forms apart.
#[diagnostic::on_unimplemented(
    message = "this function cannot make the initial `{S}`",
    note = "`init` names a function that returns the state, and takes nothing or its key `{K}`"
)]
pub trait Init<K, S, Takes> {
    /// Calls it.
    fn init(self, key: &K) -> S;
}

pub struct Nothing;
pub struct ByValue;
pub struct ByReference;

impl<K, S, F: FnOnce() -> S> Init<K, S, Nothing> for F {
    fn init(self, _: &K) -> S {
        self()
    }
}

impl<K: Clone, S, F: FnOnce(K) -> S> Init<K, S, ByValue> for F {
    fn init(self, key: &K) -> S {
        self(key.clone())
    }
}

impl<K, S, F: FnOnce(&K) -> S> Init<K, S, ByReference> for F {
    fn init(self, key: &K) -> S {
        self(key)
    }
}

/// For a state with a shard key in a single database, or one without in a shard set.
pub(super) fn wrong_provider<S: GrainState>(provider: &str) -> Error {
    let (has, stores) = match S::Key::SHARDED {
        true => ("a", "a single database"),
        false => ("no", "a shard set"),
    };
    let message = format_args!(
        "`{}` has {has} `ShardKey`, but the storage provider `{provider}` is for {stores}",
        S::SHAPE.name
    );
    Error::new(ErrorKind::Usage, message)
}

/// The first dialect that a state was checked for, where no database says which it is.
pub(super) fn usual_dialect<S: GrainState>() -> Dialect {
    let is_checked = |dialect: &Dialect| S::info().read.plan(*dialect).is_some();
    Dialect::ALL
        .into_iter()
        .find(is_checked)
        .unwrap_or(Dialect::Postgres)
}
