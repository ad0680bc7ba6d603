//! What the collector knows of one thread, and how that thread's call paths become events.
//!
//! The probe knows each call by its whole path. A sink knows only the ranges that are open. So a path
//! is sent as the way down from the innermost open range that it is under.

use crate::clock::{Clock, TickConverter};
use crate::sampler::{Observation, Sample, Sampler};
use crate::sites::Sites;
use range_probe::{Counting, Cursor, Node};
use range_report::event::{
    Allocations, Amount, Counted, Ending, Event, EventKind, NO_VALUES, Parent, PathStep, Role,
    Shed, Sink, Target, ThreadKey, Usage, Values,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::mem::replace;

/// The id of a [`Role::CountedCaller`], which no event in the log has.
const COUNTED_CALLER: u64 = u64::MAX;

/// A path would need weeks of nothing but calls to reach this count, so a greater one is damage.
const MAX_CALLS: u64 = 1 << 50;

/// A sink, with what it takes to make events for it.
pub struct Emitter<'a> {
    pub sink: &'a mut dyn Sink,
    pub sites: &'a mut Sites,
    pub converter: &'a TickConverter,
    /// The moment that the events are about.
    pub ticks: u64,
}

impl Emitter<'_> {
    #[inline(always)]
    pub fn send(&mut self, kind: EventKind<'_>, thread: ThreadKey, values: &Values) {
        self.sink.event(&Event { kind, thread, time: self.converter.time(self.ticks), values });
    }
}

/// What the probe calls a push/pop range that the sink has open.
#[derive(Clone, Copy)]
pub struct OpenRange {
    pub id: u64,
    /// The index of its path, or zero for a wait.
    pub node: u32,
    /// How many counted calls just outside it were opened to be its parents.
    pub callers: usize,
}

/// All that a path has ever counted.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// The calls, and the sum of their payloads.
    pub calls: (u64, f64),
    /// The allocations, and the sum of their sizes.
    pub allocated: (u64, u64),
}

/// The index of a path, with its counts.
pub type Count = (u32, Counts);

pub struct Thread {
    pub cursor: Cursor,
    pub key: ThreadKey,
    pub os_id: Option<u64>,
    name: Option<String>,
    pub sampler: Sampler,
    /// The words of its log that were too late for the last batch.
    pub late: Vec<u64>,
    /// The innermost call is last.
    pub open: Vec<OpenRange>,
    /// By the index of the path, the counts that the sink has had.
    counts: FxHashMap<u32, Counts>,
    /// Whether it has counted calls since its paths were last reviewed.
    pub has_counted: bool,
    /// The last ticks at which it was seen to be alive.
    pub alive_at: u64,
}

impl Thread {
    pub fn new(cursor: Cursor, pid: u32) -> Self {
        let key = ThreadKey { pid, number: cursor.number() };
        let (os_id, name, sampler, late, open, counts) = Default::default();
        Self {
            cursor,
            key,
            os_id,
            name,
            sampler,
            late,
            open,
            counts,
            has_counted: false,
            alive_at: 0,
        }
    }

