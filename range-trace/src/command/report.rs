//! `range-trace report`.

use super::export::{self, nanos, write_csv, write_folded, write_json};
use super::input;
use crate::analyze::{Details, Query, Window};
use crate::os;
use crate::printable::Printable;
use crate::report::{Breakdown, Human, Order, SlowCall, Summary, Title};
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
    /// Shows each range's least, mean and greatest time over the processes, and the slowest of them
    #[arg(long, group = "view")]
    processes: bool,
    /// Leaves out what came before this time since the recording's start, such as 1.5s
    #[arg(long, value_name = "TIME", value_parser = duration)]
    from: Option<Duration>,
    /// Leaves out what came after this time
    #[arg(long, value_name = "TIME", value_parser = duration)]
    to: Option<Duration>,
    /// Keeps only this range, and what ran under it
    #[arg(long, value_name = "NAME")]
    within: Option<String>,
    /// Orders the rows by one column
    #[arg(long, value_name = "COLUMN", ignore_case = true)]
    sort: Option<Order>,
    /// Keeps the first N rows, or the N slowest calls
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Shows the file and line of each row
    #[arg(long)]
    lines: bool,
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    /// Stacks with their self time in nanoseconds, for flame graphs
    Folded,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_lowercase().replace(['µ', 'μ'], "u");
    let zero = if text.starts_with('.') { "0" } else { "" };
    humantime::parse_duration(&[zero, &text].concat())
        .or(Err("write a time with its unit, such as 250ms, 1.5s or 2min"))
}

impl Report {
    pub fn run(self, out: &mut impl Write) -> io::Result<()> {
        let summary = self.summary()?;
        if self.format != Format::Table || self.slowest.is_some() || self.processes {
            summary.notes.gaps().into_iter().for_each(os::warn);
        }
        if self.slowest.is_some() {
            return self.write_slowest(&summary.slowest, out);
        }
        let view = match &self.by {
            Some(field) => summary.by_field(field),
            None if self.kernels => summary.kernels(),
            None if self.threads => summary.by_thread(),
            None if self.tree || self.format == Format::Folded && !self.processes => summary.tree(),
            None => summary.flat(),
        };
        if self.by.is_some() && view.rows().is_empty() {
            return Err(io::Error::other(view.to_string()));
        }
        let view = self.arrange(view, self.top.unwrap_or(usize::MAX));
        match self.format {
            Format::Table if self.processes => write_processes(&view, out),
            Format::Table => writeln!(out, "{}", summary.report(vec![view])),
            Format::Json => write_json(&export::to_json(&summary, &view), out),
            Format::Csv => write_csv(&Vec::from_iter(view.rows().iter().map(export::record)), out),
            Format::Folded => write_folded(&view, out),
        }
    }

    /// It fails if the options leave nothing of the files.
    fn summary(&self) -> io::Result<Summary> {
        if self.to.is_some_and(|to| to <= self.from.unwrap_or_default()) {
            return Err(io::Error::other(
                "--to has to be later than --from; both count from the recording's start",
            ));
        }
        let query = Query {
            window: Window { from: self.from, to: self.to },
            within: self.within.as_ref().map(|name| name.trim().into()),
            slowest: self.slowest.clone().map(|name| (name, self.top.unwrap_or(SLOWEST_CALLS))),
            details: if self.processes {
                Details::ByProcess(Default::default())
            } else {
                Details::None
            },
        };
        let summary = input::summary(&self.files, query)?;
        if self.from.is_some() && summary.wall_time().is_zero() {
            return Err(io::Error::other("the recording ends before --from"));
        }
        let within = self.within.as_ref().filter(|_| summary.rows().is_empty());
        let slowest =
            self.slowest.as_ref().filter(|_| summary.slowest.is_empty() && self.top != Some(0));
        let Some(name) = within.or(slowest) else { return Ok(summary) };
        let heaviest = Vec::from_iter(summary.rows().iter().take(10).map(|row| &*row.name));
        let hint = if heaviest.is_empty() {
            "a report with no option lists them".into()
        } else {
            format!("the heaviest are {}", heaviest.join(", "))
        };
        let when = if self.from.or(self.to).is_some() { " in that time" } else { "" };
        Err(io::Error::other(format!("no range{when} is called {:?}; {hint}", name.trim())))
    }

    fn arrange(&self, view: Breakdown, most: usize) -> Breakdown {
        let mut view = self.sort.into_iter().fold(view, Breakdown::sorted).top(most);
        view.has_lines = self.lines;
        view
    }

    fn write_slowest(&self, calls: &[SlowCall], out: &mut impl Write) -> io::Result<()> {
        let tree = |call: &SlowCall, most| self.arrange(call.tree.clone(), most);
        match self.format {
            Format::Table => (1..).zip(calls).try_for_each(|(number, call)| {
                let SlowCall { time, start, thread, fields, .. } = call;
                let fields = String::from_iter(
                    fields.iter().map(|(name, value)| format!(", {name} = {value}")),
                );
                let about = format!(
                    "{} from {:.6} s, on {thread}{fields}",
                    Human(*time),
                    start.as_secs_f64()
                );
                let gap = if number == 1 { "" } else { "\n" };
                let title =
                    String::from_iter(call.tree.rows().first().map(|row| Title(row).to_string()));
                writeln!(
                    out,
                    "{gap}{number}. {title}: {}\n{}",
                    Printable(&about),
                    tree(call, ROWS_OF_A_CALL)
                )
            }),
            Format::Json => {
                let calls = calls.iter().map(|call| {
                    let fields = call.fields.iter().map(|(name, value)| (name.to_string(), json!(Arg::Value(Cow::Borrowed(value)))));
                    json!({
                        "time_ns": nanos(call.time), "start_ns": nanos(call.start), "thread": call.thread,
                        "fields": serde_json::Map::from_iter(fields), "rows": export::rows_to_json(&tree(call, usize::MAX)),
                    })
                });
                write_json(&json!({ "calls": Vec::from_iter(calls) }), out)
            }
            Format::Csv => {
                let mut records = Vec::new();
                for (number, call) in (1..).zip(calls) {
                    let numbered =
                        |row| [vec![("call", json!(number))], export::record(row)].concat();
                    records.extend(tree(call, usize::MAX).rows().iter().map(numbered));
                }
                write_csv(&records, out)
            }
            Format::Folded => calls.iter().try_for_each(|call| write_folded(&call.tree, out)),
        }
    }
}

fn write_processes(view: &Breakdown, out: &mut impl Write) -> io::Result<()> {
    let rows =
        view.rows().iter().filter_map(|row| Some((Title(row).to_string(), row.spread.as_ref()?)));
    let width =
        rows.clone().map(|(title, _)| title.chars().count()).max().unwrap_or_default().clamp(5, 60);
    writeln!(out, "processes    least     mean greatest  {:width$}  slowest", "range")?;
    rows.into_iter().try_for_each(|(title, spread)| {
        let [least, mean, greatest] = [spread.least, spread.mean, spread.greatest].map(Human);
        let slowest = Printable(&spread.slowest);
        writeln!(
            out,
            "{:>9} {least:>8} {mean:>8} {greatest:>8}  {title:width$}  {slowest}",
            spread.processes
        )
    })
}
