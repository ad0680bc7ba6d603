//! Rows under other rows.

use super::row::Row;
use super::table;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::{self, Display};
use std::time::Duration;

/// Rows in an outline: a call tree, or the ranges under each thread or value. It displays as a table.
///
/// ```
/// use range_core::nvtx_block;
///
/// let stats = range_trace::stats();
/// nvtx_block!("load", { nvtx_block!("parse", {}) });
///
/// let tree = stats.summary().tree();
/// println!("{tree}");
/// let outline: Vec<_> = tree.rows().iter().map(|row| (row.depth, &*row.name)).collect();
/// assert_eq!(outline, [(0, "load"), (1, "parse")]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Breakdown {
    rows: Vec<Row>,
    wall: Duration,
    left_out: usize,
    /// With none, rows go by their time on the host or on the GPU, whichever is more.
    order: Option<Order>,
    pub(super) title: &'static str,
    /// Whether each row shows its file and line.
    pub(crate) has_lines: bool,
    /// What it says if it has no rows.
    pub(super) why_empty: Option<String>,
}

/// What rows can be sorted by, the greatest first.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub enum Order {
    Time,
    #[cfg_attr(feature = "cli", value(name = "self"))]
    SelfTime,
    Calls,
    Gpu,
}

impl Order {
    fn key(self, row: &Row) -> u128 {
        match self {
            Self::Time => row.time.as_nanos(),
            Self::SelfTime if row.is_start_end => 0,
            Self::SelfTime => row.self_time.as_nanos(),
            Self::Calls => row.calls.into(),
            Self::Gpu => row.gpu_time.as_nanos(),
        }
    }
}

impl Breakdown {
    /// Each row has the index of the one that it goes under.
    pub(crate) fn new(branches: Vec<(Option<usize>, Row)>, wall: Duration) -> Self {
        Self::in_order(Self::outline(branches, None), wall)
    }

    /// Sorts the rows under each row, and those under none.
    #[cfg(feature = "cli")]
    pub(crate) fn sorted(self, order: Order) -> Self {
        let mut above = Vec::new();
        let branches = self.rows.into_iter().enumerate().map(|(at, row)| {
            above.truncate(row.depth);
            let parent = above.last().copied();
            above.push(at);
            (parent, row)
        });
        Self { rows: Self::outline(branches.collect(), Some(order)), order: Some(order), ..self }
    }

    fn outline(mut branches: Vec<(Option<usize>, Row)>, by: Option<Order>) -> Vec<Row> {
        // A row with no calls may still have some under it: its own ended before the totals were reset.
        let mut is_shown = Vec::from_iter(branches.iter().map(|(_, row)| {
            row.calls > 0
                || row.is_estimated && !row.summed.is_zero()
                || row.is_heading && !row.gpu_time.is_zero()
        }));
        for (at, (parent, _)) in branches.iter().enumerate().rev() {
            parent.filter(|_| is_shown[at]).inspect(|&parent| is_shown[parent] = true);
        }
        let mut order = Vec::from_iter((0..branches.len()).filter(|&at| is_shown[at]));
        order.sort_by_key(|&at| {
            let row = &branches[at].1;
            (by.map(|by| by.key(row)), row.weigh(row.summed), Reverse(&row.name))
        });
        let (mut under, mut next) = (vec![Vec::new(); branches.len()], Vec::new());
        for at in order {
            match branches[at].0 {
                Some(parent) => under[parent].push(at),
                None => next.push((at, 0)),
            }
        }
        let mut rows = Vec::with_capacity(branches.len());
        while let Some((at, depth)) = next.pop() {
            rows.push(Row { depth, ..std::mem::take(&mut branches[at].1) });
            next.extend(under[at].iter().map(|&child| (child, depth + 1)));
        }
        rows
    }

    pub(super) fn in_order(rows: Vec<Row>, wall: Duration) -> Self {
        Self { rows, wall, ..Self::default() }
    }

    /// The rows from top to bottom. Those under a row follow it, with a greater `depth`, by
    /// falling `time`, or `gpu_time` if that is more. Calls that ran at once each count for that order.
    #[must_use]
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Keeps the `count` rows with the most `time`. No row is kept without the one that it is under.
    ///
    /// ```
    /// let stats = range_trace::stats();
    /// range_core::nvtx_block!("load", { range_core::nvtx_block!("parse", {}) });
    /// assert_eq!(stats.summary().tree().top(1).rows()[0].name, "load");
    /// ```
    #[must_use]
    pub fn top(mut self, count: usize) -> Self {
        let rows = &self.rows;
        let weight = |row: &Row| (self.order.map(|by| by.key(row)), row.summed.max(row.gpu_time));
        let under = |from: usize, depth| {
            let inside = (from..rows.len()).take_while(move |&at| rows[at].depth >= depth);
            inside
                .filter(move |&at| rows[at].depth == depth)
                .map(|at| (weight(&rows[at]), Reverse(at)))
        };
        let (mut candidates, mut is_kept) =
            (BinaryHeap::from_iter(under(0, 0)), vec![false; rows.len()]);
        for _ in 0..count {
            let Some((_, Reverse(at))) = candidates.pop() else { break };
            is_kept[at] = true;
            candidates.extend(under(at + 1, rows[at].depth + 1));
        }
        self.left_out += rows.len().saturating_sub(count);
        let mut is_kept = is_kept.into_iter();
        self.rows.retain(|_| is_kept.next() == Some(true));
        self
    }
}

impl Display for Breakdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() && self.left_out == 0 {
            return f.write_str(self.why_empty.as_deref().unwrap_or("no ranges were recorded"));
        }
        f.write_str(self.title)?;
        table::write(f, &self.rows, self.wall, self.has_lines)?;
        if self.left_out > 0 {
            let less = if self.order.is_none() { ", with less time" } else { "" };
            write!(f, "\nand {} more{less}", self.left_out)?;
        }
        Ok(())
    }
}
