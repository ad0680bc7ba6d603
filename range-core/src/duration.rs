//! Reads a duration as people type it: `5us`, `5 µs`, `0.5MS`.

use crate::excerpt::Excerpt;
use core::fmt::{self, Display};
use core::time::Duration;

/// The micro sign and the Greek letter look the same, and share a capital.
const UNITS: [(&str, f64); 6] =
    [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("μs", 1e-6), ("ms", 1e-3), ("s", 1.0)];

#[derive(Debug)]
pub struct NotADuration(Excerpt);

/// Zero needs no unit, and nothing but spaces is zero too.
pub fn parse(text: &str) -> Result<Duration, NotADuration> {
    let number = text.trim_end().trim_end_matches(char::is_alphabetic);
    let unit = text.trim_end()[number.len()..].chars().flat_map(char::to_lowercase);
    if matches!(text.trim(), "" | "0") {
        return Ok(Duration::ZERO);
    }
    let unit = UNITS.iter().find(|known| known.0.chars().eq(unit.clone()));
    let seconds = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * unit.1);
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| NotADuration(Excerpt::of(text.trim())))
}

impl Display for NotADuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not a duration; write one like `5us`, in ns, us, ms or s", self.0)
    }
}

#[test]
fn spaces_and_letter_case_do_not_matter() {
    for text in
        ["5us", " 5 µs\r\n", "5μs", "5ΜS", "0.005MS", "5000 ns", "5e-6s", "+5\u{A0}US", ".000005S"]
    {
        assert_eq!(parse(text).unwrap(), Duration::from_micros(5), "{text:?}");
    }
    assert_eq!(["0", " ", "0ms"].map(|text| parse(text).unwrap()), [Duration::ZERO; 3]);
    for text in ["5", "us", "-5us", "0,5ms", "5 m s", "5min", "inf s", "NaN s", "1e99s", "5us5"] {
        assert!(parse(text).is_err(), "{text:?}");
    }
}
