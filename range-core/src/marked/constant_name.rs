//! Tells a `&str` constant in `name = PATH` from any other value.
//!
//! A macro can't see types, so method resolution decides. `NameProbe(&PATH).text()` calls the
//! method of `NameProbe<&str>` if `PATH` is a `&str`. For any other type it falls back, through
//! `Deref`, to the method of [`NotText`].

use core::fmt::{self, Write};
use core::ops::Deref;

pub struct NameProbe<'a, T: ?Sized>(pub &'a T);

pub struct NotText;

impl<'a> NameProbe<'a, &str> {
    #[inline]
    pub fn text(&self) -> Option<&'a str> {
        Some(self.0)
    }

    pub fn write(&self, out: &mut dyn Write) -> fmt::Result {
        out.write_str(self.0)
    }
}

impl NotText {
    #[inline]
    pub fn text(&self) -> Option<&'static str> {
        None
    }

    pub fn write(&self, _: &mut dyn Write) -> fmt::Result {
        Err(fmt::Error)
    }
}

impl<T: ?Sized> Deref for NameProbe<'_, T> {
    type Target = NotText;

    #[inline]
    fn deref(&self) -> &NotText {
        &NotText
    }
}
