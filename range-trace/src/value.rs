//! The value of a field, owned.

use range_core::backend;
use std::fmt::{self, Debug, Display};

/// The value of a field. It displays as Rust would write it.
///
/// ```
/// use range_trace::{Value, capture};
///
/// let seen = capture(|| range_core::nvtx_mark!("loaded", fields(shape = [2_usize, 3])));
/// assert_eq!(seen.ranges()[0].field("shape"), Some(&Value::UnsignedList(vec![2, 3])));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// From `u8` to `u128`, or `usize`.
    Unsigned(u64),
    /// From `i8` to `i128`, or `isize`.
    Signed(i64),
    /// From `f32`, `f64`, or a 128-bit integer that doesn't fit in 64.
    Float(f64),
    /// From `bool`.
    Bool(bool),
    /// From a string, from `?` or `%`, or from a slice of over 200 integers.
    Text(String),
    /// From a slice of unsigned integers.
    UnsignedList(Vec<u64>),
    /// From a slice of signed integers.
    SignedList(Vec<i64>),
}

impl From<backend::Value<'_>> for Value {
    fn from(value: backend::Value<'_>) -> Self {
        match value {
            backend::Value::Unsigned(n) => Self::Unsigned(n),
            backend::Value::Signed(n) => Self::Signed(n),
            backend::Value::Float(n) => Self::Float(n),
            backend::Value::Bool(is_true) => Self::Bool(is_true),
            backend::Value::Text(text) => Self::Text(text.into()),
            backend::Value::Integers(all) if all.is_signed() => {
                Self::SignedList(all.iter().map(|n| n as i64).collect())
            }
            backend::Value::Integers(all) => {
                Self::UnsignedList(all.iter().map(|n| n as u64).collect())
            }
            other => Self::Text(other.to_string()),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value: &dyn Debug = match self {
            Self::Unsigned(n) => n,
            Self::Signed(n) => n,
            Self::Float(n) => n,
            Self::Bool(is_true) => is_true,
            Self::Text(text) => text,
            Self::UnsignedList(all) => all,
            Self::SignedList(all) => all,
        };
        write!(f, "{value:?}")
    }
}
