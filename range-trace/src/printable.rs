//! Users' text on a terminal.

use std::fmt::{self, Display, Write};

/// Escapes whatever would move the cursor, break the line or reorder it.
pub struct Printable<'a>(pub &'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|char| match char {
            '\0'..' ' | '\u{7F}'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
                write!(f, "{}", char.escape_debug())
            }
            _ => f.write_char(char),
        })
    }
}
