//! A fixed-size copy of the start of some text, so that an error can quote it without allocating.

use core::fmt::{self, Debug};

const CAPACITY: usize = 95;

#[derive(Clone)]
pub struct Excerpt {
    bytes: [u8; CAPACITY],
    len: u8,
}

impl Excerpt {
    pub fn of(text: &str) -> Self {
        let (mut bytes, mut len) = ([0; CAPACITY], 0);
        let end = (0..=CAPACITY - '…'.len_utf8()).rfind(|&at| text.is_char_boundary(at));
        let pieces =
            if text.len() > CAPACITY { [&text[..end.unwrap_or(0)], "…"] } else { [text, ""] };
        for piece in pieces {
            bytes[len..][..piece.len()].copy_from_slice(piece.as_bytes());
            len += piece.len();
        }
        Self { bytes, len: len as u8 }
    }
}

/// Prints the text in quotes.
impl Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default(), f)
    }
}

#[cfg(all(test, feature = "std"))]
#[test]
fn long_text_is_cut_between_characters() {
    let shown = |text: &str| std::format!("{:?}", Excerpt::of(text));
    assert_eq!(shown("é"), "\"é\"");
    assert_eq!(shown(&"日".repeat(40)), std::format!("\"{}…\"", "日".repeat(30)));
}
