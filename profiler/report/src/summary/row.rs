//! The totals for one name.

use super::calls::Calls;
use super::cumulative::CumulativeTime;
use crate::event::Location;
use std::collections::BTreeMap;
use std::time::Duration;

/// The CPU time that samples have found at each location.
pub type Samples = BTreeMap<Location, Duration>;

/// How many formatted names of one site get rows of their own.
pub const NAMES_PER_SITE: usize = 10_000;

/// The totals of the ranges with one name in one domain. In a [`Breakdown`](crate::Breakdown), a
/// row has only those that share one caller, thread or field value.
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
    /// The name. If `is_merged` is set, it is the template of a formatted name.
    pub name: String,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// The module of a `tracing` span. Spans of one name in two modules are two rows.
    pub module: Option<&'static str>,
    /// The file and line of the range, if they are known. Where several places share a name, it is
    /// the first that ran.
    pub source: Option<(&'static str, u32)>,
    /// How many calls there were. A future is one call, however often it is polled.
    pub calls: u64,
    /// The sum of the times of the calls. A recursive call counts again, as it does in Nsight.
    pub total: Duration,
    /// `total`, with recursion counted once, and without the time that threads waited for
    /// range-trace.
    ///
    /// For futures and start/end ranges, it is the time in which any of them was running. If
    /// futures were polled on several threads at once, their polls may add up to more than that,
    /// and it is then the sum of the polls.
    pub time: Duration,
    /// `time`, less the time in the push/pop ranges and polls inside the calls. For a future, it is
    /// part of `busy`.
    pub self_time: Duration,
    /// The time that the calls were on a core, in the program or in the kernel, as samples have
    /// found it. That includes the ranges under them in the call tree, on any thread. It is zero
    /// unless the row [has it](Self::has_cpu_time).
    pub cpu_time: Duration,
    /// `cpu_time`, less that of the ranges under the calls. The rest of `self_time` was blocked,
    /// descheduled or `overhead`.
    pub cpu_self_time: Duration,
    /// How many allocations the calls made themselves, outside the ranges within them. A `realloc`
    /// is one allocation. It is zero unless the row [has them](Self::has_allocations).
    pub allocations: u64,
    /// The sum of the sizes of those allocations.
    pub allocated_bytes: u64,
    /// What recording the calls, and the ranges inside them, has cost. It is the CPU samples that
    /// fell in the profiler's code, which are part of `time` and not of `cpu_time`.
    pub overhead: Duration,
    /// The time in the polls of futures.
    pub busy: Duration,
    /// How many polls there were, or zero if these are not futures.
    pub polls: u64,
    /// The time in which a future or a start/end range was not polled, and none of its children
    /// ran.
    pub waiting: Duration,
    /// The time on a GPU of the kernels, copies and memsets that the calls launched, whenever that
    /// work ran. Work on two streams at once counts twice.
    pub gpu_time: Duration,
    /// `gpu_time`, less the work that the ranges inside the calls launched.
    pub gpu_self_time: Duration,
    /// Whether some calls were too short to time, so that their time comes from sampling. `calls`
    /// is still exact.
    ///
    /// In [`by_field`](crate::Summary::by_field), it means that some calls with this value may have
    /// been merged into the row of the lighter values.
    pub is_estimated: bool,
    /// How many of `calls` were only counted because they came too quickly to time. The percentiles
    /// are those of the other calls, and so are the `time` and `waiting` for each call of a future.
    pub shed_calls: u64,
    /// The standard error of `time`, if that comes from samples. A `time` of less than twice its
    /// error says little.
    pub time_error: Option<Duration>,
    /// The standard error of `self_time`, which samples of the ranges inside the calls affect too.
    pub self_error: Option<Duration>,
    /// The median time of a call, within 2%. In an estimated row, this and `p99` cover only the
    /// calls that were timed.
    pub p50: Duration,
    /// The time that 99% of the calls don't exceed, within 2%.
    pub p99: Duration,
    /// The time of the longest call. In an estimated row, it is the longest call that is known.
    pub max: Duration,
    /// Whether this row stands for a site's formatted names beyond its first 10,000.
    pub is_merged: bool,
    /// Whether these are start/end ranges. Their own work is on no one thread, so their `self_time`
    /// is just their `waiting`.
    pub is_start_end: bool,
    /// How many rows it is under, in a [`Breakdown`](crate::Breakdown).
    pub depth: usize,
    /// The sum of the payloads, and the time of the calls that had one.
    pub(crate) payload: Option<(f64, Duration)>,
    /// The part of `overhead` that is in `self_time`.
    pub(crate) own_overhead: Duration,
    /// The time between two CPU samples, if there was sampling.
    pub(crate) cpu_period: Option<Duration>,
    /// Where `cpu_self_time` and `own_overhead` went. Only the rows of a `Summary` and of its call
    /// tree have this.
    pub(crate) samples: Samples,
    pub(crate) has_allocations: bool,
    /// Whether the samples of the run were in step with the program, and so are no fair draw.
    pub(crate) is_aliased: bool,
    /// The part of `waiting` in futures that were dropped before they had completed.
    pub(crate) waiting_cancelled: Duration,
    /// Whether `waiting` is too great, because it has polls that were shed.
    pub(crate) has_shed_polls: bool,
    /// How much of `time` was waits for the GPU.
    pub(crate) waited_for_gpu: Duration,
    /// The sum of the times of the calls, with recursion counted once.
    pub(crate) summed: Duration,
    /// How much of the wall time any of the calls was running.
    pub(crate) on_wall: Duration,
    /// Whether `calls` leaves out the counted calls, as it does in the tree of one slow call.
    pub(crate) lacks_calls: bool,
    /// Whether the recorder measured its cost, which gives `overhead` a meaning.
    pub(crate) has_overhead: bool,
    /// Whether another row has the same name.
    pub(crate) shares_name: bool,
    pub(crate) is_muted: bool,
    /// Whether the row stands for a thread or a field value, and not for a range.
    pub(crate) is_heading: bool,
    /// Whether the row stands for work on a GPU.
    pub(crate) is_kernel: bool,
    /// Whether the row stands for the waits for a GPU.
    pub(crate) is_gpu_wait: bool,
    /// A [`Query`](crate::Query) can ask for one of these three, which only the rows of a `Summary`
    /// get.
    pub(crate) spread: Option<Box<Spread>>,
    pub(crate) cumulative: Option<Box<CumulativeTime>>,
    pub(crate) single_calls: Option<Box<Calls>>,
}

