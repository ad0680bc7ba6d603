//! A slice of any primitive integers.

use core::fmt::{self, Debug};

/// The items of a field that was a slice, array or `Vec` of integers.
#[derive(Clone, Copy)]
pub struct Integers<'a>(Slice<'a>);

/// What a slice has to hold, to be a field.
pub trait Integer: Sized {
    fn integers(slice: &[Self]) -> Integers<'_>;
}

macro_rules! integers {
    ($($variant:ident($integer:ty))*) => {
        #[derive(Clone, Copy)]
        enum Slice<'a> {
            $($variant(&'a [$integer]),)*
        }

        $(impl Integer for $integer {
            #[inline]
            fn integers(slice: &[Self]) -> Integers<'_> {
                Integers(Slice::$variant(slice))
            }
        })*

        impl<'a> Integers<'a> {
            /// Whether they were of a signed type. They then fit in an `i64`, and otherwise in a `u64`.
            #[must_use]
            pub fn is_signed(self) -> bool {
                match self.0 {
                    $(Slice::$variant(_) => <$integer>::MIN != 0,)*
                }
            }

            /// The integers, in order.
            pub fn iter(self) -> impl ExactSizeIterator<Item = i128> + use<'a> {
                let len = match self.0 {
                    $(Slice::$variant(slice) => slice.len(),)*
                };
                (0..len).map(move |index| match self.0 {
                    $(Slice::$variant(slice) => slice[index] as i128,)*
                })
            }
        }
    };
}

integers! {
    U8(u8) U16(u16) U32(u32) U64(u64) Usize(usize)
    I8(i8) I16(i16) I32(i32) I64(i64) Isize(isize)
}

impl Debug for Integers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
