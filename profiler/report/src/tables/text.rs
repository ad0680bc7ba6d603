//! Rows as text tables.

use super::columns::{Column, Columns};
use super::units::{HumanTime, ScaledNumber, TimedShare};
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
        write_rows(f, rows.iter(), self.wall, self.has_lines)?;
        if self.left_out > 0 {
            let less = if self.order.is_none() { ", with less time" } else { "" };
            write!(f, "\nand {} more{less}", self.left_out)?;
        }
        Ok(())
    }
}

/// `wall` is what the column `wall` gives each row's share of.
pub fn write_rows<'a>(
    f: &mut fmt::Formatter<'_>,
    rows: impl Iterator<Item = &'a Row> + Clone,
    wall: Duration,
    has_lines: bool,
) -> fmt::Result {
    let columns = Columns::of(&Column::all_but(Column::Blocked), rows.clone());
    // The name comes last, where its width upsets no column.
    write!(f, "{}  range", columns.titles())?;
    for row in rows {
        let (cells, indent) = (columns.cells(row, wall), 2 * row.depth);
        write!(f, "\n{cells}  {:indent$}{}{}", "", Title(row), Remarks(row))?;
        if let Some(source) = row.source.filter(|_| has_lines) {
            write!(f, "  {}", file_and_line(source))?;
        }
    }
    Ok(())
}

/// What follows a row's name in brackets.
pub struct Remarks<'a>(pub &'a Row);

impl Display for Remarks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(row) = self;
        if row.polls > row.calls && !row.is_heading {
            write!(f, " ({} polls)", row.polls)?;
        }
        if row.at_once() >= 1.1 && row.knows_time() && !(row.is_heading && row.is_start_end) {
            write!(f, " ({:.1} at once)", row.at_once())?;
        }
        if row.shed_calls > 0 && !row.is_heading {
            write!(f, " ({} timed)", TimedShare(row.calls, row.shed_calls))?;
        } else if row.is_estimated && !row.is_heading {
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
}

/// Writes a blank line and a table, if there are any counters.
pub fn write_counters(f: &mut impl fmt::Write, counters: &[Counter]) -> fmt::Result {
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
pub fn within_registry(file: &str) -> &str {
    let inside = file.split_once("/registry/src/").and_then(|(_, rest)| rest.split_once('/'));
    inside.map_or(file, |(_registry, rest)| rest)
}

/// A place in the source, as every table and the page show it.
pub fn file_and_line((file, line): (&str, u32)) -> String {
    format!("{}:{line}", Printable(within_registry(file)))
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
