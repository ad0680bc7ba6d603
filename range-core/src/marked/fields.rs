//! The types that a field accepts without `?` or `%`.

use super::numbers::Number;
use core::ops::Deref;
use range_backend::{Field, Integer, Value};

/// Converts a value to a typed field.
///
/// `Way` is [`Itself`] or [`Behind`], and is always inferred. It keeps the blanket impl for `Deref`
/// types from overlapping with the other impls. That blanket impl also covers `String` and `Vec`,
/// which this crate can't name without `std`.
#[diagnostic::on_unimplemented(
    message = "a field cannot hold `{Self}` as it is",
    label = "write `?` before this to use `Debug`, or `%` to use `Display`",
    note = "a field takes an integer, a float, a `bool`, a string, or a slice of integers of up to 64 bits"
)]
pub trait ToField<Way> {
    fn to_field(&self, name: &'static str) -> Field<'_>;
}

/// The `Way` of a type that converts directly.
pub struct Itself;
/// The `Way` of a type that converts through `Deref`.
pub struct Behind<Way>(Way);

#[inline(always)]
pub fn field<'a, T: ToField<Way> + ?Sized, Way>(name: &'static str, value: &'a T) -> Field<'a> {
    value.to_field(name)
}

macro_rules! to_field {
    ($($type:ty),* => |$name:ident, $value:ident| $field:expr) => {$(
        #[diagnostic::do_not_recommend]
        impl ToField<Itself> for $type {
            #[inline]
            fn to_field(&self, $name: &'static str) -> Field<'_> {
                let $value = self;
                $field
            }
        }
    )*};
}

to_field!(u8, u16, u32, u64, u128, usize => |name, n| Field::new(name, n.widen().into()));
to_field!(i8, i16, i32, i64, i128, isize, f32, f64 => |name, n| Field::new(name, n.widen().into()));
to_field!(bool => |name, is_true| Field::new(name, Value::Bool(*is_true)));
to_field!(str => |name, text| Field::new(name, Value::Text(text)));
to_field!(char, core::fmt::Arguments<'_> => |name, text| Field::display(name, text));

#[diagnostic::do_not_recommend]
impl<T: Integer> ToField<Itself> for [T] {
    #[inline]
    fn to_field(&self, name: &'static str) -> Field<'_> {
        Field::new(name, Value::Integers(T::integers(self)))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Integer, const N: usize> ToField<Itself> for [T; N] {
    #[inline]
    fn to_field(&self, name: &'static str) -> Field<'_> {
        self.as_slice().to_field(name)
    }
}

#[diagnostic::do_not_recommend]
impl<P: Deref<Target: ToField<Way>>, Way> ToField<Behind<Way>> for P {
    #[inline]
    fn to_field(&self, name: &'static str) -> Field<'_> {
        P::Target::to_field(self, name)
    }
}
