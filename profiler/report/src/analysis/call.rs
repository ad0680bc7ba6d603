//! A range that has ended, in the form that the totals take. All times are in nanoseconds.

use crate::event::{Allocations, Shed};

/// Time that is charged to a call and to all its callers, apart from the time that they last.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// On a GPU.
    pub gpu: u64,
    /// On a core, in the program's code.
    pub cpu: u64,
    /// On a core, in the profiler's code.
    pub overhead: u64,
}

/// Time within a call that was not the program's own work.
#[derive(Clone, Copy, Default)]
pub struct Stalls {
    /// In waits for the collector.
    pub for_collector: u64,
    /// In waits for a GPU.
    pub for_gpu: u64,
    /// In recording the events themselves, where that is known.
    pub overhead: u64,
}

impl Stalls {
    /// The growth of a thread's stalls since they were `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            for_collector: self.for_collector.saturating_sub(earlier.for_collector),
            for_gpu: self.for_gpu.saturating_sub(earlier.for_gpu),
            overhead: self.overhead.saturating_sub(earlier.overhead),
        }
    }
}

impl std::ops::AddAssign for Stalls {
    #[inline]
    fn add_assign(&mut self, more: Self) {
        self.for_collector = self.for_collector.saturating_add(more.for_collector);
        self.for_gpu = self.for_gpu.saturating_add(more.for_gpu);
        self.overhead = self.overhead.saturating_add(more.overhead);
    }
}

/// What is added to a set of totals. It is usually one timed call, but it may also be many counted
/// calls, or a correction. A correction that moves time to another row has negative times.
#[derive(Clone, Copy, Default)]
pub struct Contribution {
    pub calls: u64,
    /// The time from its beginning to its end, if it was timed.
    pub elapsed: Option<u64>,
    /// If it was not timed, how long it is known to have lasted.
    pub longest: u64,
    /// What it adds to `Row::total`.
    pub total: i64,
    /// `total`, less the waits for the collector and the time that ranges were off.
    pub time: i64,
    /// `time`, less that of its children.
    pub self_time: i64,
    /// The squares of the standard errors of `time` and `self_time`, where those come from samples.
    pub variance: f64,
    pub self_variance: f64,
    /// Whether samples have moved time out of its self time.
    pub is_self_sampled: bool,
    /// Whether it stands for counted calls.
    pub is_estimate: bool,
    /// The stalls within it, at any depth.
    pub stalls: Stalls,
    /// When it began and ended by the [clock](super::clock), so that overlapping calls count once.
    pub interval: Option<(u64, u64)>,
    pub payload: Option<f64>,
    pub task: Option<TaskTimes>,
    pub allocations: Allocations,
    /// What these calls or polls were, if they were shed.
    pub shed: Option<Shed>,
}

impl Contribution {
    /// One timed call.
    pub fn lasting(nanos: u64) -> Self {
        let time = nanos as i64;
        Self { calls: 1, elapsed: Some(nanos), total: time, time, ..Self::default() }
    }

    /// This many counted calls, or polls.
    pub fn counted(count: u64, shed: Option<Shed>) -> Self {
        let is_call = !matches!(shed, Some(Shed::LaterPoll | Shed::PollOfTimed));
        let polls = if shed.is_some_and(Shed::is_poll) { count } else { 0 };
        let is_pushed = matches!(shed, None | Some(Shed::Call));
        Self {
            calls: if is_call { count } else { 0 },
            is_estimate: is_pushed,
            task: (!is_pushed).then_some(TaskTimes { polls, ..TaskTimes::default() }),
            shed,
            ..Self::default()
        }
    }

    /// The same sampled time, as part of a future's polls.
    pub fn as_busy_time(&self, is_nested: bool) -> Self {
        let Self { self_time, self_variance, time: busy, .. } = *self;
        let busy_outermost = if is_nested { 0 } else { busy };
        let task = Some(TaskTimes { busy, busy_outermost, ..TaskTimes::default() });
        Self { self_time, self_variance, is_self_sampled: true, task, ..Self::default() }
    }

    /// The same call, with all its time as its self time.
    pub fn as_self_time(&self) -> Self {
        Self { self_time: self.time, self_variance: self.variance, ..*self }
    }
}

/// What a start/end range or a future has besides.
#[derive(Clone, Copy, Default)]
pub struct TaskTimes {
    pub polls: u64,
    /// The time in its polls.
    pub busy: i64,
    /// `busy`, less the polls that were inside a range of the same row.
    pub busy_outermost: i64,
    /// The time in which it was not polled, and none of its children ran.
    pub waiting: u64,
    /// Whether it is a future that was dropped before it had completed.
    pub is_cancelled: bool,
}
