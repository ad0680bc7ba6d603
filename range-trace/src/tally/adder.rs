//! What happens to the totals as each range begins and ends.

use super::by_field::ByField;
use super::frame::{Extras, Frame, Lost, Place};
use super::labels::{LabelId, Labels};
use super::paths::Paths;
use super::places::LastPlaces;
use super::totals::Call;
use crate::event::{
    Event, Leaf, Meaning, Process, Site, Step, Thread, ThreadKey, Time, Values, to_float,
};
use crate::pairing::{Ending, Open};
use crate::summary::Counter;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A range or a mark with text or fields costs about this many plain ranges.
const COST_OF_TEXT: u64 = 3;

/// A process, and the times of its first and last events.
#[derive(Clone, Default)]
pub struct ProcessTimes {
    pub process: Process,
    pub last: Time,
    is_finished: bool,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub(super) labels: Labels,
    pub(super) paths: Paths,
    pub(super) by_field: ByField,
    /// Each has the time of its last sample. The key is the row.
    pub(super) counters: BTreeMap<LabelId, (Counter, Time)>,
    /// The one of the last event comes first.
    pub(super) processes: Vec<ProcessTimes>,
    pub(super) muted: BTreeSet<String>,
    pub(super) waited: u64,
    pub(super) has_reached_limit: bool,
    /// The threads that have open start/end ranges: how many, and what they have lost meanwhile.
    starters: FxHashMap<ThreadKey, (usize, Lost)>,
    /// How many marks, samples and starts each site has had, by the node that they were in.
    pub(super) unnested: FxHashMap<(Option<u32>, usize), (&'static Site, u64)>,
    last_places: LastPlaces,
}

impl Tally {
    /// A tally of the same processes and threads, which begins at `time`.
    pub fn emptied(&self, time: Time) -> Self {
        let (paths, muted) = (self.paths.emptied(), self.muted.clone());
        let mut processes = self.processes.clone();
        processes.iter_mut().for_each(|times| (times.process.began, times.last) = (time, time));
        Self { paths, muted, processes, ..Self::default() }
    }

    pub fn process(&mut self, process: &Process) {
        self.muted.extend(process.muted.iter().cloned());
        self.processes.push(ProcessTimes {
            process: process.clone(),
            last: process.began,
            is_finished: false,
        });
    }

    pub fn thread(&mut self, thread: &Thread) {
        self.paths.name_thread(thread);
    }

    /// Call it for every event, before anything else.
    #[inline(always)]
    pub fn saw(&mut self, pid: u32, time: Time) {
        if self.processes[0].process.pid != pid {
            self.switch_to(pid);
        }
        self.processes[0].last = self.processes[0].last.max(time);
    }

    #[cold]
    fn switch_to(&mut self, pid: u32) {
        let index = self.processes.iter().position(|times| times.process.pid == pid);
        self.processes.swap(0, index.expect("a process comes before its events"));
    }

    /// Gives the time of the finish, which is after every event.
    pub fn finish(&mut self, pid: u32, time: Time) -> Time {
        self.saw(pid, time);
        self.processes[0].is_finished = true;
        self.processes[0].last
    }

    /// Each one's id, and the time of its last event.
    pub fn unfinished_processes(&self) -> Vec<(u32, Time)> {
        let unfinished = self.processes.iter().filter(|times| !times.is_finished);
        unfinished.map(|times| (times.process.pid, times.last)).collect()
    }

    pub fn reached_limit(&mut self) {
        self.has_reached_limit = true;
    }

    /// `outer` has the ranges that this one is inside, the innermost last.
    #[inline(always)]
    pub fn begin(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        outer: &mut [impl AsMut<Frame>],
    ) -> Frame {
        let extras = || Box::new(Extras { values: event.values.clone(), counted: Vec::new() });
        let extras = (!event.values.is_empty()).then(extras);
        Frame { place: self.place(event, site, outer), extras, ..Frame::default() }
    }

    /// Begins a start/end range, which is inside no other. `stack` has its thread's open ranges.
    pub fn start(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        stack: &mut [impl AsMut<Frame>],
    ) -> Frame {
        self.charge(event, site, stack);
        let (open, lost) = self.starters.entry(event.thread).or_default();
        *open += 1;
        Frame { lost: *lost, ..self.begin(event, site, &mut stack[..0]) }
    }

    /// Ends a start/end range. One that has moved to another thread has lost an unknown time.
    pub fn stop<T>(&mut self, range: &Open<T>, frame: &Frame, ending: Ending)
    where
        Open<T>: AsMut<Frame>,
    {
        let (open, now) = self.starters.remove(&range.thread).expect("`start` counted it");
        if open > 1 {
            self.starters.insert(range.thread, (open - 1, now));
        }
        let now = if ending.thread == range.thread { now } else { frame.lost };
        let lost = Lost {
            waited: now.waited - frame.lost.waited,
            overhead: now.overhead - frame.lost.overhead,
        };
        let mut call = Call { elapsed: ending.time - range.began, lost, ..Call::default() };
        call.payload = frame.values().payload.map(to_float);
        self.by_field.add_range(frame, &range.recorded, call, &mut [] as &mut [Open<T>]);
        if let Some(node) = frame.place.node {
            self.paths.nodes[node as usize].totals.add(&call, false);
        }
    }

