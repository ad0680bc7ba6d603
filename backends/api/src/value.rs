//! The types of value that a field or a payload can hold.

use core::fmt::{self, Debug, Display};

/// The value of a field. It displays as Rust would write it.
///
/// ```
/// assert_eq!(range_backend::Value::Text("ok").to_string(), r#""ok""#);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
// An explicit tag keeps the compiler from encoding the variant in a niche of `Integers`, which a
// `match` would need arithmetic to decode.
#[repr(u8)]
pub enum Value<'a> {
    /// From `u8` to `u128`, or `usize`.
    Unsigned(u64),
    /// From `i8` to `i128`, or `isize`.
    Signed(i64),
    /// From `f32`, `f64`, or a 128-bit integer that doesn't fit in 64.
    Float(f64),
    /// From `bool`.
    Bool(bool),
    /// From a string, or from `?` or `%`. A backend gets at most 4,096 bytes, and no NUL.
    Text(&'a str),
    /// From a slice of integers. A backend gets a slice of more than 200 items as text instead.
    Integers(Integers<'a>),
}

impl Value<'_> {
    /// The maximum length, in bytes, of a text that a backend gets. Nsight silently drops a name of
    /// 65,536 bytes.
    pub const MAX_TEXT: usize = 4096;

    /// The maximum length of a list that a backend gets as a list. 32 lists of this length fit in
    /// the largest event that Nsight accepts.
    pub const MAX_INTEGERS: usize = 200;

    /// Whether the value can be passed to a backend unchanged. If not, range-core passes a copy
    /// that is truncated and has no NUL.
    ///
    /// ```
    /// # use range_backend::Value;
    /// assert!(Value::Text("ok").is_within_limits() && !Value::Text("o\0k").is_within_limits());
    /// ```
    #[inline]
    #[must_use]
    pub fn is_within_limits(self) -> bool {
        match self {
            Self::Text(text) => text.len() <= Self::MAX_TEXT && !text.as_bytes().contains(&0),
            Self::Integers(list) => list.iter().len() <= Self::MAX_INTEGERS,
            _ => true,
        }
    }
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value: &dyn Debug = match self {
            Self::Unsigned(n) => n,
            Self::Signed(n) => n,
            Self::Float(n) => n,
            Self::Bool(is_true) => is_true,
            Self::Text(text) => text,
            Self::Integers(integers) => integers,
        };
        write!(f, "{value:?}")
    }
}

/// The number that `payload =` attaches to a range, widened to 64 bits.
///
/// A 128-bit integer that doesn't fit becomes the nearest float.
///
/// ```
/// # use range_backend::Payload;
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

impl Payload {
    /// The nearest float, for adding up payloads of any type.
    ///
    /// ```
    /// assert_eq!(range_backend::Payload::Signed(-3).to_f64(), -3.0);
    /// ```
    #[inline]
    #[must_use]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Unsigned(n) => n as f64,
            Self::Signed(n) => n as f64,
            Self::Float(n) => n,
        }
    }
}

impl From<Payload> for Value<'_> {
    #[inline]
    fn from(number: Payload) -> Self {
        match number {
            Payload::Unsigned(n) => Self::Unsigned(n),
            Payload::Signed(n) => Self::Signed(n),
            Payload::Float(n) => Self::Float(n),
        }
    }
}

impl Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(n) => Display::fmt(n, f),
            Self::Signed(n) => Display::fmt(n, f),
            Self::Float(n) => Debug::fmt(n, f),
        }
    }
}

/// The items of a field that was a slice, array or `Vec` of integers.
///
/// ```
/// use range_backend::Integer;
///
/// let shape = i8::integers(&[2, -3]);
/// assert!(shape.is_signed() && shape.iter().eq([2, -3]));
/// ```
#[derive(Clone, Copy)]
pub struct Integers<'a>(Slice<'a>);

/// An integer type whose slices can be the value of a field. [`Integers`] has an example.
pub trait Integer: Sized {
    /// Wraps `slice` in a type that is the same for all integer types.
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
            /// Whether the items are of a signed type. If so, each fits in an `i64`, and otherwise
            /// in a `u64`.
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
                (0..len).map(move |index| self.get(index))
            }

            fn get(self, index: usize) -> i128 {
                match self.0 {
                    $(Slice::$variant(slice) => slice[index] as i128,)*
                }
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
