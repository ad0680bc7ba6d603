//! One text for a name and its values, for a tool that takes nothing else.

use crate::field::Value;
use crate::support::text::{STORAGE, Text};
use core::ffi::c_char;
use core::fmt::{self, Display, Write};

/// Hands `then` the C string `name (rows=3, path="a")`, or the name alone if there are no values.
#[inline(never)]
pub fn with_joined<'a, R>(
    name: &str,
    args: impl Iterator<Item = (&'static str, &'a str)>,
    fields: impl Iterator<Item = (&'static str, Value<'a>)>,
    then: impl FnOnce(*const c_char) -> R,
) -> R {
    let mut storage = STORAGE;
    let mut text = Text::new(&mut storage);
    _ = join(name, args, fields, &mut text);
    text.end_part();
    then(text.as_str().as_ptr().cast())
}

#[inline(never)]
fn join<'a>(
    name: &str,
    mut args: impl Iterator<Item = (&'static str, &'a str)>,
    mut fields: impl Iterator<Item = (&'static str, Value<'a>)>,
    text: &mut Text<'_>,
) -> fmt::Result {
    text.write_str(name)?;
    let mut has_values = false;
    let mut add = |name, value: &dyn Display| {
        let before = if core::mem::replace(&mut has_values, true) { ", " } else { " (" };
        write!(text, "{before}{name}={value}")
    };
    args.try_for_each(|(name, value)| add(name, &value))?;
    fields.try_for_each(|(name, value)| add(name, &value))?;
    text.write_str(if has_values { ")" } else { "" })
}

/// Hands `then` a name as a C string.
pub fn with_c_string(name: &dyn Display, then: impl FnOnce(*const c_char)) {
    let mut storage = STORAGE;
    let mut text = Text::new(&mut storage);
    _ = write!(text, "{name}");
    text.end_part();
    then(text.as_str().as_ptr().cast());
}
