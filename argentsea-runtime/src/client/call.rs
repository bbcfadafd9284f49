//! The traits that `#[derive(Call)]` implements.

use crate::mapping::{Bind, Operation, Shape};

/// A routine or statement file, with the struct's fields as its parameters.
///
/// See [the derive](macro@crate::Call).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Call`",
    note = "add `#[derive(argentsea::Call)]` to it"
)]
pub trait Call: Bind {
    /// What [`query`](crate::Endpoint::query) gives: the type after `returns` or `output`, a pair
    /// of the two if there are both, or `()`.
    type Reply;

    #[doc(hidden)]
    const SHAPE: &'static Shape;

    #[doc(hidden)]
    const IDEMPOTENT: [bool; 2];

    #[doc(hidden)]
    fn operation() -> &'static Operation;
}

/// A [`Call`] that was checked against the scripts of [`Common`] or [`Tenant`] databases.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a call for a `{Scope}` database",
    note = "a call marked `#[argentsea(tenant)]` runs on a shard, and any other on a single database"
)]
pub trait RunsOn<Scope>: Call {}

/// Marks a single database, which has the `common` scripts.
#[derive(Debug)]
#[non_exhaustive]
pub struct Common;

/// Marks a shard, which has the `tenant` scripts.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tenant;
