//! Parses on/off environment variables, so that all of them accept the same words.

use crate::os;
use core::ffi::CStr;

const ON: [&str; 5] = ["1", "true", "yes", "y", "on"];
const OFF: [&str; 6] = ["", "0", "false", "no", "n", "off"];

/// Whether the environment variable `name` is set to a word that means on, such as `1` or `true`.
///
/// ```
/// assert!(!range_sys::flag::is_set(c"NO_SUCH_VARIABLE"));
/// ```
#[must_use]
pub fn is_set(name: &CStr) -> bool {
    os::variable(name).is_some_and(|value| is_on(name.to_str().unwrap_or_default(), &value))
}

/// Whether `value`, the text of the variable `name`, switches something on.
///
/// Spaces and letter case don't matter. Text that is neither on nor off gets a warning, and is off.
///
/// ```
/// use range_sys::flag::is_on;
///
/// assert!(is_on("NVTX_DISABLE", " True") && !is_on("NVTX_DISABLE", "0"));
/// ```
#[must_use]
pub fn is_on(name: &str, value: &str) -> bool {
    let is_on = is_one_of(&ON, value);
    if !is_on && !is_off(value) {
        os::warn(format_args!("ignoring {name}={value:?}: write 1 or 0"));
    }
    is_on
}

/// Whether `value` is one of the words for off, for a variable that takes other values too.
///
/// ```
/// assert!(range_sys::flag::is_off("No") && !range_sys::flag::is_off("5us"));
/// ```
#[must_use]
pub fn is_off(value: &str) -> bool {
    is_one_of(&OFF, value)
}

/// Whether a variable that is on by default has been switched off. It warns of a value that is
/// neither.
#[must_use]
pub fn is_cleared(name: &CStr) -> bool {
    os::variable(name)
        .is_some_and(|value| !is_on(name.to_str().unwrap_or_default(), &value) && is_off(&value))
}

fn is_one_of(words: &[&str], value: &str) -> bool {
    words.iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}
