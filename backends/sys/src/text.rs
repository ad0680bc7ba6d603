//! Formatting without the global allocator.
//!
//! ```
//! let rows = 3;
//! range_sys::text::with_c_str(format_args!("{rows} rows"), |text| assert_eq!(text, c"3 rows"));
//! ```

use crate::arena;
use crate::heap::{Box, SmallVec};
use core::ffi::CStr;
use core::fmt::{self, Arguments, Display, Write};

/// The most bytes in a [`Part`].
const LIMIT: usize = range_backend::Value::MAX_TEXT;

/// A formatter gets an error only once this much of its output has been cut. `format!` never gives
/// one, so some formatters unwrap their writes. But one that never ends has to be stopped.
const MOST_DISCARDED: usize = 1 << 20;

/// A run of parts, each of which has a NUL after it and none inside, so that it can go to C.
#[derive(Clone, Default)]
pub struct Text {
    /// Always UTF-8.
    bytes: SmallVec<u8, 512>,
}

/// Where one part of a [`Text`] is.
#[derive(Clone, Copy)]
pub struct Part {
    start: usize,
    end: usize,
}

impl Text {
    /// A text with no parts.
    #[inline]
    pub const fn new() -> Self {
        Self { bytes: SmallVec::new() }
    }

    /// Adds a part, cut at 4,096 bytes, with U+FFFD for each NUL. A formatter that fails keeps what it wrote.
    pub fn push(&mut self, value: Arguments<'_>) -> Part {
        let start = self.bytes.len();
        Part { start, end: start + self.push_c(value).count_bytes() }
    }

    /// Like [`push`](Self::push), but gives the part's text.
    pub fn push_c(&mut self, value: Arguments<'_>) -> &CStr {
        let start = self.bytes.len();
        _ = fmt::write(&mut PartWriter { text: self, limit: start + LIMIT, discarded: 0 }, value);
        self.bytes.push(0);
        let bytes = &self.bytes[start..];
        // SAFETY: the bytes end with a NUL. The C library finds the first one quicker than `core` does.
        let (text, len) = (unsafe { CStr::from_ptr(bytes.as_ptr().cast()) }, bytes.len() - 1);
        if text.count_bytes() == len {
            text
        } else {
            self.replace_nuls(Part { start, end: start + len })
        }
    }

    /// Writes the last part again.
    #[cold]
    fn replace_nuls(&mut self, part: Part) -> &CStr {
        struct Replaced(Box<str>);

        impl Display for Replaced {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0
                    .chars()
                    .try_for_each(|char| f.write_char(if char == '\0' { '\u{FFFD}' } else { char }))
            }
        }

        let replaced = Replaced(self.get(part).into());
        self.bytes.truncate(part.start);
        self.push_c(format_args!("{replaced}"))
    }

    /// A part of this text.
    #[inline]
    pub fn get(&self, part: Part) -> &str {
        &self.as_str()[part.start..part.end]
    }

    /// A part of this text, for C.
    #[inline]
    pub fn get_c(&self, part: Part) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes[part.start..]).expect("a NUL follows each part")
    }

    #[inline]
    fn as_str(&self) -> &str {
        // SAFETY: only whole characters are added to the bytes, or cut from them.
        unsafe { str::from_utf8_unchecked(&self.bytes) }
    }
}

struct PartWriter<'a> {
    text: &'a mut Text,
    /// The length that `text` may reach.
    limit: usize,
    /// How many bytes have been cut. Nothing is added after a cut.
    discarded: usize,
}

impl PartWriter<'_> {
    /// Writes what fits of `more`, and then an ellipsis.
    #[cold]
    #[inline(never)]
    fn write_cut(&mut self, more: &str) -> fmt::Result {
        if self.discarded == 0 {
            self.text
                .bytes
                .extend_from_slice(cut(more, self.limit - self.text.bytes.len()).as_bytes());
            let kept = cut(self.text.as_str(), self.limit - '…'.len_utf8()).len();
            self.text.bytes.truncate(kept);
            self.text.bytes.extend_from_slice("…".as_bytes());
        }
        self.discarded = self.discarded.saturating_add(more.len());
        if self.discarded > MOST_DISCARDED { Err(fmt::Error) } else { Ok(()) }
    }
}

impl Write for PartWriter<'_> {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.discarded > 0 || self.text.bytes.len() + more.len() > self.limit {
            return self.write_cut(more);
        }
        self.text.bytes.extend_from_slice(more.as_bytes());
        Ok(())
    }
}

/// The longest start of `text` that has at most `len` bytes.
pub fn cut(text: &str, len: usize) -> &str {
    (0..=len).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// Hands `then` the text of `value`, as one part.
#[inline]
pub fn with_c_str<R>(value: Arguments<'_>, then: impl FnOnce(&CStr) -> R) -> R {
    then(Text::new().push_c(value))
}

/// The text of `value`, as one part that is never freed.
pub fn leak_c_str(value: &dyn Display) -> &'static CStr {
    let copy =
        with_c_str(format_args!("{value}"), |text| arena::leak_slice(text.to_bytes_with_nul()));
    CStr::from_bytes_with_nul(copy).expect("it is a copy of one")
}

/// Like [`leak_c_str`], but as a `str`.
pub fn leak(value: &dyn Display) -> &'static str {
    leak_c_str(value).to_str().expect("a `Text` is UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::format;

    #[test]
    fn each_part_is_cut_on_a_character_boundary_within_the_limit() {
        let cases = [
            ("12345678", "12345678"),
            ("123456789", "12345…"),
            ("ééééé", "éé…"),
            ("1234567é", "12345…"),
            ("a\0b", "a\u{FFFD}b"),
            ("123456\0", "12345…"),
        ];
        let filler = "x".repeat(LIMIT - 8);
        let mut text = Text::new();
        let parts = cases.map(|(input, _)| text.push(format_args!("{filler}{input}")));
        for (part, (_, expected)) in parts.into_iter().zip(cases) {
            assert_eq!(text.get(part), format!("{filler}{expected}"));
            assert_eq!(text.get_c(part).to_bytes(), text.get(part).as_bytes());
        }
    }

    #[test]
    fn a_part_takes_nothing_after_a_cut() {
        assert_eq!(leak(&format_args!("{}x", "é".repeat(LIMIT))), "é".repeat(2046) + "…");
    }

    #[test]
    fn an_empty_part_is_an_empty_c_string() {
        assert_eq!(leak_c_str(&""), c"");
    }
}
