//! The types that a field takes with no `?` or `%`.

use super::integers::Integer;
use super::source::{Field, Source};
use super::value::Value;
use crate::payload::Number;
use core::ops::Deref;

/// `Way` keeps the impl for pointers apart from the others, and is always inferred. That impl covers
/// `String` and `Vec`, which this crate can't name without `std`.
#[diagnostic::on_unimplemented(
    message = "a field cannot hold `{Self}` as it is",
    label = "write `?` before this to use `Debug`, or `%` to use `Display`",
    note = "a field takes an integer, a float, a `bool`, a string, or a slice of integers of up to 64 bits"
)]
pub trait ToField<Way> {
    fn source(&self) -> Source<'_>;
}

pub struct Itself;
pub struct Behind<Way>(Way);

#[inline(always)]
pub fn field<'a, T: ToField<Way> + ?Sized, Way>(name: &'static str, value: &'a T) -> Field<'a> {
    Field { name, source: value.source() }
}

macro_rules! to_field {
    ($($type:ty),* => |$value:ident| $source:expr) => {$(
        #[diagnostic::do_not_recommend]
        impl ToField<Itself> for $type {
            #[inline]
            fn source(&self) -> Source<'_> {
                let $value = self;
                $source
            }
        }
    )*};
}

to_field!(u8, u16, u32, u64, u128, usize => |n| Source::Value(n.widen().into()));
to_field!(i8, i16, i32, i64, i128, isize, f32, f64 => |n| Source::Value(n.widen().into()));
to_field!(bool => |is_true| Source::Value(Value::Bool(*is_true)));
to_field!(str => |text| Source::Value(Value::Text(text)));
to_field!(char, core::fmt::Arguments<'_> => |text| Source::Display(text));

#[diagnostic::do_not_recommend]
impl<T: Integer> ToField<Itself> for [T] {
    #[inline]
    fn source(&self) -> Source<'_> {
        Source::Value(Value::Integers(T::integers(self)))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Integer, const N: usize> ToField<Itself> for [T; N] {
    #[inline]
    fn source(&self) -> Source<'_> {
        self.as_slice().source()
    }
}

#[diagnostic::do_not_recommend]
impl<P: Deref<Target: ToField<Way>>, Way> ToField<Behind<Way>> for P {
    #[inline]
    fn source(&self) -> Source<'_> {
        P::Target::source(self)
    }
}
