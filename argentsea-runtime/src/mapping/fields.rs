//! One trait for each role that a field can have.
//!
//! Generated code names only that trait wherever it spells the field's type. If the type is wrong,
//! every use then gives the same error, which the compiler prints once. Runs of plain fields spell
//! no types; [`Plain`](super::Plain) silences their errors.

use super::check::{Blame, Verdict};
use super::{
    Binder, FieldInfo, FromValue, Hydrate, Kind, Model, Reader, Role, SqlValue, Value, ValueError,
};

/// A plain field of a model or state.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in one column",
    label = "no SQL type maps to this",
    note = "mark a `Model` with `#[argentsea(flatten)]`, a `Vec` of them with `#[argentsea(children)]` \
            and a `ShardKey` with `#[argentsea(key = \"...\")]`",
    note = "derive `SqlValue` for an enum or a newtype; \
            types from `chrono`, `jiff`, `time`, `uuid`, `rust_decimal` and `serde_json` need the feature of that name"
)]
pub trait Field<'r>: Sized {
    /// What the check knows of it.
    const INFO: FieldInfo;

    /// Reads it.
    fn read(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError>;

    /// Reads it in place.
    fn refill(reader: &mut Reader<'r, '_>, field: &mut Self) -> Result<(), ValueError>;

    /// Reads it as a part of a state's own key.
    fn read_key(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError>;
}

#[diagnostic::do_not_recommend]
impl<'r, T: FromValue<'r>> Field<'r> for T {
    const INFO: FieldInfo = FieldInfo::of(Role::Value(T::KIND));

    #[inline]
    fn read(reader: &mut Reader<'r, '_>) -> Result<T, ValueError> {
        T::from_value(reader.value_for(T::KIND)?)
    }

    #[inline]
    fn refill(reader: &mut Reader<'r, '_>, field: &mut T) -> Result<(), ValueError> {
        field.refill(reader.value_for(T::KIND)?)
    }

    fn read_key(reader: &mut Reader<'r, '_>) -> Result<T, ValueError> {
        T::from_value(reader.key_value()?)
    }
}

/// A plain field of a call, which is never read.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent as one parameter",
    label = "no SQL type maps to this",
    note = "mark a `Model` with `#[argentsea(flatten)]`, a list of them with `#[argentsea(children)]` \
            and a `ShardKey` with `#[argentsea(key = \"...\")]`",
    note = "derive `SqlValue` for an enum or a newtype; \
            types from `chrono`, `jiff`, `time`, `uuid`, `rust_decimal` and `serde_json` need the feature of that name"
)]
pub trait Param {
    /// What the check knows of it.
    const INFO: FieldInfo;
}

#[diagnostic::do_not_recommend]
impl<T: SqlValue> Param for T {
    const INFO: FieldInfo = FieldInfo::of(Role::Value(T::KIND));
}

/// The field of a newtype.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in one column",
    label = "no SQL type maps to this",
    note = "a newtype is stored as its field is, so the field must be a `SqlValue` too"
)]
pub trait Wrapped: Sized {
    /// Its kind.
    const KIND: Kind;

    /// Converts it for sending.
    fn to_value(field: &Self) -> Value<'_>;

    /// Converts a received value.
    fn from_value(value: Value<'_>) -> Result<Self, ValueError>;

    /// Replaces it in place.
    fn refill(field: &mut Self, value: Value<'_>) -> Result<(), ValueError>;
}

#[diagnostic::do_not_recommend]
impl<T: for<'r> FromValue<'r>> Wrapped for T {
    const KIND: Kind = <T as SqlValue>::KIND;

    #[inline]
    fn to_value(field: &T) -> Value<'_> {
        field.to_value()
    }

    #[inline]
    fn from_value(value: Value<'_>) -> Result<T, ValueError> {
        <T as FromValue>::from_value(value)
    }

    #[inline]
    fn refill(field: &mut T, value: Value<'_>) -> Result<(), ValueError> {
        field.refill(value)
    }
}

/// A `flatten` field.
// The message is `Model`'s, which rustc also gives for `Blamer`. It prints equal errors once.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Model`",
    note = "add `#[derive(argentsea::Model)]` to it"
)]
pub trait Nested<'r>: Sized {
    /// What the check knows of it.
    const INFO: FieldInfo;

    /// Points a build error at the model's field that is at fault.
    type Blamer<V: Verdict>: Blame<V>;

    /// Binds it.
    fn bind<'a>(binder: &mut Binder<'a, '_>, field: &'a Self);

    /// Reads it.
    fn read(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError>;

    /// Reads it in place.
    fn refill(reader: &mut Reader<'r, '_>, field: &mut Self) -> Result<(), ValueError>;
}

#[diagnostic::do_not_recommend]
impl<'r, M: Model + Hydrate<'r>> Nested<'r> for M {
    const INFO: FieldInfo = FieldInfo::of(Role::Flatten {
        shape: M::SHAPE,
        optional: false,
    });
    type Blamer<V: Verdict> = M::Blamer<V>;

    fn bind<'a>(binder: &mut Binder<'a, '_>, field: &'a M) {
        field.bind_row(binder);
    }

    #[inline]
    fn read(reader: &mut Reader<'r, '_>) -> Result<M, ValueError> {
        reader.without_key(M::hydrate)
    }

    fn refill(reader: &mut Reader<'r, '_>, field: &mut M) -> Result<(), ValueError> {
        field.rehydrate(reader)
    }
}

#[diagnostic::do_not_recommend]
impl<'r, M: Model + Hydrate<'r>> Nested<'r> for Option<M> {
    const INFO: FieldInfo = FieldInfo::of(Role::Flatten {
        shape: M::SHAPE,
        optional: true,
    });
    type Blamer<V: Verdict> = M::Blamer<V>;

    fn bind<'a>(binder: &mut Binder<'a, '_>, field: &'a Self) {
        match field {
            Some(model) => binder.present(|binder| model.bind_row(binder)),
            None => binder.absent(M::SHAPE),
        }
    }

    fn read(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError> {
        let mut field = None;
        <Self as Nested>::refill(reader, &mut field)?;
        Ok(field)
    }

    fn refill(reader: &mut Reader<'r, '_>, field: &mut Self) -> Result<(), ValueError> {
        match field {
            _ if reader.skips_absent(M::SHAPE)? => *field = None,
            Some(model) => model.rehydrate(reader)?,
            None => *field = Some(reader.without_key(M::hydrate)?),
        }
        Ok(())
    }
}
