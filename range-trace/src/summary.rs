//! A recording's totals for each name.

use crate::printable::Printable;
use std::fmt::{self, Display};
use std::time::Duration;

/// How many formatted names of one site get rows of their own.
pub(crate) const NAMES_PER_SITE: usize = 100;

/// The totals of a [`Recording`](crate::Recording). It displays as a table, heaviest first.
///
/// ```
/// let recording = range_trace::record(std::env::temp_dir().join("summary.json"))?;
/// for _ in 0..3 {
///     range_core::nvtx_scope!("step");
/// }
/// let summary = recording.finish()?;
/// println!("{summary}");
/// assert_eq!(summary.get("step").unwrap().calls, 3);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) rows: Vec<Row>,
    pub(crate) unfinished: u64,
    pub(crate) muted: Vec<String>,
}

/// The ranges of one name in one domain, on all threads.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The name. If `is_merged`, it is the template of a formatted one.
    pub name: String,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// How many ranges there were.
    pub calls: u64,
    /// The sum of their times. A recursive call counts again, as it does in Nsight.
    pub total: Duration,
    /// `total`, less the time in the push/pop ranges directly inside them.
    pub self_time: Duration,
    /// The longest of them.
    pub max: Duration,
    /// Whether this row stands for a site's formatted names beyond its first 100.
    pub is_merged: bool,
}

impl Row {
    /// `total` divided by `calls`.
    #[must_use]
    pub fn mean(&self) -> Duration {
        Duration::from_nanos((self.total.as_nanos() / u128::from(self.calls.max(1))) as u64)
    }
}

impl Summary {
    /// The rows, by falling `total`. Marks have no time, and no row.
    #[must_use]
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The heaviest row with this name.
    #[must_use]
    pub fn get(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.name == name)
    }

    /// How many ranges were still open when the recording finished. They count as ending then.
    #[must_use]
    pub fn unfinished(&self) -> u64 {
        self.unfinished
    }

    /// The names of the ranges that the throttle muted, during the recording or before it.
    ///
    /// Their later calls are in no row, and count as their callers' self time.
    ///
    /// ```
    /// range_core::set_throttle(Some(std::time::Duration::from_secs(60)));
    /// let recording = range_trace::record(std::env::temp_dir().join("muted.json"))?;
    /// (0..5000).for_each(|_| range_core::nvtx_block!("tiny", {}));
    /// let summary = recording.finish()?;
    /// assert_eq!(summary.muted(), ["tiny"]);
    /// assert_eq!(summary.get("tiny").unwrap().calls, 1000);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[must_use]
    pub fn muted(&self) -> &[String] {
        &self.muted
    }

    fn write_muted(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.muted.is_empty() {
            write!(f, "\nmuted by the throttle; later calls count as their callers' self time:")?;
        }
        self.muted.iter().try_for_each(|name| write!(f, "\n  {}", Printable(name)))
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return write!(f, "no ranges were recorded").and_then(|()| self.write_muted(f));
        }
        // The name comes last, where its width upsets no column.
        write!(
            f,
            "{:>10}{:>10}{:>10}{:>10}{:>10}  range",
            "calls", "total", "self", "mean", "max"
        )?;
        for row in &self.rows {
            write!(f, "\n{:>10}", row.calls)?;
            for time in [row.total, row.self_time, row.mean(), row.max] {
                write!(f, "{:>10}", human(time))?;
            }
            write!(f, "  {}", Printable(&row.name))?;
            if let Some(domain) = row.domain {
                write!(f, " [{}]", Printable(domain))?;
            }
            if self.muted.binary_search(&row.name).is_ok() {
                write!(f, " (muted)")?;
            }
            if row.is_merged {
                write!(f, " (merged: the names after its first {NAMES_PER_SITE})")?;
            }
        }
        if self.unfinished > 0 {
            write!(
                f,
                "\n{} of these were still open, and count up to the finish",
                self.unfinished
            )?;
        }
        self.write_muted(f)
    }
}

/// Three significant digits and a unit.
fn human(time: Duration) -> String {
    let nanos = time.as_nanos() as f64;
    let units = [("s", 1e9), ("ms", 1e6), ("µs", 1e3)];
    let Some((unit, size)) = units.into_iter().find(|(_, size)| nanos >= size * 0.9995) else {
        return format!("{nanos} ns");
    };
    let value = nanos / size;
    let decimals = usize::from(value < 9.995) + usize::from(value < 99.95);
    format!("{value:.decimals$} {unit}")
}

#[test]
fn times_have_three_digits() {
    let nanos = [0, 999, 1_000, 99_960, 999_600, 12_340_000, 4_000_000_000_000];
    let expected = ["0 ns", "999 ns", "1.00 µs", "100 µs", "1.00 ms", "12.3 ms", "4000 s"];
    assert_eq!(nanos.map(|nanos| human(Duration::from_nanos(nanos))), expected);
}
