//! The text that is formatted for one call: `name (rows=3, path="a")`.

use crate::details::Details;
use core::fmt::Write;

/// 4,096 bytes and a NUL. Nsight silently drops a name of 65,536 bytes.
pub type Text = crate::text::Text<4097>;

/// The macros reject more.
const MAX_ARGS: usize = 32;

/// The whole text for NVTX, and where its parts lie for backends that keep them apart.
#[derive(Clone)]
pub struct Message {
    pub text: Text,
    name_end: u16,
    arg_names: &'static [&'static str],
    /// The start and end of each value.
    arg_values: [(u16, u16); MAX_ARGS],
}

impl Message {
    #[inline]
    pub fn new() -> Self {
        Self { text: Text::new(), name_end: 0, arg_names: &[], arg_values: [(0, 0); MAX_ARGS] }
    }

    /// A `Display` or `Debug` that fails keeps what it wrote.
    pub fn format(&mut self, constant_name: &str, details: &Details<'_>) {
        _ = match details.name {
            Some(name) => self.text.write_fmt(name),
            None => self.text.write_str(constant_name),
        };
        self.name_end = self.end();
        self.arg_names = details.arg_names;
        let args = details.arg_names.iter().zip(details.arg_values);
        for (index, (name, value)) in args.enumerate().take(MAX_ARGS) {
            let parts = [if index == 0 { " (" } else { ", " }, name, "="];
            let has_room = parts.iter().all(|part| self.text.write_str(part).is_ok());
            let start = self.end();
            self.arg_values[index] = if has_room {
                _ = write!(self.text, "{value:?}");
                (start, self.end())
            } else {
                (u16::MAX, u16::MAX)
            };
        }
        if !details.arg_names.is_empty() {
            _ = self.text.write_char(')');
        }
    }

    pub fn name(&self) -> &str {
        self.part((0, self.name_end))
    }

    pub fn args(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let values = self.arg_values.iter().map(|&span| self.part(span));
        self.arg_names.iter().copied().zip(values)
    }

    fn end(&self) -> u16 {
        self.text.as_str().len() as u16
    }

    /// A cut can land inside a part that was already written, or before it.
    fn part(&self, (start, end): (u16, u16)) -> &str {
        let (text, start) = (self.text.as_str(), usize::from(start));
        text.get(start..end.into()).or_else(|| text.get(start..)).unwrap_or("…")
    }
}
