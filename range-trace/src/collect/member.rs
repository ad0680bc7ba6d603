//! What the collector knows of one thread, and how that thread's paths become events.
//!
//! Listeners know only the ranges that are open. So a path is told to them as the way down from the
//! innermost open range that it is under.

use super::listener::Listener;
use super::sampler::{Finding, Sample, Sampler};
use crate::call_path::CallPath;
use crate::event::{Counted, NO_VALUES, Role, Step, Thread, ThreadKey, Values};
use crate::site::Site;
use range_probe::{Cursor, Node};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The id of a [`Role::Caller`], which no event names.
const CALLER: u64 = u64::MAX;

/// An open push/pop range, as the listeners have it.
#[derive(Clone, Copy)]
pub struct Open {
    pub id: u64,
    /// The index of its path, or zero for a wait.
    pub node: u32,
    /// How many counted calls were opened for its sake, just outside it.
    pub callers: usize,
}

/// A path's index, and all that it has counted.
pub type Count = (u32, (u64, f64));

pub struct Member {
    pub cursor: Cursor,
    pub thread: Thread,
    pub sampler: Sampler,
    /// The words of its log that came too late for the last batch.
    pub late: Vec<u64>,
    /// The innermost is last.
    pub open: Vec<Open>,
    /// By the path's index, the counts that the listeners have had.
    counts: FxHashMap<u32, (u64, f64)>,
    pub has_counted: bool,
}

impl Member {
    pub fn new(cursor: Cursor) -> Self {
        let key = ThreadKey { pid: std::process::id(), number: cursor.number() };
        Self {
            cursor,
            thread: Thread { key, ..Thread::default() },
            sampler: Sampler::default(),
            late: Vec::new(),
            open: Vec::new(),
            counts: FxHashMap::default(),
            has_counted: false,
        }
    }

    #[inline(always)]
    pub fn send(&self, step: Step, ticks: u64, values: &Values, listeners: &mut [Listener]) {
        listeners.iter_mut().for_each(|one| one.event(step, self.thread.key, ticks, values));
    }

    /// How many open ranges are inside the one with this id.
    #[inline]
    pub fn inner(&self, id: u64) -> Option<usize> {
        self.open.iter().rev().position(|open| open.id == id)
    }

    /// Ends the range with this id, and the counted calls that were opened for it.
    #[inline]
    pub fn pop(&mut self, id: u64, ticks: u64, listeners: &mut [Listener]) {
        let Some(inner) = self.inner(id) else { return };
        let callers = self.open[self.open.len() - 1 - inner].callers;
        self.close(1 + callers, inner, ticks, listeners);
    }

    /// How many open ranges the path is not under, and its nodes below the others, the outermost first.
    fn locate(&self, node: &'static Node) -> (usize, Vec<&'static Node>) {
        let mut nodes = Vec::from_iter(self.cursor.memory().upwards(node.index()));
        let place = |open: &Open| nodes[1..].iter().position(|above| above.index() == open.node);
        let found = self
            .open
            .iter()
            .rev()
            .enumerate()
            .find_map(|(inner, open)| Some((inner, place(open)?)));
        nodes.truncate(found.map_or(nodes.len(), |(_, above)| above + 1));
        nodes.reverse();
        (found.map_or(self.open.len(), |(inner, _)| inner), nodes)
    }

