//! Reads up to eight fields in one call.
//!
//! A `?` for each field is slow for rustc to check in every struct of a user's crate. Here they
//! are checked once. The functions are constants where these are inlined, so none is called
//! through its pointer.

use super::{Reader, ValueError};

macro_rules! chunks {
    ($($read:ident $refill:ident ($($ty:ident $function:ident $field:ident),*))*) => {
        #[allow(clippy::too_many_arguments, clippy::type_complexity)]
        impl<'r, 'c> Reader<'r, 'c> {$(
            /// Reads the next fields.
            #[inline(always)]
            pub fn $read<$($ty),*>(
                &mut self,
                $($function: fn(&mut Self) -> Result<$ty, ValueError>),*
            ) -> Result<($($ty,)*), ValueError> {
                Ok(($($function(self)?,)*))
            }

            /// Reads the next fields in place.
            #[inline(always)]
            pub fn $refill<$($ty),*>(
                &mut self,
                $($function: fn(&mut Self, &mut $ty) -> Result<(), ValueError>, $field: &mut $ty),*
            ) -> Result<(), ValueError> {
                $($function(self, $field)?;)*
                Ok(())
            }
        )*}
    };
}

chunks! {
    read_1 refill_1 (A fa a)
    read_2 refill_2 (A fa a, B fb b)
    read_3 refill_3 (A fa a, B fb b, C fc c)
    read_4 refill_4 (A fa a, B fb b, C fc c, D fd d)
    read_5 refill_5 (A fa a, B fb b, C fc c, D fd d, E fe e)
    read_6 refill_6 (A fa a, B fb b, C fc c, D fd d, E fe e, F ff f)
    read_7 refill_7 (A fa a, B fb b, C fc c, D fd d, E fe e, F ff f, G fg g)
    read_8 refill_8 (A fa a, B fb b, C fc c, D fd d, E fe e, F ff f, G fg g, H fh h)
}
