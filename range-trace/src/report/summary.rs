//! The summary, and the ways to look at it.

use super::breakdown::Breakdown;
use super::counter::{self, Counter};
use super::notes::Notes;
use super::row::Row;
use crate::event::Fields;
use crate::os;
use crate::printable::Printable;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Duration;

/// The totals of a [`Recording`](crate::Recording) or of [`stats`](crate::stats()).
///
/// It displays as a table, heaviest first, with the counters and any warnings under it.
///
/// ```
/// let stats = range_trace::stats();
/// for _ in 0..3 {
///     range_core::nvtx_scope!("step");
/// }
/// let summary = stats.summary();
/// println!("{summary}");
/// assert_eq!(summary.get("step").unwrap().calls, 3);
/// ```
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) rows: Vec<Row>,
    pub(crate) tree: Breakdown,
    pub(crate) threads: Breakdown,
    pub(crate) fields: BTreeMap<&'static str, Breakdown>,
    pub(crate) kernels: Breakdown,
    pub(crate) counters: Vec<Counter>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) slowest: Vec<SlowCall>,
    pub(crate) notes: Notes,
}

/// One of the slowest calls of a range.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub struct SlowCall {
    pub time: Duration,
    /// Since its recording began.
    pub start: Duration,
    pub thread: String,
    pub fields: Fields,
    pub tree: Breakdown,
}

/// How many rows of the call tree the report at exit has, at most.
const TOP: usize = 40;

