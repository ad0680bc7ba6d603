//! Whole reports: some tables, with the counters and the notes under them.

use super::record::{Record, nanos, row_record};
use super::text::{self, Title};
use super::units::HumanTime;
use super::{folded, footer};
use crate::event::{Fields, Value};
use crate::printable::Printable;
use crate::summary::{Breakdown, Order, Row, SlowCall, Summary};
use std::cmp::Reverse;
use std::fmt::{self, Display};
use std::time::Duration;

/// How many rows of a call tree a text table has, where the user has given no number.
const TREE_ROWS: usize = 40;

/// Which rows a [`Report`] has.
#[derive(Clone, Default, PartialEq)]
pub enum View {
    /// One row for each name.
    #[default]
    Flat,
    /// [`Summary::tree`]
    Tree,
    /// [`Summary::by_thread`]
    Threads,
    /// [`Summary::kernels`]
    Kernels,
    /// [`Summary::by_field`], for the field with this name.
    Field(String),
    /// Each name's least, mean and greatest time over the processes. It needs
    /// [`Details::ByProcess`](crate::Details::ByProcess).
    Processes,
    /// The tree of each call that [`Query::slowest`](crate::Query::slowest) has asked for.
    Slowest,
}

/// The options of a [`Report`].
#[derive(Clone, Default)]
pub struct Layout {
    /// Which rows to show.
    pub view: View,
    /// The column to sort by, in place of the usual order.
    pub order: Option<Order>,
    /// How many rows to keep. [`View::Slowest`] ignores this.
    pub top: Option<usize>,
    /// Whether each row shows its file and line.
    pub has_lines: bool,
}

/// One view of a summary. It displays as text.
///
/// ```
/// use range_report::tables::{Layout, Report, View};
///
/// let stats = range_trace::stats();
/// range_core::nvtx_block!("load", { range_core::nvtx_block!("parse", {}) });
/// let summary = stats.summary();
///
/// let report = Report::new(&summary, Layout { view: View::Tree, ..Layout::default() });
/// assert!(report.to_string().contains("    parse"));
/// assert!(report.folded().contains("load;parse "));
/// assert_eq!(report.records().len(), 2);
/// ```
pub struct Report<'a> {
    summary: &'a Summary,
    layout: Layout,
}

/// One of the slowest calls, for JSON and CSV.
pub struct SlowCallRecord<'a> {
    /// Its time, its start and its thread.
    pub call: Record,
    /// Its fields.
    pub fields: &'a Fields,
    /// Its call tree.
    pub rows: Vec<Record>,
}

impl<'a> Report<'a> {
    /// The rows are picked only when the report is used.
    #[must_use]
    pub fn new(summary: &'a Summary, layout: Layout) -> Self {
        Self { summary, layout }
    }

    fn arrange(&self, rows: Breakdown, top: Option<usize>) -> Breakdown {
        let sorted = self.layout.order.into_iter().fold(rows, Breakdown::sorted);
        let mut rows = sorted.top(top.unwrap_or(usize::MAX));
        rows.has_lines = self.layout.has_lines;
        rows
    }

    fn rows(&self) -> Breakdown {
        let rows = match &self.layout.view {
            View::Flat | View::Processes => self.summary.flat(),
            View::Tree => self.summary.tree(),
            View::Threads => self.summary.by_thread(),
            View::Kernels => self.summary.kernels(),
            View::Field(name) => self.summary.by_field(name),
            View::Slowest => Breakdown::default(),
        };
        self.arrange(rows, self.layout.top)
    }

    /// The rows of any view but [`View::Slowest`].
    #[must_use]
    pub fn records(&self) -> Vec<Record> {
        self.rows().rows().iter().map(row_record).collect()
    }

