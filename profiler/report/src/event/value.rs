//! The values of an event, owned.

use range_backend::Payload;
use range_sys::map::Map;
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
    /// The value as a payload, if it is a number.
    ///
    /// ```
    /// use range_trace::{Payload, Value};
    /// assert_eq!(Value::Signed(-3).to_payload(), Some(Payload::Signed(-3)));
    /// ```
    #[must_use]
    pub fn to_payload(&self) -> Option<Payload> {
        match *self {
            Self::Unsigned(n) => Some(Payload::Unsigned(n)),
            Self::Signed(n) => Some(Payload::Signed(n)),
            Self::Float(n) => Some(Payload::Float(n)),
            _ => None,
        }
    }
}

impl From<Payload> for Value {
    fn from(payload: Payload) -> Self {
        match payload {
            Payload::Unsigned(n) => Self::Unsigned(n),
            Payload::Signed(n) => Self::Signed(n),
            Payload::Float(n) => Self::Float(n),
        }
    }
}

impl From<range_backend::Value<'_>> for Value {
    fn from(value: range_backend::Value<'_>) -> Self {
        match value {
            range_backend::Value::Unsigned(n) => Self::Unsigned(n),
            range_backend::Value::Signed(n) => Self::Signed(n),
            range_backend::Value::Float(n) => Self::Float(n),
            range_backend::Value::Bool(is_true) => Self::Bool(is_true),
            range_backend::Value::Text(text) => Self::Text(text.into()),
            range_backend::Value::Integers(all) if all.is_signed() => {
                Self::SignedList(all.iter().map(|n| n as i64).collect())
            }
            range_backend::Value::Integers(all) => {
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

/// What differs from one event of a site to the next.
#[derive(Clone, Debug, Default)]
pub struct Values {
    /// The formatted name, if the site has only a template.
    pub name: Option<String>,
    /// The payload, or the sample of a counter.
    pub payload: Option<Payload>,
    /// The fields, and each of `args(..)` as text.
    pub fields: Fields,
}

impl Values {
    /// Whether there is no name, no payload and no field.
    #[inline(always)]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.payload.is_none() && self.fields.is_empty()
    }
}

/// The values of an event that has none.
pub static NO_VALUES: Values = Values { name: None, payload: None, fields: Vec::new() };

/// Names and their values, in the order that they were first given.
pub type Fields = Vec<(&'static str, Value)>;

/// Adds a field, or replaces the value of the field that has this name.
///
/// ```
/// use range_report::event::{Value, set_field};
///
/// let mut fields = vec![("cached", Value::Bool(false))];
/// set_field(&mut fields, "cached", Value::Bool(true));
/// assert_eq!(fields, [("cached", Value::Bool(true))]);
/// ```
pub fn set_field(fields: &mut Fields, name: &'static str, value: Value) {
    match fields.iter_mut().find(|field| field.0 == name) {
        Some(field) => field.1 = value,
        None => fields.push((name, value)),
    }
}

/// The one copy of this text that lasts for ever, such as the name of a field or of a site needs.
///
/// It takes no lock, so it also works in the child of a `fork`.
///
/// ```
/// use range_report::event::intern;
/// assert!(std::ptr::eq(intern("rows"), intern(&String::from("rows"))));
/// ```
#[must_use]
pub fn intern(text: &str) -> &'static str {
    static TEXTS: Map<&str> = Map::new();
    let leak = || &*String::from(text).leak();
    TEXTS.find_or_add(range_backend::hash(text), |known| *known == text, leak)
}
