//! The summary, and the ways to look at it.

use super::breakdown::Breakdown;
use super::counter::Counter;
use super::hot_spot::{self, Grouping, HotSpot};
use super::measure::Measure;
use super::notes::Notes;
use super::row::Row;
use crate::event::Fields;
use crate::printable::Printable;
use std::collections::BTreeMap;
use std::time::Duration;

/// The totals of a recording, or of `stats()`.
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
    /// The CPU time and the allocations outside any range.
    pub(crate) outside: Row,
    pub(crate) tree: Breakdown,
    pub(crate) threads: Breakdown,
    pub(crate) fields: BTreeMap<&'static str, Breakdown>,
    pub(crate) kernels: Breakdown,
    pub(crate) counters: Vec<Counter>,
    pub(crate) slowest: Vec<SlowCall>,
    pub(crate) notes: Notes,
}

/// One of the slowest calls of a range.
#[derive(Clone, Debug)]
pub struct SlowCall {
    pub time: Duration,
    /// When the call began, from the beginning of its recording.
    pub start: Duration,
    pub thread: String,
    pub fields: Fields,
    pub tree: Breakdown,
}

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
    /// was created in, and a start/end range is under the range that it began in.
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

    /// Where the CPU time went: each function under each range, the heaviest first. It is empty if
    /// there was no sampling.
    ///
    /// ```
    /// let stats = range_trace::stats();
    /// range_core::nvtx_block!("sum", { (0..5_000_000_u64).map(std::hint::black_box).sum::<u64>() });
    /// for spot in stats.summary().hot_spots().iter().take(3) {
    ///     println!("{:?} in {}, under {:?}", spot.cpu_time, spot.name, spot.range);
    /// }
    /// ```
    #[must_use]
    pub fn hot_spots(&self) -> Vec<HotSpot> {
        hot_spot::of_rows(self.rows_and_outside(), Grouping::ByFunction)
    }

    /// Whether the recording has this measure.
    #[must_use]
    pub fn has(&self, measure: Measure) -> bool {
        match measure {
            Measure::Time | Measure::Calls => true,
            Measure::Cpu => self.notes.cpu.is_some(),
            Measure::Allocations => self.outside.has_allocations,
        }
    }

    pub(crate) fn rows_and_outside(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.iter().chain([&self.outside])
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

    /// How long threads waited, all together, for range-trace to write or add up their ranges.
    #[must_use]
    pub fn waited(&self) -> Duration {
        self.notes.waited
    }

    /// What recording has cost the program's threads, as CPU samples have found it. It is part of
    /// the rows' `time`, and not of their `cpu_time`.
    #[must_use]
    pub fn overhead(&self) -> Duration {
        self.notes.overhead.or(self.notes.cpu.map(|cpu| cpu.overhead)).unwrap_or_default()
    }

    /// How many ranges and marks could not be recorded, because they were in a signal handler that
    /// interrupted the recorder, or came while the buffers were full.
    #[must_use]
    pub fn lost(&self) -> u64 {
        self.notes.lost
    }

    /// How many calls were only counted because they came too quickly to time. See [`Row::shed_calls`].
    #[must_use]
    pub fn shed_calls(&self) -> u64 {
        self.rows.iter().map(|row| row.shed_calls).fold(0, u64::saturating_add)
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
}
