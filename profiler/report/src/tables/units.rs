//! Numbers with three significant digits and a unit.

use std::fmt::{self, Display};
use std::time::Duration;

/// Displays a time with three significant digits and a unit.
///
/// ```
/// let time = std::time::Duration::from_micros(12_345);
/// assert_eq!(range_report::tables::HumanTime(time).to_string(), "12.3 ms");
/// ```
pub struct HumanTime(pub Duration);

const TIME_UNITS: [(&str, f64); 3] = [(" s", 1e9), (" ms", 1e6), (" µs", 1e3)];

/// A time, and its standard error as a share of it. It displays only the digits that the error
/// leaves worth reading.
pub struct SampledTime(pub Duration, pub f64);

/// A count or a rate.
pub struct ScaledNumber(pub f64);

/// Displays a size, in powers of a thousand.
///
/// ```
/// assert_eq!(range_report::tables::Bytes(12_345).to_string(), "12.3 kB");
/// ```
pub struct Bytes(pub u64);

impl Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(" TB", 1e12), (" GB", 1e9), (" MB", 1e6), (" kB", 1e3)];
        f.pad(&in_units(self.0 as f64, &units).unwrap_or_else(|| format!("{} B", self.0)))
    }
}

/// The percentage of so many calls that are not among so many shed ones. It is rounded down.
pub struct TimedShare(pub u64, pub u64);

impl Display for TimedShare {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let timed = self.0.saturating_sub(self.1);
        match u128::from(timed) * 100 / u128::from(self.0.max(1)) {
            0 if timed > 0 => f.write_str("<1%"),
            percent => write!(f, "{percent}%"),
        }
    }
}

/// `units` are from the largest down.
fn in_units(value: f64, units: &[(&str, f64)]) -> Option<String> {
    let (unit, size) = units.iter().find(|(_, size)| value.abs() >= size * 0.9995)?;
    let value = value / size;
    let decimals = usize::from(value.abs() < 9.995) + usize::from(value.abs() < 99.95);
    Some(format!("{value:.decimals$}{unit}"))
}

impl Display for HumanTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self.0.as_nanos() as f64;
        let text = in_units(nanos, &TIME_UNITS);
        f.pad(&text.unwrap_or_else(|| format!("{nanos} ns")))
    }
}

impl Display for SampledTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self.0.as_nanos() as f64;
        // The last digit is the one that the error begins in.
        let step = 10_f64.powf((nanos * self.1).log10().floor());
        if step.is_nan() || step < 1.0 || step * 100.0 <= nanos {
            return HumanTime(self.0).fmt(f);
        }
        let nanos = (nanos / step).round() * step;
        let (unit, size) =
            TIME_UNITS.into_iter().find(|(_, size)| nanos >= *size).unwrap_or((" ns", 1.0));
        f.pad(&format!("{:.*}{unit}", usize::from(step < size * 0.99), nanos / size))
    }
}

impl Display for ScaledNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.0;
        let text = match value.abs() {
            ..1e5 if value.fract() == 0.0 => Some(value.to_string()),
            0.01..1.0 => Some(format!("{value:.3}")),
            ..1e15 => {
                in_units(value, &[("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3), ("", 1.0)])
            }
            _ => None,
        };
        f.pad(&text.unwrap_or_else(|| format!("{value:.2e}")))
    }
}

#[test]
fn times_have_three_digits() {
    let nanos = [0, 999, 1_000, 99_960, 999_600, 12_340_000, 4_000_000_000_000];
    let expected = ["0 ns", "999 ns", "1.00 µs", "100 µs", "1.00 ms", "12.3 ms", "4000 s"];
    assert_eq!(nanos.map(|nanos| HumanTime(Duration::from_nanos(nanos)).to_string()), expected);
}

#[test]
fn small_counts_are_exact() {
    let values = [0.0, -4096.0, 0.25, 2.5, 123_456.0, -7.5e9, 1e-5, 1e20, f64::NAN];
    let expected = ["0", "-4096", "0.250", "2.50", "123k", "-7.50G", "1.00e-5", "1.00e20", "NaN"];
    assert_eq!(values.map(|value| ScaledNumber(value).to_string()), expected);
}

#[test]
fn a_sampled_time_has_no_more_digits_than_its_error_allows() {
    let shown = |error| SampledTime(Duration::from_nanos(2_345_678), error).to_string();
    assert_eq!([0.0, 0.005, 0.1, 0.45].map(shown), ["2.35 ms", "2.35 ms", "2.3 ms", "2 ms"]);
}
