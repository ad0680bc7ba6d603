//! A time on the command line.

use std::time::Duration;

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_lowercase().replace(['µ', 'μ'], "u");
    let zero = if text.starts_with('.') { "0" } else { "" };
    humantime::parse_duration(&[zero, &text].concat())
        .or(Err("write a time with its unit, such as 250ms, 1.5s or 2min"))
}

/// The same, for a time that can't be zero.
pub fn length(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|time| !time.is_zero()).ok_or("it has to be more than zero")
}
