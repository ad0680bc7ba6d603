//! Rows under other rows.

use super::row::Row;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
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
    /// The time that the column `wall` gives each row's share of.
    pub(crate) wall: Duration,
    /// How many rows [`top`](Self::top) has removed.
    pub(crate) left_out: usize,
    /// With `None`, rows go by their time on the host or on the GPU, whichever is more.
    pub(crate) order: Option<Order>,
    /// Whether each row shows its file and line.
    pub(crate) has_lines: bool,
    /// What it displays if it has no rows.
    pub(crate) why_empty: Option<String>,
}

/// Rows in any order, each with the index of the earlier row that it goes under.
pub type Outline = Vec<(Option<usize>, Row)>;

/// A column that rows can be sorted by. The greatest comes first.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    /// [`Row::time`]
    Time,
    /// [`Row::self_time`]
    SelfTime,
    /// [`Row::calls`]
    Calls,
    /// [`Row::gpu_time`]
    Gpu,
    /// [`Row::cpu_self_time`]
    Cpu,
    /// [`Row::allocations`]
    Allocations,
}

impl Order {
    fn key(self, row: &Row) -> u128 {
        match self {
            Self::Time => row.time.as_nanos(),
            Self::SelfTime if row.is_start_end => 0,
            Self::SelfTime => row.self_time.as_nanos(),
            Self::Calls => row.calls.into(),
            Self::Gpu => row.gpu_time.as_nanos(),
            Self::Cpu => row.cpu_self_time.as_nanos(),
            Self::Allocations => row.allocations.into(),
        }
    }
}

impl Breakdown {
    pub(crate) fn new(outline: Outline, wall: Duration) -> Self {
        Self::in_order(Self::arrange(outline, |_| 0), wall)
    }

    /// Sorts the rows under each row, and those under none.
    pub(crate) fn sorted(self, order: Order) -> Self {
        Self { order: Some(order), ..self.sorted_by(|row| order.key(row)) }
    }

    /// The same, with the greatest key first.
    pub(crate) fn sorted_by(self, key: impl Fn(&Row) -> u128) -> Self {
        let mut above = Vec::new();
        let outline = self.rows.into_iter().enumerate().map(|(at, row)| {
            above.truncate(row.depth);
            let parent = above.last().copied();
            above.push(at);
            (parent, row)
        });
        Self { rows: Self::arrange(outline.collect(), key), ..self }
    }

    /// Puts each row after its parent, sorts siblings, and leaves out the rows with nothing to show.
    fn arrange(mut outline: Outline, key: impl Fn(&Row) -> u128) -> Vec<Row> {
        // A row with no calls may still have rows under it, if its own calls ended before a reset.
        let mut is_shown = Vec::from_iter(outline.iter().map(|(_, row)| {
            row.calls > 0
                || !row.is_heading && !row.cpu_self_time.is_zero()
                || row.is_estimated && !row.summed.is_zero()
                || row.is_heading && !row.gpu_time.is_zero()
        }));
        for (at, (parent, _)) in outline.iter().enumerate().rev() {
            parent.filter(|_| is_shown[at]).inspect(|&parent| is_shown[parent] = true);
        }
        let mut order = Vec::from_iter((0..outline.len()).filter(|&at| is_shown[at]));
        order.sort_by_key(|&at| {
            let row = &outline[at].1;
            (key(row), row.rank(row.summed), Reverse(&row.name))
        });
        let (mut under, mut next) = (vec![Vec::new(); outline.len()], Vec::new());
        for at in order {
            match outline[at].0 {
                Some(parent) => under[parent].push(at),
                None => next.push((at, 0)),
            }
        }
        // The rows are sorted where they are, because a copy of them all would be large.
        outline.iter_mut().for_each(|(place, _)| *place = None);
        let mut places = 0..;
        while let Some((at, depth)) = next.pop() {
            (outline[at].0, outline[at].1.depth) = (places.next(), depth);
            next.extend(under[at].iter().map(|&child| (child, depth + 1)));
        }
        outline.retain(|(place, _)| place.is_some());
        outline.sort_unstable_by_key(|(place, _)| *place);
        outline.into_iter().map(|(_, row)| row).collect()
    }

    pub(crate) fn in_order(rows: Vec<Row>, wall: Duration) -> Self {
        Self { rows, wall, ..Self::default() }
    }

    /// The rows from top to bottom. The rows under a row follow it, and have a greater `depth`.
    ///
    /// Siblings are in the order of falling `time`, or `gpu_time` if that is more. For this order,
    /// calls that ran at once each count in full.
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
