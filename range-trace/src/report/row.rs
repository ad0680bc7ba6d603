//! The totals for one name.

use super::progress::Progress;
use std::time::Duration;

/// How many formatted names of one site get rows of their own.
pub const NAMES_PER_SITE: usize = 10_000;

/// The ranges of one name in one domain. In a [`Breakdown`](crate::Breakdown), it is those of them
/// that have one caller, thread or value.
///
/// ```
/// let stats = range_trace::stats();
/// for bytes in [100, 300] {
///     range_core::nvtx_scope!("send", payload = bytes);
/// }
/// let summary = stats.summary();
/// let send = summary.get("send").unwrap();
/// assert_eq!((send.calls, send.payload_sum()), (2, Some(400.0)));
/// assert!(send.p50 <= send.p99 && send.p99 <= send.max);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The name. If `is_merged`, it is the template of a formatted one.
    pub name: String,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// The module of a `tracing` span. Spans of one name in two modules are two rows.
    pub module: Option<&'static str>,
    /// The file and line of its mark, if they are known. Of several marks with one name, it is the first to run.
    pub source: Option<(&'static str, u32)>,
    /// How many calls there were. A future is one, however often it is polled.
    pub calls: u64,
    /// The sum of their times. A recursive call counts again, as it does in Nsight.
    pub total: Duration,
    /// `total`, with recursion counted once, and without the waits for this crate.
    ///
    /// For futures and start/end ranges, it is the time in which any of them was running. If futures were
    /// polled on several threads at once, and their polls add up to more than that, it is that sum.
    pub time: Duration,
    /// `time`, less the time in the push/pop ranges and polls inside them. For a future, it is part of `busy`.
    pub self_time: Duration,
    /// What recording the ranges inside them cost, by a file from a release that estimated that. Otherwise zero.
    pub overhead: Duration,
    /// The time in the polls of futures.
    pub busy: Duration,
    /// How many polls there were, or zero if these are not futures.
    pub polls: u64,
    /// The time in which a future or a start/end range was not polled, and no child of its ran.
    pub waiting: Duration,
    /// The time on a GPU of the kernels, copies and memsets that they launched, whenever those ran.
    /// Work on two streams at once counts twice.
    pub gpu_time: Duration,
    /// `gpu_time`, less what the ranges inside them launched.
    pub gpu_self_time: Duration,
    /// Whether some calls were too short to time, so that samples by the clock give their time. `calls` is still exact.
    /// In [`by_field`](crate::Summary::by_field), it says that some calls may be in the row of the lighter values.
    pub is_estimated: bool,
    /// The standard error of `time`, if that comes from samples. A `time` below twice this says little.
    pub time_error: Option<Duration>,
    /// The same for `self_time`, which samples of the ranges inside them affect too.
    pub self_error: Option<Duration>,
    /// The median of their times, within 2%. In an estimated row, it is that of the timed calls alone, as is `p99`.
    pub p50: Duration,
    /// The time that 99% of them don't exceed, within 2%.
    pub p99: Duration,
    /// The longest of them. In an estimated row, it is the longest that is known.
    pub max: Duration,
    /// Whether this row stands for a site's formatted names beyond its first 10,000.
    pub is_merged: bool,
    /// Whether these are start/end ranges. Their own work is on no one thread, so `self_time` is just `waiting`.
    pub is_start_end: bool,
    /// How many rows it is under, in a [`Breakdown`](crate::Breakdown).
    pub depth: usize,
    /// The sum of the payloads, and the time of their ranges.
    pub(crate) payload: Option<(f64, Duration)>,
    /// How much of `total` was waits for this crate.
    pub(crate) waited: Duration,
    /// How much of `time` was waits for the GPU.
    pub(crate) waited_for_gpu: Duration,
    /// The sum of their times with recursion counted once, and how much of the wall time that took.
    pub(crate) summed: Duration,
    pub(crate) on_wall: Duration,
    /// Whether `calls` leaves out those that were only counted, as in the tree of one slow call.
    pub(crate) lacks_calls: bool,
    /// Whether it is from a file that gives `overhead` a meaning.
    pub(crate) has_overhead: bool,
    /// Whether another row has the same name.
    pub(crate) has_namesake: bool,
    pub(crate) is_muted: bool,
    /// Whether it is a thread or a value, and not a range.
    pub(crate) is_heading: bool,
    /// Whether it is work on a GPU, or the waits for that.
    pub(crate) is_kernel: bool,
    pub(crate) is_device_wait: bool,
    /// The command asks for these, and only the rows of a `Summary` get them.
    pub(crate) spread: Option<Box<Spread>>,
    pub(crate) progress: Option<Box<Progress>>,
}

/// A row's time over the processes that have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spread {
    pub processes: usize,
    pub least: Duration,
    pub mean: Duration,
    pub greatest: Duration,
    pub slowest: String,
}

impl Row {
    /// `total` divided by `calls`.
    #[must_use]
    pub fn mean(&self) -> Duration {
        Duration::from_nanos((self.total.as_nanos() / u128::from(self.calls.max(1))) as u64)
    }

    /// The sum of the payloads, if any of the ranges had one.
    #[must_use]
    pub fn payload_sum(&self) -> Option<f64> {
        self.payload.map(|(sum, _)| sum)
    }

    /// The sum of the payloads, for each second spent in the ranges that had one.
    #[must_use]
    pub fn payload_rate(&self) -> Option<f64> {
        let (sum, time) = self.payload.filter(|(_, time)| !time.is_zero())?;
        Some(sum / time.as_secs_f64())
    }

    /// How many of the calls ran at once, on average, while any did.
    #[must_use]
    pub fn at_once(&self) -> f64 {
        if self.on_wall.is_zero() { 1.0 } else { self.summed.div_duration_f64(self.on_wall) }
    }

    /// What it is ranked by, if this is its time on the host. A wait for the GPU is the launcher's fault.
    pub(crate) fn weigh(&self, time: Duration) -> Duration {
        time.saturating_sub(self.waited_for_gpu).max(self.gpu_time)
    }

    pub(crate) fn is_async(&self) -> bool {
        self.is_start_end || self.polls > 0
    }

    pub(crate) fn limit_time(&mut self, most: Duration) {
        for time in [&mut self.time, &mut self.summed, &mut self.on_wall, &mut self.self_time] {
            *time = most.min(*time);
        }
    }

    /// Whether there are enough samples to give `time`, and so `total` and the mean.
    pub(crate) fn knows_time(&self) -> bool {
        self.time_error.is_none_or(|error| self.summed >= 2 * error)
    }

    pub(crate) fn knows_self_time(&self) -> bool {
        !self.is_start_end && self.self_error.is_none_or(|error| self.self_time >= 2 * error)
    }

    /// Whether every call was timed, as percentiles need.
    pub(crate) fn knows_each_call(&self) -> bool {
        self.time_error.is_none()
    }
}
