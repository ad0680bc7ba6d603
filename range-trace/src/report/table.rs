//! Rows as text.

use super::row::{NAMES_PER_SITE, Row};
use super::units::{Human, Scaled};
use crate::printable::Printable;
use std::fmt::{self, Display};
use std::time::Duration;

pub fn write(
    f: &mut fmt::Formatter<'_>,
    rows: &[Row],
    wall: Duration,
    has_lines: bool,
) -> fmt::Result {
    // A span that is entered once is just a push/pop range, and needs no more columns.
    let has_futures = rows.iter().any(|row| row.polls > row.calls && !row.is_heading);
    f.write_str("    calls     time    wall     self")?;
    f.write_str(if has_futures { "     busy  waiting" } else { "" })?;
    let has_gpu = rows.iter().any(|row| !row.gpu_time.is_zero());
    f.write_str(if has_gpu { "      gpu gpu self" } else { "" })?;
    // The name comes last, where its width upsets no column.
    f.write_str("     mean      p50      p99      max  range")?;
    for row in rows {
        let share = 100.0 * row.on_wall.div_duration_f64(wall.max(Duration::from_nanos(1)));
        match row.is_kernel {
            true => write!(f, "\n{:>9} {:>8} {:>7}", row.calls, "-", "-")?,
            false => write!(f, "\n{:>9} {:>8} {share:>6.1}%", row.calls, Human(row.time))?,
        }
        let mut cell = |time, has_meaning| {
            if has_meaning { write!(f, " {:>8}", Human(time)) } else { write!(f, " {:>8}", "-") }
        };
        cell(row.self_time, !row.is_start_end && !row.is_kernel)?;
        if has_futures {
            cell(row.busy, row.polls > 0 && !row.is_heading)?;
            cell(row.waiting, row.is_async() && !row.is_heading)?;
        }
        if has_gpu {
            cell(row.gpu_time, !row.gpu_time.is_zero())?;
            cell(row.gpu_self_time, !row.gpu_self_time.is_zero())?;
        }
        [row.mean(), row.p50, row.p99, row.max]
            .into_iter()
            .try_for_each(|time| cell(time, !row.is_heading))?;
        write!(f, "  {:indent$}{}", "", Title(row), indent = 2 * row.depth)?;
        if row.polls > row.calls && !row.is_heading {
            write!(f, " ({} polls)", row.polls)?;
        }
        if row.at_once() >= 1.1 && !(row.is_heading && row.is_start_end) {
            write!(f, " ({:.1} at once)", row.at_once())?;
        }
        if row.is_estimated && !row.is_heading {
            write!(f, " (estimated)")?;
        }
        if let Some(sum) = row.payload_sum() {
            write!(f, " (payload {}", Scaled(sum))?;
            row.payload_rate().map_or(Ok(()), |rate| write!(f, ", {}/s", Scaled(rate)))?;
            write!(f, ")")?;
        }
        if row.is_muted {
            write!(f, " (muted)")?;
        }
        if row.is_distorted() {
            write!(f, " (overhead {:.0}%)", 100.0 * row.overhead_share())?;
        }
        if let Some((file, line)) = row.source.filter(|_| has_lines) {
            write!(f, "  {}:{line}", Printable(within_registry(file)))?;
        }
    }
    Ok(())
}

/// The path of a dependency's file, from the folder of its package on.
fn within_registry(file: &str) -> &str {
    let inside = file.split_once("/registry/src/").and_then(|(_, rest)| rest.split_once('/'));
    inside.map_or(file, |(_registry, rest)| rest)
}

/// What tells a row from the others.
pub struct Title<'a>(pub &'a Row);

impl Display for Title<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(module) = self.0.module.filter(|_| self.0.has_namesake) {
            write!(f, "{}::", Printable(module))?;
        }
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