/// What makes a range the same one in another view, or in another run.
pub type Key<'a> = (&'a str, Option<&'static str>, Option<&'static str>, bool);

pub fn key(row: &Row) -> Key<'_> {
    (&row.name, row.domain, row.module, row.is_merged)
}

/// A row's time over the processes that have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spread {
    pub processes: usize,
    pub min: Duration,
    pub mean: Duration,
    pub max: Duration,
    /// The title of the process that has `max`.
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

    /// Whether `cpu_time` was measured. It was not if there was no sampling, or if the calls were too
    /// short to be sure of a sample and had none.
    #[must_use]
    pub fn has_cpu_time(&self) -> bool {
        self.knows_cpu(self.cpu_time, self.time)
    }

    /// Whether `allocations` were counted, which takes `Counting` or `cargo ranges`.
    #[must_use]
    pub fn has_allocations(&self) -> bool {
        self.has_allocations && !self.is_start_end
    }

    pub(crate) fn has_cpu_self_time(&self) -> bool {
        self.knows_cpu(self.cpu_self_time, self.self_time)
    }

    fn knows_cpu(&self, cpu: Duration, wall: Duration) -> bool {
        let expects_sample = |period| wall >= 2 * period && !self.is_start_end;
        self.cpu_period.is_some_and(|period| !cpu.is_zero() || expects_sample(period))
    }

    /// The standard error of a CPU time of this row.
    pub(crate) fn cpu_error(&self, cpu: Duration) -> Duration {
        let period = self.cpu_period.unwrap_or_default().as_secs_f64();
        Duration::from_secs_f64((cpu.as_secs_f64() * period).sqrt())
    }

    /// The part of `self_time` that was not on a core, if that is more than chance could explain.
    pub(crate) fn blocked(&self) -> Option<Duration> {
        let period = self.cpu_period.filter(|_| self.knows_self_time() && !self.is_aliased)?;
        let mut error = self.cpu_error(self.self_time);
        if self.self_time == self.summed && self.polls == 0 {
            // Each call is one stretch of time, so the samples can be off by at most one for each.
            error = error.min(period.mul_f64((self.calls as f64).sqrt()));
        }
        let blocked = self.self_time.saturating_sub(self.cpu_self_time + self.own_overhead);
        (blocked > 3 * (error + self.self_error.unwrap_or_default())).then_some(blocked)
    }

    /// Whether the row has far more CPU time than it had time, which fair samples can't give.
    pub(crate) fn has_too_many_samples(&self) -> bool {
        let period = self.cpu_period.unwrap_or_default();
        let error =
            self.cpu_error(self.self_time) + self.self_error.unwrap_or_default() + 2 * period;
        self.calls > 0 && self.knows_self_time() && self.cpu_self_time > self.self_time + 5 * error
    }

    /// What the row is ranked by, given its time on the host. A wait for the GPU doesn't count,
    /// because the range that launched the work is the one to look at.
    pub(crate) fn rank(&self, time: Duration) -> Duration {
        time.saturating_sub(self.waited_for_gpu).max(self.gpu_time)
    }

    pub(crate) fn is_async(&self) -> bool {
        self.is_start_end || self.polls > 0
    }

    pub(crate) fn limit_time(&mut self, limit: Duration) {
        for time in [&mut self.time, &mut self.summed, &mut self.on_wall, &mut self.self_time] {
            *time = limit.min(*time);
        }
    }

    /// Whether there are enough samples to give `time`, and so `total` and the mean.
    pub(crate) fn knows_time(&self) -> bool {
        self.time_error.map_or(!self.is_all_shed(), |error| self.summed >= 2 * error)
    }

    fn is_all_shed(&self) -> bool {
        self.shed_calls > 0 && self.shed_calls == self.calls
    }

    pub(crate) fn knows_waiting(&self) -> bool {
        self.is_async() && !self.has_shed_polls && !self.is_all_shed()
    }

    pub(crate) fn knows_self_time(&self) -> bool {
        !self.is_start_end && self.self_error.is_none_or(|error| self.self_time >= 2 * error)
    }

    /// Whether every call was timed, or a fair sample of them, as percentiles need.
    pub(crate) fn knows_each_call(&self) -> bool {
        self.calls > self.shed_calls && (self.time_error.is_none() || self.shed_calls > 0)
    }
}
