//! The types that `payload =` and `nvtx_counter!` take.

use range_backend::Payload;

#[diagnostic::on_unimplemented(
    message = "a payload must be a primitive integer or float, not `{Self}`",
    label = "not a number",
    note = "convert it to a number, or show it as text with `args(..)`"
)]
pub trait Number {
    fn widen(&self) -> Payload;
}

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