    /// The calls of [`View::Slowest`], the slowest first.
    #[must_use]
    pub fn slow_calls(&self) -> Vec<SlowCallRecord<'a>> {
        let record =
            |SlowCall { time, start, thread, fields, tree }: &'a SlowCall| SlowCallRecord {
                call: vec![
                    ("time_ns", Some(nanos(*time))),
                    ("start_ns", Some(nanos(*start))),
                    ("thread", Some(Value::Text(thread.clone()))),
                ],
                fields,
                rows: self.arrange(tree.clone(), None).rows().iter().map(row_record).collect(),
            };
        self.summary.slowest.iter().map(record).collect()
    }

    /// A line for each row, with its stack and its self time in nanoseconds.
    #[must_use]
    pub fn folded(&self) -> String {
        match self.layout.view {
            View::Slowest => self.summary.slowest.iter().map(|c| folded::stacks(&c.tree)).collect(),
            _ => folded::stacks(&self.rows()),
        }
    }

    fn write_slow_call(&self, f: &mut fmt::Formatter<'_>, call: &SlowCall) -> fmt::Result {
        let SlowCall { time, start, thread, fields, tree } = call;
        let fields = String::from_iter(fields.iter().map(|(name, v)| format!(", {name} = {v}")));
        let (time, start) = (HumanTime(*time), start.as_secs_f64());
        let about = format!("{time} from {start:.6} s, on {thread}{fields}");
        tree.rows().first().map_or(Ok(()), |root| Title(root).fmt(f))?;
        write!(f, ": {}\n{}", Printable(&about), self.arrange(tree.clone(), Some(TREE_ROWS)))
    }
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.layout.view {
            View::Slowest => (1..).zip(&self.summary.slowest).try_for_each(|(number, call)| {
                write!(f, "{}{number}. ", if number == 1 { "" } else { "\n\n" })?;
                self.write_slow_call(f, call)
            }),
            View::Processes => text::write_processes(f, self.rows().rows()),
            _ => Page(self.summary, vec![("", self.rows())]).fmt(f),
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Page(self, vec![("", self.flat())]).fmt(f)
    }
}

/// The heaviest part of the call tree, and the rows with the most self time and the most waiting.
///
/// ```
/// let stats = range_trace::stats();
/// range_core::nvtx_block!("load", {});
/// let overview = range_report::tables::overview(&stats.summary()).to_string();
/// assert!(overview.contains("the most self time:"));
/// ```
pub fn overview(summary: &Summary) -> impl Display {
    let ranked = |count, time: fn(&Row) -> Option<Duration>| {
        let mut rows = Vec::from_iter(summary.rows.iter().filter(|row| time(row).is_some()));
        rows.sort_by_key(|row| Reverse(time(row)));
        let rows = rows.into_iter().take(count).cloned().collect();
        let mut table = Breakdown::in_order(rows, summary.notes.wall);
        table.has_lines = true;
        table
    };
    let by_self_time = ranked(10, |row| {
        (!row.is_start_end && !row.is_gpu_wait).then_some(row.self_time.max(row.gpu_self_time))
    });
    let by_waiting = ranked(5, |row| (row.polls > row.calls).then_some(row.waiting));
    let mut tables =
        vec![("the most self time:\n", by_self_time), ("the most waiting:\n", by_waiting)];
    tables.retain(|(_, table)| !table.rows().is_empty());
    tables.insert(0, ("", summary.tree().top(TREE_ROWS)));
    Page(summary, tables)
}

/// A line for each way in which the rows lack part of the run. A text table has these under it.
#[must_use]
pub fn warnings(summary: &Summary) -> Vec<String> {
    summary.notes.warnings()
}

/// Whether the events stop before the program did, at a kill or at a file's size limit.
#[must_use]
pub fn is_cut_short(summary: &Summary) -> bool {
    summary.notes.is_cut_short()
}

/// Tables with their titles, and under them the counters and the notes of a summary.
struct Page<'a>(&'a Summary, Vec<(&'static str, Breakdown)>);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Summary { rows, counters, notes, .. }, tables) = self;
        if rows.is_empty() && notes.unfinished.was_killed {
            return f.write_str("the recording was cut short before any range reached its file, as when a process is killed");
        }
        let texts = tables.iter().map(|(title, table)| format!("{title}{table}"));
        f.write_str(&Vec::from_iter(texts).join("\n\n"))?;
        text::write_counters(f, counters)?;
        if rows.is_empty() && notes.warnings().is_empty() {
            return Ok(());
        }
        f.write_str("\n\n")?;
        footer::write(f, notes, tables.iter().flat_map(|(_, table)| table.rows()))
    }
}
