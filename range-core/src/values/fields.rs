//! Fields, with their text formatted and cut once for all backends.

use crate::field::{Field, Integers, Source, Value};
use crate::support::text::Text;
use core::fmt::{self, Debug, Write};

/// The longest slice that stays typed. 32 of them fit in the largest event that Nsight takes.
const MOST_INTEGERS: usize = 200;

/// How many integers of a longer slice its text shows.
const SHOWN_INTEGERS: usize = 100;

/// An iterator over the names and values of some fields, in the order that they were written.
#[derive(Clone)]
#[must_use]
pub struct Fields<'a> {
    pub(crate) list: &'a [Field<'a>],
    /// The text of each field that has no [`typed`] value, with a NUL after every one.
    pub(super) texts: &'a str,
}

/// The value that backends get, unless they get text.
#[inline]
pub(super) fn typed<'a>(field: &Field<'a>) -> Option<Value<'a>> {
    match field.source {
        Source::Value(Value::Text(_)) | Source::Debug(_) | Source::Display(_) => None,
        Source::Value(Value::Integers(all)) if all.iter().len() > MOST_INTEGERS => None,
        Source::Value(value) => Some(value),
    }
}

impl<'a> Fields<'a> {
    pub(crate) const NONE: Self = Self { list: &[], texts: "" };

    /// `None` if any of them needs text.
    #[inline]
    pub(crate) fn without_text(list: &'a [Field<'a>]) -> Option<Self> {
        list.iter().all(|field| typed(field).is_some()).then_some(Self { list, texts: "" })
    }

    /// Adds the fields' text to `text`. Also gives what that had in it before.
    #[inline]
    pub(crate) fn format(list: &'a [Field<'a>], text: &'a mut Text<'_>) -> (Self, &'a str) {
        let start = text.as_str().len();
        if !list.is_empty() {
            write_texts(list, text);
        }
        let (before, texts) = text.as_str().split_at(start);
        (Self { list, texts }, before)
    }

    /// Each field by itself.
    #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
    pub(crate) fn singly(mut self) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || {
            let Self { list, texts } = self;
            self.next()?;
            Some(Self { list: &list[..1], texts: &texts[..texts.len() - self.texts.len()] })
        })
    }

    #[cold]
    fn next_text(texts: &'a str) -> (&'a str, &'a str) {
        texts.split_once('\0').unwrap_or_default()
    }
}

/// A `Display` or `Debug` that fails keeps what it wrote.
fn write_texts(list: &[Field<'_>], text: &mut Text<'_>) {
    for field in list.iter().filter(|field| typed(field).is_none()) {
        _ = match field.source {
            Source::Value(Value::Text(value)) => text.write_str(value),
            Source::Value(Value::Integers(all)) => write_the_first(all, text),
            Source::Value(value) => write!(text, "{value}"),
            Source::Debug(value) => write!(text, "{value:?}"),
            Source::Display(value) => write!(text, "{value}"),
        };
        text.end_part();
    }
}

fn write_the_first(all: Integers<'_>, text: &mut Text<'_>) -> fmt::Result {
    text.write_str("[")?;
    all.iter().take(SHOWN_INTEGERS).try_for_each(|n| write!(text, "{n}, "))?;
    write!(text, "… {} more]", all.iter().len() - SHOWN_INTEGERS)
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'static str, Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let field = self.list.split_off_first()?;
        let value = typed(field).unwrap_or_else(|| {
            let text;
            (text, self.texts) = Self::next_text(self.texts);
            Value::Text(text)
        });
        Some((field.name, value))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.list.len(), Some(self.list.len()))
    }
}

impl ExactSizeIterator for Fields<'_> {}

impl Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
