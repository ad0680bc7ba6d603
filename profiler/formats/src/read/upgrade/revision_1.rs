//! Works out the overhead of each range, and the time of the calls that revision 1 only counted.
//!
//! That recorder timed one call in many, and noted how many calls this *sample* stood for. Their
//! total time is estimated here just as its own reader did it. So the constants describe stored
//! files, and are not to be tuned.

use crate::about::About;
use range_report::event::{
    Counted, Event, EventKind, PathStep, Process, Role, Site, SiteKind, Time, Values,
};
use range_report::tracker::{Observer, OpenRanges, Range};
use rustc_hash::FxHashMap;

/// How much was taken off each sample for its cold caches, in percent of the cost of a range, until
/// the shortest sites had given a better figure.
const COLD: u64 = 60;
/// A site whose samples were shorter than this, in the same unit, had no time.
const RESOLUTION: u64 = 140;

/// A sample added at most the time so far divided by this, or else the cost of [`MIN_BUDGET`] ranges.
const BUDGET_DIVISOR: u64 = 200;
const MIN_BUDGET: u64 = 4096;

/// A counted call that was seen to last this many nanoseconds was taken to be timed.
const LONG: u64 = 1_000_000;

/// An event that has to follow the one which the estimator has just seen.
pub enum Addition {
    Overhead(u64),
    Counted(Vec<PathStep>, Counted<'static>),
}

pub struct Estimator {
    is_revision_1: bool,
    began: Time,
    range_cost: u64,
    inside_cost: u64,
    /// What the tags of the next beginning or end say of counted calls.
    pub next_counts: Option<Counted<'static>>,
    pub additions: Vec<Addition>,
}

#[derive(Clone, Default)]
pub struct OldCall {
    /// The calls that it stands for, if it is a sample.
    sample: Option<Counted<'static>>,
    /// The time of the ranges inside it that were no samples, with their cost.
    in_timed: u64,
    /// The time of all its children.
    in_children: u64,
}

/// The samples of one site on one thread.
#[derive(Clone)]
struct Samples {
    /// The callers of the last sample, the outermost first.
    callers: Vec<&'static Site>,
    calls: u64,
    nanos: u64,
    /// A running mean of their own times, in percent of the cost of a range.
    recent: u64,
}

#[derive(Clone, Default)]
pub struct ThreadSamples {
    /// By the index of the site.
    sites: FxHashMap<usize, Samples>,
    /// 256 times a running mean that takes the place of [`COLD`].
    cold: Option<u64>,
}

impl Estimator {
    pub fn new(about: &About, began: Time) -> Self {
        Self {
            is_revision_1: about.revision == 1,
            began,
            range_cost: about.range_cost_ns.unwrap_or_default(),
            inside_cost: about.range_inside_ns,
            next_counts: None,
            additions: Vec::new(),
        }
    }

    /// What an event cost. Text and fields made it cost about three plain ranges.
    pub fn cost_of(&self, values: &Values, has_recorded: bool) -> u64 {
        let has_text = values.name.is_some() || !values.fields.is_empty() || has_recorded;
        self.range_cost.saturating_mul(if has_text { 3 } else { 1 })
    }
}

fn step(site: &'static Site) -> PathStep {
    PathStep { site, is_detached: false, shed: None }
}

impl Observer for Estimator {
    type Process = ();
    type Thread = ThreadSamples;
    type Range = OldCall;
    type Launch = ();