impl Summary {
    /// The rows, by falling `total`, or `gpu_time` if that is more. Marks have no time, and no row.
    #[must_use]
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The heaviest row with this name.
    #[must_use]
    pub fn get(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.name == name)
    }

    /// The call tree of all threads together. See [`Breakdown`] for an example.
    ///
    /// A range that is directly inside itself stays in one row. A future is under the range that it
    /// was made in, and a start/end range under the one that it began in.
    #[must_use]
    pub fn tree(&self) -> Breakdown {
        self.tree.clone()
    }

    /// A row for each thread, with the ranges that it began under it.
    ///
    /// ```
    /// let stats = range_trace::stats();
    /// range_core::name_thread("loader");
    /// range_core::nvtx_block!("load", {});
    ///
    /// let threads = stats.summary().by_thread();
    /// assert!(threads.rows()[0].name.starts_with("loader") && threads.rows()[1].name == "load");
    /// ```
    #[must_use]
    pub fn by_thread(&self) -> Breakdown {
        self.threads.clone()
    }

    /// A row for each value of a field, an arg or `"category"`, with its ranges under it.
    ///
    /// ```
    /// let stats = range_trace::stats();
    /// range_core::nvtx_block!("matmul", fields(shape = [2, 3]), {});
    ///
    /// let shapes = stats.summary().by_field("shape");
    /// assert_eq!([&shapes.rows()[0].name, &shapes.rows()[1].name], ["shape = [2, 3]", "matmul"]);
    /// ```
    #[must_use]
    pub fn by_field(&self, name: &str) -> Breakdown {
        let name = name.trim();
        let loosely = || self.fields.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        if let Some((_, found)) = self.fields.get_key_value(name).or_else(loosely) {
            return found.clone();
        }
        let known = Vec::from_iter(self.fields.keys().copied()).join(", ");
        let known = if known.is_empty() { "none has any".into() } else { format!("try {known}") };
        let mut empty = Breakdown::default();
        empty.why_empty = Some(format!("no range has the field {name:?}; {}", Printable(&known)));
        empty
    }

    /// A row for each range that has launched work on a GPU, with its own kernels and copies under it.
    ///
    /// ```
    /// let stats = range_trace::stats();
    /// range_core::nvtx_block!("on the host", {});
    /// assert!(stats.summary().kernels().rows().is_empty());
    /// ```
    #[must_use]
    pub fn kernels(&self) -> Breakdown {
        let mut kernels = self.kernels.clone();
        kernels.why_empty = Some("no work on a GPU was recorded".into());
        kernels
    }

    /// The counters. See [`Counter`] for an example.
    #[must_use]
    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// How long the totals were collected for, while ranges were switched on.
    #[must_use]
    pub fn wall_time(&self) -> Duration {
        self.notes.wall
    }

    /// How long threads waited for this crate to write or add up their ranges, all together.
    #[must_use]
    pub fn waited(&self) -> Duration {
        self.notes.waited
    }

    /// What recording cost, by a file from a release that estimated that. Otherwise zero: nothing is taken out of any time.
    #[must_use]
    pub fn overhead(&self) -> Duration {
        self.notes.overhead.unwrap_or_default()
    }

    /// How many ranges and marks could not be recorded, in a signal handler or under an allocator's lock.
    #[must_use]
    pub fn lost(&self) -> u64 {
        self.notes.lost
    }

    /// How many ranges were still open. They count as ending when the summary was made.
    #[must_use]
    pub fn unfinished(&self) -> u64 {
        self.notes.unfinished.count
    }

    /// The names of the ranges that the throttle muted, during the recording or before it.
    ///
    /// Their later calls are in no row, and count as their callers' self time.
    ///
    /// ```
    /// range_core::set_throttle(Some(std::time::Duration::from_secs(60)));
    /// let stats = range_trace::stats();
    /// (0..5000).for_each(|_| range_core::nvtx_block!("tiny", {}));
    /// let summary = stats.summary();
    /// assert_eq!(summary.muted(), ["tiny"]);
    /// assert_eq!(summary.get("tiny").unwrap().calls, 1000);
    /// ```
    #[must_use]
    pub fn muted(&self) -> &[String] {
        &self.notes.muted
    }

    /// The rows as a breakdown with one level.
    pub(crate) fn flat(&self) -> Breakdown {
        Breakdown::new(self.rows.iter().map(|row| (None, row.clone())).collect(), self.notes.wall)
    }

    /// The `count` rows that have the most of `time`, in that order.
    fn ranked(
        &self,
        title: &'static str,
        count: usize,
        time: impl Fn(&Row) -> Option<Duration>,
    ) -> Breakdown {
        let mut rows = Vec::from_iter(self.rows.iter().filter(|row| time(row).is_some()));
        rows.sort_by_key(|row| std::cmp::Reverse(time(row)));
        let mut view =
            Breakdown::in_order(rows.into_iter().take(count).cloned().collect(), self.notes.wall);
        view.title = title;
        view.has_lines = true;
        view
    }

    /// What `NVTX_RANGE_REPORT` prints.
    pub(crate) fn at_exit(&self) -> String {
        let title =
            format!("range-trace: {} (pid {})", Printable(&os::program_name()), std::process::id());
        if self.rows.is_empty() {
            return format!("{title}: {self}\n");
        }
        format!("\n{title}\n\n{}\n", self.overview())
    }

    /// The heaviest part of the tree, and the rows with the most self time and the most waiting.
    pub(crate) fn overview(&self) -> impl Display {
        let mut views = vec![
            self.tree().top(TOP),
            self.ranked("the most self time:\n", TOP / 4, |row| {
                (!row.is_start_end && !row.is_device_wait)
                    .then_some(row.self_time.max(row.gpu_self_time))
            }),
            self.ranked("the most waiting:\n", TOP / 8, |row| {
                (row.polls > row.calls).then_some(row.waiting)
            }),
        ];
        views.retain(|view| view.title.is_empty() || !view.rows().is_empty());
        self.report(views)
    }

    /// Displays some views of this summary, with the counters and the notes.
    pub(crate) fn report(&self, views: Vec<Breakdown>) -> impl Display {
        struct Report<'a>(&'a Summary, Vec<Breakdown>);

        impl Display for Report<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let Self(Summary { rows, counters, notes, .. }, views) = self;
                if rows.is_empty() && notes.unfinished.was_killed {
                    return f.write_str("the recording was cut short before any range reached its file, as when a process is killed");
                }
                f.write_str(&Vec::from_iter(views.iter().map(Breakdown::to_string)).join("\n\n"))?;
                counter::write_table(f, counters)?;
                if rows.is_empty() && notes.gaps().is_empty() {
                    return Ok(());
                }
                f.write_str("\n\n")?;
                notes.write(f, views.iter().flat_map(Breakdown::rows))
            }
        }
        Report(self, views)
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report(vec![self.flat()]).fmt(f)
    }
}
