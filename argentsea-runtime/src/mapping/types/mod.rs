//! The Rust types that map to SQL.

#[cfg(feature = "chrono")]
mod chrono;
mod collections;
#[cfg(feature = "rust_decimal")]
mod decimal;
#[cfg(any(feature = "storage", feature = "cluster"))]
mod etag;
mod infinite;
#[cfg(feature = "jiff")]
mod jiff;
#[cfg(feature = "serde_json")]
mod json;
mod numbers;
mod text;
mod time;
#[cfg(feature = "time")]
mod time_crate;

#[cfg(any(feature = "storage", feature = "cluster"))]
pub(crate) use etag::StoredEtag;
pub use infinite::MaybeInfinite;
#[cfg(feature = "serde_json")]
pub use json::Json;
pub use text::label_of;
pub use time::Interval;

/// Maps a type that owns no memory, by a conversion each way.
macro_rules! plain_value {
    ($ty:ty as $family:ident, |$this:ident| $to:expr, |$received:pat_param| $from:expr) => {
        impl $crate::mapping::SqlValue for $ty {
            const KIND: $crate::mapping::Kind =
                $crate::mapping::Kind::of(argentsea_catalog::Family::$family);

            #[inline]
            fn to_value(&self) -> $crate::mapping::Value<'_> {
                let $this = *self;
                $to
            }
        }

        impl $crate::mapping::FromValue<'_> for $ty {
            #[inline]
            fn from_value(
                value: $crate::mapping::Value<'_>,
            ) -> Result<Self, $crate::mapping::ValueError> {
                use $crate::mapping::Infinity;
                if Infinity::is_possible(argentsea_catalog::Family::$family)
                    && Infinity::of(value).is_some()
                {
                    return Err(Infinity::UNREADABLE);
                }
                match value {
                    $received => $from,
                    _ => Err(value.unexpected()),
                }
            }
        }

        impl $crate::mapping::Single for $ty {}
    };
}
use plain_value;
