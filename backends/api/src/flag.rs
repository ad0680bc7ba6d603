//! The one reading of every on/off environment variable.

use std::io::Write;

const ON: [&str; 5] = ["1", "true", "yes", "y", "on"];
const OFF: [&str; 6] = ["", "0", "false", "no", "n", "off"];

/// Whether `value`, the text of the variable `name`, switches something on.
///
/// Spaces and letter case don't matter. Text that is neither on nor off gets a warning, and is off.
///
/// ```
/// use range_backend::flag::is_on;
///
/// assert!(is_on("NVTX_DISABLE", " True") && !is_on("NVTX_DISABLE", "0"));
/// ```
#[must_use]
pub fn is_on(name: &str, value: &str) -> bool {
    let is_value = |word: &&str| value.trim().eq_ignore_ascii_case(word);
    let is_on = ON.iter().any(is_value);
    if !is_on && !OFF.iter().any(is_value) {
        _ = writeln!(std::io::stderr(), "range-core: ignoring {name}={value:?}: write 1 or 0");
    }
    is_on
}