    /// The counted calls from the innermost open range down to this path, if the path is under that range.
    fn counted_calls(&self, node: u32) -> Vec<&'static Node> {
        let innermost = self.open.last().map(|open| open.node);
        match self.cursor.memory().node(node).filter(|_| innermost != Some(node)) {
            Some(node) => match self.locate(node) {
                (0, nodes) => nodes,
                _ => Vec::from_iter(node.is_stray().then_some(node)),
            },
            None => Vec::new(),
        }
    }

    /// Opens the counted calls that the next event is inside, and gives their number.
    #[cold]
    pub fn open_callers(&mut self, node: u32, ticks: u64, listeners: &mut [Listener]) -> usize {
        let before = self.open.len();
        for node in self.counted_calls(node).into_iter().filter(|node| !node.is_stray()) {
            let Some(site) = Site::with_index(node.site() as usize) else { break };
            self.open.push(Open { id: CALLER, node: node.index(), callers: 0 });
            self.send(Step::Push(site, Role::Caller), ticks, &NO_VALUES, listeners);
        }
        self.open.len() - before
    }

    /// Ends `count` open ranges, just outside the `inner` innermost ones.
    #[inline]
    pub fn close(&mut self, count: usize, inner: usize, ticks: u64, listeners: &mut [Listener]) {
        for _ in 0..count {
            self.open.remove(self.open.len() - 1 - inner);
            self.send(Step::Pop { inner }, ticks, &NO_VALUES, listeners);
        }
    }

    fn send_counted(
        &self,
        nodes: &[&Node],
        counted: Counted,
        ticks: u64,
        listeners: &mut [Listener],
    ) {
        let path = nodes.iter().try_fold(None, |parent, node| {
            let site = Site::with_index(node.site() as usize)?;
            Some(Some(CallPath::of(parent, site, node.is_stray())))
        });
        if let Some(path) = path.flatten() {
            self.send(Step::Counted(path, counted), ticks, &NO_VALUES, listeners);
        }
    }

    /// Sends what is no time, and so belongs under any open range that the path is under.
    fn send_untimed(&self, node: u32, counted: Counted, ticks: u64, listeners: &mut [Listener]) {
        if let Some((inner, nodes)) = self.cursor.memory().node(node).map(|node| self.locate(node))
        {
            self.send_counted(&nodes, Counted { inner: inner as u32, ..counted }, ticks, listeners);
        }
    }

    /// The paths whose counts are beyond what the listeners have had.
    pub fn new_counts(&self) -> Vec<Count> {
        let known = |node: &u32| self.counts.get(node).map_or(0, |known| known.0);
        let all = self.cursor.counted().map(|node| (node.index(), node.counted()));
        all.filter(|(node, (calls, _))| *calls > known(node)).collect()
    }

    pub fn add_count(
        &mut self,
        (node, (calls, payload)): Count,
        ticks: u64,
        listeners: &mut [Listener],
    ) {
        let known = self.counts.entry(node).or_default();
        if calls > known.0 {
            let old = std::mem::replace(known, (calls, payload));
            let new =
                Counted { calls: calls - old.0, payload: payload - old.1, ..Counted::default() };
            self.has_counted = true;
            self.send_untimed(node, new, ticks, listeners);
        }
    }

    /// Takes the samples up to these ticks. The open ranges must be as they were at each of them.
    #[inline]
    pub fn take_samples(&mut self, ticks: u64, listeners: &mut [Listener]) {
        if self.sampler.samples.front().is_some_and(|first| first.ticks <= ticks) {
            self.send_samples(ticks, listeners);
        }
    }

    #[cold]
    fn send_samples(&mut self, until: u64, listeners: &mut [Listener]) {
        let count = self.sampler.samples.partition_point(|sample| sample.ticks <= until);
        let mut sampled = BTreeMap::<u32, (u64, f64)>::new();
        for Sample { node, finding, .. } in Vec::from_iter(self.sampler.samples.drain(..count)) {
            match finding {
                Finding::SlowCall { nanos } => {
                    let slow = Counted { longest: nanos, ..Counted::default() };
                    self.send_untimed(node, slow, until, listeners);
                }
                Finding::Time { nanos, is_new } => {
                    let (sum, variance) = sampled.entry(node).or_default();
                    *sum += nanos;
                    *variance += if is_new { (nanos as f64).powi(2) } else { 0.0 };
                }
            }
        }
        for (node, (nanos, variance)) in sampled {
            let nodes = self.counted_calls(node);
            // Such a range ended between the reads of the position and of the clock.
            if !nodes.iter().any(|node| node.is_always_timed()) {
                let time = Counted { nanos, error: variance.sqrt() as u64, ..Counted::default() };
                self.send_counted(&nodes, time, until, listeners);
            }
        }
    }
}
