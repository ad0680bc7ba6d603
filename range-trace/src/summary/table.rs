//! Rows as text.

use super::row::{NAMES_PER_SITE, Row};
use super::units::{Human, Scaled};
use crate::printable::Printable;
use std::fmt::{self, Display};
use std::time::Duration;

/// The name comes last, where its width upsets no column.
const HEADER: &str =
    "    calls     time    wall     self     mean      p50      p99      max  range";

pub fn write(f: &mut fmt::Formatter<'_>, rows: &[Row], wall: Duration) -> fmt::Result {
    f.write_str(HEADER)?;
    for row in rows {
        let share = 100.0 * row.time.div_duration_f64(wall.max(Duration::from_nanos(1)));
        write!(f, "\n{:>9} {:>8} {share:>6.1}%", row.calls, Human(row.time))?;
        let of_calls = [row.mean(), row.p50, row.p99, row.max].map(|time| (time, !row.is_heading));
        for (time, has_meaning) in [(row.self_time, !row.is_start_end)].into_iter().chain(of_calls)
        {
            if has_meaning { write!(f, " {:>8}", Human(time))? } else { write!(f, " {:>8}", "-")? }
        }
        write!(f, "  {:indent$}{}", "", Title(row), indent = 2 * row.depth)?;
        if let Some(sum) = row.payload_sum() {
            write!(f, " (payload {}", Scaled(sum))?;
            row.payload_rate().map_or(Ok(()), |rate| write!(f, ", {}/s", Scaled(rate)))?;
            write!(f, ")")?;
        }
        if row.is_muted {
            write!(f, " (muted)")?;
        }
        if row.is_distorted() {
            write!(f, " (overhead {:.0}%)", 100.0 * row.overhead.div_duration_f64(row.time))?;
        }
    }
    Ok(())
}

/// What tells a row from the others.
pub struct Title<'a>(pub &'a Row);

impl Display for Title<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Printable(&self.0.name))?;
        if let Some(domain) = self.0.domain {
            write!(f, " [{}]", Printable(domain))?;
        }
        if self.0.is_merged {
            write!(f, " (merged: the names after its first {NAMES_PER_SITE})")?;
        }
        Ok(())
    }
}
