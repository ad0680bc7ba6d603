//! Named values: marked code passes each as a [`Field`], and a backend reads them as [`Fields`].

use crate::value::Value;
use core::fmt::{self, Debug, Display};

/// A name and a value, for a range to carry.
///
/// ```
/// # use range_backend::{Field, Value};
/// let fields = [Field::new("rows", Value::Unsigned(3)), Field::debug("shape", &(2, 3))];
/// assert!(fields[0].value().is_some() && fields[1].value().is_none());
/// assert_eq!((fields[1].name(), &*fields[1].to_string()), ("shape", "(2, 3)"));
/// ```
#[derive(Clone, Copy)]
pub struct Field<'a> {
    name: &'static str,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Value(Value<'a>),
    Debug(&'a dyn Debug),
    Display(&'a dyn Display),
}

impl<'a> Field<'a> {
    /// A field with a typed value.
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

    /// The field's name.
    #[inline]
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The typed value, or `None` if the field has yet to be formatted.
    #[inline]
    #[must_use]
    pub fn value(&self) -> Option<Value<'a>> {
        if let Source::Value(value) = self.source { Some(value) } else { None }
    }
}

/// Writes the field's value, without its name.
impl Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            Source::Value(value) => Display::fmt(&value, f),
            Source::Debug(value) => value.fmt(f),
            Source::Display(value) => value.fmt(f),
        }
    }
}

impl Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut field = f.debug_struct("Field");
        field.field("name", &self.name).field("value", &format_args!("{self}")).finish()
    }
}

/// An iterator over the names and values of some fields, in the order that they were written.
///
/// ```
/// # use range_backend::{Field, Fields, Value};
/// let rows = [Field::new("rows", Value::Unsigned(3))];
/// assert_eq!(format!("{:?}", Fields::new(&rows).unwrap()), r#"{"rows": Unsigned(3)}"#);
/// assert!(Fields::new(&[Field::debug("shape", &(2, 3))]).is_none());
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Fields<'a>(&'a [Field<'a>]);

impl<'a> Fields<'a> {
    /// Borrows `fields`. Returns `None` unless every field has a typed value that is [within the
    /// limits](Value::is_within_limits).
    #[inline]
    #[must_use]
    pub fn new(fields: &'a [Field<'a>]) -> Option<Self> {
        let is_ready = |field: &Field<'_>| field.value().is_some_and(Value::is_within_limits);
        fields.iter().all(is_ready).then_some(Self(fields))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'static str, Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let field = self.0.split_off_first()?;
        Some((field.name, field.value()?))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl ExactSizeIterator for Fields<'_> {}

impl Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
