//! Formatting without the global allocator.
//!
//! A [`Text`] is a run of *parts*, each of which ends in a NUL and has none inside. So a part can
//! go to C as it is. Each has its own limit, and a long one costs the next nothing.

use super::heap::{self, HeapStr};
use super::map::Map;
use crate::metadata::hash;
use core::alloc::Layout;
use core::fmt::{self, Write};
use core::mem::MaybeUninit;
use core::ptr::NonNull;

/// The most bytes in a part. Nsight silently drops a name of 65,536.
pub const LIMIT: usize = 4096;

/// A formatter gets an error only once this much of its output has been cut. `format!` never gives
/// one, so some formatters unwrap their writes. But one that never ends has to be stopped.
const MOST_DISCARDED: usize = 1 << 20;

/// The stack space for a [`Text`]. Any one part fits.
pub type Storage = MaybeUninit<[u8; LIMIT + 1]>;

/// A debug build copies what a function returns or a tuple holds, but writes a constant in place.
pub const STORAGE: Storage = MaybeUninit::uninit();

pub struct Text<'a> {
    /// The caller's storage, or a block from the heap once the text has outgrown that. The first
    /// `len` bytes are UTF-8.
    bytes: &'a mut [MaybeUninit<u8>],
    len: usize,
    /// Where the part that is being written begins.
    part: usize,
    /// How much of that part has been cut.
    discarded: usize,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn new(storage: &'a mut Storage) -> Self {
        // SAFETY: an uninitialized array is an array of uninitialized bytes.
        let bytes = unsafe { &mut *storage.as_mut_ptr().cast::<[MaybeUninit<u8>; LIMIT + 1]>() };
        Self { bytes, len: 0, part: 0, discarded: 0 }
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        // SAFETY: the first `len` bytes are whole characters.
        unsafe {
            let bytes = core::slice::from_raw_parts(self.bytes.as_ptr().cast(), self.len);
            str::from_utf8_unchecked(bytes)
        }
    }

    /// Ends the part, so that later writes begin another.
    #[inline]
    pub fn end_part(&mut self) {
        self.append(b"\0");
        (self.part, self.discarded) = (self.len, 0);
    }

    #[inline]
    fn append(&mut self, characters: &[u8]) {
        let end = self.len + characters.len();
        if end > self.bytes.len() {
            self.grow();
        }
        for (slot, &byte) in self.bytes[self.len..end].iter_mut().zip(characters) {
            slot.write(byte);
        }
        self.len = end;
    }

    /// Doubles the room, which is then enough for any one write.
    #[cold]
    fn grow(&mut self) {
        let size = self.bytes.len() * 2;
        // SAFETY: the block is new and has this size. `release` frees it.
        let bytes = unsafe {
            core::slice::from_raw_parts_mut(heap::allocate(layout(size)).as_ptr().cast(), size)
        };
        bytes[..self.len].copy_from_slice(&self.bytes[..self.len]);
        self.release();
        self.bytes = bytes;
    }

    #[inline]
    fn release(&mut self) {
        if self.bytes.len() > size_of::<Storage>() {
            let (layout, bytes) = (layout(self.bytes.len()), core::mem::take(&mut self.bytes));
            // SAFETY: only `grow` makes a slice this long, and the text no longer has it.
            unsafe { heap::free(NonNull::from(bytes).cast(), layout) };
        }
    }

    /// The slow way, for text that has a NUL or doesn't fit.
    #[cold]
    fn write_by_char(&mut self, text: &str) -> fmt::Result {
        let mut rest = text.chars();
        while self.discarded == 0 {
            let Some(char) = rest.next() else { break };
            let char = if char == '\0' { '\u{FFFD}' } else { char };
            if self.len + char.len_utf8() > self.part + LIMIT {
                let room = self.part + LIMIT - '…'.len_utf8();
                self.len = (0..=room).rfind(|&at| self.as_str().is_char_boundary(at)).unwrap_or(0);
                self.append("…".as_bytes());
                self.discarded = char.len_utf8();
            } else {
                self.append(char.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        self.discarded = self.discarded.saturating_add(rest.as_str().len());
        if self.discarded > MOST_DISCARDED { Err(fmt::Error) } else { Ok(()) }
    }
}

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.len + text.len();
        if self.discarded == 0
            && end <= self.part + LIMIT
            && let Some(room) = self.bytes.get_mut(self.len..end)
            && room.iter_mut().zip(text.bytes()).all(|(slot, byte)| *slot.write(byte) != 0)
        {
            self.len = end;
            return Ok(());
        }
        self.write_by_char(text)
    }
}

impl Drop for Text<'_> {
    #[inline]
    fn drop(&mut self) {
        self.release();
    }
}

fn layout(size: usize) -> Layout {
    Layout::array::<u8>(size).expect("a text has few parts")
}

/// Gives what `write` writes, as one part that lives for ever. Equal texts share their memory.
///
/// A NUL follows it, so its pointer is a C string's.
pub fn intern(mut write: impl FnMut(&mut dyn Write)) -> &'static str {
    intern_dyn(&mut write)
}

#[inline(never)]
fn intern_dyn(write: &mut dyn FnMut(&mut dyn Write)) -> &'static str {
    static TEXTS: Map<HeapStr> = Map::new();
    let mut storage = STORAGE;
    let mut text = Text::new(&mut storage);
    write(&mut text);
    text.end_part();
    let text = text.as_str();
    let kept = TEXTS.find_or_add(hash(text), |kept| **kept == *text, || HeapStr::new(text));
    &kept[..text.len() - 1]
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{format, vec::Vec};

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
        let (filler, mut storage) = ("x".repeat(LIMIT - 8), STORAGE);
        let mut text = Text::new(&mut storage);
        for (input, _) in cases {
            write!(text, "{filler}{input}").unwrap();
            text.end_part();
        }
        let expected = cases.map(|(_, expected)| format!("{filler}{expected}\0"));
        assert_eq!(Vec::from_iter(text.as_str().split_inclusive('\0')), expected);
    }

    #[test]
    fn a_part_takes_nothing_after_a_cut() {
        let cut = intern(|text| write!(text, "{}x", "é".repeat(LIMIT)).unwrap());
        assert_eq!(cut, "é".repeat(2046) + "…");
    }
}
