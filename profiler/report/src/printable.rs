//! Makes users' text safe to print on a terminal.

use std::fmt::{self, Display, Write};

/// Displays text with an escape for whatever would move the cursor, break the line or reorder it.
///
/// ```
/// assert_eq!(range_report::Printable("a\nb").to_string(), r"a\nb");
/// ```
pub struct Printable<'a>(pub &'a str);

/// Whether a terminal may act on `char`, and not just show it.
///
/// ```
/// assert!(range_report::is_control('\u{202E}') && !range_report::is_control('é'));
/// ```
#[must_use]
pub fn is_control(char: char) -> bool {
    char.is_control()
        || matches!(char, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|char| match char {
            '\0' | '\t' | '\n' | '\r' => write!(f, "{}", char.escape_debug()),
            _ if is_control(char) => write!(f, "{}", char.escape_unicode()),
            _ => f.write_char(char),
        })
    }
}
