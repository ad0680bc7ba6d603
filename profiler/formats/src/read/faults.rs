//! What is wrong with a file.

use std::io;

/// The error for a file that is damaged, or is no trace.
pub fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

/// Says where in its file a fault is.
pub fn at_line(fault: &str, line: u64) -> String {
    format!("{fault}, at line {line}")
}

/// Counts the events of one file. [`Outcome`](super::Outcome) describes `skipped` and `unknown`.
#[derive(Default)]
pub struct Faults {
    /// How many ranges, marks and samples have been read.
    pub good: u64,
    pub skipped: Option<(u64, String)>,
    pub unknown: u64,
    /// The line of the event that is being read, in a JSON file.
    pub line: Option<u64>,
}

impl Faults {
    /// Counts a malformed event.
    pub fn skip(&mut self, fault: impl ToString) {
        let describe = || match self.line {
            Some(line) => at_line(&fault.to_string(), line),
            None => fault.to_string(),
        };
        self.skipped.get_or_insert_with(|| (0, describe())).0 += 1;
    }
}
