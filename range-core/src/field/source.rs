//! A field as marked code hands it over, before any of it is formatted or cut.

use super::value::Value;
use core::fmt::{Debug, Display};

/// A name and a value, for a range to carry.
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
