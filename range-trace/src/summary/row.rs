//! The totals for one name.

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
    /// How many ranges there were.
    pub calls: u64,
    /// The sum of their times. A recursive call counts again, as it does in Nsight.
    pub total: Duration,
    /// `total`, with recursion counted once, and without the waits for this crate inside them.
    pub time: Duration,
    /// `total`, less the time in the push/pop ranges and the waits directly inside them.
    pub self_time: Duration,
    /// An estimate of how much of `time` went on recording the ranges inside them.
    pub overhead: Duration,
    /// The median of their times, within 2%.
    pub p50: Duration,
    /// The time that 99% of them don't exceed, within 2%.
    pub p99: Duration,
    /// The longest of them.
    pub max: Duration,
    /// Whether this row stands for a site's formatted names beyond its first 10,000.
    pub is_merged: bool,
    /// Whether these are start/end ranges. Nothing nests in one, so `self_time` says nothing.
    pub is_start_end: bool,
    /// How many rows it is under, in a [`Breakdown`](crate::Breakdown).
    pub depth: usize,
    /// The sum of the payloads, and the time of their ranges.
    pub(crate) payload: Option<(f64, Duration)>,
    /// How much of `total` was waits for this crate.
    pub(crate) waited: Duration,
    pub(crate) is_muted: bool,
    /// Whether it is a thread or a value, and not a range.
    pub(crate) is_heading: bool,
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

    pub(crate) fn is_distorted(&self) -> bool {
        self.overhead > self.time / 10
    }
}
