//! What happens to the totals as each range begins and ends.

use super::by_field::{ByField, Repeats};
use super::labels::{LabelId, Labels};
use super::paths::Paths;
use super::totals::Call;
use crate::event::{Details, NO_DETAILS, set_field, to_float};
use crate::event::{Event, Fields, Meaning, Process, Site, Step, Thread, ThreadKey, Time};
use crate::pairing::Open;
use crate::summary::Counter;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// A range with text or fields costs about this many plain ones.
const COST_OF_DETAILS: u64 = 3;

/// How far out a range looks for another with the same value of a field.
const NEAREST: usize = 128;

/// What the tally keeps with an open range.
#[derive(Clone, Default)]
pub struct Frame {
    place: Place,
    in_children: u64,
    waited: u64,
    overhead: u64,
    details: Option<Box<Details>>,
}

impl Frame {
    fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }
}

/// Where a range is added up.
#[derive(Clone, Copy, Default)]
struct Place {
    /// `None` for a wait, which is in no row.
    node: Option<u32>,
    row: u32,
    /// Whether it is inside a range of the same row, and its node doesn't show that.
    is_repeat: bool,
}

/// What a site's last range was directly inside: a node, or else a thread.
#[derive(Clone, Copy, Default, PartialEq)]
struct Context(Option<u32>, ThreadKey);

/// A process, and the times of its first and last events.
#[derive(Clone, Default)]
pub struct Span {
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
    pub(super) spans: Vec<Span>,
    pub(super) muted: BTreeSet<String>,
    pub(super) waited: u64,
    pub(super) has_reached_limit: bool,
    /// By site, where its last plain push went. The next usually goes there too.
    last_places: Vec<Option<(Context, Place)>>,
}

impl Tally {
    /// A tally of the same processes and threads, which begins at `time`.
    pub fn emptied(&self, time: Time) -> Self {
        let (paths, muted) = (self.paths.emptied(), self.muted.clone());
        let mut spans = self.spans.clone();
        spans.iter_mut().for_each(|span| (span.process.began, span.last) = (time, time));
        Self { paths, muted, spans, ..Self::default() }
    }

    pub fn process(&mut self, process: &Process) {
        self.muted.extend(process.muted.iter().cloned());
        self.spans.push(Span { process: process.clone(), last: process.began, is_finished: false });
    }

    pub fn thread(&mut self, thread: &Thread) {
        self.paths.name_thread(thread);
    }

    /// Call it for every event, before anything else.
    #[inline(always)]
    pub fn saw(&mut self, pid: u32, time: Time) {
        if self.spans[0].process.pid != pid {
            self.switch_to(pid);
        }
        self.spans[0].last = self.spans[0].last.max(time);
    }

    #[cold]
    fn switch_to(&mut self, pid: u32) {
        let index = self.spans.iter().position(|span| span.process.pid == pid);
        self.spans.swap(0, index.expect("a process comes before its events"));
    }

    /// Gives the time of the finish, which is after every event.
    pub fn finish(&mut self, pid: u32, time: Time) -> Time {
        self.saw(pid, time);
        self.spans[0].is_finished = true;
        self.spans[0].last
    }

    /// Each one's id, and the time of its last event.
    pub fn unfinished_processes(&self) -> Vec<(u32, Time)> {
        let unfinished = self.spans.iter().filter(|span| !span.is_finished);
        unfinished.map(|span| (span.process.pid, span.last)).collect()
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
        let details = (!event.details.is_empty()).then(|| Box::new(event.details.clone()));
        Frame { place: self.place(event, site, outer), details, ..Frame::default() }
    }

    /// Begins and ends a range that has no details and nothing inside it.
    #[inline(always)]
    pub fn leaf(
        &mut self,
        push: &Event<'_>,
        site: &'static Site,
        elapsed: u64,
        outer: &mut [impl AsMut<Frame>],
    ) {
        let place = self.place(push, site, outer);
        self.add(place, Call { elapsed, ..Call::default() }, 1, outer);
    }

    #[inline(always)]
    fn place(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        outer: &mut [impl AsMut<Frame>],
    ) -> Place {
        let Event { step, thread, details, .. } = *event;
        let context =
            Context(outer.last_mut().and_then(|parent| parent.as_mut().place.node), thread);
        let is_plain = matches!(step, Step::Push(..)) && details.name.is_none();
        match self.last_places.get(site.index) {
            Some(Some((last, place))) if is_plain && *last == context => *place,
            _ => self.find_place(step, site, details.name.as_deref(), context, outer),
        }
    }

