//! `range-trace report`.

use super::input;
use crate::os;
use crate::summary::{Breakdown, Row, Summary, Title};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

/// Says where the time went, in one file or in several together
#[derive(clap::Args)]
pub struct Report {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Shows the call tree
    #[arg(long, group = "view")]
    tree: bool,
    /// Shows the ranges of each thread
    #[arg(long, group = "view")]
    threads: bool,
    /// Shows the ranges with each value of a field, an arg or `category`
    #[arg(long, group = "view", value_name = "FIELD")]
    by: Option<String>,
    /// Keeps the N rows with the most time
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    /// Stacks with their self time in nanoseconds, for flame graphs
    Folded,
}

impl Report {
    pub fn run(self, out: &mut impl Write) -> io::Result<()> {
        let summary = input::summary(&self.files)?;
        let view = match &self.by {
            Some(field) => summary.by_field(field),
            None if self.threads => summary.by_thread(),
            None if self.tree || self.format == Format::Folded => summary.tree(),
            None => summary.flat(),
        };
        if self.by.is_some() && view.rows().is_empty() {
            return Err(io::Error::other(view.to_string()));
        }
        let view = view.top(self.top.unwrap_or(usize::MAX));
        if self.format != Format::Table {
            summary.notes.gaps().into_iter().for_each(os::warn);
        }
        match self.format {
            Format::Table => writeln!(out, "{}", summary.report(vec![view])),
            Format::Json => writeln!(out, "{:#}", to_json(&summary, &view)),
            Format::Folded => write_folded(&view, out),
        }
    }
}

fn to_json(summary: &Summary, view: &Breakdown) -> serde_json::Value {
    let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
    let row = |row: &Row| {
        json!({
            "name": row.name, "domain": row.domain, "depth": row.depth, "calls": row.calls,
            "total_ns": nanos(row.total), "time_ns": nanos(row.time),
            "self_ns": (!row.is_start_end).then(|| nanos(row.self_time)),
            "overhead_ns": nanos(row.overhead), "mean_ns": nanos(row.mean()),
            "p50_ns": nanos(row.p50), "p99_ns": nanos(row.p99), "max_ns": nanos(row.max),
            "payload_sum": row.payload_sum(), "is_merged": row.is_merged,
        })
    };
    let counters = summary.counters().iter().map(|counter| {
        json!({
            "name": counter.name, "domain": counter.domain, "samples": counter.samples,
            "min": counter.min, "mean": counter.mean(), "max": counter.max, "last": counter.last,
        })
    });
    json!({
        "rows": Vec::from_iter(view.rows().iter().map(row)), "counters": Vec::from_iter(counters),
        "wall_ns": nanos(summary.wall_time()), "waited_ns": nanos(summary.waited()),
        "unfinished": summary.unfinished(), "muted": summary.muted(),
        "is_cut_short": summary.notes.is_cut_short(),
    })
}

/// Start/end ranges are left out, because their time is in other stacks already.
fn write_folded(view: &Breakdown, out: &mut impl Write) -> io::Result<()> {
    let mut stack = Vec::new();
    for row in view.rows() {
        stack.truncate(row.depth);
        stack.push(Title(row).to_string().replace(';', ","));
        if !row.is_heading && !row.is_start_end && !row.self_time.is_zero() {
            writeln!(out, "{} {}", stack.join(";"), row.self_time.as_nanos())?;
        }
    }
    Ok(())
}
