//! The value of a field, owned.

use range_core::{Payload, backend};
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

impl Value {
    pub(crate) fn to_payload(&self) -> Option<Payload> {
        match *self {
            Self::Unsigned(n) => Some(Payload::Unsigned(n)),
            Self::Signed(n) => Some(Payload::Signed(n)),
            Self::Float(n) => Some(Payload::Float(n)),
            _ => None,
        }
    }

    /// `None` unless they are all integers that fit one type of list.
    #[cfg(feature = "cli")]
    pub(crate) fn list(items: &[Self]) -> Option<Self> {
        let integers = items.iter().map(|item| match item {
            Self::Unsigned(n) => Some(i128::from(*n)),
            Self::Signed(n) => Some(i128::from(*n)),
            // A file has those above `i64::MAX` as text.
            Self::Text(text) => text.parse().ok().filter(|n| *n > i128::from(i64::MAX)),
            _ => None,
        });
        let integers: Vec<i128> = integers.collect::<Option<_>>()?;
        let unsigned = integers.iter().map(|&n| n.try_into().ok()).collect::<Option<_>>();
        let signed = || integers.iter().map(|&n| n.try_into().ok()).collect::<Option<_>>();
        unsigned.map(Self::UnsignedList).or_else(|| signed().map(Self::SignedList))
    }

    pub(crate) fn from_payload(payload: Payload) -> Self {
        match payload {
            Payload::Unsigned(n) => Self::Unsigned(n),
            Payload::Signed(n) => Self::Signed(n),
            Payload::Float(n) => Self::Float(n),
        }
    }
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
