//! Keeps the slowest calls of every row, each with its *waterfall*: when each range under it ran.
//!
//! Every open call collects a *bar* for each of the longest ranges that have ended under it. When the call
//! ends, it hands those and its own bar on to its parent. A spawned future may outlive its parent, and then
//! its bars go on upwards until they reach a call that is still open.

use super::labels::LabelId;
use crate::event::Fields;
use crate::summary::Bar;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::iter;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const CALLS_PER_ROW: usize = 5;
const MAX_BARS: usize = 40;

/// With twice this many rows, only the half of them with the longest calls keep their calls.
const MAX_ROWS: usize = 2000;

/// Tasks that spawn their successors would make an endless chain of parents, so it is cut at this length.
const MAX_DEPTH: u32 = 128;

/// The bar of a call, with the numbers of that call and of its parent.
#[derive(Clone, Copy)]
struct Linked {
    number: u64,
    parent: u64,
    bar: Bar,
}

#[derive(Default)]
struct Inside {
    longest: Vec<Linked>,
    count: u64,
    /// A bar that is no longer than this would only be dropped again.
    floor: Option<u64>,
    has_ended: bool,
}

impl Inside {
    fn push(&mut self, linked: Linked) {
        if Some(linked.bar.nanos) > self.floor {
            self.longest.push(linked);
        }
        if self.longest.len() == 2 * MAX_BARS {
            self.keep_longest();
        }
    }

    fn keep_longest(&mut self) {
        self.longest.sort_by_key(|linked| (Reverse(linked.bar.nanos), linked.number));
        self.floor = self.longest.get(MAX_BARS).map(|first| first.bar.nanos).max(self.floor);
        self.longest.truncate(MAX_BARS);
    }
}

/// What has ended under one call. Work that a kept call has spawned is added even after that call's end.
pub struct Waterfall {
    number: u64,
    depth: u32,
    parent: Option<Arc<Waterfall>>,
    inside: Mutex<Inside>,
}

impl Waterfall {
    fn inside(&self) -> MutexGuard<'_, Inside> {
        self.inside.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Marks the call as ended, and gives its bars to the calls above it.
    fn hand_on(&self, bar: Bar) {
        let mut inner = self.inside();
        inner.has_ended = true;
        let Some(parent) = self.parent.as_deref() else { return };
        let own = Linked { number: self.number, parent: parent.number, bar };
        for above in iter::successors(Some(parent), |call| call.parent.as_deref()) {
            let mut outer = above.inside();
            outer.count += 1 + inner.count;
            [&own].into_iter().chain(&inner.longest).for_each(|&linked| outer.push(linked));
            if !outer.has_ended {
                break;
            }
        }
    }

    /// The longest ranges under the call, each after its parent, and the number of all of them.
    pub fn bars(&self) -> (Vec<Bar>, u64) {
        let mut inside = self.inside();
        inside.keep_longest();
        inside.longest.sort_by_key(|linked| Reverse((linked.bar.start, linked.number)));
        let all = &inside.longest;
        let is_top = |linked: &&Linked| all.iter().all(|other| other.number != linked.parent);
        let mut next = Vec::from_iter(all.iter().filter(is_top).map(|linked| (linked, 1)));
        let mut bars = Vec::new();
        while let Some((linked, depth)) = next.pop() {
            bars.push(Bar { depth, ..linked.bar });
            let children = all.iter().filter(|child| child.parent == linked.number);
            next.extend(children.map(|child| (child, depth + 1)));
        }
        (bars, inside.count)
    }
}

#[derive(Clone)]
pub struct KeptCall {
    pub bar: Bar,
    pub thread: u32,
    pub fields: Fields,
    pub waterfall: Arc<Waterfall>,
}

#[derive(Clone, Default)]
pub struct Waterfalls {
    calls_begun: u64,
    /// The slowest call of each row comes first.
    rows: FxHashMap<LabelId, Vec<KeptCall>>,
    /// Calls that are no longer than this may have been dropped, so none of them counts as slowest.
    floor: Option<u64>,
}

impl Waterfalls {
    pub fn begin(&mut self, parent: Option<&Arc<Waterfall>>) -> Arc<Waterfall> {
        self.calls_begun += 1;
        let parent = parent.filter(|parent| parent.depth < MAX_DEPTH).cloned();
        let depth = parent.as_ref().map_or(0, |parent| parent.depth + 1);
        Arc::new(Waterfall { number: self.calls_begun, depth, parent, inside: Mutex::default() })
    }