    fn process(&mut self, _: &Event<'_>, _: &Process) {}

    fn begin(&mut self, _: &mut OpenRanges<Self>, _: &Range<()>) -> OldCall {
        OldCall { sample: self.next_counts.take(), ..OldCall::default() }
    }

    fn pop(&mut self, open: &mut OpenRanges<Self>, depth: usize, time: Time) {
        let (outer, [range, inner @ ..]) = open.stack.ranges.split_at_mut(depth) else { return };
        let OldCall { sample, in_timed, in_children } = range.data;
        let lasted = self.next_counts.take().map_or(0, |counted| counted.longest);
        let mut elapsed = time - range.began;
        if range.site.kind != SiteKind::Wait {
            let is_poll = matches!(range.role, Role::Poll(_));
            let cost = self.cost_of(range.values(), !range.recorded.is_empty());
            self.additions.push(Addition::Overhead(if is_poll { self.range_cost } else { cost }));
        }
        let (counted, timed) = match (range.role, sample) {
            _ if !self.is_revision_1 => return,
            (Role::CountedCaller, _) => {
                let longest = Some(lasted.max(elapsed)).filter(|&nanos| nanos >= LONG).unwrap_or(0);
                let total = if longest > 0 { longest } else { in_timed };
                let nanos = total.saturating_sub(in_children);
                elapsed = in_children;
                (Counted { nanos, longest, ..Counted::default() }, total.max(in_timed))
            }
            (_, Some(sample)) => {
                let budget = time.saturating_sub(self.began) / BUDGET_DIVISOR;
                let budget = budget.max(MIN_BUDGET.saturating_mul(self.range_cost));
                let (own, calls) = (elapsed.saturating_sub(in_timed), sample.calls);
                let samples = &mut open.stack.data;
                let nanos = samples.add(range.site, outer, calls, own, self.range_cost, budget);
                (Counted { nanos, ..sample }, in_timed)
            }
            _ if range.site.kind == SiteKind::Wait => (Counted::default(), elapsed),
            _ => {
                let outside = self.cost_of(range.values(), false).saturating_sub(self.inside_cost);
                (Counted::default(), elapsed.saturating_add(outside))
            }
        };
        if let Some(Range { data: parent, .. }) = outer.last_mut() {
            parent.in_timed = parent.in_timed.saturating_add(timed);
            parent.in_children = parent.in_children.saturating_add(elapsed);
        }
        if counted.calls > 0 || counted.nanos > 0 {
            let counted = Counted { inner: inner.len() as u32, ..counted };
            self.additions.push(Addition::Counted(vec![step(range.site)], counted));
        }
    }

    /// Calls that came after the last sample of their site get the mean of its samples, and the
    /// callers of that last sample.
    fn other(&mut self, open: &mut OpenRanges<Self>, event: &Event<'_>) {
        let (EventKind::Counted(counted @ Counted { path: [last], .. }), true) =
            (event.kind, self.is_revision_1)
        else {
            return;
        };
        let samples = open.stack.data.sites.get(&last.site.index);
        let nanos = samples.map_or(0, |all| (all.nanos / all.calls).saturating_mul(counted.calls));
        let (ranges, callers) = (&open.stack.ranges, samples.map_or(&[][..], |all| &all.callers));
        let shared =
            ranges.iter().zip(callers).take_while(|(a, b)| a.site.index == b.index).count();
        let path = callers[shared..].iter().copied().map(step).chain([*last]).collect();
        let inner = (ranges.len() - shared) as u32;
        // The callers that have ended have this time in their totals already, so it stays theirs.
        let counted = Counted { path: &[], inner, nanos, is_in_callers: true, ..*counted };
        self.additions.push(Addition::Counted(path, counted));
    }
}

impl ThreadSamples {
    /// Gives the time of the `calls` that a sample stands for. `own` is the sample's time outside the
    /// timed ranges within it.
    fn add(
        &mut self,
        site: &'static Site,
        callers: &[Range<OldCall>],
        calls: u64,
        own: u64,
        cost: u64,
        budget: u64,
    ) -> u64 {
        let percent = (own.saturating_mul(100) / cost.max(1)).min(16 * RESOLUTION);
        let recent = self.sites.get(&site.index).map(|samples| samples.recent);
        let is_too_short = recent.is_some_and(|recent| recent < RESOLUTION);
        let cold = cost.saturating_mul(self.cold.map_or(COLD, |cold| cold / 256)) / 100;
        let each =
            if is_too_short { 0 } else { own.saturating_sub(cold).min(budget / calls.max(1)) };
        if is_too_short && percent < 3 * RESOLUTION {
            self.cold = Some(self.cold.unwrap_or(256 * COLD) * 255 / 256 + percent);
        }
        let new = Samples { callers: Vec::new(), calls: 0, nanos: 0, recent: 0 };
        let samples = self.sites.entry(site.index).or_insert(new);
        samples.callers = callers.iter().take(256).map(|range| range.site).collect();
        samples.calls += calls.max(1);
        samples.nanos = samples.nanos.saturating_add(calls.max(1) * each);
        samples.recent =
            recent.map_or(percent.min(2 * RESOLUTION), |old| (31 * old + percent) / 32);
        calls * each
    }
}
