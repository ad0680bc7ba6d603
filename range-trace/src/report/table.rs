//! Rows as text.

use super::row::{NAMES_PER_SITE, Row};
use super::units::{Rough, Scaled};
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
        let calls = if row.lacks_calls { "-".into() } else { row.calls.to_string() };
        let has_time = !row.is_kernel && row.knows_time();
        let doubt = |time: Duration, error: Option<Duration>| {
            error.map_or(0.0, |error| error.div_duration_f64(time))
        };
        let time_doubt = doubt(row.summed, row.time_error);
        write!(f, "\n{calls:>9} {:>8}", Cell(row.time, has_time, time_doubt))?;
        match share {
            _ if !has_time => write!(f, " {:>7}", "-")?,
            _ if share * time_doubt >= 1.0 => write!(f, " {share:>6.0}%")?,
            _ => write!(f, " {share:>6.1}%")?,
        }
        let has_self_time = row.knows_self_time() && !row.is_kernel;
        write!(
            f,
            " {:>8}",
            Cell(row.self_time, has_self_time, doubt(row.self_time, row.self_error))
        )?;
        let mut cell = |time, has_meaning| write!(f, " {:>8}", Cell(time, has_meaning, 0.0));
        if has_futures {
            cell(row.busy, row.polls > 0 && !row.is_heading)?;
            cell(row.waiting, row.is_async() && !row.is_heading)?;
        }
        if has_gpu {
            cell(row.gpu_time, !row.gpu_time.is_zero())?;
            cell(row.gpu_self_time, !row.gpu_self_time.is_zero())?;
        }
        let has_mean = !row.is_heading && row.knows_time() && !row.lacks_calls && row.calls > 0;
        write!(f, " {:>8}", Cell(row.mean(), has_mean, time_doubt))?;
        for percentile in [row.p50, row.p99] {
            write!(f, " {:>8}", Cell(percentile, !row.is_heading && row.knows_each_call(), 0.0))?;
        }
        write!(
            f,
            " {:>8}",
            Cell(row.max, !row.is_heading && (row.knows_each_call() || !row.max.is_zero()), 0.0)
        )?;
        write!(f, "  {:indent$}{}", "", Title(row), indent = 2 * row.depth)?;
        if row.polls > row.calls && !row.is_heading {
            write!(f, " ({} polls)", row.polls)?;
        }
        if row.at_once() >= 1.1 && row.knows_time() && !(row.is_heading && row.is_start_end) {
            write!(f, " ({:.1} at once)", row.at_once())?;
        }
        if row.is_estimated && !row.is_heading {
            f.write_str(if row.knows_time() { " (estimated)" } else { " (too few samples)" })?;
        }
        if let Some(sum) = row.payload_sum() {
            write!(f, " (payload {}", Scaled(sum))?;
            row.payload_rate()
                .filter(|_| has_time)
                .map_or(Ok(()), |rate| write!(f, ", {}/s", Scaled(rate)))?;
            write!(f, ")")?;
        }
        if row.is_muted {
            write!(f, " (muted)")?;
        }
        if let Some((file, line)) = row.source.filter(|_| has_lines) {
            write!(f, "  {}:{line}", Printable(within_registry(file)))?;
        }
    }
    Ok(())
}

/// A time, whether it has a meaning, and its standard error as a share of it.
struct Cell(Duration, bool, f64);

impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.1 { Rough(self.0, self.2).fmt(f) } else { f.pad("-") }
    }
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
