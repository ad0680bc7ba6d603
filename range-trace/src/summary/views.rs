//! The summary, and the ways to look at it.

use super::breakdown::Breakdown;
use super::counter::{self, Counter};
use super::notes::Notes;
use super::row::Row;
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
    pub(crate) counters: Vec<Counter>,
    pub(crate) notes: Notes,
}

impl Summary {
    /// The rows, by falling `total`. Marks have no time, and no row.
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
    /// A range that is directly inside itself stays in one row. Start/end ranges are at the top.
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

    /// The counters. See [`Counter`] for an example.
    #[must_use]
    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// How long the totals were collected for.
    #[must_use]
    pub fn wall_time(&self) -> Duration {
        self.notes.wall
    }

    /// How long threads waited for this crate to write or add up their ranges, all together.
    #[must_use]
    pub fn waited(&self) -> Duration {
        self.notes.waited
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

    /// The `count` rows with the most self time, in that order.
    #[cfg(any(unix, windows))]
    pub(crate) fn by_self_time(&self, count: usize) -> Breakdown {
        let mut rows = Vec::from_iter(self.rows.iter().filter(|row| !row.is_start_end));
        rows.sort_by_key(|row| std::cmp::Reverse(row.self_time));
        let mut view =
            Breakdown::in_order(rows.into_iter().take(count).cloned().collect(), self.notes.wall);
        view.title = "the most self time:\n";
        view
    }

    /// Displays some views of this summary, with the counters and the notes.
    pub(crate) fn report(&self, views: Vec<Breakdown>) -> impl Display {
        struct Report<'a>(&'a Summary, Vec<Breakdown>);

        impl Display for Report<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let Self(Summary { rows, counters, notes, .. }, views) = self;
                f.write_str(&Vec::from_iter(views.iter().map(Breakdown::to_string)).join("\n\n"))?;
                counter::write_table(f, counters)?;
                if rows.is_empty() && notes.muted.is_empty() {
                    return Ok(());
                }
                let shows_overhead = views.iter().flat_map(Breakdown::rows).any(Row::is_distorted);
                f.write_str("\n\n")?;
                notes.write(f, shows_overhead)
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
