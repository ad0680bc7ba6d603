//! `range-trace report`.

use super::input::{self, Inputs};
use crate::analyze::Pipeline;
use crate::os;
use crate::printable::{Printable, is_control};
use crate::report::{Breakdown, Human, Row, SlowCall, Summary, Title};
use crate::write::args::Arg;
use serde_json::json;
use std::borrow::Cow;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

/// How many calls `--slowest` shows unless it is told, and how many rows of each.
const SLOWEST_CALLS: usize = 3;
const ROWS_OF_A_CALL: usize = 40;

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
    /// Shows the kernels and copies that each range launched on a GPU
    #[arg(long, group = "view")]
    kernels: bool,
    /// Shows the slowest calls of one range, each with its fields, its start and its own tree
    #[arg(long, group = "view", value_name = "NAME")]
    slowest: Option<String>,
    /// Keeps the N rows with the most time, or the N slowest calls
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
        if let Some(name) = &self.slowest {
            return self.write_slowest(name, out);
        }
        let summary = input::summary(&self.files)?;
        let view = match &self.by {
            Some(field) => summary.by_field(field),
            None if self.kernels => summary.kernels(),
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
            Format::Json => write_json(&to_json(&summary, &view), out),
            Format::Folded => write_folded(&view, out),
        }
    }

    fn write_slowest(&self, name: &str, out: &mut impl Write) -> io::Result<()> {
        let pipeline = Pipeline::default().with_slowest(name, self.top.unwrap_or(SLOWEST_CALLS));
        let summary = Inputs::open(&self.files)?.read(pipeline)?.summary();
        if summary.slowest.is_empty() && self.top != Some(0) {
            return Err(no_such_range(name, &summary));
        }
        summary.notes.gaps().into_iter().for_each(os::warn);
        if self.format == Format::Json {
            let calls = summary.slowest.iter().map(|call| {
                let fields = call.fields.iter().map(|(name, value)| (name.to_string(), json!(Arg::Value(Cow::Borrowed(value)))));
                json!({
                    "time_ns": nanos(call.time), "start_ns": nanos(call.start), "thread": call.thread,
                    "fields": serde_json::Map::from_iter(fields), "rows": Vec::from_iter(call.tree.rows().iter().map(row_to_json)),
                })
            });
            return write_json(&json!({ "calls": Vec::from_iter(calls) }), out);
        }
        for (at, SlowCall { time, start, thread, fields, tree }) in
            summary.slowest.iter().enumerate()
        {
            if self.format == Format::Folded {
                write_folded(tree, out)?;
                continue;
            }
            let fields =
                String::from_iter(fields.iter().map(|(name, value)| format!(", {name} = {value}")));
            let about =
                format!("{} from {:.6} s, on {thread}{fields}", Human(*time), start.as_secs_f64());
            let gap = if at == 0 { "" } else { "\n" };
            writeln!(
                out,
                "{gap}{}. {}: {}\n{}",
                at + 1,
                Title(&tree.rows()[0]),
                Printable(&about),
                tree.clone().top(ROWS_OF_A_CALL)
            )?;
        }
        Ok(())
    }
}

fn no_such_range(name: &str, summary: &Summary) -> io::Error {
    let heaviest = Vec::from_iter(summary.rows().iter().take(10).map(|row| &*row.name));
    let hint = if heaviest.is_empty() {
        "there are none".into()
    } else {
        format!("the heaviest are {}", heaviest.join(", "))
    };
    io::Error::other(format!("no range is called {:?}; {hint}", name.trim()))
}

fn nanos(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

/// JSON needs no escape for most of what a terminal acts on, but allows one.
fn write_json(json: &serde_json::Value, out: &mut impl Write) -> io::Result<()> {
    format!("{json:#}\n").chars().try_for_each(|char| match char {
        _ if char != '\n' && is_control(char) => write!(out, "\\u{:04x}", u32::from(char)),
        _ => write!(out, "{char}"),
    })
}

fn row_to_json(row: &Row) -> serde_json::Value {
    json!({
        "name": row.name, "domain": row.domain, "module": row.module, "depth": row.depth, "calls": row.calls,
        "total_ns": nanos(row.total), "time_ns": nanos(row.time),
        "self_ns": (!row.is_start_end).then(|| nanos(row.self_time)),
        "overhead_ns": nanos(row.overhead), "mean_ns": nanos(row.mean()),
        "p50_ns": nanos(row.p50), "p99_ns": nanos(row.p99), "max_ns": nanos(row.max),
        "payload_sum": row.payload_sum(), "is_merged": row.is_merged, "is_estimated": row.is_estimated,
        "polls": row.polls, "busy_ns": (row.polls > 0).then(|| nanos(row.busy)),
        "waiting_ns": row.is_async().then(|| nanos(row.waiting)), "at_once": row.at_once(),
        "gpu_ns": nanos(row.gpu_time), "gpu_self_ns": nanos(row.gpu_self_time),
    })
}

fn to_json(summary: &Summary, view: &Breakdown) -> serde_json::Value {
    let counters = summary.counters().iter().map(|counter| {
        json!({
            "name": counter.name, "domain": counter.domain, "samples": counter.samples,
            "min": counter.min, "mean": counter.mean(), "max": counter.max, "last": counter.last,
        })
    });
    json!({
        "rows": Vec::from_iter(view.rows().iter().map(row_to_json)), "counters": Vec::from_iter(counters),
        "wall_ns": nanos(summary.wall_time()), "waited_ns": nanos(summary.waited()),
        "overhead_ns": nanos(summary.overhead()), "lost": summary.lost(),
        "unfinished": summary.unfinished(), "muted": summary.muted(),
        "gpu_busy_ns": nanos(summary.notes.gpu.busy), "gpu_dropped": summary.notes.gpu.dropped,
        "is_cut_short": summary.notes.is_cut_short(),
    })
}

/// A future or a start/end range has its waiting too, so that the stacks under it add up to its time.
fn write_folded(view: &Breakdown, out: &mut impl Write) -> io::Result<()> {
    let mut stack = Vec::new();
    for row in view.rows() {
        stack.truncate(row.depth);
        stack.push(Title(row).to_string().replace(';', ","));
        let own = row.self_time + if row.polls > 0 { row.waiting } else { Duration::ZERO };
        let own = if row.is_kernel { row.gpu_time } else { own };
        if !row.is_heading && !own.is_zero() {
            writeln!(out, "{} {}", stack.join(";"), own.as_nanos())?;
        }
    }
    Ok(())
}
