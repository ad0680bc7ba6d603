//! The number that a range can carry.

use core::fmt::{Debug, Display};

/// The number that `payload =` attaches to a range, widened to 64 bits.
///
/// A 128-bit integer that doesn't fit becomes the nearest float.
///
/// ```
/// use range_core::Payload;
///
/// assert_eq!(Payload::Signed(-3).to_string(), "-3");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payload {
    /// From `u8` to `u128`, or `usize`.
    Unsigned(u64),
    /// From `i8` to `i128`, or `isize`.
    Signed(i64),
    /// From `f32` or `f64`.
    Float(f64),
}

impl Display for Payload {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Unsigned(n) => Display::fmt(n, f),
            Self::Signed(n) => Display::fmt(n, f),
            Self::Float(n) => Debug::fmt(n, f),
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "a payload must be a primitive integer or float, not `{Self}`",
    label = "not a number",
    note = "convert it to a number, or show it as text with `args(..)`"
)]
pub trait Number {
    fn widen(&self) -> Payload;
}

#[doc(hidden)]
#[inline(always)]
pub fn payload<T: Number + ?Sized>(number: &T) -> Payload {
    number.widen()
}

#[diagnostic::on_unimplemented(
    message = "a counter's sample must be a primitive integer or float, not `{Self}`",
    label = "not a number"
)]
pub trait Sample: Number {}

#[diagnostic::do_not_recommend]
impl<T: Number + ?Sized> Sample for T {}

#[doc(hidden)]
#[inline(always)]
pub fn sample<T: Sample + ?Sized>(number: &T) -> Payload {
    number.widen()
}

macro_rules! numbers {
    ($variant:ident: $($number:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Number for $number {
            #[inline]
            fn widen(&self) -> Payload {
                (*self).try_into().map_or(Payload::Float(*self as f64), Payload::$variant)
            }
        }
    )*};
}

numbers!(Unsigned: u8 u16 u32 u64 u128 usize);
numbers!(Signed: i8 i16 i32 i64 i128 isize);
numbers!(Float: f32 f64);

#[diagnostic::do_not_recommend]
impl<T: Number + ?Sized> Number for &T {
    fn widen(&self) -> Payload {
        T::widen(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number + ?Sized> Number for &mut T {
    fn widen(&self) -> Payload {
        T::widen(self)
    }
}
