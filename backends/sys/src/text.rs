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

/// The maximum length of a [`Part`], in bytes.
const MAX_PART_LEN: usize = range_backend::Value::MAX_TEXT;

/// How many bytes of a formatter's output are discarded before its writes begin to fail. Writes to
/// `format!` never fail, so some formatters unwrap them, and an early error would cause a panic.
/// But a formatter that writes without end has to be stopped.
const MAX_DISCARDED: usize = 1 << 20;

/// A buffer of formatted strings, called parts. Each part is followed by a NUL and contains none,
/// so it can be passed to C.
#[derive(Clone, Default)]
pub struct Text {
    /// Always UTF-8.
    bytes: SmallVec<u8, 512>,
}

/// The position of one part in a [`Text`].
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

    /// Formats `value` as a new part. The part is truncated to 4,096 bytes, and each NUL becomes
    /// U+FFFD. If a formatter fails, the part keeps what was written until then.
    pub fn push(&mut self, value: Arguments<'_>) -> Part {
        let start = self.bytes.len();
        Part { start, end: start + self.push_c(value).count_bytes() }
    }

    /// Like [`push`](Self::push), but returns the part as a C string.
    pub fn push_c(&mut self, value: Arguments<'_>) -> &CStr {
        let start = self.bytes.len();
        _ = fmt::write(
            &mut PartWriter { text: self, limit: start + MAX_PART_LEN, discarded: 0 },
            value,
        );
        self.bytes.push(0);
        let bytes = &self.bytes[start..];
        // SAFETY: the bytes end with a NUL. `from_ptr` uses the C library's `strlen`, which finds
        // the first NUL faster than `core` does.
        let (text, len) = (unsafe { CStr::from_ptr(bytes.as_ptr().cast()) }, bytes.len() - 1);
        if text.count_bytes() == len {
            text
        } else {
            self.replace_nuls(Part { start, end: start + len })
        }
    }

    /// Rewrites `part`, which has to be the last one, with U+FFFD in place of each NUL.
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

    /// A part of this text, as a C string.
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

/// Appends one part to a [`Text`], and truncates the part at the limit.
struct PartWriter<'a> {
    text: &'a mut Text,
    /// The length that `text` may reach.
    limit: usize,
    /// The total length of the writes that did not fit. Once it is above zero, nothing more is
    /// added.
    discarded: usize,
}

impl PartWriter<'_> {
    /// Handles a write that does not fit. The first such write truncates the part and ends it with
    /// an ellipsis. Later ones are only counted.
    #[cold]
    #[inline(never)]
    fn write_truncated(&mut self, more: &str) -> fmt::Result {
        if self.discarded == 0 {
            self.text
                .bytes
                .extend_from_slice(cut(more, self.limit - self.text.bytes.len()).as_bytes());
            let kept = cut(self.text.as_str(), self.limit - '…'.len_utf8()).len();
            self.text.bytes.truncate(kept);
            self.text.bytes.extend_from_slice("…".as_bytes());
        }
        self.discarded = self.discarded.saturating_add(more.len());
        if self.discarded > MAX_DISCARDED { Err(fmt::Error) } else { Ok(()) }
    }
}

impl Write for PartWriter<'_> {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.discarded > 0 || self.text.bytes.len() + more.len() > self.limit {
            return self.write_truncated(more);
        }
        self.text.bytes.extend_from_slice(more.as_bytes());
        Ok(())
    }
}

/// The longest prefix of `text` that has at most `len` bytes and ends on a character boundary.
pub fn cut(text: &str, len: usize) -> &str {
    (0..=len.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// Formats `value` within the limits of [`Text::push`], and calls `then` with the C string.
#[inline]
pub fn with_c_str<R>(value: Arguments<'_>, then: impl FnOnce(&CStr) -> R) -> R {
    then(Text::new().push_c(value))
}

/// Formats `value` within the limits of [`Text::push`], into memory that is never freed.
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
        let filler = "x".repeat(MAX_PART_LEN - 8);
        let mut text = Text::new();
        let parts = cases.map(|(input, _)| text.push(format_args!("{filler}{input}")));
        for (part, (_, expected)) in parts.into_iter().zip(cases) {
            assert_eq!(text.get(part), format!("{filler}{expected}"));
            assert_eq!(text.get_c(part).to_bytes(), text.get(part).as_bytes());
        }
    }

    #[test]
    fn a_part_takes_nothing_after_a_cut() {
        assert_eq!(leak(&format_args!("{}x", "é".repeat(MAX_PART_LEN))), "é".repeat(2046) + "…");
    }

    #[test]
    fn an_empty_part_is_an_empty_c_string() {
        assert_eq!(leak_c_str(&""), c"");
    }
}
