//! A field as marked code hands it over, before any of it is formatted or cut.

use super::value::Value;
use core::fmt::{self, Debug, Display};

/// A name and a value, for a range to carry.
///
/// ```
/// # #[cfg(feature = "runtime")] {
/// use range_core::backend::{Field, Value};
///
/// let fields = [Field::new("rows", Value::Unsigned(3)), Field::debug("shape", &(2, 3))];
/// # }
/// ```
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "runtime"), allow(dead_code))]
pub struct Field<'a> {
    pub(crate) name: &'static str,
    pub(crate) source: Source<'a>,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "runtime"), allow(dead_code))]
pub enum Source<'a> {
    Value(Value<'a>),
    Debug(&'a dyn Debug),
    Display(&'a dyn Display),
}

impl<'a> Field<'a> {
    /// A field with a typed value.
    #[cfg(feature = "runtime")]
    #[inline]
    #[must_use]
    pub fn new(name: &'static str, value: Value<'a>) -> Self {
        Self { name, source: Source::Value(value) }
    }

    /// A field whose value is the `Debug` text of `value`.
    #[inline]
    #[must_use]
    pub fn debug(name: &'static str, value: &'a dyn Debug) -> Self {
        Self { name, source: Source::Debug(value) }
    }

    /// A field whose value is the `Display` text of `value`.
    #[inline]
    #[must_use]
    pub fn display(name: &'static str, value: &'a dyn Display) -> Self {
        Self { name, source: Source::Display(value) }
    }
}

impl Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("name", &self.name).finish_non_exhaustive()
    }
}