    /// Begins and ends ranges that are all directly inside the innermost of `outer`.
    #[inline]
    pub fn leaves(
        &mut self,
        thread: ThreadKey,
        leaves: impl Iterator<Item = Leaf>,
        outer: &mut [impl AsMut<Frame>],
    ) {
        self.saw(thread.pid, 0);
        let (mut all, mut own, mut last) = (Call::default(), Lost::default(), 0);
        for leaf in leaves {
            let place = self.place(&leaf.push(thread), leaf.site, outer);
            let elapsed = leaf.ended.saturating_sub(leaf.began);
            own += self.add(place, &Call { elapsed, ..Call::default() }, 1);
            all.elapsed += elapsed;
            last = leaf.ended.max(last);
        }
        self.saw(thread.pid, last);
        self.hand_up(&all, own, thread, outer);
    }

    #[inline(always)]
    fn place(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        outer: &mut [impl AsMut<Frame>],
    ) -> Place {
        self.last_places.find(event, site, outer, &mut self.labels, &mut self.paths)
    }

    /// Begins anew a range that was open before the totals were emptied.
    pub fn adopt<T>(
        &mut self,
        range: &Open<T>,
        frame: &Frame,
        outer: &mut [impl AsMut<Frame>],
    ) -> Frame {
        let Open { site, id, thread, began: time, .. } = *range;
        // Its payload is in the totals that went before.
        let values = &Values { payload: None, ..frame.values().clone() };
        if range.is_start_end {
            self.start(&Event { step: Step::Start(site, id), thread, time, values }, site, outer)
        } else {
            self.begin(&Event { step: Step::Push(site, id), thread, time, values }, site, outer)
        }
    }

    /// Ends a push/pop range.
    #[inline(always)]
    pub fn end<T>(&mut self, range: &Open<T>, frame: &Frame, time: Time, outer: &mut [Open<T>])
    where
        Open<T>: AsMut<Frame>,
    {
        let Frame { place, in_children, lost, .. } = *frame;
        let mut call = Call { elapsed: time - range.began, in_children, lost, payload: None };
        let mut weight = 1;
        if frame.extras.is_some() || !range.recorded.is_empty() {
            call.payload = frame.values().payload.map(to_float);
            self.by_field.add_range(frame, &range.recorded, call, outer);
            weight =
                if range.recorded.is_empty() { weight_of(frame.values()) } else { COST_OF_TEXT };
        }
        let own = self.add(place, &call, weight);
        self.hand_up(&call, own, range.thread, outer);
    }

    /// Gives what the range itself cost, which is about as much as `weight` plain ones.
    #[inline(always)]
    fn add(&mut self, place: Place, call: &Call, weight: u64) -> Lost {
        let Some(node) = place.node else {
            self.waited += call.elapsed;
            return Lost { waited: call.elapsed, overhead: 0 };
        };
        self.paths.nodes[node as usize].totals.add(call, place.is_repeat);
        Lost { waited: 0, overhead: weight * self.processes[0].process.range_cost_ns }
    }

    /// Tells the ranges around it of a call that has ended, and that itself cost `own`.
    #[inline(always)]
    fn hand_up(
        &mut self,
        call: &Call,
        own: Lost,
        thread: ThreadKey,
        outer: &mut [impl AsMut<Frame>],
    ) {
        if let Some(parent) = outer.last_mut().map(AsMut::as_mut) {
            parent.in_children += call.elapsed;
            parent.lost += call.lost;
        }
        self.lose(own, thread, outer);
    }

    #[inline(always)]
    fn lose(&mut self, lost: Lost, thread: ThreadKey, stack: &mut [impl AsMut<Frame>]) {
        if let Some(innermost) = stack.last_mut() {
            innermost.as_mut().lost += lost;
        }
        if let Some((_, of_thread)) = self.starters.get_mut(&thread) {
            *of_thread += lost;
        }
    }

    /// Books the cost of an event that is no push/pop range to the ranges around it.
    fn charge(&mut self, event: &Event<'_>, site: &'static Site, stack: &mut [impl AsMut<Frame>]) {
        let node = stack.last_mut().and_then(|innermost| innermost.as_mut().place.node);
        self.unnested.entry((node, site.index)).or_insert((site, 0)).1 += 1;
        let overhead = weight_of(event.values) * self.processes[0].process.range_cost_ns;
        self.lose(Lost { waited: 0, overhead }, event.thread, stack);
    }

    /// Takes a mark or a sample. `stack` has its thread's open ranges.
    pub fn instant(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        stack: &mut [impl AsMut<Frame>],
    ) {
        self.charge(event, site, stack);
        match (event.step, site.meaning, event.values.payload.map(to_float)) {
            (Step::Sample(_), _, Some(value)) => {
                let label = self.labels.find(site, event.values.name.as_deref(), false);
                let label = &self.labels[label];
                let new = || (Counter::new(label.row_name.name.to_string(), site.domain), 0);
                let (counter, latest) = self.counters.entry(label.row).or_insert_with(new);
                counter.add(value, event.time >= *latest);
                *latest = event.time.max(*latest);
            }
            (_, Meaning::Muted(name), _) => _ = self.muted.insert(name.into()),
            (_, Meaning::Limit, _) => self.reached_limit(),
            _ => {}
        }
    }
}

fn weight_of(values: &Values) -> u64 {
    if values.name.is_some() || !values.fields.is_empty() { COST_OF_TEXT } else { 1 }
}
