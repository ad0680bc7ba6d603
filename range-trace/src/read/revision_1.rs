//! Turns the samples of a file of revision 1 into today's events.
//!
//! That recorder timed one call in many, and noted how many calls the sample stood for. This works out their
//! total time as its reader did, so the constants here describe stored files and are not to be tuned.

use crate::call_path::CallPath;
use crate::event::{Counted, Process, Step, ThreadKey, Time};
use crate::site::{Meaning, Site};
use rustc_hash::FxHashMap;

/// These are in percent of what a range cost. So much was taken off a sample for its cold caches, until
/// the shortest sites gave a better figure. A site below the resolution had no time.
const COLD: u64 = 60;
const RESOLUTION: u64 = 140;

/// A sample added at most this share of the run so far, or the cost of this many ranges.
const MOST_SHARE: u64 = 200;
const LEAST_BUDGET: u64 = 4096;

/// A counted call that was seen to last this many nanoseconds was taken to be timed.
const LONG: u64 = 1_000_000;

/// What the file says of a push/pop range.
#[derive(Clone, Copy)]
pub enum Timing {
    Whole {
        has_text: bool,
    },
    /// It also stands for these counted calls.
    Sample(Counted),
    /// It is a counted call, from when something inside it was recorded.
    Caller,
}

struct Open {
    site: &'static Site,
    timing: Timing,
    began: Time,
    /// The time in the ranges inside it that were recorded whole, with their cost, and in all its children.
    in_whole: u64,
    in_children: u64,
}

/// The samples of one site.
#[derive(Clone, Copy)]
struct Samples {
    /// Where the last one was in the tree.
    path: &'static CallPath,
    calls: u64,
    nanos: u64,
    /// A running mean of their own times, in percent of what a range cost.
    recent: u64,
}

#[derive(Default)]
struct Thread {
    open: Vec<Open>,
    samples: FxHashMap<usize, Samples>,
    /// 256 times a running mean that takes the place of [`COLD`].
    cold: Option<u64>,
}

/// One process of such a file.
pub struct Upgrade {
    began: Time,
    range_cost: u64,
    inside_cost: u64,
    threads: FxHashMap<ThreadKey, Thread>,
}

impl Upgrade {
    pub fn new(&Process { began, range_cost, inside_cost, .. }: &Process) -> Self {
        Self { began, range_cost, inside_cost, threads: FxHashMap::default() }
    }

    pub fn push(&mut self, thread: ThreadKey, site: &'static Site, timing: Timing, began: Time) {
        let open = Open { site, timing, began, in_whole: 0, in_children: 0 };
        self.threads.entry(thread).or_default().open.push(open);
    }

    /// The event that has to follow the end of a range. `lasted` is what that end says of a counted call.
    pub fn pop(&mut self, key: ThreadKey, inner: usize, lasted: u64, time: Time) -> Option<Step> {
        let (cost, thread) = (self.range_cost, self.threads.get_mut(&key)?);
        let depth = thread.open.len().checked_sub(inner.checked_add(1)?)?;
        let Open { site, timing, began, in_whole, in_children } = thread.open.remove(depth);
        let mut elapsed = time.saturating_sub(began);
        let (counted, exact) = match timing {
            Timing::Whole { .. } if site.meaning == Meaning::Wait => (None, elapsed),
            Timing::Whole { has_text } => {
                let cost = cost.saturating_mul(if has_text { 3 } else { 1 });
                (None, elapsed.saturating_add(cost.saturating_sub(self.inside_cost)))
            }
            Timing::Caller => {
                let longest = Some(lasted.max(elapsed)).filter(|&nanos| nanos >= LONG).unwrap_or(0);
                let total = if longest > 0 { longest } else { in_whole };
                elapsed = in_children;
                let nanos = total.saturating_sub(in_children);
                (Some(Counted { nanos, longest, ..Counted::default() }), total.max(in_whole))
            }
            Timing::Sample(counted) => {
                let budget = (time.saturating_sub(self.began) / MOST_SHARE)
                    .max(LEAST_BUDGET.saturating_mul(cost));
                let own = elapsed.saturating_sub(in_whole);
                let nanos = thread.add_sample(site, depth, counted.calls, own, cost, budget);
                (Some(Counted { nanos, ..counted }), in_whole)
            }
        };
        if let Some(parent) = thread.open[..depth].last_mut() {
            parent.in_whole = parent.in_whole.saturating_add(exact);
            parent.in_children = parent.in_children.saturating_add(elapsed);
        }
        let counted = counted.filter(|counted| counted.calls > 0 || counted.nanos > 0)?;
        Some(Step::Counted(
            CallPath::of(None, site, false),
            Counted { inner: inner as u32, ..counted },
        ))
    }

    /// The event for calls that came after their site's last sample. They get the mean of its samples.
    pub fn rest(&self, key: ThreadKey, site: &'static Site, counted: Counted) -> Step {
        let thread = self.threads.get(&key);
        let samples = thread.and_then(|thread| thread.samples.get(&site.index));
        let nanos = samples
            .map_or(0, |samples| (samples.nanos / samples.calls).saturating_mul(counted.calls));
        let steps =
            Vec::from_iter(samples.into_iter().flat_map(|samples| samples.path.downwards()));
        let open = thread.map_or(&[][..], |thread| &thread.open);
        let callers = &steps[..steps.len().saturating_sub(1)];
        let is_same = |(open, step): &(&Open, &&CallPath)| open.site.index == step.site.index;
        let shared = open.iter().zip(callers).take_while(is_same).count();
        let parent = callers[shared..]
            .iter()
            .fold(None, |parent, step| Some(CallPath::of(parent, step.site, false)));
        let counted = Counted { inner: (open.len() - shared) as u32, ..counted };
        // The callers that have ended have this time in their totals already, so it stays theirs.
        Step::Counted(
            CallPath::of(parent, site, false),
            Counted { nanos, is_in_callers: true, ..counted },
        )
    }
}

impl Thread {
    /// Gives the time of the `calls` that a sample stands for. `own` is its time outside whole ranges.
    fn add_sample(
        &mut self,
        site: &'static Site,
        depth: usize,
        calls: u64,
        own: u64,
        cost: u64,
        budget: u64,
    ) -> u64 {
        let old = self.samples.get(&site.index).copied();
        let is_too_short = old.is_some_and(|old| old.recent < RESOLUTION);
        let cold = cost.saturating_mul(self.cold.map_or(COLD, |cold| cold / 256)) / 100;
        let each =
            if is_too_short { 0 } else { own.saturating_sub(cold).min(budget / calls.max(1)) };
        let percent = (own.saturating_mul(100) / cost.max(1)).min(16 * RESOLUTION);
        if is_too_short && percent < 3 * RESOLUTION {
            self.cold = Some(self.cold.unwrap_or(256 * COLD) * 255 / 256 + percent);
        }
        let callers = self.open[..depth].iter().take(256);
        let parent =
            callers.fold(None, |parent, open| Some(CallPath::of(parent, open.site, false)));
        let samples = Samples {
            path: CallPath::of(parent, site, false),
            calls: old.map_or(0, |old| old.calls) + calls.max(1),
            nanos: old.map_or(0, |old| old.nanos).saturating_add(calls.max(1) * each),
            recent: old.map_or(percent.min(2 * RESOLUTION), |old| (31 * old.recent + percent) / 32),
        };
        self.samples.insert(site.index, samples);
        calls * each
    }
}
