//! What a backend gets of one call: its lazy options, evaluated, formatted and cut.

use crate::field::{Field, Source};
use crate::support::heap::{Box, SmallVec, boxed};
use crate::support::text::{Part, Text};
use crate::value::{Integer, Integers, Payload, Value};
use core::ffi::CStr;
use core::fmt::{self, Debug, Display};
use core::marker::PhantomData;
use core::ops::Range;

/// The longest slice that stays typed. 32 of them fit in the largest event that Nsight takes.
const MOST_INTEGERS: usize = 200;

/// How many integers of a longer slice its text shows.
const SHOWN_INTEGERS: usize = 100;

/// Tells a start/end range or a future from all others. For the first, it is its follower's token.
pub type Id = core::num::NonZeroU64;

/// The values of the lazy options for one call.
///
/// Text is formatted once, however many backends listen. Each piece of it is at most 4,096 bytes,
/// and has no NUL.
///
/// ```
/// # use range_backend::{Field, Value, Values};
/// let mut values = Values::new();
/// values.set_name(&format_args!("layer {}", 2));
/// values.add(&Field::new("rows", Value::Unsigned(3)));
/// assert_eq!((values.name(), values.fields().len()), (Some("layer 2"), 1));
/// ```
#[derive(Clone, Default)]
pub struct Values<'a> {
    name: Option<Part>,
    payload: Option<Payload>,
    /// The range of `parent =`.
    #[doc(hidden)]
    pub parent: Option<Id>,
    /// The future of which this is a poll.
    #[doc(hidden)]
    pub future: Option<Id>,
    entries: SmallVec<Entry, 8>,
    /// The name, and the text of each field that has some.
    text: Text,
    /// The items of the fields that are lists.
    unsigned: SmallVec<u64, 8>,
    signed: SmallVec<i64, 8>,
    call: PhantomData<&'a ()>,
}

/// A [`Field`] that borrows nothing.
#[derive(Clone)]
struct Entry {
    name: &'static str,
    is_arg: bool,
    value: Stored,
}

/// A [`Value`], or where in the [`Values`] it is.
#[derive(Clone)]
enum Stored {
    Number(Payload),
    Bool(bool),
    Text(Part),
    Unsigned(Range<usize>),
    Signed(Range<usize>),
}

impl Values<'_> {
    /// The name, if it was formatted for this call.
    #[inline]
    #[must_use]
    pub fn name(&self) -> Option<&str> {
        self.name.map(|name| self.text.get(name))
    }

    /// The same, for C.
    #[inline]
    #[must_use]
    pub fn c_name(&self) -> Option<&CStr> {
        self.name.map(|name| self.text.get_c(name))
    }

    /// The names in `args(..)`, each with its `Debug` text.
    #[inline]
    pub fn args(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.entries.iter().filter_map(|entry| match entry.value {
            Stored::Text(text) if entry.is_arg => Some((entry.name, self.text.get(text))),
            _ => None,
        })
    }

    /// The number of `payload =`, or the sample of a counter.
    #[inline]
    #[must_use]
    pub fn payload(&self) -> Option<Payload> {
        self.payload
    }

    /// The values of `fields(..)`.
    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        Fields { values: self, entries: self.entries.iter() }
    }

    /// Whether it has any field or arg.
    #[inline]
    #[must_use]
    pub fn has_fields(&self) -> bool {
        !self.entries.is_empty()
    }

    /// Whether the site's metadata says all there is to say.
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.payload.is_none() && self.entries.is_empty()
    }

    /// A copy that outlives the call.
    #[doc(hidden)]
    #[must_use]
    pub fn to_boxed(&self) -> Box<Values<'static>> {
        let Self { name, payload, parent, future, entries, text, unsigned, signed, .. } =
            self.clone();
        boxed(Values {
            name,
            payload,
            parent,
            future,
            entries,
            text,
            unsigned,
            signed,
            call: PhantomData,
        })
    }
}

/// The builder.
impl Values<'_> {
    /// No values.
    #[inline]
    #[must_use]
    pub const fn new() -> Self {
        Self {
            name: None,
            payload: None,
            parent: None,
            future: None,
            entries: SmallVec::new(),
            text: Text::new(),
            unsigned: SmallVec::new(),
            signed: SmallVec::new(),
            call: PhantomData,
        }
    }

    /// Formats the name. A `Display` that fails keeps what it wrote.
    #[inline]
    pub fn set_name(&mut self, name: &dyn Display) {
        self.name = Some(self.text.push(name));
    }

    /// Sets the payload, or the sample of a counter.
    #[inline]
    pub fn set_payload(&mut self, payload: Option<Payload>) {
        self.payload = payload;
    }

    /// Formats or copies a field.
    pub fn add(&mut self, field: &Field<'_>) {
        let value = match &field.source {
            &Source::Value(Value::Unsigned(n)) => Stored::Number(Payload::Unsigned(n)),
            &Source::Value(Value::Signed(n)) => Stored::Number(Payload::Signed(n)),
            &Source::Value(Value::Float(n)) => Stored::Number(Payload::Float(n)),
            &Source::Value(Value::Bool(is_true)) => Stored::Bool(is_true),
            Source::Value(Value::Text(text)) => Stored::Text(self.text.push(text)),
            Source::Value(Value::Integers(list)) => self.store_list(*list),
            formatted => Stored::Text(self.text.push(formatted)),
        };
        self.entries.push(Entry { name: field.name, is_arg: field.is_arg, value });
    }

    fn store_list(&mut self, list: Integers<'_>) -> Stored {
        if list.iter().len() > MOST_INTEGERS {
            Stored::Text(self.text.push(&Abridged(list)))
        } else if list.is_signed() {
            Stored::Signed(self.signed.extend(list.iter().map(|n| n as i64)))
        } else {
            Stored::Unsigned(self.unsigned.extend(list.iter().map(|n| n as u64)))
        }
    }
}

/// Displays as `[0, 1, … 900 more]`.
struct Abridged<'a>(Integers<'a>);

impl Display for Abridged<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        self.0.iter().take(SHOWN_INTEGERS).try_for_each(|n| write!(f, "{n}, "))?;
        write!(f, "… {} more]", self.0.iter().len() - SHOWN_INTEGERS)
    }
}

impl Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut values = f.debug_map();
        values.entry(&"name", &self.name()).entry(&"payload", &self.payload);
        values.entries(self.args()).entries(self.fields()).finish()
    }
}

/// An iterator over the names and values of some fields, in the order that they were written.
#[derive(Clone)]
#[must_use]
pub struct Fields<'a> {
    values: &'a Values<'a>,
    entries: core::slice::Iter<'a, Entry>,
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'static str, Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Values { text, unsigned, signed, .. } = self.values;
        let entry = self.entries.find(|entry| !entry.is_arg)?;
        let value = match entry.value.clone() {
            Stored::Number(number) => number.into(),
            Stored::Bool(is_true) => Value::Bool(is_true),
            Stored::Text(part) => Value::Text(text.get(part)),
            Stored::Unsigned(items) => Value::Integers(u64::integers(&unsigned[items])),
            Stored::Signed(items) => Value::Integers(i64::integers(&signed[items])),
        };
        Some((entry.name, value))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.entries.clone().filter(|entry| !entry.is_arg).count();
        (len, Some(len))
    }
}

impl ExactSizeIterator for Fields<'_> {}

impl Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