    pub fn description(&self) -> EventKind<'_> {
        EventKind::Thread { os_id: self.os_id, name: self.name.as_deref() }
    }

    pub fn rename(&mut self, os_id: u64, name: String, out: &mut Emitter<'_>) {
        if self.name.as_ref() != Some(&name) {
            (self.os_id, self.name) = (Some(os_id), Some(name));
            out.send(self.description(), self.key, &NO_VALUES);
        }
    }

    /// How many open ranges are inside the call with this id.
    #[inline]
    pub fn inner(&self, id: u64) -> Option<usize> {
        self.open.iter().rev().position(|open| open.id == id)
    }

    /// Ends the call with this id, and the counted calls that were opened for it.
    #[inline]
    pub fn pop(&mut self, id: u64, out: &mut Emitter<'_>) {
        let Some(inner) = self.inner(id) else { return };
        let callers = self.open[self.open.len() - 1 - inner].callers;
        self.close(1 + callers, inner, out);
    }

    /// Ends `count` open ranges, just outside the `inner` innermost ones.
    #[inline]
    pub fn close(&mut self, count: usize, inner: usize, out: &mut Emitter<'_>) {
        for _ in 0..count {
            self.open.remove(self.open.len() - 1 - inner);
            let end = EventKind::End(Target::Pushed { inner }, Ending::Now);
            out.send(end, self.key, &NO_VALUES);
        }
    }

    /// Finds the innermost open range that this path is under. Gives how many open ranges are inside
    /// that one, and the nodes of the path below it, the outermost first.
    fn locate(&self, node: &'static Node) -> (usize, Vec<&'static Node>) {
        let mut nodes = Vec::from_iter(self.cursor.memory().upwards(node.index()));
        let height =
            |open: &OpenRange| nodes.iter().skip(1).position(|above| above.index() == open.node);
        let mut open = self.open.iter().rev().enumerate();
        let found = open.find_map(|(inner, open)| Some((inner, height(open)?)));
        nodes.truncate(found.map_or(nodes.len(), |(_, height)| height + 1));
        nodes.reverse();
        (found.map_or(self.open.len(), |(inner, _)| inner), nodes)
    }

    /// The counted calls from the innermost open range down to this path, if the path is under that range.
    fn counted_calls(&self, node: u32) -> Vec<&'static Node> {
        let innermost = self.open.last().map(|open| open.node);
        let Some(node) = self.cursor.memory().node(node).filter(|_| innermost != Some(node)) else {
            return Vec::new();
        };
        match self.locate(node) {
            (0, nodes) => nodes,
            _ => Vec::from_iter(node.is_detached().then_some(node)),
        }
    }

    /// Opens the counted calls that the next event is inside, and gives their number.
    #[cold]
    pub fn open_callers(&mut self, node: u32, out: &mut Emitter<'_>) -> usize {
        let before = self.open.len();
        for node in self.counted_calls(node).into_iter().filter(|node| !node.is_detached()) {
            let Some(site) = out.sites.get(node.site()) else { break };
            self.open.push(OpenRange { id: COUNTED_CALLER, node: node.index(), callers: 0 });
            let begin =
                EventKind::Begin { site, role: Role::CountedCaller, parent: Parent::Enclosing };
            out.send(begin, self.key, &NO_VALUES);
        }
        self.open.len() - before
    }

    fn send_counted(&self, nodes: &[&Node], counted: Counted<'_>, out: &mut Emitter<'_>) {
        if let Some(path @ [_, ..]) = steps(nodes, out.sites).as_deref() {
            out.send(EventKind::Counted(&Counted { path, ..counted }), self.key, &NO_VALUES);
        }
    }

    fn send_usage(&self, nodes: &[&Node], inner: usize, amount: Amount, out: &mut Emitter<'_>) {
        if let Some(path) = &steps(nodes, out.sites) {
            let usage = &Usage { path, inner: inner as u32, amount };
            out.send(EventKind::Usage(usage), self.key, &NO_VALUES);
        }
    }

    /// Allocations go to the open range of their path if there is one, as it may have a formatted name.
    fn send_allocations(&self, node: u32, allocations: Allocations, out: &mut Emitter<'_>) {
        let (inner, nodes) = match self.open.iter().rev().position(|open| open.node == node) {
            Some(inner) => (inner, Vec::new()),
            None => match self.cursor.memory().node(node) {
                Some(node) => self.locate(node),
                None => return,
            },
        };
        self.send_usage(&nodes, inner, Amount::Allocations(allocations), out);
    }

    /// Sends news of a path that takes no time from any range, such as a count. So it may go under an
    /// open range that is not the innermost.
    fn send_untimed(&self, node: u32, counted: Counted<'_>, out: &mut Emitter<'_>) {
        if let Some(node) = self.cursor.memory().node(node) {
            let (inner, nodes) = self.locate(node);
            self.send_counted(&nodes, Counted { inner: inner as u32, ..counted }, out);
        }
    }

    /// The paths whose counts are beyond what the sink has had.
    pub fn new_counts(&self) -> Vec<Count> {
        let is_new = |(node, now): &Count| {
            let known = self.counts.get(node).copied().unwrap_or_default();
            now.calls.0 > known.calls.0 || now.allocated.0 > known.allocated.0
        };
        let counts = |node: &Node| Counts { calls: node.counts(), allocated: node.allocated() };
        self.cursor
            .counted_nodes()
            .map(|node| (node.index(), counts(node)))
            .filter(is_new)
            .collect()
    }

    /// Sends the part of a count that the sink has not had.
    pub fn add_count(&mut self, (node, Counts { calls, allocated }): Count, out: &mut Emitter<'_>) {
        let known = self.counts.entry(node).or_default();
        let is_new = |count, known| count > known && count < MAX_CALLS;
        let old_calls = is_new(calls.0, known.calls.0).then(|| replace(&mut known.calls, calls));
        let old_allocated = is_new(allocated.0, known.allocated.0)
            .then(|| replace(&mut known.allocated, allocated));
        if let Some(old) = old_calls {
            let (calls, payload) = (calls.0 - old.0, calls.1 - old.1);
            self.has_counted = true;
            self.send_untimed(node, Counted { calls, payload, ..Counted::default() }, out);
        }
        if let Some(old) = old_allocated {
            let (count, bytes) = (allocated.0 - old.0, allocated.1.saturating_sub(old.1));
            self.send_allocations(node, Allocations { count, bytes }, out);
        }
    }

    /// Sends the samples up to this moment. The open ranges must be as they were at each of them.
    #[inline]
    pub fn take_samples(&mut self, out: &mut Emitter<'_>) {
        if self.sampler.samples.front().is_some_and(|first| first.ticks <= out.ticks) {
            self.send_samples(out);
        }
    }

    #[cold]
    fn send_samples(&mut self, out: &mut Emitter<'_>) {
        let count = self.sampler.samples.partition_point(|sample| sample.ticks <= out.ticks);
        let mut sampled = BTreeMap::<u32, (u64, f64)>::new();
        for Sample { node, observation, ticks } in
            Vec::from_iter(self.sampler.samples.drain(..count))
        {
            match observation {
                Observation::SlowCall { nanos } => {
                    self.send_untimed(node, Counted { longest: nanos, ..Counted::default() }, out);
                }
                Observation::Cpu(amount) => {
                    let now = replace(&mut out.ticks, ticks);
                    self.send_usage(&self.counted_calls(node), 0, amount, out);
                    out.ticks = now;
                }
                Observation::Time { nanos, is_new_call } => {
                    let (sum, variance) = sampled.entry(node).or_default();
                    *sum += nanos;
                    *variance += if is_new_call { (nanos as f64).powi(2) } else { 0.0 };
                }
            }
        }
        for (node, (nanos, variance)) in sampled {
            let nodes = self.counted_calls(node);
            // A timed range among them must have ended between the reads of the position and the clock.
            if !nodes.iter().any(|node| node.is_always_timed()) {
                let time = Counted { nanos, error: variance.sqrt() as u64, ..Counted::default() };
                self.send_counted(&nodes, time, out);
            }
        }
    }

    /// Sends the last samples and counts of a thread that has ended, and frees its memory.
    pub fn finish(mut self, clock: Clock, out: &mut Emitter<'_>) {
        self.sampler.report_slow_calls(0, clock);
        self.take_samples(out);
        self.new_counts().into_iter().for_each(|count| self.add_count(count, out));
        out.send(EventKind::ThreadEnd, self.key, &NO_VALUES);
        self.cursor.release();
    }
}

fn steps(nodes: &[&Node], sites: &mut Sites) -> Option<Vec<PathStep>> {
    let step = |node: &&Node| {
        let shed = match node.counting() {
            Counting::IfShort => None,
            Counting::Call => Some(Shed::Call),
            Counting::StartEnd => Some(Shed::StartEnd),
            Counting::FirstPoll => Some(Shed::FirstPoll),
            Counting::LaterPoll => Some(Shed::LaterPoll),
            Counting::PollOfTimed => Some(Shed::PollOfTimed),
        };
        Some(PathStep { site: sites.get(node.site())?, is_detached: node.is_detached(), shed })
    };
    nodes.iter().map(step).collect()
}
