//! Rows as text tables.

use super::units::{HumanTime, SampledTime, ScaledNumber};
use crate::printable::Printable;
use crate::summary::{Breakdown, Counter, NAMES_PER_SITE, Row};
use std::fmt::{self, Display};
use std::time::Duration;

impl Display for Breakdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows();
        if rows.is_empty() && self.left_out == 0 {
            return f.write_str(self.why_empty.as_deref().unwrap_or("no ranges were recorded"));
        }
        // A span that is entered once is just a push/pop range, and needs no more columns.
        let has_futures = rows.iter().any(|row| row.polls > row.calls && !row.is_heading);
        let has_gpu = rows.iter().any(|row| !row.gpu_time.is_zero());
        f.write_str("    calls     time    wall     self")?;
        f.write_str(if has_futures { "     busy  waiting" } else { "" })?;
        f.write_str(if has_gpu { "      gpu gpu self" } else { "" })?;
        // The name comes last, where its width upsets no column.
        f.write_str("     mean      p50      p99      max  range")?;
        for row in rows {
            write_numbers(f, row, self.wall, has_futures, has_gpu)?;
            write!(f, "  {:indent$}{}", "", Title(row), indent = 2 * row.depth)?;
            write_remarks(f, row)?;
            if let Some((file, line)) = row.source.filter(|_| self.has_lines) {
                write!(f, "  {}:{line}", Printable(within_registry(file)))?;
            }
        }
        if self.left_out > 0 {
            let less = if self.order.is_none() { ", with less time" } else { "" };
            write!(f, "\nand {} more{less}", self.left_out)?;
        }
        Ok(())
    }
}

fn write_numbers(
    f: &mut fmt::Formatter<'_>,
    row: &Row,
    wall: Duration,
    has_futures: bool,
    has_gpu: bool,
) -> fmt::Result {
    let relative = |error: Option<Duration>, time| error.map_or(0.0, |e| e.div_duration_f64(time));
    let time_error = relative(row.time_error, row.summed);
    let (is_range, has_time) = (!row.is_heading, !row.is_kernel && row.knows_time());

    let calls = if row.lacks_calls { "-".into() } else { row.calls.to_string() };
    write!(f, "\n{calls:>9}")?;
    write_time(f, has_time, row.time, time_error)?;
    match 100.0 * row.on_wall.div_duration_f64(wall.max(Duration::from_nanos(1))) {
        _ if !has_time => write!(f, " {:>7}", "-")?,
        share if share * time_error >= 1.0 => write!(f, " {share:>6.0}%")?,
        share => write!(f, " {share:>6.1}%")?,
    }
    let has_self_time = row.knows_self_time() && !row.is_kernel;
    write_time(f, has_self_time, row.self_time, relative(row.self_error, row.self_time))?;
    if has_futures {
        write_time(f, is_range && row.polls > 0, row.busy, 0.0)?;
        write_time(f, is_range && row.is_async(), row.waiting, 0.0)?;
    }
    for time in [row.gpu_time, row.gpu_self_time].into_iter().filter(|_| has_gpu) {
        write_time(f, !time.is_zero(), time, 0.0)?;
    }
    let has_mean = is_range && row.knows_time() && !row.lacks_calls && row.calls > 0;
    write_time(f, has_mean, row.mean(), time_error)?;
    write_time(f, is_range && row.knows_each_call(), row.p50, 0.0)?;
    write_time(f, is_range && row.knows_each_call(), row.p99, 0.0)?;
    write_time(f, is_range && (row.knows_each_call() || !row.max.is_zero()), row.max, 0.0)
}

/// Writes one cell. `error` is the standard error of the time, as a share of it.
fn write_time(
    f: &mut fmt::Formatter<'_>,
    is_known: bool,
    time: Duration,
    error: f64,
) -> fmt::Result {
    if is_known { write!(f, " {:>8}", SampledTime(time, error)) } else { write!(f, " {:>8}", "-") }
}

/// Writes what follows a row's name in brackets.
fn write_remarks(f: &mut fmt::Formatter<'_>, row: &Row) -> fmt::Result {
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
        write!(f, " (payload {}", ScaledNumber(sum))?;
        if let Some(rate) = row.payload_rate().filter(|_| !row.is_kernel && row.knows_time()) {
            write!(f, ", {}/s", ScaledNumber(rate))?;
        }
        f.write_str(")")?;
    }
    f.write_str(if row.is_muted { " (muted)" } else { "" })
}

/// Writes a blank line and a table, if there are any counters.
pub fn write_counters(f: &mut fmt::Formatter<'_>, counters: &[Counter]) -> fmt::Result {
    if !counters.is_empty() {
        write!(f, "\n\n  samples      min     mean      max     last  counter")?;
    }
    for counter in counters {
        write!(f, "\n{:>9}", counter.samples)?;
        for value in [counter.min, counter.mean(), counter.max, counter.last] {
            write!(f, " {:>8}", ScaledNumber(value))?;
        }
        write!(f, "  {}", Printable(&counter.name))?;
        counter.domain.map_or(Ok(()), |domain| write!(f, " [{}]", Printable(domain)))?;
    }
    Ok(())
}

/// Writes how the time of each row is spread over the processes.
pub fn write_processes(f: &mut fmt::Formatter<'_>, rows: &[Row]) -> fmt::Result {
    let mut rows =
        rows.iter().filter_map(|row| Some((Title(row).to_string(), row.spread.as_ref()?)));
    let widths = rows.clone().map(|(title, _)| title.chars().count());
    let width = widths.max().unwrap_or_default().clamp(5, 60);
    write!(f, "processes    least     mean greatest  {:width$}  slowest", "range")?;
    rows.try_for_each(|(title, spread)| {
        let [min, mean, max] = [spread.min, spread.mean, spread.max].map(HumanTime);
        let (processes, slowest) = (spread.processes, Printable(&spread.slowest));
        write!(f, "\n{processes:>9} {min:>8} {mean:>8} {max:>8}  {title:width$}  {slowest}")
    })
}

/// The path of a dependency's file, from the folder of its package on.
fn within_registry(file: &str) -> &str {
    let inside = file.split_once("/registry/src/").and_then(|(_, rest)| rest.split_once('/'));
    inside.map_or(file, |(_registry, rest)| rest)
}

/// Displays what tells a row from the others: its name, and its module and domain where needed.
///
/// ```
/// let mut row = range_report::Row::default();
/// (row.name, row.domain) = ("read".into(), Some("io"));
/// assert_eq!(range_report::tables::Title(&row).to_string(), "read [io]");
/// ```
pub struct Title<'a>(pub &'a Row);

impl Display for Title<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(module) = self.0.module.filter(|_| self.0.shares_name) {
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
