//! Whole reports: some tables, with the counters and the notes under them.

use super::record::{Record, hot_spot_record, nanos, row_record};
use super::text::{self, Title};
use super::units::HumanTime;
use super::{folded, footer, hot_spots};
use crate::event::{Fields, Value};
use crate::printable::Printable;
use crate::summary::hot_spot::{self, Grouping};
use crate::summary::{Breakdown, HotSpot, Measure, Order, Row, SlowCall, Summary};
use std::cmp::Reverse;
use std::fmt::{self, Display};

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
    /// [`Summary::hot_spots`]. With [`Layout::has_lines`], each line is a hot spot of its own.
    HotSpots,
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
/// assert!(report.folded(range_report::Measure::Time).contains("load;parse "));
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
            View::Tree | View::HotSpots => self.summary.tree(),
            View::Threads => self.summary.by_thread(),
            View::Kernels => self.summary.kernels(),
            View::Field(name) => self.summary.by_field(name),
            View::Slowest => Breakdown::default(),
        };
        self.arrange(rows, self.layout.top)
    }

    fn hot_spots(&self) -> Vec<HotSpot> {
        let grouping = if self.layout.has_lines { Grouping::ByLine } else { Grouping::ByFunction };
        let mut all = hot_spot::of_rows(self.summary.rows_and_outside(), grouping);
        all.truncate(self.layout.top.unwrap_or(usize::MAX));
        all
    }

    /// The rows of any view but [`View::Slowest`].
    #[must_use]
    pub fn records(&self) -> Vec<Record> {
        match self.layout.view {
            View::HotSpots => self.hot_spots().iter().map(Some).map(hot_spot_record).collect(),
            _ => self.rows().rows().iter().map(row_record).collect(),
        }
    }

    /// A record that has the keys of [`records`](Self::records), for a table that has no rows.
    #[must_use]
    pub fn blank_record(&self) -> Record {
        match self.layout.view {
            View::HotSpots => hot_spot_record(None),
            _ => row_record(&Row::default()),
        }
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

    /// A line for each row, with its stack and its own amount of `measure`. [`View::HotSpots`] gives
    /// the call tree with the hot spots as its leaves, by their CPU time.
    #[must_use]
    pub fn folded(&self, measure: Measure) -> String {
        let (summary, outside) = (self.summary, [&self.summary.outside]);
        match self.layout.view {
            View::Slowest => {
                let trees = summary.slowest.iter().map(|call| call.tree.rows());
                trees.map(|rows| folded::stacks(rows, measure)).collect()
            }
            View::HotSpots => folded::hot_spots(summary.tree.rows().iter().chain(outside)),
            _ => folded::stacks(self.rows().rows(), measure) + &folded::outside(summary, measure),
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
            View::Slowest => {
                for (number, call) in (1..).zip(&self.summary.slowest) {
                    write!(f, "{}{number}. ", if number == 1 { "" } else { "\n\n" })?;
                    self.write_slow_call(f, call)?;
                }
                footer::shed_note(self.summary).map_or(Ok(()), |note| write!(f, "\n\n{note}"))
            }
            View::Processes => text::write_processes(f, self.rows().rows()),
            View::HotSpots => {
                hot_spots::write(f, self.summary, &self.hot_spots())?;
                footer::write(f, self.summary, [].iter())
            }
            _ => write_page(f, self.summary, &self.rows()),
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return write_page(f, self, &self.flat());
        }
        // This is the order of `flat`, without its copy of every row.
        let mut rows = Vec::from_iter(&self.rows);
        rows.sort_by_key(|row| (Reverse(row.rank(row.summed)), &row.name));
        text::write_rows(f, rows.iter().copied(), self.notes.wall, false)?;
        footer::write(f, self, rows.into_iter())
    }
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

/// A table, and under it the counters and the notes of its summary.
fn write_page(f: &mut fmt::Formatter<'_>, summary: &Summary, table: &Breakdown) -> fmt::Result {
    if summary.rows.is_empty() && summary.notes.unfinished.was_killed {
        return f.write_str("the recording was cut short before any range reached its file, as when a process is killed");
    }
    table.fmt(f)?;
    footer::write(f, summary, table.rows().iter())
}
