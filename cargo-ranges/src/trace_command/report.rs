//! `range-trace report`.

use super::duration::duration;
use super::export::{self, write_csv, write_json};
use super::measure::{self, MeasureName};
use crate::page::{self, Sources};
use crate::traces;
use anyhow::{Result, bail, ensure};
use range_report::page::Page;
use range_report::tables::{self, HumanTime, Layout, Overview, Report, View};
use range_report::{Details, Measure, Order, Query, Summary, Window};
use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

/// How many calls `--slowest` shows without `--top`.
const SLOWEST_CALLS: usize = 3;

/// Says where the time went, in one file or in several together
#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Shows what a program prints as it exits: the heaviest rows, their hot spots, and the tree
    #[arg(long, group = "view", conflicts_with_all = ["format", "sort", "top"])]
    overview: bool,
    /// Shows the functions that had the CPU, each under its range. With --lines, each of their lines
    #[arg(long, group = "view", conflicts_with_all = ["sort", "measure"])]
    hot_spots: bool,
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
    sort: Option<Column>,
    /// Keeps the first N rows, or the N slowest calls
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Shows the file and line of each row
    #[arg(long)]
    lines: bool,
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
    /// What the numbers of --format folded are, in place of the self time
    #[arg(long, ignore_case = true)]
    measure: Option<MeasureName>,
    /// Leaves the source of functions out of --format html
    #[arg(long)]
    no_source: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Column {
    Time,
    #[value(name = "self")]
    SelfTime,
    Calls,
    Gpu,
    Cpu,
    #[value(alias = "allocs")]
    Allocations,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    /// Stacks with their self time in nanoseconds or another --measure, for flame graphs
    Folded,
    /// One page for a browser, with a flame graph, a table and the source
    Html,
}

impl Options {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        if self.format == Format::Html {
            return self.write_page(out);
        }
        ensure!(
            self.measure.is_none() || self.format == Format::Folded,
            "--measure is for --format folded; to order a table, use --sort"
        );
        let (summary, layout) = (self.summary()?, self.layout());
        let measure = if self.hot_spots { Some(MeasureName::Cpu) } else { self.measure };
        let measure = measure.map_or(Measure::Time, Measure::from);
        measure::require(measure, &summary, "the trace")?;
        let is_slowest = layout.view == View::Slowest;
        // The other tables have the warnings under them.
        if self.format != Format::Table || is_slowest || self.processes {
            tables::warnings(&summary).into_iter().for_each(traces::warn);
        }
        if let Some(rows) = self.by.as_ref().map(|field| summary.by_field(field)) {
            ensure!(!rows.rows().is_empty(), "{rows}");
        }
        let report = Report::new(&summary, layout);
        Ok(match self.format {
            Format::Table if self.overview => {
                let has_colour = range_sys::os::wants_colour(&io::stdout());
                writeln!(out, "{}", Overview { summary: &summary, has_colour })
            }
            Format::Table => writeln!(out, "{report}"),
            Format::Json if is_slowest => write_json(&export::slow_calls_to_json(&report), out),
            Format::Json => write_json(&export::report_to_json(&summary, &report), out),
            Format::Csv if is_slowest => {
                write_csv(&export::slow_calls_to_records(&report), &report, out)
            }
            Format::Csv => write_csv(&report.records(), &report, out),
            Format::Folded => write!(out, "{}", report.folded(measure)),
            Format::Html => unreachable!("the page has no view"),
        }?)
    }

    fn write_page(&self, out: &mut impl Write) -> Result<()> {
        let Layout { view, order, top, .. } = self.layout();
        ensure!(
            view == View::Flat && order.is_none() && top.is_none() && self.measure.is_none(),
            "the page has every view, so --format html takes only --from, --to, --within and --no-source"
        );
        let summary = self.summary()?;
        tables::warnings(&summary).into_iter().for_each(traces::warn);
        let written = self.files.iter().flat_map(|file| file.metadata()?.modified()).max();
        let mut sources = Sources::new(&env::current_dir()?, written);
        let mut find =
            |file: &str, line| (!self.no_source).then(|| sources.function_at(file, line))?;
        page::write(&Page::of_run(&self.title(), &summary, &mut find), out)
    }

    /// What the page is of.
    fn title(&self) -> String {
        let mut title = traces::title(&self.files);
        title.extend(self.within.as_ref().map(|name| format!(", within {}", name.trim())));
        title.extend(self.from.map(|time| format!(", from {}", HumanTime(time))));
        title.extend(self.to.map(|time| format!(", to {}", HumanTime(time))));
        title
    }

    fn layout(&self) -> Layout {
        let view = match &self.by {
            Some(field) => View::Field(field.clone()),
            None if self.slowest.is_some() => View::Slowest,
            None if self.hot_spots => View::HotSpots,
            None if self.kernels => View::Kernels,
            None if self.threads => View::Threads,
            None if self.processes => View::Processes,
            None if self.tree || self.format == Format::Folded => View::Tree,
            None => View::Flat,
        };
        let order = self.sort.map(|column| match column {
            Column::Time => Order::Time,
            Column::SelfTime => Order::SelfTime,
            Column::Calls => Order::Calls,
            Column::Gpu => Order::Gpu,
            Column::Cpu => Order::Cpu,
            Column::Allocations => Order::Allocations,
        });
        Layout { view, order, top: self.top, has_lines: self.lines }
    }

    /// It fails if the options leave nothing of the files.
    fn summary(&self) -> Result<Summary> {
        if self.to.is_some_and(|to| to <= self.from.unwrap_or_default()) {
            bail!("--to has to be later than --from; both count from the recording's start");
        }
        let query = Query {
            window: Window { from: self.from, to: self.to },
            within: self.within.as_ref().map(|name| name.trim().into()),
            slowest: self.slowest.clone().map(|name| (name, self.top.unwrap_or(SLOWEST_CALLS))),
            details: match self.format {
                Format::Html => Details::Calls,
                _ if self.processes => Details::ByProcess,
                _ => Details::None,
            },
        };
        let summary = traces::summary(&self.files, query)?;
        if self.from.is_some() && summary.wall_time().is_zero() {
            bail!("the recording ends before --from");
        }
        let lacks_calls = || Report::new(&summary, self.layout()).slow_calls().is_empty();
        let within = self.within.as_ref().filter(|_| summary.rows().is_empty());
        let slowest = self.slowest.as_ref().filter(|_| self.top != Some(0) && lacks_calls());
        let Some(name) = within.or(slowest) else { return Ok(summary) };
        let hint = match &*Vec::from_iter(summary.rows().iter().take(10).map(|row| &*row.name)) {
            [] => "a report with no option lists them".into(),
            heaviest => format!("the heaviest are {}", heaviest.join(", ")),
        };
        let when = if self.from.or(self.to).is_some() { " in that time" } else { "" };
        bail!("no range{when} is called {:?}; {hint}", name.trim())
    }
}
