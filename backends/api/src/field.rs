//! A field as marked code hands it over, before any of it is formatted or cut.

use crate::value::Value;
use core::fmt::{self, Debug, Display};

/// A name and a value, for a range to carry.
///
/// ```
/// # use range_backend::{Field, Value};
/// let fields = [Field::new("rows", Value::Unsigned(3)), Field::debug("shape", &(2, 3))];
/// ```
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub(crate) name: &'static str,
    pub(crate) source: Source<'a>,
    /// Whether it is one of `args(..)`, which tools show as part of the name.
    pub(crate) is_arg: bool,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Value(Value<'a>),
    Debug(&'a dyn Debug),
    Display(&'a dyn Display),
}

impl<'a> Field<'a> {
    /// A field with a typed value.
    #[inline]
    #[must_use]
    pub fn new(name: &'static str, value: Value<'a>) -> Self {
        Self { name, source: Source::Value(value), is_arg: false }
    }

    /// A field whose value is the `Debug` text of `value`.
    #[inline]
    #[must_use]
    pub fn debug(name: &'static str, value: &'a dyn Debug) -> Self {
        Self { name, source: Source::Debug(value), is_arg: false }
    }

    /// A field whose value is the `Display` text of `value`.
    #[inline]
    #[must_use]
    pub fn display(name: &'static str, value: &'a dyn Display) -> Self {
        Self { name, source: Source::Display(value), is_arg: false }
    }

    /// One of `args(..)`.
    #[doc(hidden)]
    #[inline]
    #[must_use]
    pub fn arg(name: &'static str, value: &'a dyn Debug) -> Self {
        Self { name, source: Source::Debug(value), is_arg: true }
    }
}

impl Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => Display::fmt(value, f),
            Self::Debug(value) => value.fmt(f),
            Self::Display(value) => value.fmt(f),
        }
    }
}

impl Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut field = f.debug_struct("Field");
        field.field("name", &self.name).field("value", &format_args!("{}", self.source));
        field.field("is_arg", &self.is_arg).finish()
    }
}
