//! Formatting into a fixed buffer, so that the range path needs no allocator.

use core::fmt::{self, Write};
use core::mem::MaybeUninit;

/// At most `N - 1` bytes of UTF-8 with no NUL in them, and then a NUL.
///
/// Text that doesn't fit is cut and ends in `…`. Writing then fails, which stops the formatter.
#[derive(Clone)]
pub struct Text<const N: usize> {
    /// Initialized up to and including `len`. Zeroing the rest would cost more than most names.
    bytes: [MaybeUninit<u8>; N],
    len: usize,
    is_cut: bool,
}

impl<const N: usize> Text<N> {
    #[inline]
    pub fn new() -> Self {
        let mut text = Self { bytes: [const { MaybeUninit::uninit() }; N], len: 0, is_cut: false };
        text.bytes[0].write(0);
        text
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.with_nul()[..self.len]
    }

    #[inline]
    pub fn with_nul(&self) -> &str {
        // SAFETY: `new` and `append` leave whole characters up to `len`, and a NUL after them.
        unsafe {
            let bytes = core::slice::from_raw_parts(self.bytes.as_ptr().cast(), self.len + 1);
            str::from_utf8_unchecked(bytes)
        }
    }

    #[inline]
    fn append(&mut self, text: &str) {
        let end = self.len + text.len();
        for (slot, byte) in self.bytes[self.len..end].iter_mut().zip(text.bytes()) {
            slot.write(byte);
        }
        self.bytes[end].write(0);
        self.len = end;
    }

    #[cold]
    fn cut(&mut self) {
        let text = self.as_str();
        let room = text.len().min(N - 1 - '…'.len_utf8());
        self.len = (0..=room).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        self.append("…");
        self.is_cut = true;
    }

    /// The slow way, for text that has a NUL or may not fit.
    #[cold]
    fn write_by_char(&mut self, text: &str) -> fmt::Result {
        for char in text.chars() {
            let char = if char == '\0' { '\u{FFFD}' } else { char };
            if self.len + char.len_utf8() >= N {
                self.cut();
                return Err(fmt::Error);
            }
            self.append(char.encode_utf8(&mut [0; 4]));
        }
        Ok(())
    }
}

impl<const N: usize> Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.is_cut {
            return Err(fmt::Error);
        }
        if self.len + text.len() >= N || text.as_bytes().contains(&0) {
            return self.write_by_char(text);
        }
        self.append(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_on_a_character_boundary_within_the_limit() {
        for (input, expected) in [
            ("12345678", "12345678"),
            ("123456789", "12345…"),
            ("ééééé", "éé…"),
            ("1234567é", "12345…"),
            ("a\0b", "a\u{FFFD}b"),
            ("123456\0", "12345…"),
        ] {
            let mut text = Text::<9>::new();
            let fits = text.write_str(input).is_ok();
            assert_eq!((text.as_str(), fits), (expected, !expected.ends_with('…')));
            assert_eq!(text.with_nul().strip_suffix('\0'), Some(expected));
        }
    }

    #[test]
    fn takes_nothing_after_a_cut() {
        let mut text = Text::<9>::new();
        assert!(text.write_str("ééééé").is_err() && text.write_str("x").is_err());
        assert_eq!(text.as_str(), "éé…");
    }
}
