//! A range that has ended, as the totals take it. All times are in nanoseconds.

/// Time within a call that was not its own work.
#[derive(Clone, Copy, Default)]
pub struct Lost {
    /// In waits for this crate, and for the GPU.
    pub waited: u64,
    pub for_gpu: u64,
    /// An estimate of what the events themselves cost.
    pub overhead: u64,
}

impl std::ops::AddAssign for Lost {
    #[inline]
    fn add_assign(&mut self, more: Self) {
        self.waited = self.waited.saturating_add(more.waited);
        self.for_gpu = self.for_gpu.saturating_add(more.for_gpu);
        self.overhead = self.overhead.saturating_add(more.overhead);
    }
}

#[derive(Clone, Copy, Default)]
pub struct Call {
    /// One, or zero if the call has been counted already.
    pub calls: u64,
    /// From its beginning to its end, if it was timed.
    pub elapsed: Option<u64>,
    /// Calls that were only counted, and an estimate of the time of each.
    pub untimed: u64,
    pub each: u64,
    /// What it adds to `Row::total`.
    pub total: u64,
    /// That, less what was lost within it. Either this or `self_time` may be below zero for one call:
    /// a sample's parent pays for all the calls that the sample stands for.
    pub time: i64,
    pub self_time: i64,
    /// Within it, at any depth.
    pub lost: Lost,
    /// When it began and ended, by the analysis's [clock](super::clock).
    pub interval: Option<(u64, u64)>,
    pub payload: Option<f64>,
    pub is_estimate: bool,
    pub task: Option<TaskTimes>,
}

/// What a start/end range or a future has besides.
#[derive(Clone, Copy, Default)]
pub struct TaskTimes {
    pub polls: u64,
    pub busy: i64,
    /// The time in which it was not polled, and no child of its ran.
    pub waiting: u64,
}
