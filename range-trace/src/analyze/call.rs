//! A range that has ended, as the totals take it. All times are in nanoseconds.

/// Time within a call that was not its own work.
#[derive(Clone, Copy, Default)]
pub struct Lost {
    /// In waits for this crate, and for the GPU.
    pub waited: u64,
    pub for_gpu: u64,
    /// What the events themselves cost, by a file that says what a range did.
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
    /// One, or zero if the call is counted elsewhere, or any number of calls that were only counted.
    pub calls: u64,
    /// From its beginning to its end, if it was timed.
    pub elapsed: Option<u64>,
    /// Otherwise, how long it is known to have lasted.
    pub longest: u64,
    /// What it adds to `Row::total`.
    pub total: i64,
    /// That, less the waits within it. All three are below zero where time is moved to another row.
    pub time: i64,
    pub self_time: i64,
    /// The squares of the standard errors of those two, as far as they come from samples.
    pub variance: f64,
    pub self_variance: f64,
    /// Whether samples have moved time out of its self time.
    pub is_self_sampled: bool,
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
    /// `busy`, less the polls that were inside a range of the same row.
    pub busy_outermost: i64,
    /// The time in which it was not polled, and no child of its ran.
    pub waiting: u64,
}
