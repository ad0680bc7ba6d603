//! The value of a field.

use super::integers::Integers;
use crate::payload::Payload;
use core::fmt::{self, Debug, Display};

/// The value of a field. It displays as Rust would write it.
///
/// ```
/// # #[cfg(feature = "runtime")] {
/// use range_core::backend::Value;
///
/// assert_eq!(Value::Text("ok").to_string(), r#""ok""#);
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[repr(u8)] // A tag of its own is quicker to read.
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
    /// From a slice. A backend gets at most 200 of them, and text in place of a longer slice.
    Integers(Integers<'a>),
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