    #[inline(never)]
    fn find_place(
        &mut self,
        step: Step,
        site: &'static Site,
        name: Option<&str>,
        context: Context,
        outer: &mut [impl AsMut<Frame>],
    ) -> Place {
        if site.meaning == Meaning::Wait {
            return Place::default();
        }
        let is_start_end = matches!(step, Step::Start(..));
        let label = self.labels.find(site, name, is_start_end);
        let row = self.labels[label].row as u32;
        let parent = context.0.map(|parent| parent as usize);
        let (node, mut is_repeat) = match parent {
            None => (self.paths.outermost(context.1, label), false),
            // Direct recursion stays in one node.
            Some(parent) if self.paths.nodes[parent].label == label => (parent, true),
            Some(parent) => (self.paths.child(parent, label), false),
        };
        let is_stray = self.paths.nodes[node].is_stray;
        is_repeat |=
            is_stray && outer.iter_mut().rev().any(|range| range.as_mut().place.row == row);
        let place = Place { node: Some(node as u32), row, is_repeat };
        if !is_stray && !is_start_end && name.is_none() {
            self.last_places.resize(self.last_places.len().max(site.index + 1), None);
            self.last_places[site.index] = Some((context, place));
        }
        place
    }

    /// Begins anew a range that was open before the totals were emptied.
    pub fn adopt<T>(
        &mut self,
        range: &Open<T>,
        frame: &Frame,
        outer: &mut [impl AsMut<Frame>],
    ) -> Frame {
        let step = if range.is_start_end { Step::Start } else { Step::Push }(range.site, range.id);
        // Its payload is in the totals that went before.
        let details = &Details { payload: None, ..frame.details().clone() };
        self.begin(
            &Event { step, thread: range.thread, time: range.began, details },
            range.site,
            outer,
        )
    }

    #[inline(always)]
    pub fn end<T>(&mut self, range: &Open<T>, frame: &Frame, time: Time, outer: &mut [Open<T>])
    where
        Open<T>: AsMut<Frame>,
    {
        let Frame { place, in_children, waited, overhead, .. } = *frame;
        let mut call =
            Call { elapsed: time - range.began, in_children, waited, overhead, payload: None };
        let mut weight = 1;
        if frame.details.is_some() || !range.recorded.is_empty() {
            call.payload = frame.details().payload.map(to_float);
            weight = self.add_fields(frame, &range.recorded, call, outer);
        }
        self.add(place, call, weight, outer);
    }

    /// The range cost about as much as `weight` plain ones.
    #[inline(always)]
    fn add(&mut self, place: Place, mut call: Call, weight: u64, outer: &mut [impl AsMut<Frame>]) {
        if let Some(node) = place.node {
            self.paths.nodes[node as usize].totals.add(&call, place.is_repeat);
            call.overhead += weight * self.spans[0].process.range_cost_ns;
        } else {
            call.waited = call.elapsed;
            self.waited += call.elapsed;
        }
        if let Some(parent) = outer.last_mut().map(AsMut::as_mut) {
            parent.in_children += call.elapsed;
            parent.waited += call.waited;
            parent.overhead += call.overhead;
        }
    }

    /// Gives the range's weight.
    #[inline(never)]
    fn add_fields<T>(
        &mut self,
        frame: &Frame,
        recorded: &Fields,
        call: Call,
        outer: &mut [Open<T>],
    ) -> u64
    where
        Open<T>: AsMut<Frame>,
    {
        let (details, row) = (frame.details(), frame.place.row);
        let mut fields = Cow::Borrowed(&details.fields);
        recorded.iter().for_each(|(name, value)| set_field(fields.to_mut(), name, value.clone()));
        for field in fields.iter() {
            let mut repeats = Repeats::default();
            for range in outer.iter_mut().rev().take(NEAREST) {
                if range.recorded.contains(field) || range.as_mut().details().fields.contains(field)
                {
                    repeats = Repeats {
                        value: true,
                        row: repeats.row || range.as_mut().place.row == row,
                    };
                }
            }
            self.by_field.add(field.0, &field.1, row as usize, &call, repeats);
        }
        if details.name.is_some() || !fields.is_empty() { COST_OF_DETAILS } else { 1 }
    }

    /// Takes a mark or a sample.
    pub fn instant(&mut self, event: &Event<'_>, site: &'static Site) {
        match (event.step, site.meaning, event.details.payload.map(to_float)) {
            (Step::Sample(_), _, Some(value)) => {
                let label = self.labels.find(site, event.details.name.as_deref(), false);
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
