//! The initial settings, which are read from environment variables.

use crate::filter;
use core::ffi::CStr;
use core::time::Duration;
use range_sys::flag;
use range_sys::heap::Box;
use range_sys::os;
use range_sys::text::with_c_str;

pub struct Environment {
    pub is_disabled: bool,
    pub filter: Option<Box<str>>,
    /// `None` if the variable is unset or malformed, and zero if it turns the throttle off.
    pub throttle: Option<Duration>,
}

impl Environment {
    /// Reads the variables. A malformed variable gets a warning, and is ignored.
    pub fn read() -> Self {
        let is_filter = |text: &Box<str>| {
            let warn = |error: &_| os::warn(format_args!("ignoring NVTX_RANGE_FILTER: {error}"));
            filter::check(text).inspect_err(warn).is_ok()
        };
        let duration = |text: Box<str>| {
            parse_duration(text.trim()).or_else(|| {
                os::warn(format_args!(
                    "ignoring NVTX_RANGE_THROTTLE: {:?} is not a duration; write one like `5us`, in ns, us, ms or s, or `off`",
                    text.trim()
                ));
                None
            })
        };
        Self {
            is_disabled: flag::is_set(c"NVTX_DISABLE"),
            filter: os::variable(c"NVTX_RANGE_FILTER").filter(is_filter),
            throttle: os::variable(c"NVTX_RANGE_THROTTLE").and_then(duration),
        }
    }
}

/// Each unit as people type it, and as humantime spells it.
///
/// The micro sign and the Greek letter mu look the same and have the same capital, so both are
/// listed. Minutes are left out, because `5m` is probably a typo for `5ms`.
const UNITS: [(&str, &str); 6] =
    [("ns", "ns"), ("us", "us"), ("µs", "us"), ("μs", "us"), ("ms", "ms"), ("s", "s")];

/// Parses a duration such as `5us`, `5 µs` or `0.5MS`. A word that means off gives zero.
///
/// humantime allocates to report an unknown unit, and this code must not call the global allocator.
/// So humantime is given only a number and a unit that it knows.
fn parse_duration(text: &str) -> Option<Duration> {
    let unit = text.trim_start_matches(|char: char| char.is_ascii_digit() || char == '.');
    let number = &text[..text.len() - unit.len()];
    let lowercase = unit.trim_start().chars().flat_map(char::to_lowercase);
    let Some((_, unit)) = UNITS.iter().find(|known| known.0.chars().eq(lowercase.clone())) else {
        return flag::is_off(text).then_some(Duration::ZERO);
    };
    let parse = |text: &CStr| humantime::parse_duration(text.to_str().ok()?).ok();
    // The leading zero lets humantime parse `.5ms`.
    with_c_str(format_args!("0{number}{unit}"), parse).filter(|_| !number.is_empty())
}

#[test]
fn spaces_and_letter_case_do_not_matter() {
    for text in ["5us", "5 µs", "5μs", "5ΜS", "0.005MS", "5000 ns", "5\u{A0}US", ".000005S"] {
        assert_eq!(parse_duration(text), Some(Duration::from_micros(5)), "{text:?}");
    }
    assert_eq!(["0", "0ms", "Off"].map(parse_duration), [Some(Duration::ZERO); 3]);
    for text in ["5", "us", "-5us", "0,5ms", "5 m s", "5min", "inf s", "1.2.3s", "1e99s", "5us5"] {
        assert_eq!(parse_duration(text), None, "{text:?}");
    }
}
