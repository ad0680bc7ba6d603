//! Adds a stream of events up to totals, in memory that doesn't grow with the number of events.
//!
//! The [tracker](crate::tracker) finds the beginning and the end of each range, and [`observer`]
//! hands both to the module for that kind of range:
//!
//! | Module | Works out the time of |
//! |---|---|
//! | [`pushed`] | Push/pop ranges |
//! | [`tasks`] | Start/end ranges and futures |
//! | [`counted`] | Calls that were counted and not timed |
//! | [`gpu`] | Work on a GPU, which is reported long after the range that launched it |
//! | [`usage`] | CPU samples. It also adds up the allocations. |
//!
//! As a range begins, it gets an *attribution*, which lists the totals that it will be added to:
//! those of its *row* (all ranges of its name), its call path in the [`tree`], its thread and its
//! category. As it ends, it becomes a [`call`], which [`aggregate`] adds to each of those
//! [`totals`]. At the end, [`summarize`] turns the totals into rows.
//!
//! [`open`] has what is stored with each open range, an [`origin`] remembers those ranges for
//! later, and [`labels`] numbers the names. The [`clock`] of a process stands still while ranges
//! are switched off, so its readings differ from the times of events. [`sampled`] keeps account of
//! the time that samples have moved between rows. [`slowest`] and [`waterfall`] keep single calls.

mod aggregate;
mod busy;
mod by_field;
mod call;
mod clock;
mod counted;
mod coverage;
mod gpu;
mod histogram;
mod labels;
mod observer;
mod open;
mod origin;
mod pushed;
mod query;
mod sampled;
mod slowest;
mod summarize;
mod tasks;
mod totals;
mod tree;
mod usage;
mod waterfall;

pub use query::{Details, Query, Window};

use crate::event::{Event, EventKind, Sink, Time};
use crate::summary::Summary;
use crate::tracker::Tracker;
use aggregate::Aggregate;
use rustc_hash::FxHashSet;
use std::borrow::Cow;

const KEPT_PROCESSES: usize = 1024;

/// The totals of a stream of events. The [crate documentation](crate) has an example.
#[derive(Clone, Default)]
pub struct Analysis {
    tracker: Tracker<Aggregate>,
    aggregate: Aggregate,
}

impl Analysis {
    /// An analysis that is limited to part of the run, or that keeps more than the usual totals.
    #[must_use]
    pub fn new(query: Query) -> Self {
        Self { tracker: Tracker::default(), aggregate: Aggregate::new(query) }
    }

    /// The totals of the processes, which should all have ended. To look at a recording that goes
    /// on, clone the analysis and send the clone [`State::Finished`](crate::event::State::Finished).
    #[must_use]
    pub fn summary(&self) -> Summary {
        let mut aggregate = Cow::Borrowed(&self.aggregate);
        for process in self.tracker.processes().iter().filter(|one| !one.data.samples.is_empty()) {
            process.data.samples.add_all_to(aggregate.to_mut());
        }
        summarize::summary(&aggregate, self.tracker.processes())
    }

    /// A server may fork for each request. The totals have the calls of those processes, so only
    /// the first few are kept, which have rows for their threads, and those that give the wall time.
    #[cold]
    fn forget_old_processes(&mut self) {
        let all = self.tracker.processes();
        if all.len() >= 2 * KEPT_PROCESSES && all.len().is_power_of_two() {
            let clocks = all.chunk_by(|a, b| a.data.clock.zero == b.data.clock.zero);
            let last_to_end = clocks.flat_map(|shared| shared.iter().max_by_key(|one| one.latest));
            let last_to_end = FxHashSet::from_iter(last_to_end.map(|one| (one.pid, one.latest)));
            for one in self.tracker.processes_mut().iter_mut().filter(|one| one.has_ended()) {
                std::mem::take(&mut one.data.samples).add_all_to(&mut self.aggregate);
            }
            self.tracker.forget_ended(|at, one| {
                at < KEPT_PROCESSES || last_to_end.contains(&(one.pid, one.latest))
            });
        }
    }

    /// Brings a sink that begins now up to date, as [`Tracker::replay`] does.
    pub fn replay(&self, time: Time, sink: &mut dyn Sink) {
        self.tracker.replay(time, sink);
    }

    /// The totals since the last call, for a display that refreshes. Each call is in the summary of
    /// the period in which it ends, with its whole time.
    pub fn take_period(&mut self) -> Summary {
        for process in self.tracker.processes_mut() {
            process.data.samples.settle_named(0, &mut self.aggregate);
        }
        let summary = summarize::summary(&self.aggregate, self.tracker.processes());
        self.aggregate.clear_totals();
        summary
    }

    /// Forgets the totals. The ranges that are still open begin again at `time`.
    pub fn reset(&mut self, time: Time) {
        let old = std::mem::take(&mut self.aggregate);
        self.aggregate.muted.clone_from(&old.muted);
        self.aggregate.usages.has_stood_down = old.usages.has_stood_down;
        for open in self.tracker.processes_mut() {
            open.restart(time);
            observer::move_open_ranges(open, &old, &mut self.aggregate);
        }
    }
}

impl Sink for Analysis {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        if let EventKind::Process(_) = event.kind {
            self.forget_old_processes();
        }
        self.tracker.event(event, &mut self.aggregate);
    }
}