    /// Ends the call that has this waterfall.
    pub fn end(
        &mut self,
        own: &Arc<Waterfall>,
        bar: Bar,
        thread: u32,
        fields: impl FnOnce() -> Fields,
    ) {
        own.hand_on(bar);
        if Some(bar.nanos) <= self.floor {
            return;
        }
        let kept = self.rows.entry(bar.row).or_default();
        let place = kept.partition_point(|other| other.bar.nanos >= bar.nanos);
        if place < CALLS_PER_ROW {
            kept.truncate(CALLS_PER_ROW - 1);
            kept.insert(place, KeptCall { bar, thread, fields: fields(), waterfall: own.clone() });
        }
        if self.rows.len() == 2 * MAX_ROWS {
            let mut longest = Vec::from_iter(self.rows.values().map(|kept| kept[0].bar.nanos));
            let floor = *longest.select_nth_unstable(MAX_ROWS).1;
            self.floor = Some(floor);
            self.rows.retain(|_, kept| {
                kept.retain(|call| call.bar.nanos > floor);
                !kept.is_empty()
            });
        }
    }

    pub fn of_row(&self, row: LabelId) -> &[KeptCall] {
        self.rows.get(&row).map_or(&[], |kept| kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bar(row: LabelId, start: u64, nanos: u64) -> Bar {
        Bar { row, depth: 0, start, nanos, busy: None }
    }

    #[test]
    fn a_call_has_its_longest_ranges_in_order_and_those_that_outlive_it() {
        let mut all = Waterfalls::default();
        let request = all.begin(None);
        let [spawned, query] = [(); 2].map(|()| all.begin(Some(&request)));
        for turn in 0..1000 {
            let read = all.begin(Some(&query));
            all.end(&read, bar(3, 10 + turn, if turn == 500 { 9 } else { 1 }), 0, Fields::new);
        }
        all.end(&query, bar(2, 5, 2000), 0, Fields::new);
        all.end(&request, bar(0, 0, 3000), 0, Fields::new);
        drop((request, query));
        all.end(&spawned, bar(1, 2500, 7000), 0, Fields::new);

        let (bars, count) = all.of_row(0)[0].waterfall.bars();
        let outline = Vec::from_iter(bars.iter().map(|bar| (bar.depth, bar.row, bar.start)));
        assert_eq!((outline.len(), count), (MAX_BARS, 1002));
        assert_eq!(outline[..2], [(1, 2, 5), (2, 3, 10)]);
        assert_eq!(outline[MAX_BARS - 2..], [(2, 3, 510), (1, 1, 2500)]);
    }

    #[test]
    fn a_future_is_under_every_call_above_it_even_if_those_have_ended() {
        let mut all = Waterfalls::default();
        let request = all.begin(None);
        let outer = all.begin(Some(&request));
        let inner = all.begin(Some(&outer));
        let spawned = all.begin(Some(&inner));
        for (own, row) in [(inner, 2), (outer, 1), (spawned, 3), (request, 0)] {
            all.end(&own, bar(row, row as u64, 10), 0, Fields::new);
        }
        let (bars, count) = all.of_row(0)[0].waterfall.bars();
        let outline = Vec::from_iter(bars.iter().map(|bar| (bar.depth, bar.row)));
        assert_eq!((outline, count), (vec![(1, 1), (2, 2), (3, 3)], 3));

        // A chain of successors neither grows for ever nor overflows the stack when it is dropped.
        let first = all.begin(None);
        let last = (0..1_000_000).fold(first.clone(), |parent, _| all.begin(Some(&parent)));
        assert!(Arc::strong_count(&first) == 1 && last.depth <= MAX_DEPTH);
    }

    #[test]
    fn among_many_rows_a_call_is_only_kept_if_no_slower_one_of_its_row_was_dropped() {
        let mut all = Waterfalls::default();
        let mut call = |row, nanos| {
            let own = all.begin(None);
            all.end(&own, bar(row, 0, nanos), 0, Fields::new);
        };
        (0..10 * MAX_ROWS).for_each(|row| call(row, 100 + row as u64));
        [50, 1_000_000, 60].into_iter().for_each(|nanos| call(0, nanos));
        let nanos = |row| Vec::from_iter(all.of_row(row).iter().map(|call| call.bar.nanos));
        assert_eq!([nanos(0), nanos(1)], [vec![1_000_000], vec![]]);
        assert!(all.rows.len() < 2 * MAX_ROWS && nanos(9 * MAX_ROWS + 1).len() == 1);
    }
}
